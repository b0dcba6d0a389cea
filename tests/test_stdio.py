"""The pipes themselves, as a client that is not the SDK's uses them."""

import json
import subprocess

from tests.support.clients import OPDEX
from tests.support.specs import ITEMS

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def test_pipelined_and_malformed_requests_are_all_answered_and_logged(write, api):
    call = {"method": "tools/call", "params": {"name": "list_items"}}
    messages = [
        {"id": 0, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 1, **call},
        {"id": 2, "method": "tools/call", "params": "not an object"},
        {"id": 3, **call},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    command = [*OPDEX, "--spec", write(ITEMS), "--base-url", api.url, "--no-semantic"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as server:
        print(*lines[:3], "not JSON", *lines[3:], sep="\n", file=server.stdin, flush=True)
        replies = [json.loads(server.stdout.readline()) for _ in range(4)]
        rest, logged = server.communicate(timeout=30)
    assert {r["id"]: "result" in r for r in replies} == {0: True, 1: True, 2: False, 3: True}
    assert (server.returncode, rest) == (0, "")
    assert logged.count("call operation=list_items status=200") == 2
