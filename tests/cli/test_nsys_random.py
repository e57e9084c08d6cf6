"""The drop-in's sweeps beside brute force, on ranges that overlap, tie and repeat."""

import random

import pytest
from nsight_builder import MARK, PUSH_POP, START_END, Export, global_id
from nsys_command import rows, text
from nsys_reference import Reference

TEXTS = ["a", "a", "a b", "a, seq = 1", "a, seq = 10, op_id = 3", "a, other", "b", "é"]
REPORTS = [
    "nvtx_sum",
    "nvtx_pushpop_trace",
    "nvtx_gpu_proj_trace",
    "nvtx_gpu_proj_sum",
    "nvtx_kern_sum",
    "cuda_kern_exec_sum",
]


def add_range(export, chance, span, pid):
    start = chance.randrange(-5, span)
    kind = chance.choice([PUSH_POP, PUSH_POP, PUSH_POP, START_END, START_END, MARK])
    crosses = kind == START_END and chance.random() < 0.2
    cells = {"eventType": kind, "endGlobalTid": global_id(pid, 9) if crosses else None}
    end = start + chance.randrange(span // 2)
    export.range(chance.choice(TEXTS), start, end, pid, chance.choice([None, 7]), **cells)


def add_launch(export, chance, span, pid):
    at, tid = chance.randrange(span), chance.choice([None, 7])
    link = export.call(at, at + chance.randrange(4), "cuLaunchKernel", pid, tid)
    if chance.random() < 0.15:
        export.call(at + 1, at + 3, "backtrace", pid, tid, correlationId=link, eventClass=67)
    for _ in range(chance.choice([0, 1, 1, 3])):
        start = at + chance.randrange(10)
        times = start, start + chance.randrange(span)
        cells = {"link": link if chance.random() < 0.9 else 0, "pid": pid}
        if chance.random() < 0.6:
            export.kernel(chance.choice("xyz"), *times, device=chance.randrange(2), **cells)
        else:
            chance.choice([export.copy, export.fill])(*times, **cells)


def tangle(seed, ranges=30, launches=30):
    """Two processes whose correlation ids collide. A short span makes many times equal."""
    chance, export = random.Random(seed), Export()
    span = [16, 60, 5000][seed % 3]
    for pid in (100, 200):
        for _ in range(ranges):
            add_range(export, chance, span, pid)
        for _ in range(launches):
            add_launch(export, chance, span, pid)
    for table in export.rows.values():
        chance.shuffle(table)
    return export


@pytest.mark.parametrize("seed", range(12))
def test_reports_equal_brute_force(save, seed):
    export = tangle(seed)
    path, reference = save(export), Reference(export)
    for report in REPORTS:
        expected = sorted([str(cell) for cell in row] for row in getattr(reference, report)())
        assert expected
        assert sorted(list(row.values()) for row in rows(report, path)) == expected, report


def test_names_that_tie_come_in_byte_order(export, save):
    chance = random.Random(1)
    heads = ["op", "op, x", "op,", "op_long_enough_for_three_keys", "opé", "o"]
    names = {f"{chance.choice(heads)}, seq = {chance.randrange(3000)}" for _ in range(4000)}
    names = sorted(names | set(heads))
    for name in chance.sample(names, len(names)):
        export.range(name, 0, 10)
    assert [row["Range"][1:] for row in rows("nvtx_sum", save(export))] == names


@pytest.mark.parametrize("report", [*REPORTS, "cuda_gpu_trace:nvtx-name"])
def test_the_thread_count_changes_nothing(save, report):
    path = save(tangle(2, ranges=300, launches=300))
    alone = text(report, path, "--threads", 1)
    assert alone
    assert text(report, path, "--threads", 5) == alone
