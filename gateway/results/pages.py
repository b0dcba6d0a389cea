"""Follows a list's pages and joins them."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec.structs import replace

from gateway import limits
from gateway.config import Paging
from gateway.errors import OpdexError
from gateway.model import jsons
from gateway.model.prose import shorten, visible
from gateway.model.request import Response
from gateway.model.result import Extent, Result
from gateway.model.signature import Signature
from gateway.results.rows import replaced, value_at
from gateway.results.schemes import Page, read_page

# Sends the same operation with these arguments, to this URL if one is given.
Fetch = Callable[[Mapping[str, Any], str], Awaitable[Response]]


async def with_pages(
    first: Response,
    signature: Signature,
    arguments: Mapping[str, Any],
    custom: Paging | None,
    fetch: Fetch | None,
    wanted: int,
) -> Result:
    """`fetch` is None for a write, which is not paged. A later page's failure is not raised."""
    page = opening = None if first.failed else read_page(first, signature, arguments, custom)
    if page is None or opening is None:
        return Result(first)
    rows, size, count, stopped = list(page.rows), first.size, 1, ""
    asked: set[str] = set()
    notes = first.notes
    while fetch and count < wanted and page.more is not False and _has_step(page):
        step = page.next_url or jsons.dump(page.next_arguments)
        if step in asked:
            stopped = "the API's pages run in a loop"
        elif size > limits.RESPONSE_BYTES:
            stopped = f"the pages reached {limits.RESPONSE_BYTES // limits.MB} MB"
        if stopped:
            break
        asked.add(step)
        arguments = _with_step(signature, arguments, page.next_arguments)
        try:
            response = await fetch(arguments, page.next_url)
        except OpdexError as error:
            stopped = f"page {count + 1} failed: {shorten(str(error), 200)}"
            break
        fetched = len(rows) if opening.from_start else 0
        following = None
        if not response.failed:
            following = read_page(
                response, signature, arguments, custom, path=page.path, fetched=fetched
            )
        if following is None:
            said = jsons.as_text(response.data) if response.kind in ("json", "text") else ""
            stopped = f"page {count + 1} failed: {response.status} {shorten(visible(said), 150)}"
        elif following.rows and following.rows in (page.rows, opening.rows):
            stopped = "the API repeated a page"
        if following is None or stopped:
            break
        page, size, count = following, size + response.size, count + 1
        rows += page.rows
        notes = tuple(dict.fromkeys(notes + response.notes))
    data = replaced(first.data, page.path, rows) if count > 1 else first.data
    for at in opening.signals if count > 1 else ():
        # The envelope is the first page's, but what it says of the next page must be true now.
        data = replaced(
            data, at, page.signals.get(at, None if value_at(data, at) is not True else False)
        )
    extent = Extent(
        count=len(rows),
        total=opening.total if page.total is None else page.total,
        more=page.more,
        next_arguments=page.next_arguments,
        can_follow=fetch is not None and _has_step(page) and not stopped and count < limits.PAGES,
        pages=count,
        from_start=opening.from_start,
        stopped=stopped or page.problem,
    )
    return Result(replace(first, data=data, size=size, notes=notes), extent)


def _has_step(page: Page) -> bool:
    return bool(page.next_url or page.next_arguments)


def _with_step(
    signature: Signature, arguments: Mapping[str, Any], step: dict[str, Any]
) -> dict[str, Any]:
    replaced_names = {signature.portable_names.get(name) for name in step}
    return {name: value for name, value in arguments.items() if name not in replaced_names} | step
