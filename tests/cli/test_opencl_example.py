"""The OpenCL example on a real driver, and its capture as the command reads it."""

import subprocess

from command import BUILD, environment, notes, pick, show


def test_the_example_leaves_a_capture_of_its_frames(tmp_path):
    capture = tmp_path / "opencl.passtime"
    done = subprocess.run(
        [BUILD / "examples/opencl/opencl-example", capture],
        capture_output=True,
        text=True,
        # PoCL's compiler keeps memory until the process ends.
        env=environment(POCL_CACHE_DIR=BUILD / "pocl-cache", ASAN_OPTIONS="detect_leaks=0"),
        timeout=120,
        check=True,
    )
    overlay = {line.split()[0]: float(line.split()[1]) for line in done.stdout.splitlines()}
    assert overlay["solve"] >= overlay["predict"] + overlay["correct"] - 0.002

    counts = dict(pick(show("kernels", capture), "name", "count"))
    assert counts == dict.fromkeys(overlay, 20)
    assert len(show("steps", capture)) == 20
    queues = show("queues", capture)
    assert pick(queues, "count") == [60, 20]
    assert pick(queues, "total_ns") == pick(queues, "busy_ns")  # nested passes count once
    assert pick(show("devices", capture), "idle_ns") == [None]
    assert [key for key in notes(capture) if key[1] != "info"] == []
    last = [row for row in show("work", capture) if row["name"] == "filter"][-1]
    assert abs(last["duration_ns"] / 1e6 - overlay["filter"]) < 0.001 + overlay["filter"] / 100
