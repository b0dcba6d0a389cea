"""Faults and limits: each gives a clear error, and the next call works."""

import asyncio
import gzip
import socket
import struct
import sys
import threading
from contextlib import suppress

import pytest

from gateway import limits
from tests.support.clients import run_cli
from tests.support.mock_api import Answer
from tests.support.specs import body, op, spec

pytestmark = pytest.mark.anyio
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"


def dripping(connection):
    connection.sendall(HEAD + b"\r\n[")
    with suppress(OSError):
        for _ in range(200):
            connection.sendall(b"1,")
            threading.Event().wait(0.05)


def endless(connection):
    connection.sendall(HEAD + b"\r\n[")
    with suppress(OSError):
        for _ in range(10_000):
            connection.sendall(b"1," * 32_768)


def reset_midway(connection):
    connection.sendall(HEAD + b"Content-Length: 100\r\n\r\n[1,")
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (dripping, "did not finish answering"),
        (endless, "is over 2 MB"),
        (
            Answer(gzip.compress(b" " * 50_000_000), headers={"Content-Encoding": "gzip"}),
            "is over 2 MB",
        ),
        (Answer(b"plain", headers={"Content-Encoding": "gzip"}), "decompress"),
        (reset_midway, "Nothing was changed"),
        (Answer(b'{"cut": '), 'invalid JSON, shown as text\n{"cut": '),
        (Answer(b"[" * 100_000), "invalid JSON"),
        (Answer(status=302, headers={"Location": "/items"}), "redirected more than 5 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_faulty_answer(connect, api, monkeypatch, fault, message):
    monkeypatch.setattr(limits, "RESPONSE_BYTES", 2 * limits.MB)
    async with connect(timeout=1500) as session:
        api.respond = lambda seen: fault
        assert message in (await session.read("list_items")).text
        api.always({"id": 1})
        assert (await session.read("list_items")).body == {"id": 1}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_cancelled_call_hangs_up_and_frees_its_place(connect, api, monkeypatch, mode):
    monkeypatch.setattr(limits, "CALLS_AT_ONCE", 1)
    arrived, hung_up = threading.Event(), threading.Event()

    def stall(connection):
        arrived.set()
        connection.recv(1)
        hung_up.set()

    api.in_turn(stall, Answer({"id": 1}))
    async with connect(mode=mode) as session:
        stalled = asyncio.create_task(session.invoke("create_item"))
        assert await asyncio.to_thread(arrived.wait, 10)
        assert "1 calls are under way" in (await session.read("list_items")).text
        stalled.cancel()
        assert await asyncio.to_thread(hung_up.wait, 10)
        assert (await session.read("list_items")).body == {"id": 1}
    assert len(api.seen) == 2


async def test_oversized_arguments_are_refused(connect, api):
    deep = "[" * 100 + "]" * 100
    async with connect(spec({"/x": {"post": op("probe", requestBody=body({}))}})) as session:
        assert "over 16 MB" in (await session.invoke("probe", {"a": "x" * 17_000_000})).text
        assert "nested over 64" in (await session.invoke("probe", f'{{"a": {deep}}}')).text
        assert "nested over 64" in (await session.invoke("probe", '{"a": ' + "[" * 100_000)).text
    assert not api.seen


def laughs(line):
    return "openapi: 3.0.0\nx0: &x0 {a: 1}\n" + "".join(
        f"x{n}: &x{n} " + line.format(", ".join([f"*x{n - 1}"] * 10)) + "\n" for n in range(1, 30)
    )


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are set through setrlimit")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (laughs("[{}]"), "aliases expand to over 5,000,000 nodes"),
        (laughs("{{<<: [{}]}}"), "aliases expand to over 5,000,000 nodes"),
        ("openapi: 3.0.0\nx: &a [*a]", "an alias contains itself"),
        ("openapi: 3.0.0\nx: " + "[" * 50_000 + "]" * 50_000, "nest"),
        ('{"openapi": "3.0.0", "x": ' + "[" * 500_000, "nested too deeply"),
        (None, "over the limit of 256 MB"),
    ],
    ids=["aliases", "merges", "cycle", "deep yaml", "deep json", "size"],
)
def test_a_spec_past_a_limit_is_refused_within_caps_on_memory_and_time(write, content, message):
    location = write(content or "")
    if content is None:
        with open(location, "wb") as sparse:
            sparse.truncate(5 << 30)
    done = run_cli("tags", "--spec", location, preexec_fn=capped)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and message in done.stderr, (
        done.stderr
    )
