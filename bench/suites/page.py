"""The page of `report`: its size, the time to write it, and the time to open it."""

from __future__ import annotations

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench import cases, prepare
from bench.measure import Measurement, Runner
from bench.results import Check, Job, ratio_check

BENCH = Path(__file__).parent.parent
SMALL_EVENTS = 100_000
MAX_BYTES = 10 * cases.MB
MAX_RATIO = 2.0


def seconds_to_open(build: Path, pages: list[Path]) -> list[float]:
    pins = (BENCH.parent / "scripts" / "test-requirements.txt").read_text().split()
    python = prepare.python_with(build / "bench" / "browser", tuple(pins))
    prepare.progress("Opening the pages in Chromium")
    printed = subprocess.check_output([python, BENCH / "open_page.py", *pages], text=True)
    return [float(word) for word in printed.split()]


def run(options: argparse.Namespace, scratch: Path) -> Iterator[Job]:
    large = prepare.large_capture(options)
    print(f"Large: {prepare.describe(large)}; small: {SMALL_EVENTS:,} events")
    runner = Runner(options.build, scratch)
    page, small_page = scratch / "large.html", scratch / "small.html"
    summary = runner.ours(("summary", "--quiet"), large)
    written = runner.ours(("report", "--quiet", "-o", page), large)
    size = page.stat().st_size
    checks = [
        ratio_check("over summary", written.seconds / summary.seconds, MAX_RATIO),
        Check(
            "page", f"{size / cases.MB:.1f}", f"<= {MAX_BYTES // cases.MB} MB", size <= MAX_BYTES
        ),
    ]
    yield Job("report", written, floor=runner.floor(large), checks=checks)

    small = prepare.generated_capture(options.build, SMALL_EVENTS)
    runner.ours(("report", "--quiet", "-o", small_page), small)
    opened, opened_small = seconds_to_open(options.build, [page, small_page])
    check = ratio_check("over a small page", opened / opened_small, MAX_RATIO)
    yield Job("opening that page", Measurement(opened), checks=[check])
