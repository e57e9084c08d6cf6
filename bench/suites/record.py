"""What `passtime record` costs a program: wall time, host time for each launch, and memory."""

from __future__ import annotations

import argparse
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.cases import MB
from bench.errors import BenchError
from bench.measure import Measurement
from bench.results import Check, Job, Peer, added_check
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


def wall_time(recorder: Recorder, example: Path) -> Job:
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
    peer, check = Peer("alone", Measurement(alone)), added_check(share, MOST_WALL)
    return Job(f"the Vulkan example, {FRAMES} frames", Measurement(recorded), peer, checks=[check])


def host_time(recorder: Recorder, name: str, program: Command) -> Job:
    pairs = [
        (json_from(recorder.alone([*program, "timed"]))["ns"], recorder.figures(program)["ns"])
        for _ in range(COST_PAIRS)
    ]
    raw, recorded = map(statistics.median, zip(*pairs))
    peer = Peer("the bare driver", Measurement(raw / 1e9))
    check = added_check(recorded / raw - 1, MOST_ADDED)
    return Job(name, Measurement(recorded / 1e9), peer, checks=[check])


def memory(recorder: Recorder, program: Path) -> Job:
    json_from([program, "1"])  # Compiles the kernel, which takes more memory than all the rest.
    few, many = (recorder.figures([program, size])["peak_kib"] * 1024 for size in ("100", "1000"))
    grown = (many - few) / MB
    check = Check(
        f"peak of {many / MB:.0f} MB, up from 100,000 by",
        f"{grown:.0f}",
        f"<= {MOST_GROWTH_MB} MB",
        grown <= MOST_GROWTH_MB,
    )
    return Job("a million launches", checks=[check])


def run(options: argparse.Namespace, scratch: Path) -> Iterator[Job]:
    build = options.build
    recorder = Recorder(build, scratch)
    opencl = build / "bench/record-cost-opencl"
    if not opencl.exists():
        raise BenchError("OpenCL is missing: install ocl-icd-opencl-dev and pocl-opencl-icd")
    yield wall_time(recorder, build / "examples/vulkan/vulkan-example")
    yield host_time(recorder, "a Vulkan pass", [build / "bench/record-cost-vulkan"])
    yield host_time(recorder, "an OpenCL launch", [opencl, "50"])
    yield memory(recorder, opencl)
