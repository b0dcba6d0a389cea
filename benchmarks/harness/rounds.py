"""The task that every gateway is given on each API, and the response that it meets."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness.peers import Pick

ROWS = 10
_DEPTH, _PROPERTIES = 2, 30  # real records leave out most of what their schemas allow


@dataclass(frozen=True)
class Task:
    """List some records, to learn two fields of each."""

    query: str
    path: str
    arguments: dict[str, Any]
    pick: Pick

    @property
    def operation(self) -> str:
        return f"GET {self.path}"

    @property
    def target(self) -> str:
        return self.path.format(**self.arguments)


TASKS = {
    "github": Task(
        "list repository issues",
        "/repos/{owner}/{repo}/issues",
        {"owner": "acme", "repo": "shop"},
        Pick("", ("title", "state")),
    ),
    "stripe": Task("list customers", "/v1/customers", {}, Pick("data", ("id", "email"))),
    "kubernetes": Task(
        "list pods in a namespace",
        "/api/v1/namespaces/{namespace}/pods",
        {"namespace": "shop"},
        Pick("items", ("metadata.name", "status.phase")),
    ),
    "msgraph": Task("list users", "/users", {}, Pick("value", ("displayName", "id"))),
}
MARKERS = [f"record-{number:02}" for number in range(ROWS)]  # each row's first picked field


def response(task: Task, spec: Path) -> Any:
    """Rows with the shape and the examples of the operation's own response schema."""
    sampler = _Sampler(document := json.loads(spec.read_bytes()))
    responses = document["paths"][task.path]["get"]["responses"]
    success = sampler.resolved(next(v for code, v in responses.items() if code.startswith("2")))
    schema = sampler.resolved(success["content"]["application/json"]["schema"])
    if task.pick.rows:
        schema = schema["properties"][task.pick.rows]
    rows = [sampler.value(schema["items"], _DEPTH) for _ in MARKERS]
    *parents, name = task.pick.fields[0].split(".")
    for record, marker in zip(rows, MARKERS, strict=True):
        for parent in parents:
            record = record[parent]
        record[name] = marker
    return {task.pick.rows: rows} if task.pick.rows else rows


class _Sampler:
    def __init__(self, document: dict[str, Any]) -> None:
        self._components, self._random = document["components"], random.Random(1)

    def resolved(self, schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            kind, name = schema["$ref"].split("/")[-2:]
            return self.resolved(self._components[kind][name])
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return self.resolved(choices[0])
        merged: dict[str, Any] = {}
        for part in map(self.resolved, schema.get("allOf", [])):
            properties = merged.get("properties", {}) | part.get("properties", {})
            merged |= part | {"properties": properties}
        return merged or schema

    def value(self, schema: dict[str, Any], depth: int) -> Any:
        schema = self.resolved(schema)
        if properties := schema.get("properties"):
            kept = list(properties.items())[:_PROPERTIES]
            return {name: self.value(each, depth - 1) for name, each in kept} if depth else None
        if "example" in schema or "enum" in schema:
            return schema.get("example") or schema.get("enum", [None])[0]
        if schema.get("format") == "date-time":
            return f"2024-05-{self._random.randint(10, 28)}T09:30:00Z"
        if schema.get("type") in ("integer", "number"):
            return self._random.randrange(10_000)
        word = f"{self._random.getrandbits(32):08x}"
        if schema.get("format") == "uri":
            return f"https://api.example.com/records/{word}"
        return {"string": word, "boolean": False, "array": [], "object": {}}.get(schema.get("type"))
