"""The benchmark harness, with scripts standing in for both sides."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench import measure as measuring
from bench.cases import CASES, MB
from bench.errors import BenchError
from bench.measure import Measurement, measure
from bench.results import Result, checks

ROOT = Path(__file__).resolve().parents[2]
CSV = 'Time,Name\n1,"a,b"\n2,c\n'

needs_time = pytest.mark.skipif(not shutil.which("time"), reason="`make bench` installs GNU time")


def missed(tmp_path, csv=CSV, peer_csv=CSV, seconds=1.0, peak=100 * MB):
    """Judge the kernel summary against a peer that takes 25 s. The defaults just pass."""
    (tmp_path / "ours").write_text(csv)
    (tmp_path / "peer").write_text(peer_csv)
    result = Result(
        CASES[0],
        ours=Measurement(seconds, peak, 1, tmp_path / "ours"),
        peer=Measurement(25.0, 400 * MB, 1, tmp_path / "peer"),
        ours_small=Measurement(0.1, 10 * MB, 1, tmp_path / "ours"),
    )
    return [check.subject for check in checks(result) if not check.met]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"csv": 'Time,Name\n2,"c"\n1,"a,b"\n\n'}, []),
        ({"csv": CSV.replace("2", "3")}, ["rows"]),
        ({"csv": CSV + "2,c\n"}, ["rows"]),
        ({"csv": "", "peer_csv": ""}, ["rows"]),
        ({"seconds": 1.1}, ["speed-up"]),
        ({"seconds": 1.3}, ["speed-up", "time growth"]),
        ({"peak": 101 * MB}, ["peak memory"]),
        ({"peak": 121 * MB}, ["peak memory", "memory growth"]),
    ],
)
def test_targets(tmp_path, change, expected):
    assert missed(tmp_path, **change) == expected


@needs_time
def test_peak_memory_includes_children(tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "MAX_RUNS", 1)
    command = ["sh", "-c", '"$0" -c "b\'x\' * 80_000_000"; true', sys.executable]
    assert measure(command, tmp_path / "out").peak_bytes > 80 * MB


@needs_time
def test_peak_memory_leaves_out_the_harness(tmp_path):
    assert measure(["true"], tmp_path / "out").peak_bytes < 8 * MB


@needs_time
def test_a_slow_command_runs_once(tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "BUDGET_SECONDS", 0.01)
    measured = measure(["sleep", "0.02"], tmp_path / "out")
    assert measured.runs == 1
    assert measured.seconds >= 0.02


@needs_time
def test_a_failed_command_is_not_timed(tmp_path):
    with pytest.raises(BenchError, match="exited with 3\nbroken"):
        measure(["sh", "-c", "echo broken >&2; exit 3"], tmp_path / "out")


@needs_time
def test_a_missed_target_fails_the_run(tmp_path):
    for name in ("passtime", "nsys"):
        (tmp_path / name).write_text('#!/bin/sh\necho "$*" >>"$0.log"\necho Name; echo a\n')
        (tmp_path / name).chmod(0o755)
    (tmp_path / "capture").touch()
    options = ["--build", tmp_path, "--capture", tmp_path / "capture", "--nsys", tmp_path / "nsys"]
    result = subprocess.run(
        [sys.executable, "-B", "-m", "bench", *options], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "MISSED" in result.stdout
    assert result.stdout.count("1 equal") == 2
    # Two cases share this peer command, and it is measured for only one.
    assert (tmp_path / "nsys.log").read_text().count("nvtx_gpu_proj_sum") == measuring.MAX_RUNS
