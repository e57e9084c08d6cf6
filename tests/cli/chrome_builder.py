"""Writes small Chrome traces as the PyTorch profiler does. Times are microseconds."""

import json

PID = 400


def span(cat, name, ts, dur, pid=PID, tid=PID, **args):
    event = {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur}
    return {**event, "args": args}


def work(name, ts, dur, correlation=0, cat="kernel", device=0, stream=7, **args):
    place = {"device": device, "context": 1, "stream": stream, "correlation": correlation}
    return span(cat, name, ts, dur, pid=device, tid=stream, **place, **args)


def call(ts, correlation, name="cudaLaunchKernel", dur=2, tid=PID):
    return span("cuda_runtime", name, ts, dur, tid=tid, correlation=correlation)


def label(kind, name, pid, tid=0):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def trace(events, **facts):
    return json.dumps({"schemaVersion": 1, **facts, "traceEvents": events}, indent=1).encode()


def training_events(steps=3):
    """Each step has a forward range with two operators, and a kernel in each of those."""
    events = []
    for step in range(steps):
        at, link = 1000 + 100 * step, 1 + 2 * step
        events += [
            span("user_annotation", f"ProfilerStep#{step}", at, 100),
            span("user_annotation", "forward", at + 5, 60),
            span("cpu_op", "aten::mm", at + 10, 10, **{"Input Dims": [[2, 3], [3, 4 + step % 2]]}),
            call(at + 12, link),
            {"ph": "s", "id": link, "pid": PID, "tid": PID, "ts": at + 12, "cat": "ac2g"},
            work("gemm", at + 20, 30.5, link, grid=[8, 2, 1], block=[128, 1, 1]),
            span("cpu_op", "aten::relu", at + 30, 10),
            call(at + 32, link + 1),
            work("relu", at + 51, 4, link + 1),
            work("forward", at + 20, 35, cat="gpu_user_annotation"),
        ]
    return events
