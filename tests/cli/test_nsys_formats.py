"""The drop-in's output formats: nsys's own spelling, except where that would be unsafe."""

import json

import pytest
from command import pick
from nsys_command import lines, rows, text

SUMMARY = "cuda_gpu_kern_sum"
TITLE = ["", " ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):", ""]


@pytest.fixture
def kernels(export, save):
    export.kernel("gemm", 0, 1_234_567)
    export.kernel("réduire", 0, 1312)
    return save(export)


@pytest.fixture
def named(export, save):
    """Gives a capture with one kernel of each name, the first the longest."""

    def write(*names):
        for place, name in enumerate(names):
            export.kernel(name, 0, 1000 - place)
        return save(export)

    return write


def test_column(kernels):
    assert lines(SUMMARY, kernels, form="column") == [
        *TITLE,
        " Time (%)  Total Time (ns)  Instances  Avg (ns)   Med (ns)   Min (ns)  Max (ns)  "
        "StdDev (ns)   Name  ",
        " --------  ---------------  ---------  ---------  ---------  --------  --------  "
        "-----------  -------",
        "     99.9          1234567          1  1234567.0  1234567.0   1234567   1234567  "
        "        0.0  gemm   ",
        "      0.1             1312          1     1312.0     1312.0      1312      1312  "
        "        0.0  réduire",
    ]


def test_table_with_chosen_widths(kernels):
    rule = "+----------+--------+-----+-----+-----+-----+-----+-----+------+"
    assert lines(SUMMARY, kernels, form="table:.:6:3:3:3:3:3:3:4") == [
        *TITLE,
        rule,
        "| Time (%) | Total… | In… | Av… | Me… | Mi… | Ma… | St… | Name |",
        rule,
        "|     99.9 | 12345… |   1 | 12… | 12… | 12… | 12… | 0.0 | gemm |",
        "|      0.1 |   1312 |   1 | 13… | 13… | 13… | 13… | 0.0 | réd… |",
        rule,
    ]


def test_a_width_of_zero_hides_a_column(kernels):
    shown = lines(SUMMARY, kernels, form="column:nohdr:0:.:0:0:0:0:0:0")
    assert [line.split() for line in shown[3:]] == [["1234567", "gemm"], ["1312", "réduire"]]


def test_the_first_hundred_rows_set_widths_of_at_most_a_hundred(named):
    path = named(*(f"k{n:04}" for n in range(100)), "x" * 150)
    assert lines(SUMMARY, path, form="column")[-1].endswith("  xxxx…")
    assert lines(SUMMARY, path, form="column:autolines=0")[-1].endswith("  " + "x" * 99 + "…")
    assert lines(SUMMARY, path, form="column:autolines=0:colmax=0")[-1].endswith("x" * 150)


def test_tsv_and_json_have_the_cells_of_csv(kernels):
    commas = lines(SUMMARY, kernels)
    assert lines(SUMMARY, kernels, form="tsv") == [line.replace(",", "\t") for line in commas]
    objects = json.loads(text(SUMMARY, kernels, form="json"))
    assert objects[0]["Total Time (ns)"] == 1_234_567
    spelled = [{title: str(cell) for title, cell in row.items()} for row in objects]
    assert spelled == rows(SUMMARY, kernels)


def test_json_spells_empty_cells_and_numeric_names_as_nsys_does(export, save):
    export.add("TARGET_INFO_GPU", id=0, name="Test GPU")
    for start, name in enumerate(["12", "007", "1."]):
        export.kernel(name, start, 9)
    objects = json.loads(text("cuda_gpu_trace", save(export), form="json"))
    assert pick(objects, "Bytes (MB)", "Name") == [("", 12), ("", "007"), ("", "1.")]


@pytest.mark.parametrize(
    ("unit", "title", "totals"),
    [
        ("nsec", "ns", ["1234567", "1312"]),
        ("usec", "us", ["1234.567", "1.312"]),
        ("ms", "ms", ["1.2346", "0.0013"]),
        ("seconds", "sec", ["0.0012", "0.0000"]),
    ],
)
def test_time_units(kernels, unit, title, totals):
    assert pick(rows(SUMMARY, kernels, "--timeunit", unit), f"Total Time ({title})") == totals


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("csv:ts=us", {"Start (us)": "2.000", "Duration (ns)": "1000"}),
        ("csv:mem=KiB", {"Bytes (KiB)": "2.00", "Throughput (MB/s)": "2048.000"}),
        ("csv:bytes=B", {"Bytes (B)": "2048", "Throughput (B/s)": "2048000000"}),
        ("csv:noconv:nohdrunit", {"Start": "2000", "Bytes": "2048"}),
    ],
)
def test_units_by_category(export, save, form, expected):
    export.add("TARGET_INFO_GPU", id=0, name="Test GPU")
    export.copy(2000, 3000, 2048)
    assert expected.items() <= rows("cuda_gpu_trace", save(export), form=form)[0].items()


def test_a_report_with_no_rows(export, save):
    export.range("only push and pop", 0, 1)
    path = save(export)
    assert text("nvtx_startend_sum", path) == ""
    assert "no data was returned" in text("nvtx_startend_sum", path, form="column")


BROKEN_IN_NSYS = ['say "hi"', 'a,"b"', "two\nlines", "back\\slash", " padded "]


def test_awkward_names_survive_csv_and_json(named):
    path = named(*BROKEN_IN_NSYS)
    assert pick(rows(SUMMARY, path), "Name") == BROKEN_IN_NSYS
    assert pick(json.loads(text(SUMMARY, path, form="json")), "Name") == BROKEN_IN_NSYS


def test_formulas_are_guarded_except_in_json(named):
    names = ["=1+1", "+x", "-x", "@x", " =x"]
    path = named(*names)
    guarded = ["'" + name for name in names]
    assert pick(rows(SUMMARY, path), "Name") == guarded
    assert [line.split("\t")[-1] for line in lines(SUMMARY, path, form="tsv")[1:]] == guarded
    assert pick(json.loads(text(SUMMARY, path, form="json")), "Name") == names


def test_a_semicolon_is_quoted_only_before_a_formula(named):
    found = lines(SUMMARY, named("a;b", "a;=1+1"))
    assert [line.split(",")[-1] for line in found[1:]] == ["a;b", '"a;=1+1"']


def test_the_name_tree_keeps_its_dashes_unless_it_could_run(export, save):
    export.range("root", 0, 100)
    cases = [("app", "f(x)"), ("SUM(1)", "x"), ("=1", "x"), ("app", "x+HYPERLINK(1)")]
    for number, (domain, name) in enumerate(cases, 1):
        export.domain(domain, number)
        export.range(name, 10 * number, 10 * number + 5, domainId=number)
    assert pick(rows("nvtx_pushpop_trace", save(export)), "NameTree")[1:] == [
        "--app:f(x)",
        "'--SUM(1):x",
        "'--=1:x",
        "'--app:x+HYPERLINK(1)",
    ]


@pytest.mark.parametrize("form", ["column", "table", "tsv", "json"])
def test_control_characters_are_never_written_raw(named, form):
    shown = lines(SUMMARY, named("first\x1b[2J\nlast"), form=form)
    (line,) = [line for line in shown if "first" in line]
    assert "last" in line
    assert "\x1b" not in line


def test_a_tab_never_splits_a_tsv_cell(named):
    path = named("a\tb")
    assert lines(SUMMARY, path, form="tsv")[1].endswith("\ta b")
    assert lines(SUMMARY, path, form="tsv:esc")[1].endswith("\ta\\tb")
