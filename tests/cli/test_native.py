"""The .passtime format, as its page specifies it and as version 1 was first written."""

import gzip
from pathlib import Path

import pytest
from command import notes, pick, run, show
from passtime_builder import END, HEADER, block

DATA = Path(__file__).parents[1] / "data"

TRACKS = (
    block("source", producer=["by hand"], origin=[1000])
    + block("strings", text=["gemm", "GPU"])
    + block("processes", number=[7])
    + block("devices", number=[0], name=[2])
    + block("queues", device=[1], stream=[3])
    + block("work_types", kind=["kernel"], name=[1], queue=[1])
)
WORK = block("work", type=[1, 1], start=[1100, 1500], duration=[100, 300])


@pytest.fixture
def write(tmp_path):
    def file_of(*blocks, header=HEADER):
        path = tmp_path / "a.passtime"
        path.write_bytes(header + b"".join(blocks))
        return path

    return file_of


# These files are never made again: if this fails, users' captures no longer open.
@pytest.mark.parametrize("name", ["version-1-journal.passtime", "version-1-export.passtime"])
def test_version_1_reads_as_it_always_did(name):
    path = DATA / name
    assert pick(show("kernels", path), "name", "kind", "count", "total_ns") == [
        ("post", "pass", 3, 18000),
        ("bloom", "pass", 6, 15000),
        ("shadow", "pass", 3, 6000),
        ("gemm", "kernel", 1, 70),
    ]
    phases = {row["phase"]: row for row in show("phases", path)}
    assert pick([phases["post"]], "instances", "gpu_self_ns", "gpu_busy_ns") == [(3, 18000, 30000)]
    assert pick(show("steps", path), "name", "duration_ns") == [
        ("frame 0", 14000),
        ("frame 1", 1000000),
        ("frame 2", 1000000),
    ]
    device = show("devices", path)[0]
    assert (device["name"], device["busy_ns"], device["idle_ns"]) == ("Paper GPU", 36000, None)
    assert device["untimed_ns"] == 2013000 - 36000
    assert pick(show("calls", path), "name", "start_ns") == [("launch", 100)]
    assert pick(show("waits", path), "kind", "duration_ns") == [("queue", 90)]
    assert {key: n for key, n in notes(path).items() if key[1] != "info"} == {
        ("invalid_times", "warning"): 3
    }


def test_a_file_made_from_the_page_reads_from_a_pipe_too(write):
    path = write(TRACKS, WORK, END)
    expected = [("gemm", 100, 100), ("gemm", 500, 300)]
    columns = "name", "start_ns", "duration_ns"
    assert pick(show("work", path), *columns) == expected
    assert pick(show("work", "-", stdin=gzip.compress(path.read_bytes())), *columns) == expected


@pytest.mark.parametrize(("is_live", "counts"), [(1, [3]), (0, [2, 1])])
def test_only_a_live_file_repeats_its_definitions(write, is_live, counts):
    path = write(
        TRACKS,
        block("source", origin=[1000], is_live=[is_live]),
        block("queues", device=[1], stream=[3]),
        block("work_types", kind=["kernel"], name=[1], queue=[2]),
        WORK,
        block("work", type=[2], start=[2000], duration=[1]),
        END,
    )
    assert pick(show("queues", path), "count") == counts


def test_what_a_later_version_adds_is_skipped_or_kept_in_sight(write):
    path = write(
        TRACKS,
        block("power", codec=9, watts=[1.5]),
        block("work", type=[1], start=[1100], duration=[100], colour=["red"]),
        block("notes", id=["overheated"], severity=["incomplete"], count=[4]),
        END,
    )
    assert pick(show("kernels", path), "total_ns") == [100]
    assert notes(path)[("unknown_note", "incomplete")] == 4


def test_only_the_parts_that_a_table_needs_are_read(write):
    path = write(TRACKS, block("os_calls", codec=9, start=[1]), WORK, END)
    assert pick(show("kernels", path), "total_ns") == [400]
    assert "later passtime" in run("show", "sources", path, code=3).stderr


@pytest.mark.parametrize("tail", [b"", WORK[:-1], bytes(4096), WORK[:-40] + bytes(39) + b"!"])
def test_an_unfinished_file_keeps_its_whole_blocks(write, tail):
    path = write(TRACKS, WORK, tail)
    assert pick(show("kernels", path), "total_ns") == [400]
    assert notes(path)[("truncated", "incomplete")] == 1
    assert f"byte {len(HEADER + TRACKS + WORK)}" in run("show", "kernels", path).stderr
    run("show", "kernels", path, "--strict", code=3)


def test_a_failed_session_says_why(write):
    path = write(TRACKS, WORK, block("end", failure=[b"device \x1b[31m\xfflost"]))
    assert notes(path)[("session_failed", "incomplete")] == 1
    shown = run("show", "health", path).stdout
    assert "lost" in shown
    assert "\x1b" not in shown


def test_a_clock_with_no_samples_gives_durations_and_says_so(write):
    path = write(
        block("source", origin=[1000], is_live=[1]),
        block("strings", text=["main"]),
        block("processes", number=[7]),
        block("devices", number=[0]),
        block("clocks", device=[1], period=[2.5]),
        block("queues", device=[1], clock=[1]),
        block("passes", name=[1], queue=[1], start=[2**63 + 5], duration=[400]),
        END,
    )
    assert pick(show("kernels", path), "name", "total_ns") == [("main", 1000)]
    assert ("unaligned_clock", "warning") in notes(path)


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ([block("work", type=[2], start=[1], duration=[1])], "a type that is not defined"),
        ([block("work", type=[1], start=["1"], duration=[1])], "a number for each row"),
        ([block("work", type=[1, 1], start=[1], duration=[1, 1, 1])], "a number for each row"),
        ([block("work", type=[1], start=[1], duration=[1], inner=[2])], "within the duration"),
        ([block("work", codec=1, type=[1], start=[1], duration=[1])], "not valid zstd"),
        ([block("work_types", name=[3], queue=[1])], "does not define"),
        ([block("work_types", name=[1])], "column 'queue'"),
        ([block("range_types", name=[1])], "a thread and a queue, or neither"),
        ([block("range_types", name=[1], queue=[1], domain_length=[5])], "longer than its name"),
        ([block("clock_samples", tick=[1])], "no clock"),
        ([block("source", origin=[-5])], "an origin outside"),
        ([block("power", flags=1, watts=[1])], "only by a later passtime"),
        ([WORK[:-1] + b"!"], f"head -c {len(HEADER + TRACKS)}"),
        ([END, HEADER], "more follows"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(write, blocks, words):
    path = write(TRACKS, *blocks, END)
    message = run("show", "kernels", path, code=3).stderr
    assert words in message
    assert path.name in message


def test_another_version_is_refused_by_number(write):
    path = write(TRACKS, END, header=HEADER[:12] + b"\2\0\0\0")
    assert "version 2" in run(path, code=3).stderr
