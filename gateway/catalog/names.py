"""Names and tags of operations."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from gateway.model.operation import Entry, Operation
from gateway.model.verdict import Verdict
from gateway.words.prose import clean, first_sentence, shorten, snake_case, visible
from gateway.words.versions import is_version

LONGEST_NAME = 64
SPARSE_BELOW = 50
_LONGEST_SUMMARY = 160
_LONGEST_TAG = 100


def entries(operations: Sequence[Operation], verdicts: Sequence[Verdict]) -> list[Entry]:
    plain = [_chosen_name(op) or snake_case(op.id) or snake_case(op.key) for op in operations]
    uses = Counter(plain)
    tags = _tags_from_paths([op.path for op in operations if not op.tags])
    return [
        # All that clash get a suffix. If the first kept the plain name, a new operation could
        # take it over, and a remembered name would run something else.
        _entry(op, verdict, name if uses[name] == 1 else f"{name}_{suffix(op.key)}", tags)
        for op, verdict, name in zip(operations, verdicts, plain, strict=True)
    ]


def suffix(text: str) -> str:
    return f"{zlib.crc32(text.encode()) & 0xFFFFFF:06x}"


def fitted(prefix: str, name: str) -> str:
    """The prefixed name, shortened in the middle if need be: long ids differ at the end."""
    if len(prefix) + len(name) <= LONGEST_NAME:
        return prefix + name
    words = name.split("_")
    room = LONGEST_NAME - len(prefix) - len("_000000")
    head = words[0][: room // 3]
    tail = name[-(room - len(head) - 1) :]
    return f"{prefix}{head}_{tail.partition('_')[2] or tail}_{suffix(name)}"


def _chosen_name(operation: Operation) -> str:
    """A tool that its author named keeps that name, as far as clients allow."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", operation.binding.get("name", "")).strip("_")


def _entry(operation: Operation, verdict: Verdict, name: str, path_tags: dict[str, str]) -> Entry:
    # Only enough of the description is cleaned to give a summary and judge its length.
    summary, is_sparse = _summary(operation.summary, operation.description[:600])
    return Entry(
        name=name,
        id=operation.id,
        method=operation.method,
        path=visible(operation.path),
        summary=summary,
        tags=_tags(operation.tags) or (path_tags.get(operation.path, "other"),),
        effect=verdict.effect,
        risk=verdict.risk,
        doubt=verdict.doubt,
        deprecated=operation.deprecated,
        sparse=is_sparse,
    )


@lru_cache(maxsize=4096)  # the operations of a large API share most of their prose
def _summary(written: str, description: str) -> tuple[str, bool]:
    """The line that is shown, and whether little is said of the operation."""
    summary = clean(written)
    more = clean(description) if len(summary) < SPARSE_BELOW else ""
    described = len(summary) if more == summary else len(summary) + len(more)
    line = shorten(summary.removesuffix(".") or first_sentence(more), _LONGEST_SUMMARY)
    return line, described < SPARSE_BELOW


@lru_cache(maxsize=256)
def _tags(written: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys(clean(tag)[:_LONGEST_TAG] for tag in written)))


def _tags_from_paths(paths: list[str]) -> dict[str, str]:
    """The first segment that is not a version, an id, or the same in every path."""
    split = {
        path: [
            segment.removesuffix(".json")
            for segment in re.split("[?#]", path)[0].split("/")
            if segment and "{" not in segment and not is_version(segment)
        ]
        for path in paths
    }
    while _share_a_prefix(list(split.values())):
        split = {path: parts[1:] for path, parts in split.items()}
    return {path: visible(parts[0])[:_LONGEST_TAG] for path, parts in split.items() if parts}


def _share_a_prefix(paths: list[list[str]]) -> bool:
    """Whether all start with the same segment, and all have more."""
    return all(len(parts) > 1 for parts in paths) and len({parts[0] for parts in paths}) == 1
