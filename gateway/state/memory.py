"""A store within this process, bounded in size and age."""

import time
from collections import OrderedDict

from gateway import limits

_ENTRY_OVERHEAD = 256


class MemoryStore:
    def __init__(self) -> None:
        self._entries: OrderedDict[str, tuple[float, bytes]] = OrderedDict()  # oldest first
        self._size = 0
        self._counts: dict[str, tuple[float, int]] = {}  # apart, so that results cannot evict them

    async def put(self, key: str, value: bytes, seconds: float) -> None:
        self._remove(key)
        self._size += len(value) + _ENTRY_OVERHEAD
        now = time.monotonic()
        while self._entries:
            oldest, (expiry, _) = next(iter(self._entries.items()))
            if expiry > now and self._size <= limits.STORE_BYTES:
                break
            self._remove(oldest)
        self._entries[key] = now + seconds, value

    async def get(self, key: str) -> bytes | None:
        expiry, value = self._entries.get(key, (0, None))
        return value if expiry > time.monotonic() else None

    async def take(self, key: str) -> bytes | None:
        value = await self.get(key)
        self._remove(key)
        return value

    async def count(self, key: str, seconds: float) -> int:
        now = time.monotonic()
        if self._counts.get(key, (0, 0))[0] <= now:
            self._counts = {name: entry for name, entry in self._counts.items() if entry[0] > now}
        expiry, counted = self._counts.get(key, (now + seconds, 0))
        self._counts[key] = expiry, counted + 1
        return counted + 1

    async def close(self) -> None:
        self._entries.clear()
        self._size = 0

    def _remove(self, key: str) -> None:
        if entry := self._entries.pop(key, None):
            self._size -= len(entry[1]) + _ENTRY_OVERHEAD
