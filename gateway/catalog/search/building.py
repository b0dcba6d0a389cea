"""Builds a compiled source's search index."""

from collections.abc import Sequence

from gateway.catalog.compiled import Compiled
from gateway.model.operation import Operation


def build_index(compiled: Compiled, operations: Sequence[Operation], engine: str) -> None:
    """Writes below `compiled.folder`, which is renamed afterwards."""
