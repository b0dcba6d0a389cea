"""Reads an operation's parameters and body, in either dialect."""

import re
from collections.abc import Sequence
from typing import Any

from gateway.errors import SourceError
from gateway.model.operation import Body, Location, Media, Parameter, Schema, Style
from gateway.protocols.openapi.references import References
from gateway.schema import media as media_types
from gateway.schema.shapes import lenient
from gateway.system.jsons import once_per_value

Node = dict[str, Any]
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")

_DEFAULT_STYLES: dict[Location, str] = {
    "path": "simple",
    "query": "form",
    "querystring": "form",
    "header": "simple",
    "cookie": "form",
}
_COLLECTION_FORMATS = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_NOT_SCHEMA = frozenset({"name", "in", "required", "description", "collectionFormat", "style"})
_DIALECT_MARK = re.compile(r"[=?&]|/:")
_QUERY_EXPANSION = re.compile(r"\{[?&][^{}]*\}")  # {?q}
_PATTERNED_PLACEHOLDER = re.compile(r"\{(\w[^{}=]*)=[^{}]*\}")  # {name=a/*}
_BODY_LOCATIONS = ("body", "formData")
_TEXT = {"type": "string"}
_SLASH_MARKS = ("allowReserved", "x-multi-segment", "x-ms-skip-url-encoding")


def placeholder_name(placeholder: str) -> str:
    """`{+name}`, `{name+}` and `{*name}` all mean `name`, with its slashes kept."""
    return placeholder.strip("+*")


def plain_template(path: str, parameters: Sequence[Parameter]) -> str:
    """The path with its other dialects resolved: `:id`, `{name=a/*}`, `{?q}` and `?q={q}`."""
    if not _DIALECT_MARK.search(path):
        return path
    path = _QUERY_EXPANSION.sub("", path)
    path = _PATTERNED_PLACEHOLDER.sub(r"{+\1}", path)
    for parameter in parameters:
        name = re.escape(parameter.name)
        if parameter.location == "path":
            path = re.sub(rf"(?<=/):({name})(?![\w-])", r"{\1}", path)
        elif parameter.location == "query":
            path = re.sub(rf"(?<=[?&]){name}=\{{{name}\}}&?", "", path)
    return path


def is_true(value: Any) -> bool:
    return value is True or value == "true"


def content_of(owner: Node, references: References) -> dict[str, Node]:
    """A parameter's, a body's or a response's media types."""
    content = lenient(dict, owner.get("content"))
    return {kind: references.follow(node or {}, kind) for kind, node in content.items()}


