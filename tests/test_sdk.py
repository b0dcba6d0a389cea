"""What gateway/fronts/mcp/sdk.py assumes of the SDK. A failure here calls for a look at it."""

import inspect
from importlib.metadata import version

import anyio
import pytest
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCResponse
from pydantic import BaseModel, TypeAdapter, ValidationError

from gateway.fronts.mcp import sdk
from gateway.system.lazy_models import models_built_on_first_use

PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}'


def test_the_sdk_is_of_the_minor_version_that_was_read():
    assert version("mcp").startswith("2.4.")


def test_tracing_is_the_only_middleware_that_is_dropped():
    server = Server("test")
    assert [type(layer).__name__ for layer in server.middleware] == ["OpenTelemetryMiddleware"]
    sdk.drop_tracing(server)
    assert server.middleware == []


def test_a_standard_handle_is_rebound_by_its_descriptor():
    assert len(inspect.signature(sdk.rebind_std_handle_to_fd).parameters) == 1


@pytest.mark.anyio
async def test_the_stdio_transport_only_iterates_writes_and_flushes():
    written = []

    class Wire:
        async def __aiter__(self):
            yield PING

        async def write(self, text):
            written.append(text)

        async def flush(self):
            written.append("flushed")

    reply = JSONRPCResponse(jsonrpc="2.0", id=1, result={})
    with anyio.fail_after(10):
        async with stdio_server(Wire(), Wire()) as (requests, replies), requests, replies:
            assert (await requests.receive()).message.method == "ping"
            await replies.send(SessionMessage(reply))
    assert written == [sdk.line_of(SessionMessage(reply)), "flushed"]


def test_models_and_adapters_that_are_built_late_check_values_as_usual():
    with models_built_on_first_use():

        class Late(BaseModel):
            count: int

        either = TypeAdapter(Late | None)

    class Usual(BaseModel):
        count: int

    assert not Late.__pydantic_complete__
    assert not either.pydantic_complete
    assert either.validate_json('{"count": "1"}') == Late(count=1)
    with pytest.raises(ValidationError):
        either.validate_json('{"count": "one"}')
    assert Usual.__pydantic_complete__
    assert TypeAdapter(Usual | None).pydantic_complete
