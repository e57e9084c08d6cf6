"""`show metrics` and `show memory`."""

import sqlite3
from contextlib import closing

import pytest
from command import notes, pick, run, show
from nsight_builder import global_id

from bench.ireeprof import (
    Profile,
    clock_sample,
    counter,
    counter_sample,
    memory_event,
    metric,
    metric_sample,
)

OWN = 2**63  # The first id of a producer's own metrics.
RESERVE, MATERIALISE, RELEASE, ALLOCATE, FREE = 3, 4, 5, 9, 10
HOLDS_RESERVATION = 8


@pytest.fixture
def sensors(save):
    profile = Profile()
    profile.chunk(
        "device-metric-samples",
        metric_sample(3000, 3000, {3: 40_000, 7: 9_000_000, 14: 1, OWN: float("nan")}),
        metric_sample(1000, 1000, {3: -2500, 7: 1_000_000, 14: 4, OWN: 1e-12}),
        metric_sample(2000, 2000, {3: 7500, OWN: 1e300, OWN + 1: 5}),
        metric_sample(9, 5, {3: 99_000}),
    )
    profile.chunk("device-metric-descriptors", metric(OWN, "odd", unit=1, value_kind=3))
    profile.end()
    return save(profile)


def test_metrics_are_in_plain_units(sensors):
    rows = show("metrics", sensors)
    assert pick(rows, "name", "unit", "count", "min", "mean", "max", "last", "total") == [
        ("energy.socket", "J", 2, 1, 5, 9, 9, 8),
        (f"metric {OWN + 1}", None, 1, 5, 5, 5, 5, None),
        ("odd", "count", 2, 1e-12, 5e299, 1e300, 1e300, None),
        ("temperature.edge", "°C", 3, -2.5, 15, 40, 40, None),
        ("throttle.status", "flags", 2, 1, None, 4, 1, None),
    ]
    assert notes(sensors)["invalid_times", "warning"] == 1
    assert "1e+300" in run("show", "metrics", sensors).stdout


def test_filters(sensors):
    window = show("metrics", sensors, "--from", 500, "--to", 1500, "--match", "temp*")
    assert pick(window, "count", "mean") == [(1, 7.5)]
    assert show("metrics", sensors, "--device", 1) == []
    assert "--from and --to" in run("show", "metrics", sensors, "--phase", "x", code=2).stderr


def test_counters_sum_their_blocks_for_each_kernel(save):
    profile = Profile()
    profile.describe("gemm", "gelu")
    profile.chunk("clock-correlations", clock_sample(100, 1000), clock_sample(900, 9000))
    profile.chunk("counters", counter(0, "SQ", "WAVES", 1, 0, 2), counter(1, "", "BUSY", 2, 2, 1))
    samples = [(200, 0, [1, 2, 50]), (300, 0, [3, 4, 70]), (400, 1, [5, 6])]
    profile.chunk("counter-samples", *(counter_sample(*sample) for sample in samples))
    profile.chunk("counter-samples", counter_sample(500, 1, [9]))
    path = save(profile)
    assert pick(show("metrics", path), "name", "kernel", "unit", "min", "max", "total") == [
        ("BUSY", "gemm", "cycles", 50, 70, 120),
        ("SQ.WAVES", "gelu", "count", 11, 11, 11),
        ("SQ.WAVES", "gemm", "count", 3, 7, 10),
    ]
    assert pick(show("metrics", path, "--to", 2500), "total") == [50, 3]
    assert notes(path)["undescribed_counters", "warning"] == 1


@pytest.fixture
def allocations(save):
    profile = Profile()
    events = [
        (100, FREE, 9, 999),  # allocated before the capture
        (200, ALLOCATE, 1, 10),
        (500, ALLOCATE, 1, 7),  # the id again, and out of order
        (300, ALLOCATE, 2, 30),
        (400, FREE, 1, 0),
        (600, FREE, 2, 30),
        (250, RESERVE, 2, 32),  # the pool is exhausted
        (300, RESERVE, 2, 32, 0, HOLDS_RESERVATION),
        (300, MATERIALISE, 2, 32),
        (600, RELEASE, 2, 32),
    ]
    profile.chunk("memory-events", *(memory_event(*event) for event in events))
    return save(profile)


