"""Prints search accuracy as Markdown tables, measured through the product's own search."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from benchmarks.search import suite
from benchmarks.search.suite import LIMIT, MULTI, Answers, Case, Suite, hit_rate, recall

_STYLES = {
    "agent": "Worded by an assistant",
    "user": "Worded by a person",
    "tail": "Rarely used operations",
    "sloppy": "Typos and abbreviations",
}


def answers(labelled: Suite, *, semantic: bool = True, together: bool = False) -> Answers:
    """`together` searches all the APIs at once."""
    finder, found = labelled.finder(semantic=semantic), []
    for case in labelled.cases:
        scope = dict.fromkeys(labelled.apis if together else [case.api])
        found.append((case, finder.search(case.query, scope, LIMIT)))
    return found


def figures(found: Answers) -> str:
    if all(case.style == MULTI for case, _ in found):
        return f"{recall(found, 5):.3f} / {recall(found, 10):.3f}"
    return f"{hit_rate(found, 1):.3f} / {hit_rate(found, 5):.3f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def groups(case: Case) -> list[str]:
    if case.style == MULTI:
        return ["Multi-step"]
    if case.api.startswith("tools_"):
        return ["Plain tools"]
    return [
        "All",
        _STYLES.get(case.style, case.style),
        *(["Through a field"] if case.field else []),
    ]


def accuracy(columns: dict[str, Answers]) -> None:
    by_group: dict[str, dict[str, list]] = {}
    for column, found in columns.items():
        for case, answer in found:
            if case.gold:
                for group in groups(case):
                    by_group.setdefault(group, {}).setdefault(column, []).append((case, answer))
    rows = (
        [group, len(cells["Hybrid"]), *map(figures, cells.values())]
        for group, cells in by_group.items()
    )
    table(["Queries", "Count", *columns], rows)


def candour(found: Answers, off_topic: Answers) -> dict[str, str]:
    """How well search knows when it is right, and when there is nothing to find."""
    served = [(case, answer) for case, answer in found if case.gold]
    unserved = [answer for case, answer in found if not case.gold]
    sure = [(case, answer) for case, answer in found if answer.is_sure]
    first_right = [answer for answer in served if hit_rate([answer], 1)]
    shares = {
        "Sure": [answer.is_sure for _, answer in found],
        "Right, when sure": [hit_rate([answer], 1) for answer in sure],
        "Weak, of those that the API serves": [answer.weak for _, answer in served],
        "Weak, of those that it cannot": [answer.weak for answer in unserved],
        "Weak, of off-topic ones": [answer.weak for _, answer in off_topic],
        "Names a word that no hit has, of those served": [bool(a.unmatched) for _, a in served],
        "Names a word that no hit has, of those not": [bool(a.unmatched) for a in unserved],
        "Names a field, where the label has one": [
            bool(answer.hits[0].field) for case, answer in first_right if case.field
        ],
        "Names a field, where it has none": [
            bool(answer.hits[0].field) for case, answer in first_right if not case.field
        ],
    }
    return {name: f"{fmean(flags):.3f} of {len(flags)}" for name, flags in shares.items() if flags}


def report(labelled: Suite) -> None:
    modes = {"Full text": False, "Hybrid": True}
    columns = {name: answers(labelled, semantic=semantic) for name, semantic in modes.items()}
    if len(labelled.apis) > 1:
        named = [replace(c, query=f"{c.api.replace('_', ' ')} {c.query}") for c in labelled.cases]
        columns[f"{len(labelled.apis)} APIs at once"] = answers(labelled, together=True)
        columns["At once, API named"] = answers(replace(labelled, cases=named), together=True)
    accuracy(columns)
    off_topic = replace(labelled, cases=suite.off_topic(labelled.apis))
    text, hybrid = (
        candour(columns[name], answers(off_topic, semantic=semantic))
        for name, semantic in modes.items()
    )
    table(["Share", *modes], ([name, text.get(name, "-"), hybrid[name]] for name in hybrid))


def main() -> None:
    parser = suite.parser(__doc__)
    parser.add_argument(
        "--on",
        nargs="+",
        default=suite.VALIDATION,
        help=f"folders of queries. Choose nothing by {suite.HELD_OUT}",
    )
    arguments = parser.parse_args()
    print(f"First / in five; for {MULTI}, recall at 5 / 10.\n")
    for folder in arguments.on:
        print(f"## {folder}\n")
        report(suite.load([folder], arguments.specs))


if __name__ == "__main__":
    main()