class Inputs:
    """Reads the operations of one document."""

    def __init__(self, root: Node, references: References) -> None:
        self._root = root
        self._references = references
        self._is_swagger = "swagger" in root
        # Large specs repeat themselves, as often word for word as by reference.
        self._declaration = once_per_value(self._read_declaration)
        self._body = once_per_value(self._read_body)
        self._parameters: dict[int, Parameter] = {}  # by a node that `_declaration` keeps alive

    def read(self, path: str, item: Node, operation: Node) -> tuple[list[Parameter], Body | None]:
        """The parameters, those of the path first, and the body. Raises SourceError."""
        parameters, in_body = [], []
        body: Body | None
        for node in self._declared_parameters(item, operation):
            if node.get("in") in _BODY_LOCATIONS:
                in_body.append(node)
            else:
                parameters.append(self._parameter(node))
        if in_body:
            body = self._swagger_body(in_body, operation)
        else:
            body = self._body(operation["requestBody"]) if operation.get("requestBody") else None
        return _matched_to_path(plain_template(path, parameters), parameters), body

    def _declared_parameters(self, item: Node, operation: Node) -> list[Node]:
        """An operation's parameter overrides its path item's of the same name and place."""
        declared: dict[tuple[str, str], Node] = {}
        for owner in (item, operation):
            listed = owner.get("parameters") or []
            if not isinstance(listed, list):
                raise SourceError("its parameters are not a list")
            for node in listed:
                declared |= self._declaration(node)
        return list(declared.values())

    def _read_declaration(self, node: Any) -> dict[tuple[str, str], Node]:
        node = self._references.follow(node, "a parameter")
        # A blank row comes from an editor's export; nothing could be sent for it.
        is_blank = node.get("name") == "" and node.get("in") != "body"
        return {} if is_blank else {_identity(node): node}

    def _parameter(self, node: Node) -> Parameter:
        if shared := self._parameters.get(id(node)):
            return shared
        place = node.get("in")
        location = str(place).strip().lower()
        if location not in _DEFAULT_STYLES:
            raise SourceError(f"parameter {node['name']} is in an unknown place ({place})")
        media_type, content = next(iter(content_of(node, self._references).items()), ("", {}))
        schema = lenient(dict, content.get("schema")) or _schema(node)
        if "example" in node and "example" not in schema:
            schema = schema | {"example": node["example"]}
        parameter = Parameter(
            name=str(node["name"]),
            location=location,
            required=location == "path" or is_true(node.get("required")),
            schema=schema,
            description=lenient(str, node.get("description")),
            style=self._style(node, _DEFAULT_STYLES[location], media_type),
        )
        self._parameters[id(node)] = parameter
        return parameter

    def _style(self, node: Node, default: str, media_type: str = "") -> Style:
        inner = ""
        if self._is_swagger or "collectionFormat" in node:
            items = lenient(dict, node.get("items"))
            if items.get("type") == "array":
                inner = _COLLECTION_FORMATS.get(str(items.get("collectionFormat")), "simple")
            spelt = str(node.get("collectionFormat"))
            name = _COLLECTION_FORMATS.get(spelt, default)
            explode = spelt == "multi"
        else:
            name = lenient(str, node.get("style")) or default
            explode = is_true(node.get("explode", name in ("form", "cookie")))
        reserved = any(map(is_true, map(node.get, _SLASH_MARKS)))
        return Style(name, explode, reserved, media_type, inner)

    def _read_body(self, node: Any) -> Body:
        node = self._references.follow(node, "its request body")
        media = tuple(
            Media(kind, lenient(dict, content.get("schema")), self._encodings(content))
            for kind, content in content_of(node, self._references).items()
        )
        description = lenient(str, node.get("description"))
        return Body(media or (Media(media_types.JSON),), is_true(node.get("required")), description)

    def _encodings(self, content: Node) -> dict[str, Style]:
        styles = {}
        for name, node in lenient(dict, content.get("encoding")).items():
            node = lenient(dict, node)
            if "style" in node or "explode" in node:
                styles[name] = self._style(node, "form")
            else:
                styles[name] = Style(media_type=lenient(str, node.get("contentType")))
        return styles

    def _swagger_body(self, nodes: list[Node], operation: Node) -> Body:
        listed = lenient(list, operation.get("consumes", self._root.get("consumes")))
        consumes = [kind for kind in listed if isinstance(kind, str)]
        whole = next((node for node in nodes if node["in"] == "body"), None)
        if whole is None:
            return self._swagger_form(nodes, consumes)
        schema = lenient(dict, whole.get("schema")) or _schema(whole)
        media = tuple(Media(kind, schema) for kind in consumes or [media_types.JSON])
        description = lenient(str, whole.get("description"))
        return Body(media, is_true(whole.get("required")), description)

    def _swagger_form(self, nodes: list[Node], consumes: list[str]) -> Body:
        fields = {str(node["name"]): node for node in nodes}
        required = [name for name, node in fields.items() if is_true(node.get("required"))]
        properties = {
            name: _schema(node) | {"description": node.get("description")}
            for name, node in fields.items()
        }
        schema = {"type": "object", "properties": properties, "required": required}
        styles = {name: self._style(node, "form") for name, node in fields.items()}
        forms = [kind for kind in consumes if media_types.is_form(kind)] or [media_types.FORM]
        if any(node.get("type") == "file" for node in nodes):
            forms = [media_types.MULTIPART]
        return Body(tuple(Media(kind, schema, styles) for kind in forms), bool(required))


def _identity(parameter: Node) -> tuple[str, str]:
    """The name and place that tell it from any other. Raises SourceError if it has no name."""
    name, location = parameter.get("name"), str(parameter.get("in"))
    if location == "body":
        return "", location  # there is one body, whatever it is called
    if name is None or isinstance(name, dict | list):
        raise SourceError("a parameter has no name")
    if location == "header":
        return str(name).lower(), location
    return str(name), location


def _schema(node: Node) -> Schema:
    """Swagger writes a parameter's schema on the parameter itself, and some later specs do too."""
    if isinstance(node.get("schema"), dict):
        return dict(node["schema"]) if node.get("in") == "formData" else node["schema"]
    return {key: value for key, value in node.items() if key not in _NOT_SCHEMA}


def _matched_to_path(path: str, parameters: list[Parameter]) -> list[Parameter]:
    """One parameter per placeholder, in the path's order, whatever the spec declared."""
    declared = {placeholder_name(p.name): p for p in parameters if p.location == "path"}
    others = [p for p in parameters if p.location != "path"]
    in_path = []
    for name in dict.fromkeys(map(placeholder_name, PLACEHOLDER.findall(path))):
        known = declared.get(name) or Parameter(name, "path", True, _TEXT, style=Style("simple"))
        if known.name != name:
            known = Parameter(name, "path", True, known.schema, known.description, known.style)
        in_path.append(known)
    return in_path + others
