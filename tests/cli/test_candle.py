"""candle-graph's application trace, as a capture and as the source of labels and ids."""

import gzip
import json

import pytest
from command import document, notes, pick, run, show
from evidence_builder import interval, manifest, meta, projection, span, terminal, trace

FAR = 10**15  # A device's clock has nothing to do with the host's.
BODY = [
    *span("step", 0, 900),
    *span("loss", 100, 200, "step"),
    {"kind": "op", "span_id": "loss", "op_name": "matmul", "duration_ns": 5},
    {"kind": "of_a_later_version"},
    *span("load", 400, 50, "step"),
    interval("loss", FAR, 70),
    interval("loss", FAR + 40, 60, stream="copy"),
    interval("step", FAR + 500, 10),
]
LABELS = {"required": ["loss", "load"], "gpu_expected": ["loss"], "cpu_only": ["load"]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.jsonl"


@pytest.fixture
def reports(tmp_path):
    folder = tmp_path / "nsight"
    folder.mkdir()
    (folder / "run.nsys-rep").write_text("raw")
    projection(folder, ":loss")
    return folder


@pytest.mark.parametrize("version", [9, 10])
def test_spans_are_phases_and_device_intervals_are_work(path, version):
    trace(path, meta(version), *BODY, terminal())
    phases = pick(show("phases", path), "phase", "host_ns", "gpu_total_ns", "gpu_busy_ns")
    assert phases[:3] == [("step", 900, 140, 110), ("loss", 200, 130, 100), ("load", 50, 0, 0)]
    devices = pick(show("devices", path), "device", "span_ns", "busy_ns", "idle_ns", "untimed_ns")
    assert devices == [(0, 510, 110, None, 400)]
    assert sorted(pick(show("queues", path), "queue", "count")) == [(-1, 1), (7, 2)]
    assert set(pick(show("work", path), "name", "kind")) == {("loss", "pass"), ("step", "pass")}
    assert "loss" in run(path, "--strict").stdout


def test_nested_spans_that_are_each_timed_count_once(path):
    spans = [*span("step", 0, 900), *span("layer", 10, 500, "step"), *span("mm", 20, 50, "layer")]
    timed = [interval("mm", 110, 30), interval("layer", 110, 30), interval("step", 100, 100)]
    trace(path, meta(), *spans, *timed, interval("layer", 150, 20), terminal())
    phases = pick(show("phases", path), "phase", "gpu_total_ns", "gpu_self_ns")
    assert phases[:3] == [("step", 100, 50), ("layer", 50, 20), ("mm", 30, 30)]


def test_each_clock_of_a_device_has_a_union_of_its_own(path):
    timed = [
        interval("a", 10, 100),
        interval("a", 50, 100, clock="cupti"),
        interval("a", 10, 7, device="cuda:1"),
    ]
    trace(path, meta(), *timed, *span("a", 1, 5), terminal())
    assert pick(show("devices", path), "name", "span_ns") == [
        ("cuda:0", 100),
        ("cuda:0", 100),
        ("cuda:1", 7),
    ]
    assert show("phases", path)[0]["gpu_busy_ns"] == 207


def test_any_spelling_of_the_file_gives_the_same(path):
    expected = show("phases", trace(path, meta(), *BODY, terminal()))
    labels = [f"label-{i}" for i in range(30_000)]  # Longer than a piece of the reader.
    lines = [json.dumps(x, sort_keys=True) for x in (meta(required=labels), *BODY, terminal())]
    content = ("\ufeff" + "\r\n\r\n".join(lines)).encode()
    assert show("phases", "-", stdin=gzip.compress(content)) == expected


def test_a_trace_that_was_cut_or_that_failed_is_incomplete(path):
    trace(path, meta(), *BODY, *span("open", 300, None, "step"))
    path.write_text(path.read_text() + '{"kind": "span_e')
    assert notes(path)["truncated", "incomplete"] == 1
    assert notes(path)["unfinished_range", "warning"] == 1
    assert ("open", 600) in pick(show("phases", path), "phase", "host_ns")
    trace(path, meta(), *BODY, terminal("failed", reason="out of memory"))
    assert notes(path)["session_failed", "incomplete"] == 1
    assert "out of memory" in run(path).stdout


def test_a_time_that_overflows_is_in_no_figure(path):
    trace(path, meta(), *BODY, interval("loss", 2**63 - 5, 2**63 - 5), terminal())
    assert notes(path)["invalid_times", "warning"] == 1
    assert show("devices", path)[0]["busy_ns"] == 110


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([meta(8)], "line 1: the schema is 'candle-graph/trace/8'"),
        ([meta(), meta()], "line 2: a trace has one meta line"),
        ([meta(), terminal(), *span("a", 1, 2)], "line 3: nothing may follow"),
        ([meta(), *span("a", 1, 2), *span("a", 5, 2)], "line 4: span 'a' starts twice"),
        ([meta(), *span("a", 1, 2), span("a", 1, 2)[1]], "line 4: span 'a' ends twice"),
        ([meta(), *span("a", -1, 2)], "line 2: 'start_ns' is negative"),
        ([meta(), *span("a", 1, 2.5)], "line 3: 'duration_ns' must be a whole number"),
        ([meta(), *span("a", 2**64, 2)], "line 2, column"),
        ([meta(), interval("ghost", 1, 2), terminal()], "span 'ghost' is referred to"),
        ([meta(), terminal("failed")], "line 2: 'reason' is missing"),
        ([meta(), terminal("paused")], "neither complete nor failed"),
        ([meta(), [1]], "line 2, column 1"),
    ],
)
def test_a_damaged_trace_is_refused_with_its_line(path, lines, cause):
    assert f"{path}: " in (errors := run(trace(path, *lines), code=3).stderr)
    assert cause in errors


