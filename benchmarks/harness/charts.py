"""SVG charts. Each paints its own background, so it reads on any page, in light or dark."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from math import ceil, floor, log10

from benchmarks.harness.report import cell

_WIDTH = 760
_COLOURS = ("#2f81f7", "#d9730d", "#1a9e77", "#c45ab3", "#8b8f98")
_STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#1f2328}.paper{fill:#fff}line{stroke:#d8dee4}"
    ".bold{font-weight:600}@media(prefers-color-scheme:dark)"
    "{text{fill:#e6edf3}.paper{fill:#0d1117}line{stroke:#30363d}}"
)


def _text(x: float, y: float, words: str, anchor: str = "start", style: str = "plain") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def _svg(title: str, height: int, parts: Iterable[str]) -> str:
    size = f'width="{_WIDTH}" height="{height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {height}">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>"
        f'<rect class="paper" {size} rx="6"/>'
    )
    return "\n".join([head, _text(16, 26, title, style="bold"), *parts, "</svg>\n"])


def bars(title: str, groups: Mapping[str, Mapping[str, float | str]]) -> str:
    """All groups share one scale. A value that is text, such as `crash`, has no bar."""
    numbers = [v for group in groups.values() for v in group.values() if not isinstance(v, str)]
    left, y, parts = 270, 46, []
    unit = (_WIDTH - left - 80) / (max(numbers, default=0) or 1)
    for name, group in groups.items():
        parts.append(_text(16, y + 13, name, style="bold"))
        for label, value in group.items():
            width = 0 if isinstance(value, str) else value * unit
            colour = _COLOURS[0 if label.startswith("opdex") else -1]
            parts += [
                _text(left - 8, y + 13, label, "end"),
                f'<rect x="{left}" y="{y}" width="{width:.1f}" height="16" fill="{colour}"/>',
                _text(left + width + 6, y + 13, cell(value)),
            ]
            y += 21
        y += 14
    return _svg(title, y, parts)


def _log_axis(values: list[int], start: int, end: int) -> tuple[Callable[[int], float], list[int]]:
    """Gives a value's place, and the ticks."""
    low, high = floor(log10(min(values))), log10(max(values)) + 0.1
    ticks = [10**power for power in range(low, ceil(high))]
    return lambda value: start + (log10(value) - low) / (high - low) * (end - start), ticks


def lines(title: str, x_label: str, series: Mapping[str, Mapping[int, int]]) -> str:
    """Both axes are logarithmic."""
    left, right, top, bottom, parts = 90, _WIDTH - 190, 46, 350, []
    x, x_ticks = _log_axis([at for each in series.values() for at in each], left, right)
    y, y_ticks = _log_axis([v for each in series.values() for v in each.values()], bottom, top)
    for tick in x_ticks:
        parts.append(f'<line x1="{x(tick):.0f}" x2="{x(tick):.0f}" y1="{top}" y2="{bottom}"/>')
        parts.append(_text(x(tick), bottom + 20, f"{tick:,}", "middle"))
    for tick in y_ticks:
        parts.append(f'<line x1="{left}" x2="{right}" y1="{y(tick):.0f}" y2="{y(tick):.0f}"/>')
        parts.append(_text(left - 10, y(tick) + 4, f"{tick:,}", "end"))
    for index, (label, values) in enumerate(series.items()):
        colour, legend = _COLOURS[index], top + 10 + 24 * index
        points = [(round(x(at)), round(y(value))) for at, value in values.items()]
        path = " ".join(f"{a},{b}" for a, b in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for a, b in (*points, (right + 28, legend)):
            parts.append(f'<circle cx="{a}" cy="{b}" r="4" fill="{colour}"/>')
        parts.append(_text(right + 40, legend + 4, label))
    parts.append(_text((left + right) / 2, bottom + 42, x_label, "middle"))
    return _svg(title, bottom + 58, parts)
