"""A request as the person confirms it, and as a dry run shows it."""

import re

from gateway.model.request import Request

_LONG_VALUE = re.compile(r'([^"&\r\n]{300})([^"&\r\n]{100,})')
_LONGEST_BODY = 20_000


def request_text(request: Request) -> str:
    lines = [f"{request.method} {request.url}"]
    lines += (f"{name}: {value}" for name, value in request.headers.items())
    if request.body:
        text = request.body.decode(errors="replace")
        # Long values are cut, and not the body's end, so padding cannot push a field out of sight.
        if len(text) > _LONGEST_BODY:
            text = _LONG_VALUE.sub(lambda m: f"{m[1]}…({len(m[2]):,} more characters)", text)
        if len(text) > _LONGEST_BODY:
            text = f"{text[:_LONGEST_BODY]}…(NOT SHOWN: the rest of {len(request.body):,} bytes)"
        lines += "", text.replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in "\n".join(lines))
