"""The page of `report`: its size, the time to write it, and the time to open it."""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path

from bench import cases, prepare, report
from bench.measure import limit_cores
from bench.results import Check, Runner

BENCH = Path(__file__).parent.parent
SMALL_EVENTS = 100_000
MAX_BYTES = 10 * cases.MB
MAX_RATIO = 2.0


def ratio_check(subject: str, ratio: float) -> Check:
    return Check(subject, f"{ratio:.2f}x", f"<= {MAX_RATIO:g}x", ratio <= MAX_RATIO)


def seconds_to_open(build: Path, pages: list[Path]) -> list[float]:
    pins = (BENCH.parent / "scripts" / "test-requirements.txt").read_text().split()
    python = prepare.python_with(build / "bench" / "browser", tuple(pins))
    prepare.progress("Opening the pages in Chromium")
    printed = subprocess.check_output([python, BENCH / "open_page.py", *pages], text=True)
    return [float(word) for word in printed.split()]


def run(options: argparse.Namespace, scratch: Path) -> bool:
    build = options.build.absolute()
    large = (
        prepare.existing_capture(options.capture)
        if options.capture
        else prepare.generated_capture(build, cases.LARGE_EVENTS)
    )
    captures = {"large": large, "small": prepare.generated_capture(build, SMALL_EVENTS)}
    pages = [scratch / f"{size}.html" for size in captures]
    limit_cores(cases.CORES)
    runner = Runner(scratch)
    summary = runner.run(build / "passtime", ("summary", "--quiet"), large)
    written = [
        runner.run(build / "passtime", ("report", "--quiet", "-o", str(page)), capture)
        for page, capture in zip(pages, captures.values())
    ]
    opened = seconds_to_open(build, pages)
    sizes = [page.stat().st_size for page in pages]

    rows = [report.measurement_row("passtime summary", "large", summary, "")]
    for size, measured, length, seconds in zip(captures, written, sizes, opened):
        page = f"{length / cases.MB:.2f} MB, opens in {seconds:.2f} s"
        rows.append(report.measurement_row("passtime report", size, measured, page))
    checks = [
        Check(
            "size",
            f"{sizes[0] / cases.MB:.2f} MB",
            f"<= {MAX_BYTES // cases.MB} MB",
            sizes[0] <= MAX_BYTES,
        ),
        ratio_check("time over summary", written[0].seconds / summary.seconds),
        ratio_check("opening over the small page", opened[0] / opened[1]),
    ]
    print(f"Large: {prepare.describe(large)}; small: {SMALL_EVENTS:,} events\n")
    print(report.table(["Command", "Capture", "Median", "Runs", "Peak", "Page"], rows))
    print(f"\n{report.targets_table({'report': checks})}")
    return all(check.met for check in checks)
