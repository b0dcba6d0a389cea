"""Many clients over streamable HTTP on loopback: the rate, and that none is failed or stalled."""

import asyncio
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.harness import crowd, inputs, synthetic
from benchmarks.harness.crowd import Crowd, Tally
from benchmarks.harness.peers import fastmcp_launch
from benchmarks.harness.process import (
    OPDEX,
    Failure,
    Process,
    free_port,
    opdex_env,
    run_opdex,
    scratch,
)
from benchmarks.harness.report import Report, cell, options, progress
from benchmarks.harness.upstream import upstream

PROBES = 10  # the clients that keep calling during a stall check
LEAST_RATIO, MOST_GROWTH, MOST_WAIT_MS = 5, 0.1, 1000
MOST_SECONDS = 180  # for any one phase


@dataclass(frozen=True)
class Stage:
    folder: Path
    url: str
    spec: Path
    keys: dict[str, str]  # by client


@asynccontextmanager
async def opdex(stage: Stage, **more: Path) -> AsyncIterator[tuple[Process, Crowd]]:
    specs, port = {"things": stage.spec, **more}, free_port()
    config = {
        "apis": {name: {"spec": str(spec), "baseUrl": stage.url} for name, spec in specs.items()},
        "clients": {
            name: {"key": key, "credentials": {"things": {"headers": {"x-client": name}}}}
            for name, key in stage.keys.items()
        },
    }
    file = synthetic.write_json(stage.folder / "config.json", config)
    run_opdex("index", "--config", file)
    flags = ["--transport", "http", "--port", str(port), "--refresh", "1" if more else "0"]
    with Process([OPDEX, "--config", file, *flags], opdex_env()) as server:
        server.wait_for_port(port)
        await ready(port)  # as a load balancer would; FastMCP does not listen until it is
        async with crowd.gathered(port, stage.keys, crowd.opdex) as clients:
            yield server, clients


async def ready(port: int) -> None:
    async with asyncio.timeout(MOST_SECONDS), httpx2.AsyncClient(trust_env=False) as client:
        while not (await client.get(f"http://127.0.0.1:{port}/readyz")).is_success:
            await asyncio.sleep(0.1)


def bounded(calls: int) -> Iterator[int]:
    deadline = time.monotonic() + MOST_SECONDS
    return takewhile(lambda _: time.monotonic() < deadline, range(calls))


