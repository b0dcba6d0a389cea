"""The default engine."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from tantivy import Document, Index, Occur, Query, SchemaBuilder

_WRITER_BYTES = 128_000_000


def write(folder: Path, documents: Iterable[str]) -> None:
    schema = SchemaBuilder()
    schema.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    schema.add_unsigned_field("position", fast=True)
    folder.mkdir()
    try:
        writer = Index(schema.build(), str(folder)).writer(_WRITER_BYTES, num_threads=1)
        for position, terms in enumerate(documents):
            document = Document()
            document.add_text("terms", terms)
            document.add_unsigned("position", position)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
    except ValueError as error:  # how tantivy reports every failure, a full disk included
        raise OSError(str(error)) from error


class Reader:
    def __init__(self, folder: Path) -> None:
        index = Index.open(str(folder))
        index.config_reader("manual")  # it never changes
        self._schema, self._searcher = index.schema, index.searcher()

    def best(self, weights: Mapping[str, float], limit: int) -> list[int]:
        clauses = [
            (Occur.Should, Query.boost_query(self._term(term), weight))
            for term, weight in weights.items()
        ]
        hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        found = self._searcher.fast_field_values("position", [address for _, address in hits])
        return [int(position or 0) for position in found]

    def _term(self, term: str) -> Query:
        return Query.term_query(self._schema, "terms", term, "freq")


def read(folder: Path) -> Reader:
    try:
        return Reader(folder)
    except ValueError:
        # Opening takes a lock file, which a read-only folder refuses. Mapped files outlive a copy.
        with tempfile.TemporaryDirectory(prefix="opdex-", ignore_cleanup_errors=True) as scratch:
            for file in folder.iterdir():
                if file.suffix != ".lock":
                    shutil.copyfile(file, Path(scratch, file.name))
            return Reader(Path(scratch))
