"""What findings cost: summary beside show phases."""

from __future__ import annotations

import argparse
from pathlib import Path

from bench import cases, prepare, report
from bench.measure import limit_cores
from bench.results import Check, Runner
from bench.suites.nsys import choose_captures

MAX_RATIO = 2.0


def run(options: argparse.Namespace, scratch: Path) -> bool:
    build = options.build.absolute()
    capture, _ = choose_captures(options, build)
    limit_cores(cases.CORES)
    runner = Runner(scratch)
    phases = runner.run(build / "passtime", ("show", "phases", "--quiet"), capture)
    summary = runner.run(build / "passtime", ("summary", "--quiet"), capture)
    ratio = summary.seconds / phases.seconds
    check = Check(
        "time over show phases", f"{ratio:.2f}x", f"<= {MAX_RATIO:g}x", ratio <= MAX_RATIO
    )

    rows = [
        report.measurement_row("passtime show phases", "large", phases, ""),
        report.measurement_row("passtime summary", "large", summary, f"{ratio:.2f}x"),
    ]
    print(f"Capture: {prepare.describe(capture)}\n")
    print(report.table(["Command", "Capture", "Median", "Runs", "Peak", "Ratio"], rows))
    print(f"\n{report.targets_table({'summary': [check]})}")
    return check.met
