"""A server under test: its own home and process group, and its memory as Linux reports it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from benchmarks.harness.inputs import WORK

TIMEOUT_SECONDS = 45.0  # for any one answer
_COMMAND_SECONDS = 1800  # indexing a very large catalog
OPDEX = str(Path(sys.executable).with_name("opdex"))
Argv = Sequence[str | Path]


class Failure(Exception):
    """The server gave no answer. `kind` is what a table shows."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(f"{kind}: {detail}" if detail else kind)
        self.kind = kind


def opdex_folders(cache: Path = WORK / "cache") -> dict[str, str]:
    """Variables that keep opdex away from the user's own cache and usage figures."""
    return {"OPDEX_CACHE_DIR": str(cache), "OPDEX_DATA_DIR": str(WORK / "data")}


def opdex_env(cache: Path = WORK / "cache") -> dict[str, str]:
    """Keeps proxies and certificates, which downloading the model may need."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("OPDEX_") or "MODEL" in k}
    return kept | opdex_folders(cache)


def run_opdex(*arguments: str | Path, cache: Path = WORK / "cache", partial: bool = False) -> str:
    """Gives its output. With `partial`, a failure that still printed a result is accepted."""
    argv, env = [OPDEX, *arguments], opdex_env(cache)
    try:
        done = subprocess.run(
            argv, env=env, capture_output=True, text=True, timeout=_COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Failure("timeout") from None
    if done.returncode and not (partial and done.stdout):
        raise Failure("error", (done.stderr or done.stdout)[-400:])
    return done.stdout


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Process:
    def __init__(self, argv: Argv, env: Mapping[str, str], *, piped: bool = False) -> None:
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._log = Path(self._home.name, "log")
        self._started = time.perf_counter()
        with self._log.open("wb") as log:
            self.child = subprocess.Popen(
                argv,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if piped else log,
                stderr=log,
                cwd=self._home.name,
                env={"PATH": os.environ["PATH"], "HOME": self._home.name, "LANG": "C.UTF-8", **env},
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        with suppress(OSError):
            self.child.__exit__(None, None, None)
        self._home.cleanup()

    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def megabytes(self, *, peak: bool = True) -> float:
        """Resident memory, summed over the process and its living descendants."""
        field, total, pending = "VmHWM:" if peak else "VmRSS:", 0, [str(self.child.pid)]
        while pending:
            proc = Path("/proc", pending.pop())
            with suppress(OSError, IndexError):  # it may exit while we look
                total += int((proc / "status").read_text("utf-8").split(field)[1].split()[0])
                for children in proc.glob("task/*/children"):
                    pending += children.read_text("utf-8").split()
        return total / 1024

    def wait_for_port(self, port: int) -> None:
        while self.elapsed() < TIMEOUT_SECONDS:
            if self.child.poll() is not None:
                raise self.crash()
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.01)
        raise Failure("timeout")

    def crash(self) -> Failure:
        lines = self._log.read_text("utf-8", errors="replace").splitlines()
        errors = [line for line in lines if "error" in line.lower()] or lines
        return Failure("crash", " | ".join(errors[-3:])[:400])
