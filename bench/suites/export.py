"""The size and speed of exports, and summary on a .passtime file beside its original."""

from __future__ import annotations

import argparse
import filecmp
from pathlib import Path

from bench import cases, prepare, report
from bench.measure import limit_cores
from bench.results import Check, Runner
from bench.suites.nsys import choose_captures

MAX_SIZE = 0.1
ENDINGS = (".passtime", ".pftrace", ".json.gz")
SUMMARY = ("summary", "--quiet", "--format", "json")


def run(options: argparse.Namespace, scratch: Path) -> bool:
    build = options.build.absolute()
    passtime = build / "passtime"
    capture, _ = choose_captures(options, build)
    limit_cores(cases.CORES)
    runner = Runner(scratch)
    rows = []
    for ending in ENDINGS:
        path = scratch / f"export{ending}"
        written = runner.run(passtime, ("export", "--quiet", "-o", str(path)), capture)
        size = f"{path.stat().st_size / cases.MB:,.0f} MB"
        rows.append(report.measurement_row(f"export to {ending}", "original", written, size))

    native = scratch / "export.passtime"
    before, after = (runner.run(passtime, SUMMARY, path) for path in (capture, native))
    rows.append(report.measurement_row("summary", "original", before, ""))
    rows.append(report.measurement_row("summary", ".passtime", after, ""))
    share = native.stat().st_size / capture.stat().st_size
    ratio = after.seconds / before.seconds
    same = filecmp.cmp(before.output, after.output, shallow=False)
    checks = [
        Check("size over the original", f"{share:.1%}", f"<= {MAX_SIZE:.0%}", share <= MAX_SIZE),
        Check("summary's time over the original", f"{ratio:.2f}x", "<= 1x", ratio <= 1),
        Check("summary", "equal" if same else "differs", "the original's", same),
    ]
    print(f"Capture: {prepare.describe(capture)}\n")
    print(report.table(["Command", "Capture", "Median", "Runs", "Peak", "Size"], rows))
    print(f"\n{report.targets_table({'export': checks})}")
    return all(check.met for check in checks)
