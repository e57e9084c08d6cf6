"""PyTorch traces, beside Holistic Trace Analysis, DuckDB and igzip."""

from __future__ import annotations

import argparse
import dataclasses
import json
import subprocess
from pathlib import Path
from typing import Any

from bench import cases, kineto_trace, prepare, report, trace_peers
from bench.measure import Measurement, limit_cores, measure, warm_page_cache
from bench.results import Check

PEERS = ("HolisticTraceAnalysis", "duckdb")
MIN_SPEEDUP_OVER_HTA = 80
MAX_TIMES_IGZIP = 2.5
MAX_SUMMARY_BYTES = 400 * cases.MB


def generated_trace(build: Path, events: int) -> Path:
    trace = build / "bench" / f"generated-{events}.pt.trace.json"
    if not trace.exists() or trace.stat().st_mtime < Path(kineto_trace.__file__).stat().st_mtime:
        prepare.progress(f"Generating {events:,} events")
        partial = trace.with_suffix(".partial")
        kineto_trace.write_trace(partial, events)
        partial.replace(trace)
    return trace


def choose_traces(options: argparse.Namespace, build: Path) -> tuple[Path, Path]:
    """Return the small trace, which the peers read too, and the large one."""
    if not options.capture:
        return generated_trace(build, cases.SMALL_EVENTS), generated_trace(
            build, cases.LARGE_EVENTS
        )
    large = prepare.existing_capture(options.capture)
    return prepare.existing_capture(options.small) if options.small else large, large


def total(run: Measurement, table: str, column: str) -> int:
    rows: list[dict[str, Any]] = json.loads(run.output.read_text())["tables"][table]["rows"]
    return sum(row[column] for row in rows)


def run(options: argparse.Namespace, scratch: Path) -> bool:
    """Print the tables, and return whether every target was met."""
    build = options.build.absolute()
    small, large = choose_traces(options, build)
    python = prepare.python_with(build / "bench" / "trace-peers", PEERS)
    packed = scratch / "trace.json.gz"
    with packed.open("wb") as file:
        subprocess.run(["gzip", "--stdout", small], stdout=file, check=True)
    cores = limit_cores(cases.CORES)

    def timed(name: str, trace: Path, *command: str | Path) -> Measurement:
        prepare.progress(f"Timing {name} on {trace.name}")
        warm_page_cache(trace)
        return measure([*map(str, command), str(trace)], scratch / f"{name}.out")

    def ours(name: str, trace: Path, *arguments: str) -> Measurement:
        return timed(name, trace, build / "passtime", *arguments, "--quiet", "--format", "json")

    def peer(name: str) -> tuple[Measurement, int]:
        """Takes the peer's own timing of its last run, which leaves out its imports."""
        whole = timed(name, small, python, trace_peers.__file__, name)
        result = json.loads(whole.output.read_text().splitlines()[-1])
        return dataclasses.replace(whole, seconds=result["seconds"]), result["ns"]

    devices = ours("devices", small, "show", "devices")
    one_thread = ours("one thread", small, "show", "devices", "--threads", "1")
    kernels = ours("kernels", small, "show", "kernels")
    from_gzip = ours("gzip", packed, "show", "devices")
    igzip = timed("igzip", packed, "igzip", "-t")
    hta, hta_busy = peer("hta")
    read_json, read_json_total = peer("read_json")
    from_json, from_json_total = peer("from_json")
    summary = ours("summary", large, "summary")

    speedup, times_igzip = hta.seconds / devices.seconds, from_gzip.seconds / igzip.seconds
    duckdb_seconds = min(read_json.seconds, from_json.seconds)
    rows = [
        ("HTA: load and temporal breakdown", "small", hta, ""),
        ("passtime show devices", "small", devices, f"{speedup:.0f}x"),
        (
            "passtime show devices --threads 1",
            "small",
            one_thread,
            f"{hta.seconds / one_thread.seconds:.0f}x",
        ),
        ("DuckDB: time by kernel, with read_json", "small", read_json, ""),
        ("DuckDB: the same, with from_json", "small", from_json, ""),
        ("passtime show kernels", "small", kernels, f"{duckdb_seconds / kernels.seconds:.1f}x"),
        ("igzip -t", "small, gzip", igzip, ""),
        ("passtime show devices", "small, gzip", from_gzip, f"{1 / times_igzip:.2f}x"),
        ("passtime summary", "large", summary, ""),
    ]
    busy, kernel_total = total(devices, "devices", "busy_ns"), total(kernels, "kernels", "total_ns")
    same_from_gzip = total(from_gzip, "devices", "busy_ns") == busy
    peak = summary.peak_bytes
    checks = {
        "show devices": [
            Check(
                "speed-up over HTA",
                f"{speedup:.0f}x",
                f">= {MIN_SPEEDUP_OVER_HTA}x",
                speedup >= MIN_SPEEDUP_OVER_HTA,
            )
        ],
        "show kernels": [
            Check(
                "kernel time",
                f"{kernel_total:,} ns",
                "DuckDB's",
                kernel_total == read_json_total == from_json_total > 0,
            )
        ],
        "from gzip": [
            Check(
                "time over igzip's",
                f"{times_igzip:.2f}x",
                f"<= {MAX_TIMES_IGZIP}x",
                times_igzip <= MAX_TIMES_IGZIP,
            ),
            Check(
                "busy time",
                "equal" if same_from_gzip else "different",
                "the plain file's",
                same_from_gzip,
            ),
        ],
        "summary": [
            Check(
                "peak memory",
                f"{peak / cases.MB:,.0f} MB",
                f"<= {MAX_SUMMARY_BYTES // cases.MB} MB",
                peak <= MAX_SUMMARY_BYTES,
            )
        ],
    }

    print(f"Small trace: {prepare.describe(small)}\nLarge trace: {prepare.describe(large)}")
    print(f"Peers: {prepare.package_versions(python, PEERS)}\nCores: {cores}")
    print(
        f"HTA, which rounds and drops the last step, finds {hta_busy / busy:.1%} of the busy time."
    )
    header = ["Command", "Trace", "Time", "Runs", "Peak", "Speed-up"]
    print(f"\n{report.table(header, [report.measurement_row(*row) for row in rows])}")
    print(f"\n{report.targets_table(checks)}")
    return all(check.met for group in checks.values() for check in group)
