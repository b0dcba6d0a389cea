"""Speed and memory against their targets, as ratios to mcpify and to the bare SDK."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import inputs
from benchmarks.harness.clients import StdioClient
from benchmarks.harness.peers import Mcpify, Opdex, Peer
from benchmarks.harness.process import Failure, scratch
from benchmarks.harness.report import Report, cell, options, progress
from benchmarks.harness.upstream import upstream

HANDSHAKE, WARM, COLD = "Handshake", "First search, warm cache", "First search, empty cache"
SEARCH, CALL, MEMORY = "Search", "Call", "Peak memory"
# By spec: its name, its queries, and the most that each figure may be as a share of mcpify's.
SPECS = {
    "github.json": ("GitHub", "github", {SEARCH: 0.5, CALL: 2.0}),
    "stripe.yaml": ("Stripe", "stripe", {WARM: 0.6, COLD: 1.0}),
    "msgraph-beta.json": ("Graph beta", "msgraph", {WARM: 0.25, COLD: 1.0, SEARCH: 0.1}),
}
MOST_HANDSHAKE, MOST_MEGABYTES = 1.15, 240
ROUNDS, QUERIES, CALLS = 3, 25, 100
Figures = dict[str, float]  # seconds, or megabytes


def bare_handshake() -> float:
    script = inputs.ROOT / "benchmarks/harness/bare_server.py"
    with StdioClient([sys.executable, "-P", script], {}) as client:
        client.initialize()
        return client.elapsed()


def measure(peer: Peer, queries: list[str], *, calls: bool = False) -> Figures:
    with peer:
        peer.client.initialize()
        figures = {HANDSHAKE: peer.client.elapsed()}
        first = peer.search("list events")
        figures[WARM] = figures[COLD] = peer.client.elapsed()
        if not peer.hits(first):
            raise Failure("error", f"{peer.label} found nothing: {first.text[:200]}")
        if queries:
            figures[SEARCH] = median(peer.search(query).seconds for query in queries)
        if calls:
            call = "GET /repos/{owner}/{repo}", {"owner": "a", "repo": "b"}
            replies = [peer.invoke(*call) for _ in range(CALLS)]
            if replies[-1].is_error:
                raise Failure("error", f"{peer.label}'s call failed: {replies[-1].text[:200]}")
            figures[CALL] = median(reply.seconds for reply in replies)
        return figures | {MEMORY: peer.client.megabytes()}


def one_round(spec: Path, url: str, queries: list[str], *, calls: bool) -> tuple[Figures, Figures]:
    ours = measure(Opdex(spec, url), queries, calls=calls)
    with scratch() as empty:
        cold = Opdex(spec, url)
        cold.cache = empty
        ours[COLD] = measure(cold, [])[COLD]
    theirs = measure(Mcpify(spec, url), queries, calls=calls)
    return ours, theirs | {HANDSHAKE: bare_handshake()}


def rows(name: str, rounds: int) -> Iterator[list[object]]:
    spec, (label, api, limits) = inputs.spec(name), SPECS[name]
    queries = [case["query"] for case in inputs.queries(api)[:QUERIES]]
    progress(f"Speed on {label}")
    try:
        with upstream() as url:
            Opdex(spec, url).prepare()
            runs = [one_round(spec, url, queries, calls=CALL in limits) for _ in range(rounds)]
    except Failure as failure:
        progress(f"  {failure}")
        yield [label, failure.kind, None, None, None, False]
        return
    for figure, limit in ({HANDSHAKE: MOST_HANDSHAKE} | limits).items():
        times = (f"{cell(median(run[side][figure] for run in runs) * 1000)} ms" for side in (0, 1))
        ratio = median(ours[figure] / theirs[figure] for ours, theirs in runs)
        yield [f"{label}: {figure.lower()}", *times, ratio, limit, ratio <= limit]
    ours, theirs = (median(run[side][MEMORY] for run in runs) for side in (0, 1))
    sizes = (f"{size:.0f} MB" for size in (ours, theirs))
    yield [f"{label}: peak memory", *sizes, None, f"{MOST_MEGABYTES} MB", ours <= MOST_MEGABYTES]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--spec", action="append", choices=SPECS, help="only these, as a trial")
    given = parser.parse_args()
    report = Report("speed", trial=given.quick or bool(given.spec))
    names = given.spec or (["github.json"] if given.quick else SPECS)
    found = [row for name in names for row in rows(name, 1 if given.quick else ROUNDS)]
    other = "mcpify (handshake: bare server)"
    report.table("speed", ["", "opdex", other, "Ratio", "At most", "Met"], found)
    report.sign()


if __name__ == "__main__":
    main()
