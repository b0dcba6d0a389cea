"""When a request may be sent again, and after how long."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

from gateway import limits
from gateway.errors import TimedOutError, TooLargeError, UpstreamError
from gateway.model.request import Response

FIRST_WAIT_SECONDS = 0.5
MAY_HAVE_HAPPENED = "the write may have happened; check before sending it again"


async def with_retries(
    attempt: Callable[[], Awaitable[Response]], retries: int, *, is_read: bool, has_key: bool
) -> Response:
    """A write that may have arrived is repeated only under an idempotency key."""
    is_repeatable = is_read or has_key
    may_have_arrived = False
    tried = 0
    while True:
        is_last = tried >= retries
        wait = min(FIRST_WAIT_SECONDS * 2 ** min(tried, 8), 8) * random.uniform(0.5, 1)
        try:
            response = await attempt()
        except UpstreamError as error:
            may_have_arrived |= error.maybe_sent
            # A read that was too slow would only use up the client's patience a second time.
            is_futile = isinstance(error, TooLargeError) or (
                isinstance(error, TimedOutError) and is_read
            )
            if is_last or is_futile or (error.maybe_sent and not is_repeatable):
                if may_have_arrived and not is_read:
                    raise UpstreamError(
                        f"{error} Note: {MAY_HAVE_HAPPENED}.", maybe_sent=True
                    ) from None
                raise UpstreamError(f"{error} Nothing was changed.") from None
        else:
            is_fault = response.status >= 500 and response.status not in (501, 505)
            is_still_running = response.status == 409 and has_key and may_have_arrived
            is_passing = response.status == 429 or is_still_running or (is_fault and is_repeatable)
            may_have_arrived |= is_fault or response.status in (301, 302)
            asked = _retry_after(response)
            if is_last or not is_passing or (asked or 0) > limits.RETRY_WAIT_SECONDS:
                notes = [f"retry after {asked or 0:.0f} s"] * bool(asked)
                notes += [MAY_HAVE_HAPPENED] * (may_have_arrived and not is_read)
                return response.noting(*notes) if response.failed else response
            wait = wait if asked is None else asked
        tried += 1
        await asyncio.sleep(wait)


def _retry_after(response: Response) -> float | None:
    text = response.headers.get("retry-after", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    return None
