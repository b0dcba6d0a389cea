"""A loopback HTTP server that records each request and answers as it is told."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass(frozen=True)
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return parse_qsl(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def params(self):
        return dict(self.query)

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Answer:
    """`data` is sent as JSON, unless it is bytes."""

    data: object = field(default_factory=dict)
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Several tests hang up on purpose."""


class MockApi:
    """`respond` gives an Answer, or a function that is handed the raw connection."""

    def __init__(self, respond=lambda seen: Answer(), tls=None):
        self.seen = []
        self.respond = respond
        mock = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                mock.seen.append(seen := Seen(self.command, self.path, headers, body))
                answer = mock.respond(seen)
                if callable(answer):
                    self.close_connection = True
                    return answer(self.connection)
                is_raw = isinstance(answer.data, bytes)
                payload = answer.data if is_raw else json.dumps(answer.data).encode()
                self.send_response(answer.status)
                for name, value in {"Content-Type": "application/json", **answer.headers}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_QUERY = do_PURGE = answer

            def log_message(self, format, *args):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"

    def always(self, *answer, **options):
        self.respond = lambda seen: Answer(*answer, **options)

    def in_turn(self, *answers):
        """The last one repeats."""
        pending = list(answers)
        self.respond = lambda seen: pending.pop(0) if len(pending) > 1 else pending[0]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
