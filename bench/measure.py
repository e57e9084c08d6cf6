"""Time a command and take its peak memory."""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.errors import BenchError

MAX_RUNS = 7
BUDGET_SECONDS = 10.0


@dataclass(frozen=True)
class Measurement:
    seconds: float  # The median of the runs.
    peak_bytes: int  # The largest resident size of the command or of any process that it started.
    runs: int
    output: Path  # What the last run wrote to stdout.


def limit_cores(count: int) -> int:
    """Keep this process and its children to `count` cores; return how many they have."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    return len(os.sched_getaffinity(0))


def warm_page_cache(path: Path) -> None:
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass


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
