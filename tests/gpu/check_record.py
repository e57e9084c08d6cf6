"""Checks `passtime record` on a real NVIDIA GPU, against PyTorch's own profiler.

Usage: check_record.py PASSTIME FOLDER CUDA_EXAMPLE. The captures stay in FOLDER.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LOOP = [sys.executable, str(Path(__file__).with_name("train.py"))]
STEPS = 200  # As in train.py.
ROUNDS = 5
TOLERANCE = 0.02
EXAMPLE_KERNELS = 100 * (1 + 8 + 1)


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def show(passtime, table, *arguments):
    shown = output_of(passtime, "show", table, *arguments, "--format", "json")
    return json.loads(shown)["tables"][table]["rows"]


def verdict(passed, words):
    print(f"{'ok    ' if passed else 'FAILED'} {words}")
    return passed


def recorded_kernels(passtime, folder):
    rows = show(passtime, "kernels", folder, "--phase", "step")
    return {row["name"]: (row["count"], row["total_ns"]) for row in rows}


def profiled_kernels(trace):
    """Reads the trace with no help from passtime."""
    times = defaultdict(list)
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event.get("cat") == "kernel":
            times[event["name"]].append(event["dur"] * 1000)
    return {name: (len(durations), sum(durations)) for name, durations in times.items()}


def counts_of(kernels):
    return {name: count for name, (count, _) in kernels.items()}


def median_total(rounds):
    return statistics.median(sum(ns for _, ns in kernels.values()) for kernels in rounds)


def check_loop(passtime, folder):
    ours, theirs, our_seconds, their_seconds = [], [], [], []
    for number in range(ROUNDS):
        run, trace = folder / f"train-{number}", folder / f"train-{number}.json"
        our_seconds.append(float(output_of(passtime, "record", "-q", "-o", run, "--", *LOOP)))
        their_seconds.append(float(output_of(*LOOP, trace)))
        ours.append(recorded_kernels(passtime, run))
        theirs.append(profiled_kernels(trace))
    alone = statistics.median(float(output_of(*LOOP)) for _ in range(ROUNDS))
    our_cost, their_cost = (statistics.median(s) / alone - 1 for s in (our_seconds, their_seconds))
    same = all(a and counts_of(a) == counts_of(b) for a, b in zip(ours, theirs))
    apart = median_total(ours) / median_total(theirs) - 1
    phases = {row["phase"]: row["instances"] for row in show(passtime, "phases", run)}
    phases.pop("(unattributed)", None)  # The warm-up.
    losses = [row["id"] for row in show(passtime, "health", run) if row["severity"] == "incomplete"]
    return [
        verdict(same, "each kernel's count is that of PyTorch's profiler"),
        verdict(abs(apart) <= TOLERANCE, f"kernel time differs from its by {apart:+.2%}"),
        verdict(our_cost <= their_cost, f"overhead is {our_cost:+.1%}, and its {their_cost:+.1%}"),
        verdict(
            phases == dict.fromkeys(["step", "forward", "backward", "update", "graph"], STEPS),
            f"the phases are {phases}",
        ),
        verdict(not losses, f"losses: {losses or 'none'}"),
    ]


def main(passtime, folder, example):
    output_of(passtime, "record", "-q", "-o", folder / "example", "--", example)
    count = sum(row["count"] for row in show(passtime, "kernels", folder / "example"))
    results = [verdict(count == EXAMPLE_KERNELS, f"the CUDA example has {count} kernels")]
    return 0 if all(results + check_loop(passtime, folder)) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3]))
