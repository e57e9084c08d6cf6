"""The drop-in's reports of NVTX ranges. test_nsys_random.py covers their joins in bulk."""

import pytest
from command import pick
from nsight_builder import DOMAIN, MARK, PID, START_END, global_id
from nsys_command import lines, rows

FIGURES = "Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns)"


@pytest.fixture
def nested(export, save):
    export.range("forward", 10, 40)
    export.range("step", 0, 100)
    export.range("load", 50, 70, eventType=START_END)
    export.range("idle", 80, 90)
    export.launch("gemm", 10, 200, 300)
    export.launch("relu", 20, 500, 520)
    export.copy(600, 650, link=export.call(55))
    export.launch("backward", 20, 700, 710, tid=PID + 1)
    export.kernel("orphan", 800, 801)
    return save(export)


def test_summaries(nested):
    assert lines("nvtx_sum", nested) == [
        f"Time (%),Total Time (ns),Instances,{FIGURES},Style,Range",
        "62.5,100,1,100.0,100.0,100,100,0.0,PushPop,:step",
        "18.8,30,1,30.0,30.0,30,30,0.0,PushPop,:forward",
        "12.5,20,1,20.0,20.0,20,20,0.0,StartEnd,:load",
        "6.3,10,1,10.0,10.0,10,10,0.0,PushPop,:idle",
    ]
    assert lines("nvtx_startend_sum", nested) == [
        f"Time (%),Total Time (ns),Instances,{FIGURES},Range",
        "100.0,20,1,20.0,20.0,20,20,0.0,:load",
    ]
    assert pick(rows("nvtx_pushpop_sum", nested), "Range") == [":step", ":forward", ":idle"]


def test_push_pop_trace(nested):
    assert lines("nvtx_pushpop_trace", nested) == [
        "Start (ns),End (ns),Duration (ns),DurChild (ns),DurNonChild (ns),Name,PID,TID,Lvl,"
        "NumChild,RangeId,ParentId,RangeStack,NameTree",
        "0,100,100,40,60,:step,100,100,0,2,2,,:2,:step",
        "10,40,30,0,30,:forward,100,100,1,0,1,2,:2:1,--:forward",
        "80,90,10,0,10,:idle,100,100,1,0,4,2,:2:4,--:idle",
    ]


def test_a_projection_is_a_span_with_its_gaps(nested):
    assert lines("nvtx_gpu_proj_trace", nested) == [
        "Name,Projected Start (ns),Projected Duration (ns),Orig Start (ns),Orig Duration (ns),"
        "Style,PID,TID,NumGPUOps,Lvl,NumChild,RangeId,ParentId,RangeStack",
        ":forward,200,320,10,30,PushPop,100,100,2,1,0,1,2,:2:1",
        ":step,200,450,0,100,PushPop,100,100,3,0,2,2,,:2",
        ":load,600,50,50,20,StartEnd,100,100,1,1,0,3,2,:2:3",
    ]
    assert lines("nvtx_gpu_proj_sum", nested) == [
        "Range,Style,Total Proj Time (ns),Total Range Time (ns),Range Instances,Proj Avg (ns),"
        "Proj Med (ns),Proj Min (ns),Proj Max (ns),Proj StdDev (ns),Total GPU Ops,Avg GPU Ops,"
        "Avg Range Lvl,Avg Num Child",
        ":step,PushPop,450,100,1,450.0,450.0,450,450,0.0,3,3.0,0.0,2.0",
        ":forward,PushPop,320,30,1,320.0,320.0,320,320,0.0,2,2.0,1.0,0.0",
        ":load,StartEnd,50,20,1,50.0,50.0,50,50,0.0,1,1.0,1.0,0.0",
    ]


def test_kernels_in_no_range_come_first(nested):
    assert lines("nvtx_kern_sum", nested) == [
        f"NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),{FIGURES},Kernel Name",
        ",,,,0,1,1,1.0,1.0,1,1,0.0,orphan",
        ",,100,101,0,1,10,10.0,10.0,10,10,0.0,backward",
        ":forward,PushPop,100,100,1,1,100,100.0,100.0,100,100,0.0,gemm",
        ":forward,PushPop,100,100,1,1,20,20.0,20.0,20,20,0.0,relu",
        ":step,PushPop,100,100,1,1,100,100.0,100.0,100,100,0.0,gemm",
        ":step,PushPop,100,100,1,1,20,20.0,20.0,20,20,0.0,relu",
    ]


def test_names_come_from_registered_strings_and_the_domains_of_the_process(export, save):
    export.domain("app", 1)
    export.range("mine", 0, 50, domainId=1)
    export.range("theirs", 0, 40, pid=PID + 1, domainId=1)
    export.range("unused, seq = 1", 0, 30, textId=export.string("registered"))
    export.range(None, 0, 20)
    export.range("imported", 0, 10, eventType=71)
    assert pick(rows("nvtx_sum", save(export)), "Range", "Style") == [
        ("app:mine", "PushPop"),
        (":theirs", "PushPop"),
        (":registered", "PushPop"),
        (":", "PushPop"),
        (":imported", "StartEnd"),
    ]


def test_summaries_count_a_range_for_each_thread_that_created_its_domain(export, save):
    export.domain("app", 1)
    export.range("app", 2, None, tid=PID + 1, eventType=DOMAIN, domainId=1)
    export.range("work", 10, 20, domainId=1)
    export.range("work", 30, 60, domainId=1)
    path = save(export)
    assert lines("nvtx_sum", path)[1:] == ["100.0,80,4,20.0,20.0,10,30,11.5,PushPop,app:work"]
    assert len(rows("nvtx_pushpop_trace", path)) == 2


def test_each_report_has_its_own_end_for_an_open_range(export, save):
    export.range("open", 0, None)
    export.range("closed", 10, 100)
    export.range("other style", 10, 200, eventType=START_END)
    export.range("mark", 300, None, eventType=MARK)
    export.launch("k", 1, 5, 6)
    path = save(export)
    assert rows("nvtx_pushpop_sum", path)[0]["Total Time (ns)"] == "300"
    assert rows("nvtx_pushpop_trace", path)[0]["End (ns)"] == "100"
    assert pick(rows("nvtx_gpu_proj_trace", path), "Orig Duration (ns)") == ["200"]


def test_a_range_that_ends_on_another_thread_has_no_projection(export, save):
    export.range("handed over", 0, 50, eventType=START_END, endGlobalTid=global_id(PID, 9))
    export.launch("k", 10, 60, 70)
    path = save(export)
    assert pick(rows("nvtx_sum", path), "Range") == [":handed over"]
    assert rows("nvtx_gpu_proj_sum", path) == []


def test_ranges_with_one_extent_have_no_level(export, save):
    export.range("first", 0, 50)
    export.range("second", 0, 50)
    export.launch("k", 10, 60, 70)
    path = save(export)
    assert rows("nvtx_pushpop_trace", path) == []
    assert pick(rows("nvtx_gpu_proj_trace", path), "Lvl", "RangeStack") == [("", ""), ("", "")]


def test_deep_nesting_under_one_name_counts_every_pair(export, save):
    depth = 3000
    for level in range(depth):
        export.range("again", level, 4 * depth - level)
        export.launch("k", depth + level, 0, 2)
    found = rows("nvtx_kern_sum", save(export))
    totals = pick(found, "NVTX Inst", "Kern Inst", "Total Time (ns)")
    assert totals == [(str(depth), str(depth), str(2 * depth * depth))]
