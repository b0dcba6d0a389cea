"""Serves the sample API on loopback, keeping its records in memory."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from gateway.demo.resources import RESOURCES, Resource
from gateway.demo.spec import PAGE_SIZE, document

Record = dict[str, Any]
Reply = tuple[int, Any, dict[str, str]]
_SEEDED = 30
_NOT_FOUND: Reply = (404, {"message": "Not found"}, {})


class Shop:
    def __init__(self) -> None:
        self._resources = {resource.plural: resource for resource in RESOURCES}
        self._records = {
            r.plural: {n: _seed(r, n) for n in range(1, _SEEDED + 1)} for r in RESOURCES
        }
        self._ids = count(_SEEDED + 1)
        self._lock = threading.Lock()

    def answer(self, method: str, target: str, body: Record) -> Reply:
        url = urlsplit(target)
        if url.path == "/openapi.json":
            return 200, document(), {}
        plural, *rest = url.path.removeprefix("/v1/").split("/")
        if not url.path.startswith("/v1/") or plural not in self._resources:
            return _NOT_FOUND
        with self._lock:
            if rest:
                return self._item(method, self._resources[plural], rest, body)
            if method == "GET":
                return self._list(plural, dict(parse_qsl(url.query)))
            if missing := [name for name in self._resources[plural].required if name not in body]:
                return 422, {"message": f"{missing[0]} is required"}, {}
            record = {"id": next(self._ids)} | {k: v for k, v in body.items() if k != "id"}
            self._records[plural][record["id"]] = record
            return 201, record, {}

    def _list(self, plural: str, query: dict[str, str]) -> Reply:
        page, size = int(query.pop("page", 1)), int(query.pop("per_page", PAGE_SIZE))
        records = self._records[plural].values()
        rows = [row for row in records if all(str(row.get(k)) == v for k, v in query.items())]
        return 200, rows[(page - 1) * size : page * size], {"X-Total-Count": str(len(rows))}

    def _item(self, method: str, resource: Resource, rest: list[str], body: Record) -> Reply:
        records = self._records[resource.plural]
        if (record := records.get(int(rest[0]))) is None:
            return _NOT_FOUND
        if len(rest) > 1:
            if method != "POST" or (status := dict(resource.actions).get(rest[1])) is None:
                return _NOT_FOUND
            record["status"] = status
        elif method == "DELETE":
            del records[record["id"]]
            return 204, None, {}
        elif method == "PATCH":
            record |= {key: value for key, value in body.items() if key != "id"}
        return 200, dict(record), {}


def _seed(resource: Resource, number: int) -> Record:
    record: Record = {"id": number}
    for name, schema in resource.properties.items():
        samples = {"integer": number * 7 % 5 + 1, "boolean": number % 2 == 0}
        choices = schema.get("enum") or [
            samples.get(schema["type"], f"{resource.singular} {name} {number}")
        ]
        record[name] = choices[number % len(choices)]
    return record


@contextmanager
def running(port: int = 0) -> Iterator[str]:
    """Gives the URL of the spec."""
    shop = Shop()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            try:
                body = json.loads(
                    self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}"
                )
                status, data, headers = shop.answer(self.command, self.path, dict(body))
            except (ValueError, TypeError):
                status, data, headers = 400, {"message": "Malformed request"}, {}
            payload = b"" if data is None else json.dumps(data).encode()
            self.send_response(status)
            framing = {"Content-Type": "application/json", "Content-Length": str(len(payload))}
            for name, value in (framing | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

        do_GET = do_POST = do_PATCH = do_DELETE = answer

        def log_message(self, format: str, *args: Any) -> None:
            """The gateway logs each call already."""

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/openapi.json"
        finally:
            server.shutdown()
