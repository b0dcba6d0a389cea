"""Finds configured secrets in text, however they were encoded on the way, and hides them."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "***"
# A shorter secret is masked only as a whole word, or "admin" would garble "administrator".
_DISTINCTIVE = 8
_SECRET_NAME = re.compile(r"auth|key|token|secret|passw|cookie|session|signature|^sig$|cred", re.I)
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w+=.~:-]{16,}")
_SCHEME = re.compile(r"^[A-Za-z][\w-]* +")


def secrets_in(name: str, value: str) -> list[str]:
    """What must stay hidden of a configured header or query value.

    Not every one is a secret: masking `Api-Version: 2022-11-28` would garble dates in results.
    """
    if not _SECRET_NAME.search(name):
        return [value] if is_opaque(value) else []
    assigned = re.findall(rf"=\"?([^;,\"\s]{{{_DISTINCTIVE},}})", value)
    return [_SCHEME.sub("", value), *assigned]


def is_opaque(text: str) -> bool:
    """Whether it looks like a key, whatever it is called."""
    return _OPAQUE.fullmatch(text) is not None


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._spellings: frozenset[str] = frozenset()
        self._pattern: re.Pattern[str] | None = None
        self.add(values)

    def __repr__(self) -> str:
        return "Secrets(***)"

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def add(self, values: Iterable[str]) -> None:
        more = {spelling for value in values if value for spelling in _spellings(value)}
        if not more <= self._spellings:
            self._spellings, self._pattern = self._spellings | more, None

    def occur_in(self, text: str) -> bool:
        return any(spelling in text for spelling in self._spellings)

    def mask(self, text: str) -> str:
        if not self.occur_in(text):
            return text
        if (pattern := self._pattern) is None:
            choices = (
                re.escape(s) if len(s) >= _DISTINCTIVE else rf"(?<!\w){re.escape(s)}(?!\w)"
                for s in sorted(self._spellings, key=len, reverse=True)
            )
            pattern = self._pattern = re.compile("|".join(choices))
        return pattern.sub(MASK, text)

    def mask_bytes(self, data: bytes) -> bytes:
        """For files, where only a distinctive secret can be told from the content."""
        for spelling in self._spellings:
            if len(spelling) > _DISTINCTIVE:
                data = data.replace(spelling.encode(), MASK.encode())
        return data

    def mask_json(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, dict):
            # A key is the API's own word, even where a short password happens to be the same.
            return {
                k if len(k) < _DISTINCTIVE else self.mask(k): self.mask_json(v)
                for k, v in value.items()
            }
        if isinstance(value, list):
            return [self.mask_json(item) for item in value]
        return MASK if isinstance(value, int) and str(value) in self._spellings else value


def _spellings(secret: str) -> set[str]:
    escaped = json.dumps(secret)[1:-1]
    found = {secret, quote(secret, safe=""), quote(secret), quote_plus(secret), escaped}
    found |= {escaped.replace("/", "\\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
    if len(secret) >= _DISTINCTIVE:
        found.add(b64encode(secret.encode()).decode().rstrip("="))
    return found
