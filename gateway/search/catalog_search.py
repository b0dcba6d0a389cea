"""Search over one catalog, within what a caller may see."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from gateway.catalog.catalog import Catalog
from gateway.config.records import Config
from gateway.model.caller import Caller
from gateway.model.found import Found

if TYPE_CHECKING:
    from gateway.search.finder import Finder, Scope


def preload(*, with_model: bool) -> None:
    """Starts to load what any search needs, and returns at once.

    Much of that work needs no interpreter, so it gains from a thread of its own.
    """
    if with_model:
        threading.Thread(target=_preload_model, daemon=True).start()
    threading.Thread(target=import_module, args=("gateway.search.finder",), daemon=True).start()


def _preload_model() -> None:
    from gateway.search import embedding_model

    embedding_model.preload()


class CatalogSearch:
    """Imports and opens nothing until it is first used."""

    def __init__(self, catalog: Catalog, config: Config) -> None:
        self._catalog = catalog
        self._config = config

    def search(
        self, query: str, caller: Caller, *, tag: str | None, limit: int, explain: bool
    ) -> Found:
        tagged = self._tagged(caller, tag) if tag else None
        return self._finder.search(
            query, self._visible(caller), limit, explain=explain, tagged=tagged
        )

    def warm(self) -> None:
        """Blocks while it opens the indexes and builds vectors. A failure is only logged."""
        self._finder.warm()

    def build_vectors(self, progress: Callable[[int, int], None]) -> None:
        """Blocks until the vectors are complete. Raises OpdexError if they cannot be."""
        self._finder.finish(progress)

    def close(self) -> None:
        """Asks `warm` to stop."""
        if "_finder" in vars(self):
            self._finder.close()

    @cached_property
    def _finder(self) -> "Finder":
        from gateway.search.finder import Finder  # only search needs its libraries

        apis = list(self._catalog.apis.values())
        return Finder(
            apis,
            engine=self._config.index_engine,
            semantic=not self._config.no_semantic,
            tls=self._config,
        )

    def _tagged(self, caller: Caller, tag: str) -> "Scope":
        tagged: dict[str, list[int]] = {}
        for api, position in self._catalog.tags(caller).operations(tag):
            tagged.setdefault(api.name, []).append(position)
        return {name: sorted(positions) for name, positions in tagged.items()}

    def _visible(self, caller: Caller) -> "Scope":
        scope: dict[str, Sequence[int] | None] = {}
        for api, positions in self._catalog.scope(caller):
            scope[api.name] = None if len(positions) == len(api.entries) else positions
        return scope
