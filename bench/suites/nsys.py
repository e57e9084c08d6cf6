"""passtime beside nsys stats."""

from __future__ import annotations

import argparse
from pathlib import Path

from bench import cases, prepare, report
from bench.measure import limit_cores
from bench.results import Result, Runner, checks


def choose_captures(options: argparse.Namespace, build: Path) -> tuple[Path, Path | None]:
    if options.capture:
        large = prepare.existing_capture(options.capture)
        return large, prepare.existing_capture(options.small) if options.small else None
    large = prepare.generated_capture(build, cases.LARGE_EVENTS)
    return large, prepare.generated_capture(build, cases.SMALL_EVENTS)


def run(options: argparse.Namespace, scratch: Path) -> bool:
    """Print the tables, and return whether every target was met."""
    build = options.build.absolute()
    large, small = choose_captures(options, build)
    passtime, nsys = build / "passtime", prepare.find_nsys(build, options.nsys)
    cores = limit_cores(cases.CORES)

    # nsys stats leaves an export as it found it, so both sides read the same file.
    runner = Runner(scratch)
    results = [
        Result(
            case,
            ours=runner.run(passtime, case.arguments, large),
            ours_small=runner.run(passtime, case.arguments, small) if small else None,
            peer=runner.run(nsys, case.peer_arguments, large),
        )
        for case in cases.CASES
    ]
    checks_by_case = {result.case.name: list(checks(result)) for result in results}

    print(f"Large capture: {prepare.describe(large)}")
    print(f"Small capture: {prepare.describe(small)}")
    print(f"Peer: {prepare.version_of(nsys)}")
    print(f"Cores: {cores}. The targets are for {cases.LARGE_EVENTS:,} events on {cases.CORES}.")
    print(f"\n{report.measurements_table(results)}\n\n{report.targets_table(checks_by_case)}")
    return all(check.met for group in checks_by_case.values() for check in group)
