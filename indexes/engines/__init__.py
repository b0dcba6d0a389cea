"""An engine stores terms and gives BM25 candidates. Tokenising and ranking happen elsewhere."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Protocol


class Reader(Protocol):
    def best(self, weights: Mapping[str, float], limit: int) -> list[int]:
        """The positions of the documents that best match these weighted terms, best first."""


class Engine(Protocol):
    def write(self, folder: Path, documents: Iterable[str]) -> None:
        """Each document is its terms, joined by spaces. Raises OSError."""

    def read(self, folder: Path) -> Reader:
        """The reader is thread-safe, and never writes to the folder."""


def engine(name: str) -> Engine:
    """Raises ImportError if the engine's library is not installed."""
    module: Engine = import_module(f"{__name__}.{name}")
    return module
