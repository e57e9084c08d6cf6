"""Time a command and take its peak memory."""

from __future__ import annotations

import json
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.errors import BenchError
from bench.prepare import progress

MAX_RUNS = 7
BUDGET_SECONDS = 10.0
READ_BYTES = 128 << 10


@dataclass(frozen=True)
class Measurement:
    seconds: float  # The median of the runs.
    peak_bytes: int | None = None  # The largest resident size of the command or of its children.
    runs: int = 1
    output: Path = Path(os.devnull)  # What the last run wrote to stdout.

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Of a command that printed passtime's JSON."""
        return list(json.loads(self.output.read_text())["tables"][table]["rows"])


def limit_cores(count: int) -> int:
    """Keep this process and its children to `count` cores; return how many they have."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    return len(os.sched_getaffinity(0))


def read_through(paths: Sequence[Path]) -> float:
    """Read files, or those of folders, which leaves them in the page cache. Return the seconds."""
    files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
    block = bytearray(READ_BYTES)
    start = time.perf_counter()
    for path in files:
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass
    return time.perf_counter() - start


def run_once(command: Sequence[str], output: Path) -> tuple[float, int]:
    # Linux carries a process's peak size across fork and exec, so a direct child would report at
    # least this interpreter's. GNU time is small enough to stand between.
    peak_kib = output.with_suffix(".peak")
    timed = ["time", "--format=%M", f"--output={peak_kib}", *command]
    with output.open("wb") as stdout:
        start = time.perf_counter()
        result = subprocess.run(timed, stdout=stdout, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - start
    if result.returncode != 0:
        message = result.stderr.decode(errors="replace").strip()
        raise BenchError(f"{shlex.join(command)} exited with {result.returncode}\n{message}")
    return seconds, int(peak_kib.read_text()) * 1024


def measure(command: Sequence[str], output: Path) -> Measurement:
    """Repeat a command while the time budget lasts, so that a slow one runs only once."""
    times: list[float] = []
    peak_bytes = 0
    while len(times) < MAX_RUNS and sum(times) < BUDGET_SECONDS:
        seconds, peak = run_once(command, output)
        times.append(seconds)
        peak_bytes = max(peak_bytes, peak)
    return Measurement(statistics.median(times), peak_bytes, len(times), output)


class Runner:
    """Times commands on files in the page cache. Each distinct command is measured once, since
    two jobs may share a slow peer."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.passtime = build / "passtime"
        self.scratch = scratch
        self.measured: dict[tuple[str, ...], Measurement] = {}

    def run(self, words: Sequence[str | Path], *inputs: Path) -> Measurement:
        """`inputs` are files or folders, which follow the words of the command."""
        command = tuple(map(str, (*words, *inputs)))
        if command not in self.measured:
            progress(f"Timing {' '.join(Path(word).name for word in command[:8])}")
            read_through(inputs)
            self.measured[command] = measure(command, self.scratch / f"{len(self.measured)}.out")
        return self.measured[command]

    def ours(self, arguments: Sequence[str | Path], path: Path) -> Measurement:
        return self.run([self.passtime, *arguments], path)

    def floor(self, path: Path) -> Measurement:
        """One thread reads every byte, or inflates it, and does nothing else."""
        if path.suffix == ".gz":
            return self.run(["igzip", "-t"], path)
        return Measurement(statistics.median(read_through([path]) for _ in range(MAX_RUNS)))
