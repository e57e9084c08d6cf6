"""Device clocks: `show clocks`, and what other tables do without a fit."""

import pytest
from command import notes, pick, run, show

from bench import ireeprof
from bench.ireeprof import Profile, clock_sample, dispatch

UNALIGNED = ("unaligned_clock", "warning")
DRIVER_ONLY = ireeprof.HAS_TICK | ireeprof.HAS_DRIVER_TIME
BRACKET_ONLY = ireeprof.HAS_TICK | ireeprof.HAS_BRACKET


@pytest.fixture
def timed(save):
    """Saves samples and dispatches of device 0, with a submission at `launch_ns` on the host."""

    def write(samples, *dispatches, launch_ns=None):
        profile = Profile()
        profile.describe("gemm")
        profile.chunk("clock-correlations", *samples)
        profile.chunk("dispatch-events", *dispatches)
        if launch_ns:
            profile.chunk("queue-events", ireeprof.submission(launch_ns, ireeprof.DISPATCH, 1))
        profile.end()
        return save(profile)

    return write


def test_rate_drift_and_coverage(timed):
    samples = clock_sample(1000, 10**9, 300), clock_sample(1000 + 19_200_960, 2 * 10**9, 500)
    (clock,) = show("clocks", timed(samples, dispatch(2000, 3000)))
    assert pick([clock], "state", "rate_hz", "nominal_hz", "drift_ppm", "wander_ppm") == [
        ("aligned", 19_200_960, 19_200_000, 50, None)
    ]
    assert pick([clock], "samples", "used", "gpu_ops", "covers_work") == [(2, 2, 1, 1)]
    assert 500 <= clock["uncertainty_ns"] <= 502

    early = timed(samples, dispatch(500, 3000))
    assert pick(show("clocks", early), "covers_work") == [0]
    assert notes(early)["extrapolated_clock", "info"] == 1


def test_middle_samples_count_in_any_order_and_above_2_to_the_63(timed):
    first = 2**63 + 5
    samples = [clock_sample(first + 10**6 * n, ns) for n, ns in [(2, 4 * 10**6), (0, 10**6)]]
    samples.append(clock_sample(first + 10**6, 2 * 10**6))
    work = dispatch(first, first + 100), dispatch(first + 10**6, first + 10**6 + 100)
    path = timed(samples, *work)
    assert pick(show("work", path), "start_ns", "duration_ns") == [(0, 100), (10**6, 200)]
    assert pick(show("clocks", path), "pieces", "wander_ppm") == [(2, 666_666.667)]


@pytest.mark.parametrize("how", [{}, {"driver_shift": 10**12}, {"flags": BRACKET_ONLY}])
def test_work_lands_on_the_clock_of_the_hosts_events(timed, how):
    samples = clock_sample(100, 1000, **how), clock_sample(900, 9000, **how)
    path = timed(samples, dispatch(300, 310, submission=1), launch_ns=2500)
    assert pick(show("work", path), "launch_start_ns", "start_ns", "duration_ns") == [(0, 500, 100)]


def test_a_driver_clock_that_drifts_from_the_hosts_gives_way_to_the_brackets(timed):
    samples = clock_sample(100, 1000), clock_sample(900, 9000, driver_shift=4000)
    assert pick(show("work", timed(samples, dispatch(300, 310))), "duration_ns") == [100]


def test_a_driver_clock_alone_gives_durations_but_no_launch_delay(timed):
    samples = [clock_sample(tick, tick * 10, flags=DRIVER_ONLY) for tick in (100, 900)]
    assert pick(show("clocks", timed(samples)), "state", "uncertainty_ns") == [("aligned", None)]
    path = timed(samples, dispatch(300, 310, submission=1), launch_ns=2500)
    assert pick(show("clocks", path), "state") == ["rate_only"]
    assert pick(show("kernels", path), "total_ns") == [100]
    assert show("launches", path) == []
    assert notes(path)[UNALIGNED] == 1


@pytest.mark.parametrize(
    "samples",
    [
        [],
        [clock_sample(100, 1000)],
        [clock_sample(900, 1000), clock_sample(100, 9000)],
        [
            clock_sample(100, 1000),
            clock_sample(500, 5000),
            clock_sample(900, 9000, flags=BRACKET_ONLY | ireeprof.UNALIGNED),
        ],
    ],
)
def test_without_a_fit_durations_stay_in_ticks(timed, samples):
    path = timed(samples, dispatch(300, 310, 0, 1, 7), dispatch(400, 430, 0, 1, 7))
    assert pick(show("clocks", path), "state", "rate_hz", "samples", "used") == [
        ("ticks", None, len(samples), 0)
    ]
    (kernel,) = show("kernels", path)
    assert pick([kernel], "count", "total_ticks", "mean_ticks") == [(2, 40, 20)]
    assert pick(show("work", path), "start_ticks", "duration_ticks") == [(0, 10), (100, 30)]
    assert pick(show("ranges", path), "duration_ticks") == [130]
    for table in ("kernels", "work", "ranges", "phases", "devices", "queues", "gaps"):
        for row in show(table, path):
            assert {row[column] for column in row if column.endswith("_ns")} == {None}
    assert notes(path)[UNALIGNED] == 2
    assert "total ticks" in run(path).stdout


def test_ticks_are_never_added_to_nanoseconds_or_to_other_ticks(save):
    profile = Profile()
    profile.describe("gemm", devices=3)
    profile.chunk("clock-correlations", clock_sample(100, 1000), clock_sample(900, 9000))
    for device in range(3):
        profile.chunk("dispatch-events", dispatch(300, 310 + device), device=device)
    path = save(profile, "run")
    assert pick(show("kernels", path), "total_ns", "share", "clock", "total_ticks") == [
        (100, 1, None, None),
        (None, None, "device 1 of run", 11),
        (None, None, "device 2 of run", 12),
    ]
    assert pick(show("kernels", path, "--device", 2), "total_ticks") == [12]
    assert pick(show("kernels", path, "--to", "1s"), "total_ns") == [100]
    assert pick(show("clocks", path, "--device", 2), "device") == [2]


def test_people_see_no_tick_columns_where_there_are_no_ticks(training):
    assert "ticks" not in run("show", "kernels", training).stdout
    assert show("clocks", training) == []
