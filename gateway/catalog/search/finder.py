"""Searches the operations of several APIs as one list."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from rapidfuzz import fuzz, process

from gateway.catalog.api import Api
from gateway.model.found import Found
from indexes import engines
from indexes.words import terms


class Finder:
    def __init__(self, apis: Sequence[Api], *, engine: str, semantic: bool) -> None:
        self._apis, self._engine = apis, engine
        self._opened = cache(self._open)

    def search(
        self,
        query: str,
        scope: Mapping[str, Sequence[int] | None],
        limit: int,
        *,
        explain: bool = False,
    ) -> Found:
        ranked = []
        for api in (api for api in self._apis if api.name in scope):
            reader, vocabulary = self._opened(api)
            near = (
                process.extractOne(term, vocabulary, scorer=fuzz.ratio, score_cutoff=80)
                for term in terms(query[:500])
            )
            weights = {match[0]: 1.0 for match in near if match}
            positions = scope[api.name]
            best = reader.best(weights, limit if positions is None else len(api.entries))
            if positions is not None:
                allowed = set(positions)
                best = [position for position in best if position in allowed]
            ranked += [(rank, api.hit(position)) for rank, position in enumerate(best[:limit])]
        hits = [hit for _, hit in sorted(ranked, key=lambda pair: pair[0])[:limit]]
        return Found(hits, weak=not hits)

    def warm(self) -> None:
        for api in self._apis:
            self._opened(api)

    def finish(self, progress: Callable[[int, int], None]) -> None:
        self.warm()

    def close(self) -> None:
        self._opened.cache_clear()

    def _open(self, api: Api) -> tuple[engines.Reader, list[str]]:
        folder = api.compiled.folder
        vocabulary = (folder / "vocabulary").read_bytes().decode().split("\n")
        return engines.engine(self._engine).read(folder / "terms"), vocabulary
