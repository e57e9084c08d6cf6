"""A saved cuda_gpu_trace report, beside DuckDB's CSV reader."""

from __future__ import annotations

import argparse
import itertools
import json
import statistics
import subprocess
from pathlib import Path

from bench import cases, prepare, report, report_peer
from bench.measure import MAX_RUNS, Measurement, limit_cores, measure, run_once, warm_page_cache
from bench.results import Check

PEERS = ("duckdb",)
ROWS = 1_200_000
MIN_SPEEDUP = 2


def write_trace(passtime: Path, export: Path, trace: Path) -> int:
    """Save the report's first rows, and return how many there are."""
    command = [str(passtime), "nsys", *cases.stats_arguments("cuda_gpu_trace"), str(export)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, trace.open("wb") as file:
        lines = itertools.islice(process.stdout or (), ROWS + 1)
        rows = sum(file.write(line) > 0 for line in lines) - 1
        process.terminate()
    return rows


def time_peer(python: Path, trace: Path, output: Path) -> Measurement:
    """The peer times its own query, which leaves out Python's start and its imports."""
    seconds, peaks = [], []
    for _ in range(MAX_RUNS):
        peaks.append(run_once([str(python), report_peer.__file__, str(trace)], output)[1])
        seconds.append(json.loads(output.read_text())["seconds"])
    return Measurement(statistics.median(seconds), max(peaks), MAX_RUNS, output)


def run(options: argparse.Namespace, scratch: Path) -> bool:
    """Print the tables, and return whether every target was met."""
    build = options.build.absolute()
    passtime, trace = build / "passtime", scratch / "run_cuda_gpu_trace.csv"
    python = prepare.python_with(build / "bench" / "report-peer", PEERS)
    export = (
        prepare.existing_capture(options.capture)
        if options.capture
        else prepare.generated_capture(build, cases.LARGE_EVENTS)
    )
    rows = write_trace(passtime, export, trace)
    cores = limit_cores(cases.CORES)
    warm_page_cache(trace)

    command = [str(passtime), "show", "kernels", str(trace), "--quiet", "--format", "json"]
    ours = measure(command, scratch / "ours.json")
    one_thread = measure([*command, "--threads", "1"], scratch / "one.json")
    peer = time_peer(python, trace, scratch / "peer.json")

    kernels = json.loads(ours.output.read_text())["tables"]["kernels"]["rows"]
    found = sorted([row["name"], row["count"], row["total_ns"]] for row in kernels)
    same = bool(found) and found == json.loads(peer.output.read_text())["kernels"]
    speedup = peer.seconds / ours.seconds
    checks = [
        Check("speed-up", f"{speedup:.1f}x", f">= {MIN_SPEEDUP}x", speedup >= MIN_SPEEDUP),
        Check("counts and totals", "equal" if same else "different", "DuckDB's", same),
    ]
    lines = [
        report.measurement_row(name, f"{rows:,} rows", own, f"{peer.seconds / own.seconds:.1f}x")
        for name, own in [
            ("DuckDB: read_csv, figures by kernel", peer),
            ("passtime show kernels", ours),
            ("passtime show kernels --threads 1", one_thread),
        ]
    ]
    print(f"Report: {prepare.describe(trace)}")
    print(f"Peer: {prepare.package_versions(python, PEERS)}\nCores: {cores}")
    print(f"\n{report.table(['Command', 'Report', 'Median', 'Runs', 'Peak', 'Speed-up'], lines)}")
    print(f"\n{report.targets_table({'show kernels': checks})}")
    return all(check.met for check in checks)
