"""Calls into the library: one at a time on each run, and stopped by Ctrl-C.

Python handles signals only on its main thread, between bytecodes. So from there a call goes to
another thread, while the main one waits and is free to be interrupted.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import TypeVar

from . import _native
from ._errors import CancelledError, UsageError

Progress = Callable[[str, int, int], object]
T = TypeVar("T")

# For a cancelled call to remove its temporary files. One that is blocked on a pipe is left behind.
_GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.05


class _Reporter:
    """Keeps what a progress callback raises, since that cannot pass through C."""

    def __init__(self, progress: Progress | None) -> None:
        self.progress = progress
        self.raised: BaseException | None = None

    def __call__(self, stage: str, done: int, total: int) -> bool:
        try:
            if self.progress and not self.raised:
                self.progress(stage, done, total)
        except BaseException as error:
            self.raised = error
        return not self.raised


class Line:
    """The way to one run. The run is freed with the last line or table that leads to it."""

    def __init__(self, progress: Progress | None) -> None:
        self.reporter = _Reporter(progress)
        self.handle = _native.new_run(self.reporter if progress else None)
        # Reentrant, since the collector may close a table in the middle of another's call.
        self.lock = threading.RLock()
        self.busy = False


def _hold(lines: list[Line], work: Callable[[], T], abandoned: threading.Event) -> T:
    with ExitStack() as stack:
        for line in lines:
            stack.enter_context(line.lock)
            if line.busy:
                raise UsageError("a run cannot be used from its own progress callback")
            line.busy, line.reporter.raised = True, None
            stack.callback(setattr, line, "busy", False)
            _native.cancel(line.handle, False)
        if abandoned.is_set():
            raise CancelledError("cancelled")
        try:
            return work()
        finally:
            for line in lines:
                if line.reporter.raised:
                    raise line.reporter.raised from None


def _serve(
    outcome: Future[T], lines: list[Line], work: Callable[[], T], abandoned: threading.Event
) -> None:
    try:
        outcome.set_result(_hold(lines, work, abandoned))
    except BaseException as error:
        outcome.set_exception(error)
        del outcome  # As in `call`.


def call(lines: Iterable[Line], work: Callable[[], T]) -> T:
    ordered = sorted(set(lines), key=id)  # One order of locking, so no deadlock.
    abandoned = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        return _hold(ordered, work, abandoned)
    outcome: Future[T] = Future()
    arguments = outcome, ordered, work, abandoned
    try:
        threading.Thread(target=_serve, args=arguments, name="passtime", daemon=True).start()
        # Polars makes a wait restart after a signal, so Ctrl-C would never end one with no limit.
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
        return outcome.result()
    except BaseException:
        if not outcome.done():
            abandoned.set()
            for line in ordered:
                _native.cancel(line.handle, True)
            wait([outcome], _GRACE_SECONDS)
        raise
    finally:
        del outcome, arguments  # An exception would keep its run alive through this frame.
