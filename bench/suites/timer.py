"""The timer's host cost for each pass, above a raw pair of Vulkan timestamps on lavapipe."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bench.errors import BenchError
from bench.measure import Measurement
from bench.results import Job, Peer, added_check

MOST_ADDED = 1 / 3  # Of the raw pair's cost.


def json_from(command: Sequence[str | Path], **settings: str) -> Any:
    done = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"{command[0]} failed: {done.stderr.strip()}")
    return json.loads(done.stdout)


def find_lavapipe() -> str:
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not manifests:
        raise BenchError("lavapipe is missing: install mesa-vulkan-drivers")
    return os.pathsep.join(map(str, manifests))


def run(options: argparse.Namespace, scratch: Path) -> Iterator[Job]:
    build, capture, driver = options.build, scratch / "cost.passtime", find_lavapipe()
    cost = json_from(
        [build / "bench/timer-cost", capture], VK_DRIVER_FILES=driver, VK_ICD_FILENAMES=driver
    )
    # A pass that the timer dropped would be cheap.
    shown = json_from([build / "passtime", "show", "queues", capture, "--format", "json"])
    written = sum(row["count"] for row in shown["tables"]["queues"]["rows"])
    if written != cost["passes"]:
        raise BenchError(f"the file has {written:,} of {cost['passes']:,} passes")

    print(f"Passes: {written:,}, at {capture.stat().st_size / written:.1f} bytes each in the file")
    raw, timed, resolve, frame = (
        Measurement(cost[f"{part}_ns"] / 1e9) for part in ("raw", "timed", "resolve", "frame")
    )
    check = added_check(cost["added_ns"] / cost["raw_ns"], MOST_ADDED)
    yield Job("a timed pass", timed, Peer("two raw timestamps", raw), checks=[check])
    yield Job("resolving a pass", resolve)
    yield Job("beginning and ending a frame", frame)
