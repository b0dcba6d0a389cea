"""The little of MCP that the benchmarks' clients need."""

import json
from dataclasses import dataclass
from typing import Any

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmarks", "version": "1"},
}


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def encode(**message: Any) -> bytes:
    return compact({"jsonrpc": "2.0", **message}).encode()


@dataclass(frozen=True)
class Reply:
    params: dict[str, Any]  # of the request
    message: dict[str, Any]
    seconds: float

    @property
    def result(self) -> dict[str, Any]:
        return self.message.get("result") or {}

    @property
    def is_error(self) -> bool:
        return "error" in self.message or bool(self.result.get("isError"))

    @property
    def text(self) -> str:
        """What a model would read: the text blocks, or else the structured content."""
        if "error" in self.message:
            return compact(self.message["error"])
        text = "\n".join(block.get("text", "") for block in self.result.get("content", []))
        if not text and "structuredContent" in self.result:
            return compact(self.result["structuredContent"])
        return text
