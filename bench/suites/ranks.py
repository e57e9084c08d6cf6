"""A job of 1,024 ranks with one straggler, on one machine and on Dask."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import cases, job_traces, prepare
from bench.measure import Measurement, Runner, run_once
from bench.results import Check, Job, growth_check, same_check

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


def exact_figures(run: Measurement, tables: list[str]) -> list[list[dict[str, Any]]]:
    """The command prints reals to 15 digits, and Python to 17."""
    return [
        [{k: v for k, v in row.items() if not isinstance(v, float)} for row in run.rows(table)]
        for table in tables
    ]


def answer_checks(local: Measurement, remote: Measurement) -> list[Check]:
    first, finding = remote.rows("ranks")[0], remote.rows("findings")[0]
    named = (first["rank"], first["role"], finding["id"]) == (STRAGGLER, "straggler", "straggler")
    tables = list(json.loads(local.output.read_text())["tables"])
    return [
        Check("straggler first", "", "", named),
        same_check("tables as one machine", *(exact_figures(r, tables) for r in (local, remote))),
    ]


def probed_jobs(probed: Any) -> Iterator[Job]:
    (large, small), (few_seconds, many_seconds) = probed["scans"], probed["seconds"]
    growth = growth_check("time growth", many_seconds / few_seconds)
    yield Job(f"a running cluster, {MANY:,} ranks", Measurement(many_seconds), checks=[growth])
    for events, scan in ((job_traces.EVENTS, small), (cases.LARGE_EVENTS, large)):
        sent, most = scan["bytes"] / 1000, MAX_PARTIAL_BYTES / 1000
        check = Check("sent", f"{sent:.1f}", f"<= {most:,.0f} KB", sent <= most)
        yield Job(f"one worker, {events:,} events", Measurement(scan["seconds"]), checks=[check])


def run(options: argparse.Namespace, scratch: Path) -> Iterator[Job]:
    build = options.build
    capture = prepare.generated_capture(build, cases.LARGE_EVENTS)
    interpreter = prepare.python_with(build / "bench" / "dask", PACKAGES)
    python = ["env", f"PYTHONPATH={build / 'python'}", str(interpreter)]
    folders = write_jobs(scratch)
    runner = Runner(build, scratch)

    summary = ("summary", "--quiet", "--format=json")
    local = {size: runner.ours(summary, folder) for size, folder in folders.items()}
    growth = growth_check("time growth", local[MANY].seconds / local[FEW].seconds)
    yield Job(f"summary, {MANY:,} ranks", local[MANY], None, runner.floor(folders[MANY]), [growth])

    whole = folders[WORLD]
    remote = runner.run([*python, "-m", "passtime._cluster_command", "--format=json"], whole)
    checks = answer_checks(local[WORLD], remote)
    yield Job(f"passtime-cluster, {WORLD:,} ranks", remote, None, runner.floor(whole), checks)

    probe = [*python, str(PROBE), str(capture), str(folders[FEW]), str(folders[MANY])]
    run_once(probe, scratch / "probe.out")
    yield from probed_jobs(json.loads((scratch / "probe.out").read_text()))
