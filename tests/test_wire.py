"""Each case's call must put exactly the expected request on the wire, in both tool modes."""

import email.parser
import email.policy
import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

CASES = json.loads((Path(__file__).parent / "data/wire.json").read_bytes())
pytestmark = pytest.mark.anyio


def by_key(pairs):
    """Order across keys is free; order within one key is kept."""
    return sorted(map(list, pairs), key=lambda pair: pair[0])


def parts(seen):
    head = f"Content-Type: {seen.headers['content-type']}\r\n\r\n".encode()
    message = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + seen.body)
    return {
        part.get_param("name", header="content-disposition"): part.get_payload(decode=True).decode()
        for part in message.iter_parts()
    }


def observed(aspect, wanted, seen):
    kind = seen.headers.get("content-type", "").partition(";")[0]
    readers = {
        "method": lambda: seen.method,
        "path": lambda: seen.path,
        "query": lambda: by_key(seen.query),
        "form": lambda: by_key(parse_qsl(seen.body.decode(), keep_blank_values=True)),
        "headers": lambda: {k: (seen.headers | {"content-type": kind}).get(k) for k in wanted},
        "json": lambda: seen.json,
        "multipart": lambda: parts(seen),
        "text": lambda: seen.body.decode(),
        "no_body": lambda: not seen.body,
    }
    return readers[aspect]()


@pytest.mark.parametrize("discovery", [True, False], ids=["discovery", "eager"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_request(case, discovery, connect, api, write):
    spec = write(case.get("spec_text") or case["spec"])
    async with connect(spec, writes="allow", dynamic_discovery=discovery) as session:
        if discovery:
            reply = await session.invoke("probe", case["arguments"])
        else:
            reply = await session.tool("probe", **case["arguments"])
    expect = case["expect"]
    if expect.get("refused"):
        assert reply.is_error and not api.seen
        assert [word for word in expect["mentions"] if word not in reply.text] == []
        return
    assert not reply.is_error, reply.text
    [seen] = api.seen
    for aspect, wanted in expect.items():
        wanted = by_key(wanted) if aspect in ("query", "form") else wanted
        # As text, since 0 == False and 5 == 5.0.
        got = observed(aspect, wanted, seen)
        assert json.dumps(got, sort_keys=True) == json.dumps(wanted, sort_keys=True), aspect