async def mix(server: Process, clients: Crowd, calls: int) -> tuple[Tally, list[float]]:
    """Also gives the server's megabytes after a quarter of the calls, and after all."""
    memory = []

    def numbers() -> Iterator[int]:
        for number in bounded(calls):
            if number in (calls // 4, calls - 1):
                memory.append(server.megabytes(peak=False))
            yield number

    return await clients.run(numbers()), memory


async def meanwhile(probes: Crowd, work: Awaitable[Any]) -> tuple[Tally, Any]:
    """Keeps up the mix until the work is done."""
    task = asyncio.ensure_future(work)
    return await probes.run(takewhile(lambda _: not task.done(), count())), await task


async def reindex(watcher: Crowd, spec: Path, changed: Path, name: str) -> float | None:
    """The seconds until the new operation is served; None if it never is."""
    [session], start = watcher.sessions.values(), time.perf_counter()
    changed.replace(spec)
    call = {"name": "get_tool_details", "arguments": {"tool_name": name}}
    while time.perf_counter() - start < MOST_SECONDS:
        await asyncio.sleep(0.5)
        if not (await session.request("tools/call", call)).is_error:
            return time.perf_counter() - start
    return None


def stall_check(label: str, tally: Tally, *, finished: bool) -> list[Any]:
    worst = tally.percentile(1)
    found = (
        f"{len(tally.seconds):,} calls in {tally.duration:.1f} s, {tally.faults.total()} failed; "
        f"p99 {cell(tally.percentile(0.99))} ms, worst {cell(worst)} ms"
    )
    met = finished and not tally.faults and worst <= MOST_WAIT_MS
    return [label, found, f"worst at most {MOST_WAIT_MS:,} ms", met]


async def measure_opdex(stage: Stage, calls: int, large: Path) -> tuple[Tally, list[list[Any]]]:
    progress("opdex: the mix, then a slow upstream")
    async with opdex(stage) as (server, clients):
        tally, memory = await mix(server, clients, calls)
        waiting = clients.part(slice(PROBES, None))
        waits = waiting.run(range(len(waiting.sessions)), slow=True)
        beside_slow, slow = await meanwhile(clients.part(slice(PROBES)), waits)
    progress("opdex: a re-index")
    spec = Path(shutil.copy(large, inputs.WORK / "reindexed.json"))
    changed = synthetic.changed(spec, name := f"added_{time.time_ns()}")
    async with opdex(stage, large=spec) as (_, clients):
        work = reindex(clients.part(slice(-1, None)), spec, changed, name)
        beside_reindex, seconds = await meanwhile(clients.part(slice(PROBES)), work)
    right = len(tally.seconds)
    flat = len(memory) == 2 and memory[1] <= memory[0] * (1 + MOST_GROWTH)
    sizes = ", then ".join(f"{size:.0f} MB" for size in memory)
    return tally, [
        ["Right answers", f"{right:,} of {calls:,}", "all", right == calls],
        ["Memory after a quarter, then all", sizes, f"at most {MOST_GROWTH:.0%} more", flat],
        stall_check("Beside a slow upstream", beside_slow, finished=not slow.faults),
        stall_check("Beside a re-index", beside_reindex, finished=seconds is not None),
    ]


async def measure_fastmcp(stage: Stage, calls: int) -> Tally:
    progress("FastMCP: the mix")
    port, names = free_port(), stage.folder / "names.json"
    launch = fastmcp_launch(stage.spec, stage.url, names, str(port), *stage.keys.values())
    with Process(*launch) as server:
        server.wait_for_port(port)
        async with crowd.gathered(port, stage.keys, crowd.fastmcp) as clients:
            return await clients.run(bounded(calls))


def rate(tally: Tally) -> float:
    return len(tally.seconds) / tally.duration


def row(label: str, tally: Tally) -> list[Any]:
    times = map(tally.percentile, (0.5, 0.99))
    faults = tally.faults["lost"], tally.faults["crossed"]
    return [label, len(tally.seconds) + sum(faults), rate(tally), *times, *faults]


def main() -> None:
    quick = options(__doc__).parse_args().quick
    report = Report("load", trial=quick)
    clients, calls = (20, 1_000) if quick else (200, 20_000)
    large = inputs.spec("gitea.json" if quick else "msgraph.json")
    keys = {f"client{number}": secrets.token_hex(16) for number in range(clients)}
    with upstream() as url, scratch() as folder:
        spec = synthetic.write_json(folder / "things.json", synthetic.openapi(len(crowd.NOUNS)))
        stage = Stage(folder, url, spec, keys)
        ours, checks = asyncio.run(measure_opdex(stage, calls, large))
        passed, rows = all(check[-1] for check in checks), [row("opdex", ours)]
        try:
            theirs = asyncio.run(measure_fastmcp(stage, calls // 10))
        except Failure as failure:
            progress(f"  {failure}")
            rows.append(["FastMCP", failure.kind, *[None] * 5])
        else:
            rows.append(row("FastMCP", theirs))
            ratio = rate(ours) / rate(theirs) if theirs.seconds else float("nan")
            checks.append(
                ["Rate, in times FastMCP's", ratio, f"at least {LEAST_RATIO}", ratio >= LEAST_RATIO]
            )
    heading = ["", "Calls", "Calls a second", "Median ms", "p99 ms", "Lost", "Crossed"]
    report.table("load", heading, rows)
    report.table("load-checks", ["Check", "Found", "Target", "Met"], checks)
    report.sign()
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
