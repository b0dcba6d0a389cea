"""A call's outcome on its way to the reader."""

from typing import Any

from msgspec import Struct

from gateway.model.request import Response


class Extent(Struct, frozen=True):
    """How much of a list was fetched."""

    count: int
    total: int | None = None
    more: bool | None = False  # None: the API does not say
    next_arguments: dict[str, Any] = {}
    can_follow: bool = False  # a higher `pages` would fetch more
    pages: int = 1
    from_start: bool = True
    stopped: str = ""  # why paging ended early

    @property
    def is_complete(self) -> bool:
        reached_total = self.total is None or self.count >= self.total
        return self.more is False and self.from_start and reached_total and not self.stopped


class Result(Struct, frozen=True):
    response: Response
    extent: Extent | None = None


class Fitted(Struct, frozen=True):
    """Text within a budget, and what that cost."""

    text: str
    unit: str = ""  # rows, keys or characters, if only some are shown
    start: int = 0
    end: int = 0
    total: int = 0
    dropped: tuple[str, ...] = ()  # fields left out
    shortened: bool = False  # long or deep values were cut

    @property
    def is_reduced(self) -> bool:
        return bool(self.unit or self.dropped or self.shortened)


class Shown(Struct, frozen=True):
    result: Result
    value: Any  # after `select`, before fitting
    fitted: Fitted
    notes: tuple[str, ...] = ()
    handle: str = ""
    image: tuple[str, bytes] | None = None
    select_failed: bool = False
