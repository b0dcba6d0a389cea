"""Compact JSON in which every number keeps its digits."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class ExactNumber(float):
    """Computes as a float, and is written as it was read: `19.90`, `0.12345678901234567890`."""

    __slots__ = ("text",)
    text: str


def number(text: str) -> float:
    """From a JSON decimal's text. A plain float wherever that is written back the same."""
    plain = float(text)
    if repr(plain) == text and "e" not in text:  # msgspec spells exponents its own way
        return plain
    exact = ExactNumber(text)
    exact.text = text
    return exact


def _as_read(value: Any) -> Any:
    if isinstance(value, ExactNumber):
        return msgspec.Raw(value.text)
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


parse = msgspec.json.Decoder(float_hook=number).decode
encode = msgspec.json.Encoder(enc_hook=_as_read, decimal_format="number").encode
# Unlike JSON, it tells infinity from null.
_packed = msgspec.msgpack.Encoder(
    enc_hook=lambda value: msgspec.msgpack.Ext(0, encode(value))
).encode


def dump(value: Any) -> str:
    return encode(value).decode()


def as_text(value: Any) -> str:
    """A value as it goes into a URL, header or form."""
    if value is None:
        return ""
    return value if isinstance(value, str) else dump(value)


def once_per_value(read: Callable[[Any], T]) -> Callable[[Any], T]:
    """`read`, which is then called only once for equal JSON values. Its results are shared."""
    known: dict[bytes, T] = {}

    def remembering(value: Any) -> T:
        try:
            key = _packed(value)
        except (RecursionError, OverflowError):  # `read` may have no need of the awkward part
            return read(value)
        if key not in known:
            known[key] = read(value)
        return known[key]

    return remembering
