"""Reads an operation's responses, in either dialect."""

from contextlib import suppress
from typing import Any, NamedTuple

from gateway.errors import SourceError
from gateway.model.operation import Schema
from gateway.protocols.openapi.inputs import Node, content_of
from gateway.protocols.openapi.references import References
from gateway.schema import media as media_types
from gateway.schema.shapes import lenient
from gateway.system.jsons import once_per_value


class Responses(NamedTuple):
    success: Schema
    types: tuple[str, ...]  # the media types of a success
    error: Schema
    headers: tuple[str, ...]  # the names that any response declares, in lower case


class Outputs:
    """Reads the operations of one document. A broken response has no bearing on the request."""

    def __init__(self, root: Node, references: References) -> None:
        self._root = root
        self._references = references
        self._responses = once_per_value(self._read_responses)

    def read(self, operation: Node) -> Responses:
        responses = self._responses(lenient(dict, operation.get("responses")))
        if "swagger" not in self._root:
            return responses
        produced = lenient(list, operation.get("produces", self._root.get("produces")))
        return responses._replace(types=_distinct(produced))

    def _read_responses(self, responses: Node) -> Responses:
        success, types = self._of_statuses(responses, "2")
        error, _ = self._of_statuses(responses, "4", "5")
        return Responses(success, types, error, self._headers(responses))

    def _of_statuses(self, responses: Node, *classes: str) -> tuple[Schema, tuple[str, ...]]:
        """The first schema, and the media types, of the statuses that start with a class."""
        codes = sorted([code for code in responses if code.startswith(classes)])
        if not codes and "default" in responses:
            codes = ["default"]
        schema: Schema = {}
        kinds: list[str] = []
        for code in codes:
            with suppress(SourceError):
                node = self._references.follow(responses[code], "a response")
                content = content_of(node, self._references)
                best = next(filter(media_types.is_json, content), None) or next(iter(content), None)
                owner = content[best] if best else node  # Swagger has it on the response itself
                kinds += content
                schema = schema or lenient(dict, owner.get("schema"))
            if schema and "2" not in classes:
                break  # only for a success does every media type matter
        return schema, _distinct(kinds)

    def _headers(self, responses: Node) -> tuple[str, ...]:
        names: set[str] = set()
        for node in responses.values():
            with suppress(SourceError):
                headers = self._references.follow(node, "a response").get("headers")
                names.update(str(name).lower() for name in lenient(dict, headers))
        return tuple(sorted(names))


def _distinct(kinds: list[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(kind for kind in kinds if isinstance(kind, str)))
