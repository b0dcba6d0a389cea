"""Made-up API descriptions of any size, whose resources each have a name of their own."""

import json
from itertools import islice, product
from pathlib import Path
from typing import Any

_SYLLABLES = ["".join(pair) for pair in product("bdfgkmnprtvz", "aou")]


def nouns(count: int) -> list[str]:
    return ["".join(parts) + "x" for parts in islice(product(_SYLLABLES, repeat=3), count)]


def operation(name: str, **parameters: str) -> dict[str, Any]:
    """`parameters` gives each one's place."""
    return {
        "operationId": name,
        "summary": name.replace("_", " ").capitalize(),
        "parameters": [
            {"name": key, "in": place, "required": place == "path", "schema": {"type": "string"}}
            for key, place in parameters.items()
        ],
        "responses": {"200": {"description": "Done"}},
    }


def openapi(resources: int) -> dict[str, Any]:
    """Has list_rows, and for each noun get_NOUN and create_NOUN."""
    schema = {"type": "object", "properties": {"note": {"type": "string"}}}
    body = {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    paths = {"/rows": {"get": operation("list_rows", cursor="query")}}
    for noun in nouns(resources):
        paths[f"/{noun}/{{id}}"] = {"get": operation(f"get_{noun}", id="path")}
        paths[f"/{noun}"] = {"post": operation(f"create_{noun}") | body}
    return {"openapi": "3.0.3", "info": {"title": "Things", "version": "1"}, "paths": paths}


def graphql(resources: int) -> str:
    names = nouns(resources)
    types = (f"type {n.title()} {{ id: ID! note: String next: {n.title()} }}" for n in names)
    fields = (f"{noun}(id: ID!): {noun.title()}" for noun in names)
    return "\n".join([*types, "type Query {", *fields, "}"])


def proto(resources: int) -> str:
    names = [noun.title() for noun in nouns(resources)]
    messages = (f"message {name} {{ string id = 1; string note = 2; }}" for name in names)
    methods = (f"rpc Get{name}({name}) returns ({name});" for name in names)
    return "\n".join(['syntax = "proto3";', *messages, "service Things {", *methods, "}"])


def write_json(path: Path, value: Any) -> Path:
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def changed(spec: Path, name: str) -> Path:
    """A copy with one more operation, ready to be moved over the spec in one step."""
    document = json.loads(spec.read_bytes())
    document["paths"][f"/{name}"] = {"get": operation(name)}
    return write_json(spec.with_suffix(".next"), document)
