"""One source's search index: its files, and the form in which it is searched."""

import hashlib
import threading
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from gateway.catalog.api import Api
from gateway.catalog.compiled import Compiled
from gateway.errors import ConfigError
from gateway.search import embedding_model
from gateway.search.documents import FIELDS, Fields
from gateway.search.passages import Draft, passages
from gateway.system.folders import cache_dir, write_atomically
from indexes import arrays, engines
from indexes.arrays import Array
from indexes.table import Table
from indexes.vectors import VectorStore, centres, similarities
from indexes.vocabulary import Vocabulary
from indexes.words import is_fragment, stem

TERMS = "terms"
OPEN_READERS = 32  # tantivy keeps a thread for each
_HEADER, _ARRAYS, _DRAFTS = "search.msgpack", "arrays.msgpack", "drafts.msgpack"
_FIELDS = "fields.msgpack"


class _Header(msgspec.Struct, array_like=True):
    vocabulary: Vocabulary
    passage_count: int
    passage_digest: str


def write(
    folder: Path,
    vocabulary: Vocabulary,
    named: Mapping[str, Array],
    drafts: list[Draft],
    fields: list[Fields],
) -> None:
    packed_drafts, packed_fields = msgspec.msgpack.encode(drafts), msgspec.msgpack.encode(fields)
    digest = hashlib.sha256(packed_drafts + packed_fields + named["fields"].tobytes())
    header = _Header(vocabulary, len(drafts), digest.hexdigest()[:32])
    (folder / _HEADER).write_bytes(msgspec.msgpack.encode(header))
    (folder / _ARRAYS).write_bytes(arrays.pack(named))
    (folder / _DRAFTS).write_bytes(packed_drafts)
    (folder / _FIELDS).write_bytes(packed_fields)


def engine(name: str) -> engines.Engine:
    """Raises ConfigError if the engine's library is not installed."""
    try:
        return engines.engine(name)
    except ImportError as error:
        raise ConfigError(
            f"--index-engine {name} needs its library. Run: pip install 'opdex[{name}]'"
        ) from error


class Index:
    """Holds no file or thread of its own, so hundreds can be in use. Reading raises OSError."""

    def __init__(self, folder: Path, origin: str, engine_name: str) -> None:
        self._folder, self._engine_name = folder, engine_name
        header = msgspec.msgpack.decode((folder / _HEADER).read_bytes(), type=_Header)
        self.vocabulary, self.passage_count = header.vocabulary, header.passage_count
        self.facts = arrays.unpack((folder / _ARRAYS).read_bytes())
        self.size = len(self.facts["kind"])
        self.table = Table(self.facts)
        stored = cache_dir() / "vectors" / embedding_model.NAME
        # Another model's vectors are of no use, even for the same text.
        model = embedding_model.version()
        content = f"{model}{header.passage_digest}"
        self.vectors = VectorStore(stored, f"{model} {origin}", content, write_atomically)

    def reader(self) -> engines.Reader:
        return _reader(self._folder / TERMS, self._engine_name)

    def passages(self) -> list[str]:
        drafts = msgspec.msgpack.decode((self._folder / _DRAFTS).read_bytes(), type=list[Draft])
        fields = [msgspec.msgpack.decode(each, type=Fields) for each in self._fields]
        return [each.text() for each in passages(drafts, fields, self.facts["fields"].tolist())]

    def cosines(self, meaning: Array) -> Array:
        """By position. The vectors must be finished."""
        return similarities(self._finished_vectors(), meaning).take(self.facts["passage"])

    def area_cosines(self, meaning: Array, positions: Array) -> Array:
        """Those of the areas that these operations are in, each taken as a whole."""
        by_area: Array = self._area_vectors @ meaning
        return by_area.take(self.facts["area"].take(positions))

    def fields_of(self, position: int) -> Fields:
        return msgspec.msgpack.decode(self._fields[self.facts["fields"][position]], type=Fields)

    def terms_in(self, fields: Iterable[str], position: int) -> set[str]:
        """The terms that one operation has in any of these fields of its document."""
        rows = (self.table.row(field, position) for field in fields)
        return {self.vocabulary.terms[number] for row in rows for number in row if number}

    def vocabulary_of(self, positions: Array) -> Vocabulary:
        """Without the words that only other operations have."""
        # An unknown pair of Chinese characters is dropped as noise, which a hidden verb is not.
        is_used = np.array(list(map(is_fragment, self.vocabulary.terms)))
        for field in FIELDS:
            is_used[self.table.numbers(field.name, positions)] = True
        is_used[0] = True  # it stands for the words that are not indexed, such as "of"
        return self.vocabulary.only(is_used.tolist())

    def is_path_noun(self, word: str) -> bool:
        number = self.vocabulary.numbers.get(stem(word))
        return number is not None and bool((self.table.arrays["tail"] == number).any())

    def _finished_vectors(self) -> Array:
        vectors = self.vectors.finished()
        assert vectors is not None
        return vectors

    @cached_property
    def _area_vectors(self) -> Array:
        return centres(self._finished_vectors(), self.facts["passage"], self.facts["area"])

    @cached_property
    def _fields(self) -> list[msgspec.Raw]:
        return msgspec.msgpack.decode((self._folder / _FIELDS).read_bytes(), type=list[msgspec.Raw])

    @cached_property
    def rarities(self) -> Array:
        """By term number."""
        values = rarity(np.array(self.vocabulary.counts, np.float32), self.size)
        values[0] = 0
        return values


@lru_cache(maxsize=OPEN_READERS)
def _reader(folder: Path, engine_name: str) -> engines.Reader:
    return engine(engine_name).read(folder)


def rarity(counts: Array, documents: int) -> Array:
    """Inverse document frequency, scaled to run from 0 to 1 in a collection of any size."""
    values: Array = np.log1p(documents / (1 + counts)) / np.float32(np.log1p(documents))
    return values


# By compiled source, so that a refresh reopens only what changed.
_opened: WeakKeyDictionary[Compiled, Index] = WeakKeyDictionary()
_opening = threading.Lock()


def opened(api: Api, engine_name: str) -> Index:
    """The API's index, read once and then shared. Thread-safe. Raises OSError."""
    if (index := _opened.get(api.compiled)) is not None:
        return index
    with _opening:
        if api.compiled not in _opened:
            _opened[api.compiled] = Index(api.compiled.folder, api.config.spec, engine_name)
        return _opened[api.compiled]
