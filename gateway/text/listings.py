"""Search hits and tag lists."""

from gateway.model.found import Found, Hit, TagPage
from gateway.text.risks import RISK_LABELS
from gateway.words.prose import clean, shorten

_SUMMARY_LENGTH = 70
# Long names and paths already say much, so their summaries give way.
_LINE_LENGTH = 170
_SHORTEST_SUMMARY = 30
_FIELD_LENGTH = 60
_FAILURES_NAMED = 10


def heading(hit: Hit, summary_length: int) -> str:
    summary = f" — {shorten(hit.summary, summary_length)}" if hit.summary else ""
    line = f"{hit.name} {hit.method} {hit.path}{summary}"
    if hit.risk:
        line += f" [{RISK_LABELS[hit.risk]}]"
    if hit.deprecated:
        line += " [deprecated]"
    return line


def hit_line(hit: Hit) -> str:
    room = _LINE_LENGTH - len(hit.name) - len(hit.path)
    line = heading(hit, max(min(room, _SUMMARY_LENGTH), _SHORTEST_SUMMARY))
    line += f" (field: {shorten(clean(hit.field), _FIELD_LENGTH)})" if hit.field else ""
    line += f" (+{hit.similar} similar)" if hit.similar else ""
    return line + (f"\n    {hit.why}" if hit.why else "")


def found_text(found: Found, failures: dict[str, str]) -> str:
    lines = list(map(hit_line, found.hits))
    if found.weak or not found.hits:
        tags = f" Nearest tags: {', '.join(found.nearest_tags)}." if found.nearest_tags else ""
        guesses = " Weak guesses:" if found.hits else ""
        advice = "Nothing matches well, so the API may not offer it. Reword, or use list_by_tag."
        lines.insert(0, advice + tags + guesses)
    elif found.unmatched:
        lacking = " or ".join(f'"{word}"' for word in found.unmatched)
        doubt = "Unless it is a value, the API may not offer it, or may call it something else."
        lines.insert(0, f"No hit matches {lacking}. {doubt}")
    if found.respelt:
        read = ", ".join(f'"{said}" as "{meant}"' for said, meant in found.respelt.items())
        lines.insert(0, f"(read {read})")
    if found.text_only:
        lines.append(f"(full-text ranking: {found.text_only})")
    return "\n".join(lines + _failure_lines(failures))


def tag_page_text(page: TagPage, failures: dict[str, str]) -> str:
    title = f"{page.tag}: {page.total} operations" if page.tag else f"{page.total} operations"
    if page.pages > 1:
        title += f", page {page.page} of {page.pages}"
        title += f" (next: page={page.page + 1})" if page.page < page.pages else ""
    lines = [title]
    if page.tags:
        lines.append("Tags: " + ", ".join(f"{name} {count}" for name, count in page.tags.items()))
    return "\n".join([*lines, *map(hit_line, page.operations), *_failure_lines(failures)])


def _failure_lines(failures: dict[str, str]) -> list[str]:
    """One for each cause, as thousands of sources may be loading at once."""
    by_cause: dict[str, list[str]] = {}
    for name, cause in failures.items():
        by_cause.setdefault(cause, []).append(name)
    lines = []
    for cause, names in by_cause.items():
        named = ", ".join(names[:_FAILURES_NAMED])
        if len(names) > _FAILURES_NAMED:
            named += f" and {len(names) - _FAILURES_NAMED} more"
        lines.append(f"({named} {'is' if len(names) == 1 else 'are'} unavailable: {cause})")
    return lines
