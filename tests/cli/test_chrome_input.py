"""The forms that a trace's bytes take: layouts, compression, repairs, cuts and refusals."""

import gzip
import json
import subprocess

import pytest
from chrome_builder import span, trace, training_events, work
from command import document, fails, notes, pick, show

EVENTS = training_events(900)  # several blocks for the threads
TEXT = trace(EVENTS)


def tables(*arguments, **how):
    found = document("summary", *arguments, **how)["tables"]
    return found["kernels"], found["phases"]


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return [backwards(item) for item in value] if isinstance(value, list) else value


def zstd(content):
    return subprocess.run(["zstd"], input=content, capture_output=True, check=True).stdout


FORMS = {
    "compact": lambda: json.dumps({"traceEvents": EVENTS}, separators=(",", ":")).encode(),
    "keys reversed": lambda: json.dumps(backwards({"a": 1, "traceEvents": EVENTS})).encode(),
    "events reversed": lambda: trace(EVENTS[::-1]),
    "long preamble": lambda: json.dumps(
        {"notes": ["x" * 99] * 999, "traceEvents": EVENTS}
    ).encode(),
    "bare array": lambda: json.dumps(EVENTS).encode(),
    "open array": lambda: json.dumps(EVENTS).encode()[:-1] + b",\n",
    "windows": lambda: b"\xef\xbb\xbf\r\n" + TEXT.replace(b"\n", b"\r\n"),
    "gzip members": lambda: gzip.compress(TEXT[:999], 1) + gzip.compress(TEXT[999:], 1),
    "zstd": lambda: zstd(TEXT),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "capture"


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tables(path, form):
    path.write_bytes(TEXT)
    wanted = tables("--threads", 1, path)
    assert pick(wanted[0]["rows"], "name", "count") == [("gemm", 900), ("relu", 900)]
    path.write_bytes(FORMS[form]())
    assert tables("--threads", 5, path) == wanted
    assert tables("--threads", 2, "-", stdin=path.read_bytes()) == wanted
    assert notes(path) == {}


def test_broken_names_are_repaired_and_counted(path):
    names = [b'layer "head" forward', rb"C:\src\utils.py", b"two\nlines", b"bad \xff byte"]
    text = trace([span("user_annotation", f"@{n}", n + 1, 1) for n in range(4)] + EVENTS)
    for n, name in enumerate(names):
        text = text.replace(b"@%d" % n, name)
    path.write_bytes(text.replace(b'"context": 1,', b'"memory bandwidth (GB/s)": inf,'))
    assert pick(show("ranges", path)[:4], "name") == [n.decode(errors="replace") for n in names]
    assert notes(path) == {("repaired_text", "warning"): 4 + 3 * 900}


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text, 0)])
def test_a_cut_keeps_each_whole_event(path, pack):
    events = [{**work("k", 100 * n + 1, 0), "dur": 45} for n in range(3)]
    text = json.dumps({"traceEvents": events}).encode()
    packed = pack(text)
    start = packed.index(text)
    ends = [at + 2 for at in range(len(text)) if text.startswith(b"}}", at)]
    for length in [*range(ends[0] - 2, len(text), 11), *ends]:
        path.write_bytes(packed[: start + length])
        result = document("show", "kernels", path)
        whole = sum(end <= length for end in ends)
        assert sum(pick(result["tables"]["kernels"]["rows"], "total_ns")) == 45000 * whole
        assert result["health"]["notes"][0]["id"] == "truncated"


def test_a_large_stream_that_is_cut_reads_the_same_on_any_threads(path):
    packed = gzip.compress(TEXT, 1)
    for length in (len(packed) * 3 // 4, len(packed) - 4):
        path.write_bytes(packed[:length])
        assert tables("--threads", 4, path) == tables("--threads", 1, path)
        assert ("truncated", "incomplete") in notes(path)


def test_a_bare_array_is_incomplete_only_when_an_event_is_cut(path):
    path.write_bytes(json.dumps(EVENTS[:10]).encode()[:-9])
    assert ("truncated", "incomplete") in notes(path)


def test_a_wrong_checksum_is_an_error(path):
    packed = bytearray(gzip.compress(TEXT, 1))
    packed[-6] ^= 1
    path.write_bytes(packed)
    assert "the gzip stream is damaged" in fails("show", "kernels", path)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_fault_is_given_its_offset(path, threads):
    at = TEXT.index(b"30.5", len(TEXT) // 2)
    path.write_bytes(TEXT[:at] + b"?" + TEXT[at:])
    message = fails("show", "kernels", "--threads", threads, path)
    assert f"invalid JSON at byte {at}: expected a value" in message


def test_a_damaged_trace_in_a_folder_is_not_left_out(tmp_path):
    (tmp_path / "a.json").write_bytes(TEXT)
    (tmp_path / "b.json").write_bytes(b'{"schemaVersion": 1, ?')
    assert "b.json: invalid JSON at byte 21" in show("sources", tmp_path)[1]["error"]


def test_limits_are_stated(path):
    opening = TEXT[: TEXT.rindex(b"]")] + b',{"args":'
    path.write_bytes(opening + b"[" * 100_000)
    assert "nested deeper than the limit of 1000 levels" in fails(path)
    path.write_bytes(gzip.compress(opening + b'"') + gzip.compress(b"x" * 2**20) * 200)
    assert "longer than the limit of 64 MiB" in fails(path)


@pytest.mark.parametrize(
    "text", [b"{}", b"[]", b"[1, 2]", b'[{"a": 1}]', b'{"a": {"traceEvents": []}}']
)
def test_other_json_is_told_that_it_is_no_trace(path, text):
    path.write_bytes(text)
    assert "this is JSON, but not a trace" in fails(path)
    assert "this is JSON, but not a trace" in fails("-", stdin=text)


def test_a_trace_with_no_events_has_no_gpu_data(path):
    path.write_bytes(trace([]))
    assert ("no_gpu_data", "warning") in notes(path)
