"""Progress, cancelling, Ctrl-C and the GIL."""

import gc
import os
import signal
import threading

import polars  # noqa: F401 (its handler for SIGINT restarts system calls)
import pytest
from job_builder import rank_trace, write_job

import passtime


def test_progress_is_reported_and_its_exception_stops_the_call(tmp_path):
    reports = []

    def progress(stage, done, total):
        if stage == "reading sources":
            reports.append((done, total))
            if len(reports) == 2:
                raise ZeroDivisionError

    run = passtime.open(write_job(tmp_path, 4), threads=1, progress=progress)
    with pytest.raises(ZeroDivisionError):
        run.table("devices")
    assert reports == [(0, 4), (1, 4)]
    assert len(run.table("devices")) == 4


def test_a_run_can_be_cancelled_but_not_used_from_its_callback(tmp_path):
    actions = []
    run = passtime.open(write_job(tmp_path, 4), progress=lambda *_: actions and actions.pop()())
    actions.append(run.cancel)
    with pytest.raises(passtime.CancelledError):
        run.table("devices")
    actions.append(run.health)
    with pytest.raises(passtime.UsageError, match="own progress"):
        run.table("devices")


def test_ctrl_c_stops_a_read_that_would_never_end(tmp_path):
    """A Python thread feeds the pipe, which it could not do if the reader held the GIL."""
    pipe = tmp_path / "endless.json"
    os.mkfifo(pipe)
    stopped = threading.Event()

    def feed():
        events = b'{"ph": "i", "name": "tick", "ts": 1},' * 10000
        try:
            with pipe.open("wb", buffering=0) as file:
                file.write(b'{"schemaVersion": 1, "traceEvents": [')
                for turn in range(3000):
                    file.write(events)
                    if turn == 30:
                        os.kill(os.getpid(), signal.SIGINT)
        except BrokenPipeError:
            stopped.set()

    threading.Thread(target=feed, daemon=True).start()
    run = passtime.open(pipe)
    with pytest.raises(KeyboardInterrupt):
        run.table("kernels")
    run.close()
    gc.collect()
    assert stopped.wait(10)


def test_a_run_serves_again_after_ctrl_c(tmp_path):
    for rank in range(3):
        (tmp_path / f"{rank}.json").write_bytes(rank_trace(rank, 3))
    waiting = []

    def progress(*_):
        if waiting:
            os.kill(os.getpid(), signal.SIGINT)
            waiting.pop().wait(30)

    run = passtime.open(tmp_path, progress=progress)
    interrupted = threading.Event()
    waiting.append(interrupted)

    def handle(number, frame):
        interrupted.set()
        signal.default_int_handler(number, frame)

    previous = signal.signal(signal.SIGINT, handle)
    try:
        with pytest.raises(KeyboardInterrupt):
            run.table("devices")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(run.table("devices")) == 3
