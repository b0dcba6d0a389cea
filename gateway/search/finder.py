"""Searches several APIs as one list, and builds their vectors meanwhile."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from gateway.catalog.api import Api
from gateway.errors import ConfigError, OpdexError, SourceError
from gateway.model.found import Found
from gateway.search import embedding_model, index
from gateway.search.candidates import Gatherer, View
from gateway.search.ranking import rank, shipped_weights
from gateway.system import log
from gateway.words.prose import visible
from indexes.arrays import Array
from indexes.encoder import Encoder

if TYPE_CHECKING:
    from gateway.system.network import Tls

Scope = Mapping[str, Sequence[int] | None]  # by API, the positions allowed; None for all
_LONGEST_QUERY = 1000
_LAST_LATIN = "\u024f"


@contextmanager
def _reading_indexes() -> Iterator[None]:
    try:
        yield
    except OSError as error:  # the cache was cleared while serving
        raise SourceError(
            f"A search index cannot be read ({error.strerror or error}). "
            "Restart opdex to rebuild it."
        ) from error


class Finder:
    """Thread-safe. Nothing is opened until it is needed."""

    def __init__(
        self, apis: Sequence[Api], *, engine: str, semantic: bool, tls: "Tls | None" = None
    ) -> None:
        """`tls` says whom to trust when the embedding model is downloaded."""
        self._apis = {api.name: api for api in apis}
        self._engine, self._semantic, self._tls = engine, semantic, tls
        self._encoder: Encoder | None = None
        self._closed = threading.Event()
        self._unready = "run `opdex index` to add vectors"
        self._views: dict[tuple[str, bool], tuple[Sequence[int] | None, View]] = {}

    def search(
        self,
        query: str,
        scope: Scope,
        limit: int,
        *,
        explain: bool = False,
        tagged: Scope | None = None,
    ) -> Found:
        """Any text is a valid query. It never waits for a download or for vectors.

        Hits come only from `tagged`, if given, but the query may use any word of the scope.
        """
        with _reading_indexes():
            gatherer, text_only = self.gatherer(query, scope, tagged)
            ranking = rank(gatherer, shipped_weights(), limit)
            return replace(ranking.found(explain=explain), text_only=text_only)

    def gatherer(
        self, query: str, scope: Scope, tagged: Scope | None = None
    ) -> tuple[Gatherer, str]:
        """The query as read, and why vectors can play no part, if so."""
        text = visible(query[:_LONGEST_QUERY])
        names = scope.keys() if tagged is None else scope.keys() & tagged.keys()
        views = [self._view(api, scope[name]) for name, api in self._apis.items() if name in names]
        if tagged is not None:
            views = [
                View(view.api, view.index, _marks(view.api, tagged[view.api.name]), wider=view)
                for view in views
            ]
        text_only = self._why_text_only(text, views)
        return Gatherer(text, views, None if text_only else self._encoder), text_only

    def warm(self) -> None:
        """Opens the indexes and builds missing vectors. A failure is only logged."""
        self._unready = "vectors are still being built"
        try:
            self._complete(
                lambda _done, _total: None, may_download=not embedding_model.is_supplied()
            )
        except OpdexError as error:
            self._unready = "the search model is unavailable"
            log.warning(f"Search ranks by full text only. {error}")

    def finish(self, progress: Callable[[int, int], None]) -> None:
        """Blocks until the vectors are complete. Raises OpdexError if they cannot be."""
        self._complete(progress, may_download=True)

    def close(self) -> None:
        """Asks `warm` to stop. What it has built is kept for the next start."""
        self._closed.set()

    @_reading_indexes()
    def _complete(self, progress: Callable[[int, int], None], *, may_download: bool) -> None:
        indexes = [index.opened(api, self._engine) for api in self._apis.values()]
        if len(indexes) <= index.OPEN_READERS:
            for each in indexes:
                each.reader()
        if not self._semantic or self._should_stop():
            return
        if may_download:
            embedding_model.download(self._tls)
        done, total = 0, sum(each.passage_count for each in indexes)
        for each in sorted(indexes, key=lambda each: each.passage_count):
            with embedding_model.background_use:
                if self._should_stop():
                    return
                self._encoder = self._encoder or embedding_model.load()
                for count in self._embed(each, self._encoder):
                    progress(done + count, total)
            done += each.passage_count

    def _embed(self, one: index.Index, encoder: Encoder) -> Iterator[int]:
        """Yields how many of its passages have vectors."""
        if one.vectors.finished() is not None:
            yield one.passage_count
            return
        passages = one.passages()
        try:
            yield from one.vectors.build(passages, encoder, self._should_stop)
        except OSError as error:
            log.warning(
                f"Search vectors cannot be kept ({error.strerror or error}). Free some space, or "
                "set OPDEX_CACHE_DIR."
            )

    def _should_stop(self) -> bool:
        return self._closed.is_set() or embedding_model.exiting.is_set()

    def _why_text_only(self, text: str, views: Sequence[View]) -> str:
        if not self._semantic:
            return "--no-semantic is set"
        if not text.isascii() and _is_foreign(text):
            return "the search model reads only English"
        if any(view.index.vectors.finished() is None for view in views):
            return self._unready
        if self._encoder is None:
            with suppress(ConfigError):
                self._encoder = embedding_model.load()
        return "" if self._encoder else "the search model is unavailable"

    def _view(self, api: Api, positions: Sequence[int] | None) -> View:
        key = api.name, positions is None
        known_positions, view = self._views.get(key, (None, None))
        if view is None or known_positions is not positions:
            view = View(api, index.opened(api, self._engine), _marks(api, positions))
            self._views[key] = positions, view
        return view


def _marks(api: Api, positions: Sequence[int] | None) -> Array | None:
    if positions is None:
        return None
    allowed = np.zeros(len(api.entries), bool)
    allowed[list(positions)] = True
    return allowed


def _is_foreign(text: str) -> bool:
    """Mostly in another script, where one character says about as much as two Latin ones."""
    letters = [letter for letter in text if letter.isalpha()]
    return 3 * sum(letter > _LAST_LATIN for letter in letters) > len(letters)
