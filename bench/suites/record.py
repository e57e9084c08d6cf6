"""What `passtime record` costs a program: wall time, host time for each launch, and memory."""

from __future__ import annotations

import argparse
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from bench import report
from bench.errors import BenchError
from bench.suites.timer import find_lavapipe, json_from

MOST_WALL = 0.02
MOST_ADDED = 1 / 4  # Of the driver's own time for the call and its timestamps.
MOST_GROWTH_MB = 8  # From 100,000 launches to a million.
WALL_PAIRS = 5
COST_PAIRS = 5
FRAMES = 300

Command = list[Any]


class Recorder:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.passtime = build / "passtime"
        self.folder = scratch / "recorded"
        driver = find_lavapipe()
        self.settings = ["env", f"VK_DRIVER_FILES={driver}", f"VK_ICD_FILENAMES={driver}"]

    def alone(self, program: Command) -> Command:
        return [*self.settings, *program]

    def recorded(self, program: Command) -> Command:
        shutil.rmtree(self.folder, ignore_errors=True)
        return [*self.settings, self.passtime, "record", "-o", self.folder, "--", *program]

    def check(self, expected: int) -> None:
        """Work that was dropped would be cheap."""
        shown = json_from([self.passtime, "show", "queues", self.folder, "--format", "json"])
        written = sum(row["count"] for row in shown["tables"]["queues"]["rows"])
        if written != expected:
            raise BenchError(f"the capture has {written:,} of {expected:,} operations")

    def figures(self, program: Command) -> Any:
        figures = json_from(self.recorded(program))
        self.check(figures["count"])
        return figures


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start


def row(name: str, cells: list[str], target: str, met: bool) -> tuple[list[str], bool]:
    return [name, *cells, f"{target}: {'met' if met else 'MISSED'}"], met


def wall_time(recorder: Recorder, example: Path) -> tuple[list[str], bool]:
    """All of the command counts, with its sealing and its summary."""
    program: Command = [example, "--frames", str(FRAMES)]
    seconds_of(recorder.alone([example, "--frames", "2"]))
    pairs = [
        (seconds_of(recorder.alone(program)), seconds_of(recorder.recorded(program)))
        for _ in range(WALL_PAIRS)
    ]
    recorder.check(10 * FRAMES)
    alone, recorded = map(statistics.median, zip(*pairs))
    share = statistics.median(after / before for before, after in pairs) - 1
    cells = [f"{alone:.3f} s", f"{recorded:.3f} s", f"{share:+.1%}"]
    return row("Vulkan example", cells, f"at most {MOST_WALL:.0%}", share <= MOST_WALL)


def host_time(recorder: Recorder, name: str, program: Command) -> tuple[list[str], bool]:
    pairs = [
        (json_from(recorder.alone([*program, "timed"]))["ns"], recorder.figures(program)["ns"])
        for _ in range(COST_PAIRS)
    ]
    raw, recorded = map(statistics.median, zip(*pairs))
    share = recorded / raw - 1
    cells = [f"{raw:.0f} ns", f"{recorded:.0f} ns", f"{recorded - raw:+.0f} ns, {share:+.0%}"]
    return row(name, cells, f"at most {MOST_ADDED:.0%}", share <= MOST_ADDED)


def memory(recorder: Recorder, program: Path) -> tuple[list[str], bool]:
    json_from([program, "1"])  # Compiles the kernel, which takes more memory than all the rest.
    few, many = (recorder.figures([program, size])["peak_kib"] / 1024 for size in ("100", "1000"))
    cells = [f"{few:.0f} MB", f"{many:.0f} MB", f"{many - few:+.0f} MB"]
    met = many - few <= MOST_GROWTH_MB
    return row("Peak memory, 100,000 and 1,000,000 launches", cells, "flat", met)


def run(options: argparse.Namespace, scratch: Path) -> bool:
    """Print the table, and return whether the targets were met."""
    build = options.build.absolute()
    recorder = Recorder(build, scratch)
    opencl = build / "bench/record-cost-opencl"
    if not opencl.exists():
        raise BenchError("OpenCL is missing: install ocl-icd-opencl-dev and pocl-opencl-icd")
    results = [
        wall_time(recorder, build / "examples/vulkan/vulkan-example"),
        host_time(recorder, "Vulkan pass", [build / "bench/record-cost-vulkan"]),
        host_time(recorder, "OpenCL launch", [opencl, "50"]),
        memory(recorder, opencl),
    ]
    print(report.table(["", "Before", "After", "Added", "Target"], [row for row, _ in results]))
    return all(met for _, met in results)
