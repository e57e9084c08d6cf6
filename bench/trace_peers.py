"""The peers' side of the trace benchmark, run by the interpreter that has them installed.

Usage: trace_peers.py hta|duckdb TRACE. Prints the seconds that the work took, without the start of
the interpreter or its imports, and the figure that the peer found.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

KERNEL_TIME = """
    SELECT sum(dur) FROM (
        SELECT unnest(traceEvents, recursive := true) FROM read_json(?, maximum_object_size = ?,
            columns = {traceEvents: 'STRUCT(cat VARCHAR, name VARCHAR, dur DECIMAL(18, 3))[]'})
    ) WHERE cat = 'kernel' GROUP BY name"""


def busy_ns(hta: Any, trace: Path) -> int:
    analysis = hta.TraceAnalysis(trace_files={0: trace.name}, trace_dir=str(trace.parent))
    row = analysis.get_temporal_breakdown(visualize=False).iloc[0]
    return int(row["kernel_time(us)"] - row["idle_time(us)"]) * 1000


def kernel_ns(duckdb: Any, trace: Path) -> int:
    connection = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
    rows = connection.execute(KERNEL_TIME, [str(trace), trace.stat().st_size + 1]).fetchall()
    return int(sum(total for (total,) in rows) * 1000)


def main() -> None:
    peers = {"hta": ("hta.trace_analysis", busy_ns), "duckdb": ("duckdb", kernel_ns)}
    module_name, compute = peers[sys.argv[1]]
    module = importlib.import_module(module_name)
    start = time.perf_counter()
    figure = compute(module, Path(sys.argv[2]))
    print(json.dumps({"seconds": time.perf_counter() - start, "ns": figure}))


if __name__ == "__main__":
    main()
