"""Whoosh as it comes: BM25F over stemmed fields, with no tuning."""

from whoosh import analysis, fields, qparser
from whoosh.filedb.filestore import RamStorage

from benchmarks.search.suite import LIMIT
from gateway.catalog.api import Api
from indexes.words import words

_FIELDS = ("name", "summary", "description", "tags", "path")


class PlainWhoosh:
    def __init__(self, api: Api) -> None:
        text = {name: fields.TEXT(analysis.StemmingAnalyzer(), phrase=False) for name in _FIELDS}
        index = RamStorage().create_index(fields.Schema(key=fields.STORED, **text))
        with index.writer() as writer:
            for position, entry in enumerate(api.entries):
                writer.add_document(
                    key=entry.key,
                    name=" ".join(words(entry.name)),
                    summary=entry.summary,
                    description=api.compiled.operation(position).description,
                    tags=" ".join(entry.tags),
                    path=" ".join(words(entry.path)),
                )
        self._searcher = index.searcher()
        self._parser = qparser.MultifieldParser(_FIELDS, index.schema, group=qparser.OrGroup)

    def search(self, query: str) -> list[str]:
        parsed = self._parser.parse(" ".join(words(query)))
        return [hit["key"] for hit in self._searcher.search(parsed, limit=LIMIT)]
