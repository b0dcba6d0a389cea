"""One folder per protocol. Each reads its descriptions and builds its requests."""

from collections.abc import Callable
from importlib import import_module
from typing import Protocol, cast

from gateway.model.operation import ApiInfo, Operation
from gateway.model.request import Request, Response, Values

Fetch = Callable[[str], bytes]  # another file of the same description, by URL


class Builder(Protocol):
    """A protocol's `requests` module."""

    def build(self, info: ApiInfo, operation: Operation, values: Values, server: str) -> Request:
        """Raises ArgumentError for a value that cannot be sent."""

    def interpret(self, operation: Operation, response: Response) -> Response:
        """Brings out a failure that the status code does not show."""


def builder(protocol: str) -> Builder:
    return cast(Builder, import_module(f"gateway.protocols.{protocol}.requests"))
