"""Reads from one page whether there is another, and how to ask for it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from msgspec import Struct

from gateway.config import Paging
from gateway.model.request import Response
from gateway.model.signature import Argument, Signature
from gateway.model.urls import origin
from gateway.results.rows import Path, main_list, value_at


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Names are compared in lower case, without punctuation.
_PAGE = _words("page pagenumber pagenum pageno pageindex currentpage")
_OFFSET = _words("offset skip startat startindex pageoffset start")
_SIZE = _words("perpage pagesize limit top maxresults pagelen size count pagelimit maxitems")
_CURSOR = _words(
    "cursor pagetoken nextpagetoken nexttoken continue continuationtoken startcursor after marker "
    "pagecursor pageafter paginationtoken skiptoken next nextcursor startingafter"
)
_AFTER_ID = _words("startingafter after afterid sinceid")
_TOTAL = _words(
    "xtotalcount xtotal totalcount total totalresults totalitems totalsize totalentries "
    "totalelements totalrecords odatacount"
)
_HAS_MORE = _words("hasmore hasnextpage hasnext xhasmore more morepages istruncated truncated")
_IS_LAST = _words("islast islastpage last")
_LAST_PAGE = _words("totalpages xtotalpages xpagecount pagecount pages lastpage")
_TOKEN = re.compile(
    r"next(page)?(token|cursor|marker|offset)?$|continue$|continuationtoken$|cursors?(after)?$"
    r"|after$|^marker$"
)
_NOT_ONWARD = re.compile("prev|before|startcursor|hasnext|synctoken")
_LINK = re.compile(r"<([^>]*)>([^<]*)")
_REL_NEXT = re.compile(r"""\brel\s*=\s*["']?[^"';,]*\bnext\b""", re.I)
_FROM_ZERO = re.compile(
    r"zero[- ](based|index)|0[- ](based|index)|(start\w*|first page) \w+ 0\b", re.I
)


class Page(Struct, frozen=True):
    path: Path
    rows: list[Any]
    total: int | None
    more: bool | None  # None: the API does not say
    next_arguments: dict[str, Any]
    next_url: str
    from_start: bool
    signals: dict[Path, Any]  # the body's fields that speak of the next page
    problem: str = ""


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def read_page(
    response: Response,
    signature: Signature,
    arguments: Mapping[str, Any],
    custom: Paging | None,
    *,
    path: Path | None = None,
    fetched: int = 0,
) -> Page | None:
    """None if it is not a list. For a later page, `path` and `fetched` come from those before."""
    if custom and custom.items:
        path = () if custom.items == "@" else tuple(custom.items.split("."))
    path = main_list(response.data) if path is None else path
    if path is None or response.kind != "json":
        return None
    rows = value_at(response.data, path)
    if not isinstance(rows, list | None):
        return None
    return _Reading(response, signature, arguments, path, rows or [], fetched).page(custom)


class _Reading:
    def __init__(
        self,
        response: Response,
        signature: Signature,
        given: Mapping[str, Any],
        path: Path,
        rows: list[Any],
        fetched: int,
    ) -> None:
        self._response, self._signature = response, signature
        self._path, self._rows, self._fetched = path, rows, fetched
        self._given = {_plain(name): value for name, value in given.items() if value is not None}
        self._arguments = {
            _plain(argument.name): argument
            for argument in signature.arguments.values()
            if not (argument.parameter and argument.parameter.location == "path")
        }
        self._fields = dict(_scalars(response.data, (), path))
        self._facts = {_plain(at[-1]): value for at, value in reversed(self._fields.items())}
        self._facts |= {_plain(k): v for k, v in response.headers.items() if k.startswith("x-")}
        self._total = self._number(_TOTAL)
        self._signals = {
            at: value
            for at, value in self._fields.items()
            if _plain(at[-1]) in _HAS_MORE or re.search("next|continu|cursor", _plain("".join(at)))
        }

    def page(self, custom: Paging | None) -> Page:
        stated = self._stated_more()
        if custom and (custom.next or custom.more or custom.total):
            stated, step = self._configured(custom, stated)
        else:
            step = self._by_link() or self._by_token() or self._by_last_id(stated)
        more: bool | None = stated if stated is not None else None if step is None else True
        if more is None and self._declines_next():
            more = False
        if step is None and more is not False:
            more, step = self._by_number(more)
        arguments, url, problem = self._followable(step if more is not False else None)
        from_start = self._is_start()
        return Page(
            self._path,
            self._rows,
            self._total,
            more,
            arguments,
            url,
            from_start,
            self._signals,
            problem,
        )

    def _declines_next(self) -> bool:
        """It has a way to point at a next page, and did not use it."""
        onward = [
            v for at, v in self._signals.items() if not _NOT_ONWARD.search(_plain("".join(at)))
        ]
        has_links = re.search(r"prev|first|last", self._response.headers.get("link", ""))
        is_short_of_total = self._is_start() and len(self._rows) < (self._total or 0)
        return bool(has_links or (onward and not any(onward))) and not is_short_of_total

    def _stated_more(self) -> bool | None:
        for name in (*_HAS_MORE, *_IS_LAST):
            if (flag := str(self._facts.get(name)).lower()) in ("true", "false"):
                return (flag == "true") != (name in _IS_LAST)
        return None

    def _configured(self, custom: Paging, stated: bool | None) -> tuple[bool | None, Any]:
        from gateway.results.select import selection

        def found(expression: str) -> Any:
            return selection(expression).apply(self._response.data) if expression else None

        self._total = total if isinstance(total := found(custom.total), int) else self._total
        more = bool(found(custom.more)) if custom.more else stated
        if not custom.next:
            return more, None
        if (value := found(custom.next)) in (None, ""):
            return bool(more), None
        return more, {custom.param: value} if custom.param else str(value)

    def _by_link(self) -> str | None:
        for url, attributes in _LINK.findall(self._response.headers.get("link", "")):
            if _REL_NEXT.search(attributes):
                return str(url)
        for at, value in self._fields.items():
            is_url = isinstance(value, str) and value.startswith(("http://", "https://", "/", "?"))
            name = _plain("".join(at))
            if is_url and "next" in name and not name.endswith(("token", "cursor")):
                return str(value)
        return None

    def _by_token(self) -> dict[str, Any] | None:
        headers = {(k,): v for k, v in self._response.headers.items() if k.startswith("x-")}
        for at, value in (self._fields | headers).items():
            name, last = _plain("".join(at)), _plain(at[-1])
            is_token = value not in (None, "") and not isinstance(value, bool)
            if is_token and _TOKEN.search(name) and not _NOT_ONWARD.search(name):
                bare = last.removeprefix("x").removeprefix("next")
                fallback = ("page", "offset") if isinstance(value, str) else ()
                argument = self._argument((last, bare, *_CURSOR, *fallback))
                # Some APIs echo the cursor that they were given.
                if argument and ("next" in name or self._given.get(_plain(argument.name)) != value):
                    return {argument.name: value}
        return None

    def _by_last_id(self, stated: bool | None) -> dict[str, Any] | None:
        is_backwards = "endingbefore" in self._given
        argument = self._argument(("endingbefore",) if is_backwards else _AFTER_ID)
        edge = self._rows[0 if is_backwards else -1] if self._rows else None
        if stated and argument and isinstance(edge, dict) and "id" in edge:
            return {argument.name: edge["id"]}
        return None

    def _by_number(self, stated: bool | None) -> tuple[bool | None, dict[str, Any] | None]:
        count, total = len(self._rows), self._total
        before: int | None = self._fetched if self._fetched or self._is_start() else None
        step = None
        if argument := self._argument(_PAGE):
            first = self._first(argument, 1)
            number = _integer(self._given.get(_plain(argument.name)))
            number = next(n for n in (number, self._number(_PAGE), first) if n is not None)
            step = {argument.name: number + 1}
            if stated is None and (last := self._number(_LAST_PAGE)) is not None:
                stated = number - first + 1 < last
            # The size asked for may not be the size applied, but no earlier page was shorter.
            asked = self._size() or 0
            if total is not None and (
                count * (number - first + 1) >= total or asked * (number - first) + count == total
            ):
                before = total
            elif total is not None and number > first and (total - count) % (number - first):
                stated = True if stated is None else stated  # no page size makes this the last
        elif argument := self._argument(_OFFSET):
            first = self._first(argument, 0)
            position = _integer(self._given.get(_plain(argument.name))) or first
            step, before = {argument.name: position + count}, position - first
        if not count:
            return bool(stated), None
        if stated is None and total is not None and before is not None:
            stated = before + count < total
        if stated is None and (step is None or self._is_short(count)):
            is_capped = step is None and count == self._size() and not self._argument(_CURSOR)
            has_unused_token = any(
                v and "next" in _plain("".join(at)) for at, v in self._signals.items()
            )
            return None if is_capped or has_unused_token else False, None
        return stated, step

    def _is_short(self, count: int) -> bool:
        """Whether so few rows prove the last page. An API may cap the size at a round one."""
        size = self._size()
        argument = self._argument(_SIZE)
        was_asked = argument is not None and _plain(argument.name) in self._given
        return size is not None and count < size and (not was_asked or count % 5 != 0)

    def _size(self) -> int | None:
        if (argument := self._argument(_SIZE)) is None:
            return None
        default = self._signature.schemas.merged(argument.schema).get("default")
        return _integer(self._given.get(_plain(argument.name), default))

    def _first(self, argument: Argument, usual: int) -> int:
        keywords = self._signature.schemas.merged(argument.schema)
        stated = (_integer(keywords.get(key)) for key in ("default", "minimum"))
        from_prose = 0 if _FROM_ZERO.search(argument.description) else usual
        return next((number for number in stated if number in (0, 1)), from_prose)

    def _is_start(self) -> bool:
        for names, usual in ((_PAGE, 1), (_OFFSET, 0)):
            if (argument := self._argument(names)) and _plain(argument.name) in self._given:
                number = _integer(self._given[_plain(argument.name)])
                if number is None or number > self._first(argument, usual):
                    return False
        return not any(self._given.get(name) for name in (*_CURSOR, "endingbefore"))

    def _followable(self, step: str | dict[str, Any] | None) -> tuple[dict[str, Any], str, str]:
        """The arguments that ask for the next page, its URL, and why it cannot be followed."""
        if not isinstance(step, str):
            return step or {}, "", ""
        try:
            url = urljoin(self._response.url, step)
        except ValueError:
            return {}, "", "the next link is malformed"
        now = set(parse_qsl(urlsplit(self._response.url).query))
        changed = [pair for pair in parse_qsl(urlsplit(url).query) if pair not in now]
        arguments = {}
        if all(_plain(name) in self._arguments for name, _ in changed):
            arguments = {self._arguments[_plain(name)].name: value for name, value in changed}
        if origin(url) == origin(self._response.url):
            return arguments, url, ""
        # Behind a proxy an API may link to its inner name; the same arguments work through ours.
        return arguments, "", "" if arguments else "the next link leaves the API's origin"

    def _argument(self, names: tuple[str, ...]) -> Argument | None:
        for name in names:
            if argument := self._arguments.get(name):
                is_vague = name in ("start", "count", "size")
                shapes = self._signature.schemas.shapes(argument.schema)
                if not is_vague or any("integer" in shape.types for shape in shapes):
                    return argument
        return None

    def _number(self, names: tuple[str, ...]) -> int | None:
        numbers = (_integer(self._facts.get(name)) for name in names)
        return next((number for number in numbers if number is not None), None)


def _integer(value: Any) -> int | None:
    text = str(value)
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None


def _scalars(value: Any, at: Path, rows: Path) -> Iterator[tuple[Path, Any]]:
    """The envelope's plain fields, outermost first."""
    if isinstance(value, dict) and len(at) <= len(rows) + 2 and len(value) <= 50:
        yield from (((*at, k), v) for k, v in value.items() if not isinstance(v, dict | list))
        for key, part in value.items():
            yield from _scalars(part, (*at, key), rows)
