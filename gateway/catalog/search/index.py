"""One source's search index: its files, and the form in which it is searched."""

import hashlib
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from gateway.catalog.api import Api
from gateway.catalog.compiled import Compiled
from gateway.catalog.search import model
from gateway.errors import ConfigError, SourceError
from gateway.folders import cache_dir, write_atomically
from indexes import arrays, engines
from indexes.arrays import Array
from indexes.table import Table
from indexes.vectors import VectorStore
from indexes.vocabulary import Vocabulary

TERMS = "terms"
_HEADER, _ARRAYS, _PASSAGES = "search.msgpack", "arrays.msgpack", "passages.msgpack"


class _Header(msgspec.Struct, array_like=True):
    vocabulary: Vocabulary
    passage_count: int
    passage_digest: str


def write(
    folder: Path, vocabulary: Vocabulary, named: Mapping[str, Array], passages: list[str]
) -> None:
    encoded = msgspec.msgpack.encode(passages)
    digest = hashlib.sha256(encoded).hexdigest()[:32]
    (folder / _HEADER).write_bytes(
        msgspec.msgpack.encode(_Header(vocabulary, len(passages), digest))
    )
    (folder / _ARRAYS).write_bytes(arrays.pack(named))
    (folder / _PASSAGES).write_bytes(encoded)


def engine(name: str) -> engines.Engine:
    try:
        return engines.engine(name)
    except ImportError:
        raise ConfigError(
            f"--index-engine {name} needs its library. Run: pip install 'opdex[{name}]'"
        ) from None


class Index:
    """Holds no file open, so hundreds can be in use."""

    def __init__(self, folder: Path, origin: str, engine_name: str) -> None:
        self._folder = folder
        header = msgspec.msgpack.decode((folder / _HEADER).read_bytes(), type=_Header)
        self.vocabulary, self.passage_count = header.vocabulary, header.passage_count
        self.facts = arrays.unpack((folder / _ARRAYS).read_bytes())
        self.size = len(self.facts["kind"])
        self.table = Table(self.facts)
        self.terms = engine(engine_name).read(folder / TERMS)
        stored = cache_dir() / "vectors" / model.NAME
        self.vectors = VectorStore(stored, origin, header.passage_digest, write_atomically)

    def passages(self) -> list[str]:
        return msgspec.msgpack.decode((self._folder / _PASSAGES).read_bytes(), type=list[str])

    @cached_property
    def rarities(self) -> Array:
        """By term number."""
        values = rarity(np.array(self.vocabulary.counts, np.float32), self.size)
        values[0] = 0
        return values


def rarity(counts: Array, documents: int) -> Array:
    """Inverse document frequency, scaled to run from 0 to 1 in a collection of any size."""
    values: Array = np.log1p(documents / (1 + counts)) / np.float32(np.log1p(documents))
    return values


# By compiled source, so that a refresh reopens only what changed.
_opened: WeakKeyDictionary[Compiled, Index] = WeakKeyDictionary()
_opening = threading.Lock()


def opened(api: Api, engine_name: str) -> Index:
    if (index := _opened.get(api.compiled)) is not None:
        return index
    with _opening:
        try:
            if api.compiled not in _opened:
                _opened[api.compiled] = Index(api.compiled.folder, api.config.spec, engine_name)
        except OSError as error:
            raise SourceError(
                f"The search index of {api.name} cannot be read ({error.strerror or error}). "
                "Restart opdex to rebuild it."
            ) from None
        return _opened[api.compiled]
