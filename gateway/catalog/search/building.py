"""Writes a source's search index, once, when the source is compiled."""

from collections.abc import Sequence

from gateway.catalog.compiled import Compiled
from gateway.errors import ConfigError
from gateway.model.operation import Operation
from indexes import engines
from indexes.words import terms


def build_index(compiled: Compiled, operations: Sequence[Operation], engine: str) -> None:
    try:
        chosen = engines.engine(engine)
    except ImportError:
        raise ConfigError(
            f"--index-engine {engine} needs its library: pip install 'opdex[{engine}]'."
        ) from None
    documents = [
        terms(
            f"{e.name} {e.summary} {e.summary} {e.path} {' '.join(e.tags)} {op.description[:300]}"
        )
        + terms(" ".join(parameter.name for parameter in op.parameters))
        for e, op in zip(compiled.entries, operations, strict=True)
    ]
    chosen.write(compiled.folder / "terms", map(" ".join, documents))
    vocabulary = sorted({term for document in documents for term in document})
    (compiled.folder / "vocabulary").write_bytes("\n".join(vocabulary).encode())
