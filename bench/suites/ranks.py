"""A job of 1,024 ranks with one straggler, on one machine and on Dask."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from bench import cases, job_traces, prepare, report
from bench.measure import Measurement, limit_cores, measure, run_once
from bench.results import Check, growth_check

FEW, MANY, WORLD = 100, 1000, 1024
STRAGGLER = 77  # Among the first hundred, so that every size does the same work.
MAX_PARTIAL_BYTES = cases.MB
PACKAGES = ("distributed", "pyarrow", "tqdm")
PROBE = Path(__file__).resolve().parents[1] / "cluster_probe.py"


def write_jobs(scratch: Path) -> dict[int, Path]:
    """The smaller jobs are the first ranks of the whole one."""
    prepare.progress(f"Generating {WORLD:,} ranks of {job_traces.EVENTS:,} events")
    folders = {size: scratch / f"job-{size}" for size in (FEW, MANY, WORLD)}
    for folder in folders.values():
        folder.mkdir()
    for rank in range(WORLD):
        path = folders[WORLD] / f"{rank}.pt.trace.json"
        job_traces.write_rank(path, rank, WORLD, rank == STRAGGLER)
        for size in (FEW, MANY):
            if rank < size:
                (folders[size] / path.name).symlink_to(path)
    return folders


def tables_of(run: Measurement) -> dict[str, list[dict[str, Any]]]:
    tables = json.loads(run.output.read_text())["tables"]
    return {name: table["rows"] for name, table in tables.items()}


def exact_figures(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The command prints reals to 15 digits, and Python to 17."""
    return [{k: v for k, v in row.items() if not isinstance(v, float)} for row in rows]


def answer_checks(local: Measurement, remote: Measurement) -> list[Check]:
    ours, theirs = tables_of(local), tables_of(remote)
    first, finding = theirs["ranks"][0], theirs["findings"][0]
    named = (first["rank"], first["role"], finding["id"]) == (STRAGGLER, "straggler", "straggler")
    equal = sum(exact_figures(rows) == exact_figures(theirs[name]) for name, rows in ours.items())
    return [
        Check("named first", f"rank {first['rank']}", f"rank {STRAGGLER}", named),
        Check("tables as on one machine", str(equal), str(len(ours)), equal == len(ours)),
    ]


def run(options: argparse.Namespace, scratch: Path) -> bool:
    build = options.build.absolute()
    capture = prepare.generated_capture(build, cases.LARGE_EVENTS)
    interpreter = prepare.python_with(build / "bench" / "dask", PACKAGES)
    python = ["env", f"PYTHONPATH={build / 'python'}", str(interpreter)]
    folders = write_jobs(scratch)
    limit_cores(cases.CORES)

    prepare.progress("Timing one machine, and then Dask")
    summary = [str(build / "passtime"), "summary", "--quiet", "--format=json"]
    local = {
        size: measure([*summary, str(folder)], scratch / f"{size}.out")
        for size, folder in folders.items()
    }
    whole = [*python, "-m", "passtime._cluster_command", "--format=json", str(folders[WORLD])]
    remote = measure(whole, scratch / "cluster.out")
    probe = [*python, str(PROBE), str(capture), str(folders[FEW]), str(folders[MANY])]
    run_once(probe, scratch / "probe.out")
    probed = json.loads((scratch / "probe.out").read_text())
    (large, small), (few_seconds, many_seconds) = probed["scans"], probed["seconds"]

    rows = [report.measurement_row("passtime summary", f"{n:,}", local[n], "")[:-1] for n in local]
    rows.append(report.measurement_row("passtime-cluster", f"{WORLD:,}", remote, "")[:-1])
    for size, seconds in ((FEW, few_seconds), (MANY, many_seconds)):
        rows.append(["on a running cluster", f"{size:,}", f"{seconds:.3f} s", "3", ""])
    scans = [
        [f"{events:,}", f"{scan['seconds']:.3f} s", f"{scan['bytes']:,}"]
        for events, scan in ((job_traces.EVENTS, small), (cases.LARGE_EVENTS, large))
    ]
    small_enough = large["bytes"] < MAX_PARTIAL_BYTES
    checks = [
        *answer_checks(local[WORLD], remote),
        growth_check("time growth, one machine", local[MANY].seconds / local[FEW].seconds),
        growth_check("time growth, running cluster", many_seconds / few_seconds),
        Check("partial result", f"{large['bytes'] / cases.MB:.2f} MB", "< 1 MB", small_enough),
    ]
    print(report.table(["Command", "Ranks", "Median", "Runs", "Peak"], rows))
    print(f"\n{report.table(['Events in a rank', 'Scan, one thread', 'Bytes sent'], scans)}")
    print(f"\n{report.targets_table({'ranks': checks})}")
    return all(check.met for check in checks)