def test_allocations_with_no_id_are_paired_by_size(save):
    profile = Profile()
    events = [(1, ALLOCATE, 0, 10), (2, ALLOCATE, 0, 30), (3, FREE, 0, 10), (4, FREE, 0, 30)]
    profile.chunk("memory-events", *(memory_event(*event) for event in events))
    assert pick(show("memory", save(profile)), "live_bytes", "unmatched_frees") == [(0, 0)]


def test_memory_gives_each_layer_its_peak_and_what_was_left(allocations):
    rows = show("memory", allocations)
    assert pick(rows, "pool", "allocations", "frees", "unmatched_frees", "allocated_bytes") == [
        ("buffers", 3, 3, 1, 47),
        ("pool reservations", 1, 1, 0, 32),
    ]
    assert pick(rows, "peak_bytes", "peak_at_ns", "largest_bytes", "live", "live_bytes") == [
        (40, 200, 30, 1, 7),
        (32, 200, 32, 0, 0),
    ]


def test_a_window_knows_what_was_allocated_before_it(allocations):
    rows = show("memory", allocations, "--from", 350, "--to", 450)
    assert pick(rows, "allocations", "peak_bytes", "live_bytes") == [(1, 37, 37), (0, 32, 32)]


def add_table(path, table, columns, rows):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE {table} ({columns})")
        db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)


def test_nsight_memory_usage(export, save):
    export.call(0)
    path = save(export)
    events = [(10, 0xA0, 64, 2, 0), (20, 0xB0, 8, 1, 0), (30, 0xC0, 16, 2, 0), (40, 0xA0, 64, 2, 1)]
    columns = "globalPid, deviceId, start, address, bytes, memKind, memoryOperationType"
    add_table(path, "CUDA_GPU_MEMORY_USAGE_EVENTS", columns, [(global_id(), 1, *e) for e in events])
    assert pick(show("memory", path), "device", "pool", "peak_bytes", "live_bytes") == [
        (1, "Device", 80, 16),
        (None, "Pinned", 8, 8),
    ]
    assert pick(show("memory", path, "--device", 1), "pool") == ["Device"]


def test_nsight_gpu_metrics(export, save):
    export.call(0)
    path, gpu, name = save(export), 1 << 48 | 2, "SMs Active [Throughput %]"
    add_table(path, "TARGET_INFO_GPU_METRICS", "typeId, metricId, metricName", [(gpu, 3, name)])
    readings = [(gpu, 3, 10, 20), (gpu, 3, 20, 90.5), (gpu, 3, 30, None), (gpu, 4, 10, 7)]
    add_table(path, "GPU_METRICS", "typeId, metricId, timestamp, value", readings)
    assert pick(show("metrics", path), "device", "name", "unit", "count", "mean") == [
        (2, name, "%", 2, 55.25),
        (2, "metric 4", None, 1, 7),
    ]


@pytest.mark.parametrize(
    ("visible", "devices"), [([1, 2, 0], [2, 0, 1]), ([2], [None, None, 0]), ([], [0, 1, 2])]
)
def test_nsight_gpu_metrics_go_by_the_number_that_cuda_gave_their_gpu(
    export, save, visible, devices
):
    for number, gpu in enumerate(visible):
        export.add("TARGET_INFO_CUDA_DEVICE", pid=100, cudaId=number, gpuId=gpu)
    for gpu in range(3):
        export.add("GPU_METRICS", typeId=1 << 48 | gpu, metricId=1, timestamp=10, value=gpu)
    found = dict(pick(show("metrics", save(export)), "mean", "device"))
    assert found == dict(enumerate(devices))


@pytest.mark.parametrize("table", ["metrics", "memory"])
def test_a_capture_without_them_says_so(training, table):
    assert "none of the records" in run("show", table, training).stderr
