"""What httpx2, which opdex uses, and httpx each add to a request."""

import asyncio
import time
from importlib import import_module
from statistics import median
from types import ModuleType

from benchmarks.harness.report import Report, options
from benchmarks.harness.upstream import upstream


async def milliseconds(library: ModuleType, url: str, requests: int) -> float:
    times = []
    async with library.AsyncClient(trust_env=False) as client:
        for _ in range(requests):
            started = time.perf_counter()
            (await client.get(url)).raise_for_status()
            times.append(time.perf_counter() - started)
    return median(times) * 1000


def main() -> None:
    is_trial = options(__doc__).parse_args().quick
    report, requests = Report("http-clients", trial=is_trial), 50 if is_trial else 2000
    with upstream() as url:
        rows = [
            [f"{lib.__name__} {lib.__version__}", asyncio.run(milliseconds(lib, url, requests))]
            for lib in map(import_module, ("httpx2", "httpx"))
        ]
    report.table("http-clients", ["Client", "Median ms"], rows)
    report.sign()


if __name__ == "__main__":
    main()