def test_a_trace_gives_labels_and_ids_to_seal_and_evidence(path, reports):
    trace(path, meta(**LABELS), *BODY, terminal())
    run("seal", reports, "--trace", path)
    evidence = document("evidence", reports, "--trace", path, "--strict")
    assert evidence["provenance"]["manifest"]["run"] == {"id": "nightly-12"}
    assert evidence["correlation"]["ledger"]["expected"] == ["loss"]
    assert evidence["correlation"]["ledger"]["cpu_only"] == ["load"]
    trace(path, {**meta(**LABELS), "run_id": "other"}, *BODY, terminal())
    assert document("evidence", reports, "--trace", path)["provenance"]["binding"] == "mismatch"


def test_with_no_sublists_every_required_label_is_expected_on_the_gpu(path, reports):
    trace(path, meta(9, required=["loss", "load"]), *BODY, terminal())
    ledger = document("evidence", reports, "--trace", path)["correlation"]["ledger"]
    assert ledger["missing_expected"] == ["load"]


def test_a_broken_promise_is_a_diagnostic(path, reports):
    trace(path, meta(required=["absent"]), *BODY, terminal("failed", reason="killed"))
    first, second = document("evidence", reports, "--trace", path)["diagnostics"][:2]
    assert "failed: killed" in first
    assert "'absent' names 0 spans" in second


def test_a_trace_in_the_folder_is_not_its_raw_capture(reports):
    (reports / "run.nsys-rep").unlink()
    path = trace(reports / "trace.jsonl", meta(), *BODY, terminal())
    manifest(reports)
    assert "raw_report" not in document("evidence", reports, "--trace", path)
    refused = run("evidence", reports, "--trace", path, "--format=json", "-o", path, code=3)
    assert "is an input" in refused.stderr


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([meta(), *BODY], "no terminal line"),
        ([meta(required=["a", "b"], cpu_only=["a"]), terminal()], "the label 'b'"),
        ([{"traceEvents": []}], "not a candle-graph trace"),
    ],
)
def test_evidence_refuses_a_trace_that_promises_nothing_clear(path, reports, lines, cause):
    assert cause in run("evidence", reports, "--trace", trace(path, *lines), code=3).stderr


def training_loop(*more):
    """Five turns with different children, so that no one interval recurs."""
    lines = []
    for turn in range(5):
        for name, parent in (("step", None), (f"part {'abcde'[turn]}", f"step{turn}")):
            start, end = span(f"{name}{turn}", turn * 100 + bool(parent), 50, parent)
            lines += [{**start, "name": name}, end]
        lines.append(interval(f"{name}{turn}", FAR + turn * 1000, 800))
        lines += [interval(f"step{turn}", turn * 1000, 10, **place) for place in more]
    return [meta(), *lines, terminal()]


@pytest.mark.parametrize("more", [[], [{"device": "cuda:1"}]])
def test_a_span_that_repeats_is_a_step(path, more):
    steps = show("steps", trace(path, *training_loop(*more)))
    assert set(pick(steps, "name", "rule")) == {("step", "phase")}
    assert pick(steps, "duration_ns") == [800, 1000, 1000, 1000, 1000]
    assert sum(pick(show("critical-path", path), "duration_ns")) == 1000


def test_a_trace_beside_an_export_is_no_second_gpu(path, export, save):
    for start in (100, 9100):
        export.kernel("gemm", start, start + 100, export.call(start - 10, start))
    full = save(export)
    assert show("findings", full, trace(path, *training_loop())) == show("findings", full) != []


def test_the_summary_lists_passes_once(path):
    summary = run(trace(path, meta(), *BODY, terminal())).stdout
    assert "Phases" in summary
    assert "Kernels" not in summary
