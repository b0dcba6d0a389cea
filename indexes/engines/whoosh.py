"""A pure-Python engine, for where tantivy has no wheel."""

import threading
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # its source predates several of Python's syntax warnings
    from whoosh import analysis, fields, formats, query
    from whoosh.filedb.filestore import FileStorage, RamStorage


def write(folder: Path, documents: Iterable[str]) -> None:
    terms = fields.FieldType(formats.Frequency(), analysis.SpaceSeparatedTokenizer(), scorable=True)
    folder.mkdir()
    # One writer numbers the documents in the order given, so a number is a position.
    writer = FileStorage(str(folder)).create_index(fields.Schema(terms=terms)).writer()
    for document in documents:
        writer.add_document(terms=document)
    writer.commit()


class Reader:
    def __init__(self, folder: Path) -> None:
        # Held in memory, so that no file stays open and the folder may go.
        storage = RamStorage()
        storage.files = {file.name: file.read_bytes() for file in folder.iterdir()}
        self._searcher = storage.open_index().searcher()
        self._lock = threading.Lock()

    def best(self, weights: Mapping[str, float], limit: int) -> list[int]:
        clauses = [query.Term("terms", term, boost=weight) for term, weight in weights.items()]
        with self._lock:
            found = self._searcher.search(query.Or(clauses), limit=limit, optimize=False)
            return [position for _, position in found.top_n]


def read(folder: Path) -> Reader:
    return Reader(folder)
