"""Which members of an object are for a caller to give, and which a call is likely to need.

This decides only what is shown. A member that is left out is still sent if it is given.
"""

import re
from functools import lru_cache

from gateway.model.operation import Schema
from gateway.schema.shapes import Schemas

_PROSE_READ = 1500
# As a sentence of its own. It sometimes means only that the field cannot be changed later.
_SAYS_READ_ONLY = re.compile(r"(^|[.!]\s+|[\[(])read[- ]?only\s*([.:\])]|$)", re.I)
_SAYS_NEEDED = re.compile(
    r"(^|[.,;:(*\[]\s*|\b(is|are|only|but) )required\b(?! (status|by|to be)\b)"
    r"|\bmust be (given|provided|supplied|specified)\b|\bpassed (unmodified )?back\b",
    re.I,
)
# What proves that the caller has seen the version that it changes.
_VERSION_PROOF = re.compile(r"sha|e_?tag|if-match|(resource|lock)_?version|fingerprint", re.I)
_KUBERNETES_OBJECT = {"metadata", "spec", "status"}
_KUBERNETES_BOOKKEEPING = {"managedFields", "creationTimestamp", "deletionTimestamp", "selfLink"}


def inputs_of(
    schemas: Schemas, properties: dict[str, Schema], required: list[str] | tuple[str, ...]
) -> dict[str, Schema]:
    """The properties of one object, without those that are output only."""
    by_convention = _set_by_kubernetes(schemas, properties)
    inputs = {}
    for name, schema in properties.items():
        if schemas.is_read_only(schema):
            continue
        if name in required or not (name in by_convention or _seems_output(schemas, name, schema)):
            inputs[name] = schema
    return inputs


def is_often_needed(name: str, description: str) -> bool:
    """Whether some calls fail without it, though the schema does not require it."""
    return bool(_VERSION_PROOF.fullmatch(name)) or _says_needed(description[:_PROSE_READ])


@lru_cache(maxsize=1024)  # many operations share a field, and the pattern is slow on long prose
def _says_needed(description: str) -> bool:
    return _SAYS_NEEDED.search(description) is not None


def _seems_output(schemas: Schemas, name: str, schema: Schema) -> bool:
    if schemas.is_read_only(schemas.merged(schema).get("items")):
        return True
    description = schemas.description(schema)[:_PROSE_READ]
    is_the_setting = re.search("read.?only", name, re.I) is not None
    if is_the_setting or not _SAYS_READ_ONLY.search(description):
        return False
    return not _says_needed(description)


def _set_by_kubernetes(schemas: Schemas, properties: dict[str, Schema]) -> set[str]:
    """Its conventions hold for every resource, and few of their schemas repeat them."""
    if "managedFields" in properties and "resourceVersion" in properties:
        return _KUBERNETES_BOOKKEEPING
    if properties.keys() >= _KUBERNETES_OBJECT:
        is_record = schemas.shapes(properties["status"])[0].types == {"object"}
        return {"status"} if is_record else set()
    return set()
