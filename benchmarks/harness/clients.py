"""Blocking MCP clients that add as little time as they can."""

import asyncio
import json
import os
import select
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from benchmarks.harness.messages import HELLO, Reply, encode
from benchmarks.harness.process import TIMEOUT_SECONDS, Argv, Failure, Process
from benchmarks.harness.session import Session

_MOST_MEGABYTES = 6144  # protects the machine; reaching it is a result, like a timeout
_POLL_SECONDS = 0.25


class Client(Process, ABC):
    _timeout = TIMEOUT_SECONDS

    @abstractmethod
    def initialize(self) -> Reply: ...

    @abstractmethod
    def request(self, method: str, params: dict[str, Any]) -> Reply: ...

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        return self.request("tools/call", {"name": name, "arguments": arguments})

    def list_tools(self) -> list[dict[str, Any]]:
        tools, params, deadline = [], {}, self.elapsed() + self._timeout
        while self.elapsed() < deadline:
            if (reply := self.request("tools/list", params)).is_error:
                raise Failure("error", reply.text[:300])
            tools += reply.result["tools"]
            if not reply.result.get("nextCursor"):
                return tools
            params = {"cursor": reply.result["nextCursor"]}
        raise Failure("timeout")


class HttpClient(Client):
    def __init__(self, argv: Argv, env: Mapping[str, str], port: int) -> None:
        super().__init__(argv, env)
        self._runner, self._session = asyncio.Runner(), Session(port)

    def __exit__(self, *error: object) -> None:
        self._session.close()
        self._runner.close()
        super().__exit__(*error)

    def initialize(self) -> Reply:
        self.wait_for_port(self._session.port)
        return self._runner.run(self._session.initialize())

    def request(self, method: str, params: dict[str, Any]) -> Reply:
        return self._runner.run(self._session.request(method, params))


class StdioClient(Client):
    def __init__(
        self, argv: Argv, env: Mapping[str, str], timeout: float = TIMEOUT_SECONDS
    ) -> None:
        super().__init__(argv, env, piped=True)
        self._timeout, self._buffer, self._ids = timeout, bytearray(), count(1)

    def initialize(self) -> Reply:
        reply = self.request("initialize", HELLO)
        self._send(method="notifications/initialized")
        return reply

    def request(self, method: str, params: dict[str, Any]) -> Reply:
        number, start = next(self._ids), time.perf_counter()
        self._send(id=number, method=method, params=params)
        while True:
            line = self._read_line(start + self._timeout)
            seconds = time.perf_counter() - start
            with suppress(ValueError, AttributeError):  # log noise on stdout
                if (message := json.loads(line)).get("id") == number and "method" not in message:
                    return Reply(params, message, seconds)

    def _send(self, **message: Any) -> None:
        try:
            self.child.stdin.write(encode(**message) + b"\n")
            self.child.stdin.flush()
        except BrokenPipeError:
            raise self.crash() from None

    def _read_line(self, deadline: float) -> bytes:
        descriptor, scanned = self.child.stdout.fileno(), 0
        while (end := self._buffer.find(b"\n", scanned)) < 0:
            scanned = len(self._buffer)
            if time.perf_counter() > deadline:
                raise Failure("timeout")
            if select.select([descriptor], [], [], _POLL_SECONDS)[0]:
                if not (chunk := os.read(descriptor, 1 << 16)):
                    raise self.crash()
                self._buffer += chunk
            elif self.megabytes() > _MOST_MEGABYTES:
                raise Failure(f"over {_MOST_MEGABYTES:,} MB")
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line
