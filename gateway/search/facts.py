"""What an operation's place in its API says of it, whatever the query."""

from collections.abc import Hashable, Sequence
from functools import cache, partial

import numpy as np

from gateway.model.operation import Effect, Entry, Operation, Schema
from gateway.schema.shapes import Schemas
from gateway.search import exact
from gateway.search.areas import areas
from gateway.search.documents import (
    PLACEHOLDER,
    Documents,
    body_schema,
    once_per_ref,
    ref_of,
)
from gateway.words import verbs
from gateway.words.plurals import is_plural, singular
from indexes.arrays import Array

KINDS = ("list", "get", "search", "create", "update", "delete", "action")
READING_KINDS = 3  # the first of them
# The columns of the fact "place", which are signals as they stand.
PLACE = (
    "deeper than its family's plainest",
    "ids in the path",
    "one item",
    "deprecated",
    "other areas name its own",
)
_SEARCH_WORDS = frozenset({"search", "typeahead"})
_LARGEST_ENVELOPE = 5


def kinds(
    entries: Sequence[Entry], operations: Sequence[Operation], schemas: Schemas, texts: Documents
) -> list[str]:
    """By position, which of KINDS each operation is."""
    gives_list = once_per_ref(partial(_is_list, schemas))
    return [
        _kind(entry, name.split(), path, entry.effect is Effect.READ and gives_list(op.response))
        for entry, op, name, path in zip(entries, operations, texts.names, texts.paths, strict=True)
    ]


def facts(
    entries: Sequence[Entry], operations: Sequence[Operation], kinds: list[str], texts: Documents
) -> dict[str, Array]:
    """The arrays that ranking reads, by name. Each has a row for each operation."""
    shape_of = cache(lambda path: PLACEHOLDER.sub("{}", path).removesuffix(".json").rstrip("/"))
    shapes = [shape_of(entry.path) for entry in entries]
    depths = np.array([len(path) for path in texts.paths])
    placeholders = np.array([shape.count("{") for shape in shapes])
    numbers: dict[Hashable, int] = {}
    keys = map(_family, operations, kinds, texts.paths, shapes)
    family = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.uint32)
    plainest_first = np.lexsort((depths, depths + placeholders, family))
    plainest = plainest_first[np.searchsorted(family[plainest_first], family)]
    area, citations = areas(entries, texts.descriptions)
    cited = np.log1p(citations)
    return {
        "area": area,
        "kind": np.array([KINDS.index(kind) for kind in kinds], np.uint8),
        "family": family,
        "plainest": plainest.astype(np.uint32),
        "place": np.column_stack(
            [
                np.log1p(np.maximum(depths - depths[plainest], 0)),
                np.log1p(placeholders),
                [shape.endswith("}") for shape in shapes],
                [entry.deprecated for entry in entries],
                cited - cited.mean(),
            ]
        ).astype(np.float16),
        **exact.keys(entries),
    }


def _kind(entry: Entry, name: list[str], path: list[str], gives_list: bool) -> str:
    """Methods are used loosely, so the operation's own verb counts too."""
    if entry.method == "DELETE":
        return "delete"
    ending = " ".join(path[-2:])
    verb = singular(entry.summary.partition(" ")[0].lower())
    is_item = entry.path.rstrip("/").removesuffix(".json").endswith("}")
    is_read = entry.effect is Effect.READ or verb in verbs.PLAIN_READS
    says_search = verb.startswith("search") or not _SEARCH_WORDS.isdisjoint(name + ending.split())
    is_posted_search = entry.method == "POST" and path[-1:] == ["search"]
    if says_search and (is_read or entry.method == "GET" or is_posted_search):
        return "search"
    if is_read:
        is_list = gives_list or verb == "list" or "list" in name or is_plural(ending)
        return "list" if is_list and not is_item else "get"
    for word in (verb, *name):
        if word in verbs.KIND_OF_WRITE:
            return verbs.KIND_OF_WRITE[word]
    if entry.method in ("PUT", "PATCH") or is_item:
        return "update"
    return "create" if is_plural(ending) else "action"


def _is_list(schemas: Schemas, schema: Schema) -> bool:
    shape = schemas.shapes(schema)[0]
    if len(shape.properties) > _LARGEST_ENVELOPE or "id" in shape.properties:
        return False
    inner = (schemas.merged(part).get("items") for part in shape.properties.values())
    return bool(shape.items) or any("properties" in schemas.merged(items) for items in inner)


def _family(operation: Operation, kind: str, path: list[str], shape: str) -> Hashable:
    """What operations share when they do one thing to one kind of thing, under different paths."""
    types = ref_of(operation.response), ref_of(body_schema(operation))
    is_item = shape.endswith("}")
    if is_item or (any(types) and kind in ("list", "create")):
        return operation.method, *path[-1:], is_item, types
    # `cancel` or `count` means something else for each kind of thing, which its id or parent names.
    before = operation.path.rstrip("/").split("/")[-2:-1]
    has_typed_id = any(part.startswith("{") and len(part) > len("{name}") for part in before)
    owner = before[0].rstrip("}0123456789") if has_typed_id else tuple(path[-2:-1])
    return operation.method, *path[-1:], owner, types
