"""An IREE profile with a little of everything. bench/ireeprof.py packs its items."""

from bench.ireeprof import (
    EXECUTE,
    Profile,
    clock_sample,
    device_span,
    dispatch,
    memory_event,
    metric_sample,
    submission,
)


def full_profile():
    profile = Profile()
    profile.describe("gemm", "gelu")
    profile.chunk("clock-correlations", clock_sample(1000, 10_000))
    for turn in (1, 2):
        tick = 2000 * turn
        profile.chunk("queue-events", submission(tick * 10 - 500, EXECUTE, turn, 7))
        profile.chunk("queue-device-events", device_span(tick, tick + 400, EXECUTE, turn, 7))
        work = dispatch(tick, tick + 100, 0, turn, 7), dispatch(tick + 200, tick + 230, 1, turn, 7)
        profile.chunk("dispatch-events", *work)
        profile.chunk("memory-events", memory_event(tick * 10, 9, turn, 64))
        profile.chunk("clock-correlations", clock_sample(tick + 1000, tick * 10 + 10_000))
    profile.chunk("device-metric-samples", metric_sample(20_000, 20_010, {3: 41_500}))
    profile.end()
    return profile
