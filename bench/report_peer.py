"""DuckDB's side of the benchmark of saved reports, run by the interpreter that has it installed.

Usage: report_peer.py CSV. Prints the seconds that the query took, without the start of the
interpreter or its imports, and each kernel's count and total.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time

KERNELS = """
    SELECT Name, count(*), sum(ns), avg(ns), median(ns), quantile_disc(ns, 0.95), min(ns), max(ns),
        stddev(ns)
    FROM (SELECT Name, "Duration (ns)" AS ns FROM read_csv(?) WHERE GrdX IS NOT NULL)
    GROUP BY Name"""


def main() -> None:
    duckdb = importlib.import_module("duckdb")
    connection = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
    start = time.perf_counter()
    rows = connection.execute(KERNELS, [sys.argv[1]]).fetchall()
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "kernels": sorted(row[:3] for row in rows)}))


if __name__ == "__main__":
    main()
