"""verify beside openssl dgst, and how the time of evidence grows with its rows."""

from __future__ import annotations

import argparse
import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from bench import cases, prepare, report
from bench.measure import Measurement, limit_cores, measure
from bench.results import Check, growth_check

HASHED_BYTES = 1000 * cases.MB
MAX_RATIO_BY_FILES = {1: 1.15, 8: 1.0}
RANGE_COUNTS = (50_000, 500_000)
KERNELS_IN_A_RANGE = 2

Outcome = tuple[list[list[str]], list[Check]]


def fresh_folder(scratch: Path) -> Path:
    folder = scratch / "folder"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def time_verify(passtime: str, scratch: Path, count: int) -> Outcome:
    """Files that were just written are in the page cache, for both sides."""
    folder = fresh_folder(scratch)
    files = [folder / f"rank{rank}.bin" for rank in range(count)]
    for rank, path in enumerate(files):
        block = random.Random(rank).randbytes(cases.MB)
        with path.open("wb") as file:
            file.writelines([block] * (HASHED_BYTES // count // cases.MB))
    prepare.run_quietly([passtime, "seal", str(folder)])
    ours = measure([passtime, "verify", "--format=json", str(folder)], scratch / "ours.out")
    peer = measure(["openssl", "dgst", "-sha256", "-r", *map(str, files)], scratch / "peer.out")

    hashes = [
        row["sha256"] for row in json.loads(ours.output.read_text())["tables"]["files"]["rows"]
    ]
    same = hashes == [line.split()[0] for line in peer.output.read_text().splitlines()]
    ratio, most = ours.seconds / peer.seconds, MAX_RATIO_BY_FILES[count]
    what = f"1 GB in {count}"
    rows = [
        report.measurement_row("openssl dgst -sha256", what, peer, ""),
        report.measurement_row("passtime verify", what, ours, f"{ratio:.2f}x"),
    ]
    return rows, [
        Check("hashes", "equal" if same else "different", "the peer's", same),
        Check("time over openssl's", f"{ratio:.2f}x", f"<= {most:g}x", ratio <= most),
    ]


def write_gpu_trace(folder: Path, ranges: int) -> None:
    """Kernel i is launched at 10 i, and runs from 10 i + 3 for 12 ns, so neighbours overlap."""
    with (folder / "run_cuda_gpu_trace.csv").open("w") as file:
        file.write("Start (ns),Duration (ns),CorrId,Device,Ctx,Strm,Name\n")
        for i in range(ranges * KERNELS_IN_A_RANGE):
            file.write(f"{10 * i + 3},12,{i + 1},GPU (0),1,7,kernel_{i % 50}\n")


def write_projection(folder: Path, ranges: int, keys: str, values: str, shortened: int) -> None:
    period = 10 * KERNELS_IN_A_RANGE
    with (folder / "run_nvtx_gpu_proj_trace.csv").open("w") as file:
        file.write("Name,Projected Start (ns),Projected Duration (ns),")
        file.write(f"Orig Start (ns),Orig Duration (ns),NumGPUOps,{keys}\n")
        for i in range(ranges):
            projected = f"{period * i + 3 + shortened},{period + 2 - 2 * shortened}"
            host = f"{period * i},{period - 1}"
            file.write(f":phase {i % 20},{projected},{host},{KERNELS_IN_A_RANGE},{values}\n")


def write_for_columns(folder: Path, ranges: int) -> None:
    """All on one stream, so that only time tells a range's kernels from the others."""
    write_gpu_trace(folder, ranges)
    write_projection(folder, ranges, "Strm", "7", shortened=2)


def write_for_launches(folder: Path, ranges: int) -> None:
    write_gpu_trace(folder, ranges)
    write_projection(folder, ranges, "PID,TID", "100,100", shortened=0)
    with (folder / "run_cuda_api_trace.csv").open("w") as file:
        file.write("Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid\n")
        for i in range(ranges * KERNELS_IN_A_RANGE):
            file.write(f"{10 * i},2,cudaLaunchKernel,0,{i + 1},100,100\n")


def attributed_ranges(measured: Measurement) -> int:
    with measured.output.open() as document:
        return sum('"gpu_busy_ns"' in line for line in document)


def time_evidence(
    passtime: str, scratch: Path, join: str, write: Callable[[Path, int], None]
) -> Outcome:
    rows, checks, seconds = [], [], []
    for ranges in RANGE_COUNTS:
        folder = fresh_folder(scratch)
        write(folder, ranges)
        ours = measure([passtime, "evidence", "--format=json", str(folder)], scratch / "ours.out")
        found = attributed_ranges(ours)
        seconds.append(ours.seconds)
        growth = f"{seconds[-1] / seconds[0]:.1f}x"
        rows.append(
            report.measurement_row("passtime evidence", f"{ranges:,} by {join}", ours, growth)
        )
        checks.append(Check("ranges attributed", f"{found:,}", f"{ranges:,}", found == ranges))
    return rows, [*checks, growth_check("time growth", seconds[-1] / seconds[0])]


def run(options: argparse.Namespace, scratch: Path) -> bool:
    passtime = str(options.build.absolute() / "passtime")
    cores = limit_cores(cases.CORES)
    outcomes = {
        "verify, one file": time_verify(passtime, scratch, 1),
        "verify, eight files": time_verify(passtime, scratch, 8),
        "evidence by columns": time_evidence(passtime, scratch, "columns", write_for_columns),
        "evidence by launches": time_evidence(passtime, scratch, "launches", write_for_launches),
    }
    rows = [row for own, _ in outcomes.values() for row in own]
    checks = {name: own for name, (_, own) in outcomes.items()}
    print(f"Cores: {cores}\n")
    print(report.table(["Command", "Input", "Median", "Runs", "Peak", "Ratio"], rows))
    print(f"\n{report.targets_table(checks)}")
    return all(check.met for own in checks.values() for check in own)
