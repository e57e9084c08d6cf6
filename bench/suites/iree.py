"""passtime iree-profile beside IREE's own, and beside merely reading the file."""

from __future__ import annotations

import argparse
import json
import random
import sys
from pathlib import Path

from bench import cases, ireeprof, prepare, report
from bench.measure import Measurement, limit_cores, measure, warm_page_cache
from bench.results import Check, Runner

RECORDS = 2_000_000
FLUSH = 4000  # Events in a chunk; IREE's rings hold 4096.
FUNCTIONS = 50
DISPATCHES_PER_SUBMISSION = 20
MAX_PEAK_BYTES = 32 * cases.MB
MAX_TIMES_READ = {"summary": 3.0, "dispatch": 8.0}
PEER_PACKAGE = "iree-base-runtime==3.14.0"
PEER_IN_PACKAGE = "lib/*/site-packages/iree/_runtime_libs/iree-profile"


def generate(path: Path) -> Path:
    """Half of the records are timed by a 100 MHz device, and half on the host."""
    draw = random.Random(1).randrange
    profile = ireeprof.Profile()
    profile.describe(*(f"main_dispatch_{number}_matmul" for number in range(FUNCTIONS)))
    tick = 1_000_000
    for first in range(0, RECORDS // 2, FLUSH):
        profile.chunk("clock-correlations", ireeprof.clock_sample(tick, tick * 10))
        on_device, on_host = [], []
        for number in range(first, first + FLUSH):
            ordinal, submission = draw(FUNCTIONS), 2 * (number // DISPATCHES_PER_SUBMISSION) + 1
            start, tick = tick + 20, tick + 500 + 40 * ordinal + draw(100)
            on_device.append(ireeprof.dispatch(start, tick, ordinal, submission, buffer=1))
            on_host.append(
                ireeprof.host_span(
                    start * 10, tick * 10, ordinal=ordinal, submission=submission + 1, buffer=2
                )
            )
        profile.chunk("dispatch-events", *on_device)
        profile.chunk("host-execution-events", *on_host)
    profile.chunk("clock-correlations", ireeprof.clock_sample(tick, tick * 10))
    profile.end()
    return profile.write(path)


def find_peer(build: Path) -> Path:
    """The program itself: the one that pip puts on PATH would add Python's start to its time."""
    folder = build / "bench" / "iree-peer"
    if not any(folder.glob(PEER_IN_PACKAGE)):
        prepare.progress(f"Installing {PEER_PACKAGE} into {folder}")
        prepare.run_quietly([sys.executable, "-m", "venv", "--clear", str(folder)])
        prepare.run_quietly([str(folder / "bin" / "pip"), "install", "--no-deps", PEER_PACKAGE])
    return next(folder.glob(PEER_IN_PACKAGE))


def rows_of(measured: Measurement) -> list[dict[str, object]]:
    """Without the standard deviation, which the peer gets wrong for large values."""
    rows = [json.loads(line) for line in measured.output.read_text().splitlines()]
    return [{key: row[key] for key in row if not key.startswith("stddev")} for row in rows]


def judge(command: str, ours: Measurement, peer: Measurement, read: Measurement) -> list[Check]:
    ratio, most = ours.seconds / read.seconds, MAX_TIMES_READ[command]
    peak, peak_target = ours.peak_bytes / cases.MB, MAX_PEAK_BYTES / cases.MB
    same = rows_of(ours) == rows_of(peer)
    return [
        Check("time over a bare read", f"{ratio:.1f}x", f"<= {most:g}x", ratio <= most),
        Check("peak memory", f"{peak:.0f} MB", f"< {peak_target:.0f} MB", peak < peak_target),
        Check("rows", "the same" if same else "different", "the peer's", same),
    ]


def run(options: argparse.Namespace, scratch: Path) -> bool:
    build = options.build.absolute()
    passtime, peer = build / "passtime", find_peer(build)
    prepare.progress(f"Generating {RECORDS:,} records")
    capture = generate(scratch / "generated.ireeprof")
    limit_cores(cases.CORES)
    warm_page_cache(capture)
    read = measure(["dd", f"if={capture}", "of=/dev/null", "bs=128k"], scratch / "read.out")

    runner = Runner(scratch)
    timed = {"dd (a bare read)": read}
    checks = {}
    for command in MAX_TIMES_READ:
        arguments = (command, "--format=jsonl")
        ours = runner.run(passtime, ("iree-profile", *arguments), capture)
        theirs = runner.run(peer, arguments, capture)
        timed |= {f"passtime iree-profile {command}": ours, f"iree-profile {command}": theirs}
        checks[command] = judge(command, ours, theirs, read)
    timed["passtime summary"] = runner.run(passtime, ("summary", "--quiet"), capture)

    rows = [
        report.measurement_row(name, "generated", each, f"{each.seconds / read.seconds:.1f}x")
        for name, each in timed.items()
    ]
    print(f"Capture: {RECORDS:,} records ({capture.stat().st_size / cases.MB:,.0f} MB)")
    print(f"Peer: {PEER_PACKAGE}\n")
    print(report.table(["Command", "Capture", "Median", "Runs", "Peak", "Times the read"], rows))
    print(f"\n{report.targets_table(checks)}")
    return all(check.met for group in checks.values() for check in group)
