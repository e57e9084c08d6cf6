"""The timer's host cost for each pass, above a raw pair of Vulkan timestamps on lavapipe."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench import report
from bench.errors import BenchError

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


def run(options: argparse.Namespace, scratch: Path) -> bool:
    """Print the table, and return whether the target was met."""
    build, capture, driver = options.build.absolute(), scratch / "cost.passtime", find_lavapipe()
    cost = json_from(
        [build / "bench/timer-cost", capture], VK_DRIVER_FILES=driver, VK_ICD_FILENAMES=driver
    )
    # A pass that the timer dropped would be cheap.
    shown = json_from([build / "passtime", "show", "queues", capture, "--format", "json"])
    written = sum(row["count"] for row in shown["tables"]["queues"]["rows"])
    if written != cost["passes"]:
        raise BenchError(f"the file has {written:,} of {cost['passes']:,} passes")

    share = cost["added_ns"] / cost["raw_ns"]
    met = bool(share <= MOST_ADDED)
    verdict = f"{share:.0%} of the raw pair; at most {MOST_ADDED:.0%}: {'met' if met else 'MISSED'}"
    rows = [
        ["Raw pair of timestamps", f"{cost['raw_ns']:.1f} ns", ""],
        ["Timed pass", f"{cost['timed_ns']:.1f} ns", ""],
        ["Added by the timer", f"{cost['added_ns']:.1f} ns", verdict],
        ["Resolving, for each pass", f"{cost['resolve_ns']:.1f} ns", ""],
        ["Beginning and ending a frame", f"{cost['frame_ns'] / 1000:.1f} µs", ""],
    ]
    print(
        f"{written:,} passes, all in the file, at {capture.stat().st_size / written:.1f} bytes each"
    )
    print(f"\n{report.table(['Host time', 'Median', 'Target'], rows)}")
    return met
