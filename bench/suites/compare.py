"""How often `passtime compare` is wrong, on simulated pairs of builds."""

from __future__ import annotations

import argparse
import csv
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench import report
from bench.errors import BenchError
from bench.results import Check, Job

PAIRS = 100_000


@dataclass(frozen=True)
class Rates:
    """For one kind of noise and number of runs a side."""

    noise: str
    runs: int
    false_slower: float  # these three of one build, with 2% run-to-run noise
    false_failure: float
    covered: float
    caught: float  # these two of a 5% slowdown, with 1%
    covered_slowdown: float
    covered_steady: float  # of one build, with no noise but the steps' own


def simulate(build: Path, pairs: int) -> list[Rates]:
    done = subprocess.run(
        [build / "bench/simulate-compare", str(pairs)], capture_output=True, text=True
    )
    if done.returncode:
        raise BenchError(f"the simulation failed: {done.stderr}")
    settings: dict[tuple[str, int], dict[str, dict[str, str]]] = {}
    for row in csv.DictReader(done.stdout.splitlines()):
        settings.setdefault((row["noise"], int(row["runs"])), {})[row["run_noise"]] = row
    return [
        Rates(
            noise,
            runs,
            false_slower=float(rows["0.02"]["slower"]),
            false_failure=float(rows["0.02"]["gate_fails"]),
            covered=float(rows["0.02"]["covered"]),
            caught=float(rows["0.01"]["slower"]),
            covered_slowdown=float(rows["0.01"]["covered"]),
            covered_steady=float(rows["0"]["covered"]),
        )
        for (noise, runs), rows in settings.items()
    ]


def checks(all_rates: Sequence[Rates], slack: float = 0) -> Iterator[Check]:
    """The worst row against each target. `slack` allows for a small sample's own error."""

    def at_most(subject: str, rates: list[float], target: float) -> Check:
        return Check(subject, f"{max(rates):.2%}", f"<= {target:.1%}", max(rates) <= target + slack)

    def at_least(subject: str, rates: list[float], target: float) -> Check:
        return Check(subject, f"{min(rates):.2%}", f">= {target:.1%}", min(rates) >= target - slack)

    three = [rates for rates in all_rates if rates.runs >= 3]
    five = [rates for rates in all_rates if rates.runs >= 5]
    yield at_most("false slower, 3 or more runs", [r.false_slower for r in three], 0.015)
    yield at_most("false failure, 3 or more runs", [r.false_failure for r in three], 0.04)
    yield at_most("false failure, 5 or more runs", [r.false_failure for r in five], 0.015)
    yield at_least("5% slowdown caught, 5 or more runs", [r.caught for r in five], 0.95)
    covered = [min(r.covered, r.covered_slowdown, r.covered_steady) for r in three]
    yield at_least("interval covers, 3 or more runs", covered, 0.93)


def run(options: argparse.Namespace, scratch: Path) -> Iterator[Job]:
    all_rates = simulate(options.build, PAIRS)
    header = [
        "Noise",
        "Runs",
        "False slower",
        "False failure",
        "Covers",
        "Caught",
        "Covers, steady",
    ]
    rows = [
        [r.noise, str(r.runs), f"{r.false_slower:.2%}", f"{r.false_failure:.2%}"]
        + [f"{rate:.1%}" for rate in (r.covered, r.caught, r.covered_steady)]
        for r in all_rates
    ]
    print(f"Pairs for each figure: {PAIRS:,}\n\n{report.table(header, rows)}")
    for check in checks(all_rates):
        yield Job(check.subject, checks=[replace(check, subject="worst")])
