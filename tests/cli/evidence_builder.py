"""Writes the files of an evidence folder: reports, a manifest and an application trace."""

import hashlib
import json

MANIFEST = "capture-manifest.json"
SCHEMA = "candle-graph/nsight-capture/1"
IDS = ("--run-id", "nightly-12", "--correlation-id", "batch-4")

KERNEL_SUM = "Total Time (ns),Instances,Name"
PROJECTION = (
    "Name,Projected Start (ns),Projected Duration (ns),Orig Start (ns),Orig Duration (ns),"
    "Style,PID,TID,NumGPUOps,Lvl,NumChild,RangeId,ParentId,RangeStack"
)
# No nsys writes these columns in a projection, but a report that has them is joined by them.
JOINABLE = "Name,Start (ns),Duration (ns),Projected Start (ns),Projected Duration (ns),Num GPU Ops"
GPU_TRACE = "Start (ns),Duration (ns),CorrId,Device,Ctx,Strm,Name"
API_TRACE = "Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name"


def report(folder, kind, header, *rows, recording="run"):
    lines = [header, *(row if isinstance(row, str) else ",".join(map(str, row)) for row in rows)]
    path = folder / f"{recording}_{kind}.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


def kernel_summary(folder, *rows, kind="cuda_gpu_kern_sum"):
    return report(folder, kind, KERNEL_SUM, *(rows or ["900,2,conv"]))


def projected(name, gpu=(500, 100), host=(10, 50), operations=1, pid=100, tid=100):
    """A row of a projection as nsys writes it. Times are (start, duration)."""
    return (name, *gpu, *host, "PushPop", pid, tid, operations, 0, 0, 1, "", ":1")


def projection(folder, *ranges, **how):
    rows = [projected(row) if isinstance(row, str) else row for row in ranges]
    return report(folder, "nvtx_gpu_proj_trace", PROJECTION, *rows, **how)


def artifact(path, name=None):
    content = path.read_bytes()
    return {
        "path": name or path.name,
        "size_bytes": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
    }


def manifest(folder, **changes):
    """Lists the folder's files, as another program would. A change to None removes a key."""
    files = sorted(p for p in folder.iterdir() if p.is_file() and p.name != MANIFEST)
    content = {
        "schema": SCHEMA,
        "run": {"id": IDS[1]},
        "correlation": {"id": IDS[3]},
        "tool": {"name": "nsys", "version": "2025.6"},
        "commands": ["nsys profile ./train"],
        "hardware": {},
        "source_revisions": {},
        "required_semantic_labels": [],
        "artifacts": [artifact(path) for path in files],
        **changes,
    }
    content = {key: value for key, value in content.items() if value is not None}
    (folder / MANIFEST).write_text(json.dumps(content, indent=1))
    return content


def meta(version=10, **contract):
    return {
        "kind": "meta",
        "schema": f"candle-graph/trace/{version}",
        "run_id": IDS[1],
        "correlation_id": IDS[3],
        "capture_contract": {f"{key}_semantic_labels": value for key, value in contract.items()},
    }


def span(name, start, duration, parent=None):
    """A span's lines. Its id is its name, and with no duration it stays open."""
    lines = [{"kind": "span_start", "id": name, "parent_id": parent, "name": name}]
    lines[0]["start_ns"] = start
    if duration is not None:
        lines.append({"kind": "span_end", "id": name, "duration_ns": duration})
    return lines


def interval(span_id, start, duration, device="cuda:0", clock="events", stream="7"):
    place = {"device": device, "stream_id": stream, "clock_id": clock, "backend": "cuda"}
    times = {"start_ns": start, "duration_ns": duration}
    return {"kind": "device_interval", "span_id": span_id, **place, **times}


def terminal(outcome="complete", **more):
    return {"kind": "terminal", "outcome": outcome, "timestamp_ns": 1000, **more}


def trace(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
