"""Shapes that are legal but awkward: how time and memory grow from 100,000 turns to a million."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from bench import shapes
from bench.measure import Measurement, run_once
from bench.prepare import progress
from bench.results import Job, growth_check, ratio_check

SMALL, LARGE = 100_000, 1_000_000

# A square would be 100. Sorting, and tables that outgrow the caches, take it past 10.
MAX_TIME_GROWTH = 25.0


def cost(passtime: Path, capture: Path, scratch: Path) -> Measurement:
    """summary has attribution, steps and findings, and export has the lanes of a viewer."""
    commands = (["summary"], ["export", "-o", str(scratch / "out.pftrace")])
    runs = [
        run_once([str(passtime), *words, "--quiet", str(capture)], scratch / "out.txt")
        for words in commands
    ]
    return Measurement(sum(seconds for seconds, _ in runs), max(peak for _, peak in runs))


def run(options: argparse.Namespace, scratch: Path) -> Iterator[Job]:
    print(f"Captures: {SMALL:,} and {LARGE:,} ranges, with as many launches and kernels")
    for name, shape in shapes.SHAPES.items():
        progress(f"Timing {name}")
        costs = []
        for turns in (SMALL, LARGE):
            capture = shapes.write(scratch / "shape.sqlite", shape, turns)
            costs.append(cost(options.build / "passtime", capture, scratch))
            capture.unlink()
        small, large = costs
        checks = [
            ratio_check("time growth", large.seconds / small.seconds, MAX_TIME_GROWTH),
            growth_check("memory growth", (large.peak_bytes or 0) / (small.peak_bytes or 1)),
        ]
        yield Job(f"summary and export: {name}", large, checks=checks)
