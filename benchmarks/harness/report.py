"""Rewrites the marked tables of docs/benchmarks.md, and the charts beside it."""

import argparse
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness.inputs import ROOT, WORK
from gateway.version import VERSION

_PAGE = "benchmarks.md"


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--quick", action="store_true", help="a small trial, which leaves the docs as they are"
    )
    return parser


def progress(*words: object) -> None:
    print(*words, file=sys.stderr, flush=True)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"
    if isinstance(value, bool):
        return "yes" if value else "**no**"
    return f"{value:,}" if isinstance(value, int) else "-" if value is None else str(value)


class Report:
    """A trial writes to a copy of the page."""

    def __init__(self, part: str, *, trial: bool) -> None:
        self._folder = WORK / "trial" if trial else ROOT / "docs"
        self._part, self._load = part, os.getloadavg()[0]
        if trial:
            self._folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / "docs" / _PAGE, self._folder)

    def table(self, name: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        rule = ["---", *["--:"] * (len(heading) - 1)]
        lines = ("| " + " | ".join(map(cell, row)) + " |" for row in (heading, rule, *rows))
        self._replace(name, "\n".join(lines))

    def chart(self, name: str, caption: str, svg: str) -> None:
        (folder := self._folder / "charts").mkdir(exist_ok=True)
        (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
        self._replace(f"{name}-chart", f"![{caption}](charts/{name}.svg)")

    def sign(self) -> None:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
        self._replace(
            f"{self._part}-run",
            f"Measured on {datetime.now(UTC):%Y-%m-%d} with opdex {VERSION} and Python "
            f"{platform.python_version()}: {platform.system()}, {len(os.sched_getaffinity(0))} "
            f"cores ({model[1] if model else platform.machine()}), {memory:.0f} GB, "
            f"load average {self._load:.1f} at the start.",
        )

    def _replace(self, name: str, text: str) -> None:
        print(f"{name}\n{text}\n", flush=True)
        page, start, end = self._folder / _PAGE, f"<!-- {name} -->\n", f"<!-- /{name} -->"
        before, rest = page.read_text(encoding="utf-8").split(start)
        page.write_text(f"{before}{start}\n{text}\n\n{end}{rest.split(end)[1]}", encoding="utf-8")
