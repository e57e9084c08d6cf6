"""Under any fault, the program that is timed or recorded goes on, and no loss passes for a whole
capture."""

import functools
import json
import subprocess

from command import PASSTIME, pick
from recorder import LIBRARY, PROGRAMS
from sweeper import Sweeper, needs_injector

pytestmark = needs_injector

FAULTS = ["memory", "famine", "error", "full", "part", "again", "thread"]


def reader(tmp_path, table, *columns):
    """Gives a function from a capture's bytes to its rows, or to None where it is not whole."""

    @functools.cache
    def rows_of(content):
        path = tmp_path / "copy.passtime"
        path.write_bytes(content)
        command = [PASSTIME, "show", table, path, "-f", "json"]
        done = subprocess.run(command, capture_output=True, check=False)
        assert done.returncode in (0, 3), done.stderr
        found = json.loads(done.stdout) if done.returncode == 0 else None
        if not found or found["health"]["state"] == "incomplete":
            return None
        return sorted(pick(found["tables"][table]["rows"], *columns))

    return rows_of


def test_the_timer_says_when_its_file_is_not_whole(tmp_path):
    rows_of = reader(tmp_path, "kernels", "name", "count")
    with Sweeper("faulty-timer", ["out/run.passtime"], tmp_path) as program:
        right = program.run()
        assert (right.code, right.stdout) == (0, b"3\n")
        assert rows_of(right.files["run.passtime"]) == [("shadow", 3)]
        for fault in FAULTS:
            for nth in program.points(fault):
                result = program.run(fault, nth)
                rows = rows_of(result.files.get("run.passtime", b""))
                is_whole = (rows, result.stdout) == ([("shadow", 3)], b"3\n")
                where = program.where(fault, nth)
                assert is_whole or rows is None, where
                assert is_whole or result.code, where
                cause = {"error": "Input/output error", "full": "No space left"}.get(fault, "")
                assert not result.code or cause in result.stderr, where


def test_a_recorded_program_goes_on_and_its_loss_is_told(tmp_path):
    rows_of = reader(tmp_path, "phases", "phase", "gpu_ops")
    whole = [("(unattributed)", 0), ("inner", 1), ("outer", 2)]
    libraries = [PROGRAMS / "libcupti.so.13", PROGRAMS / "libnvtx_client.so"]
    settings = {
        "PASSTIME_RECORD_FOLDER": tmp_path / "out",
        "CUDA_INJECTION64_PATH": LIBRARY,
        "NVTX_INJECTION64_PATH": LIBRARY,
        "LSAN_OPTIONS": "detect_leaks=0",  # The library keeps its tables until the process ends.
    }
    with Sweeper("faulty-recorded", libraries, tmp_path, env=settings) as program:
        assert list(map(rows_of, program.run().files.values())) == [whole]
        for fault in FAULTS:
            for nth in program.points(fault):
                result = program.run(fault, nth)
                found = list(map(rows_of, result.files.values()))
                where = program.where(fault, nth)
                assert (result.code, result.stdout) == (0, b"done\n"), where
                assert found in ([whole], [None], []), where
                assert found or "goes on unrecorded" in result.stderr, where
