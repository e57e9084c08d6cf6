"""Nsight exports of shapes that are legal but awkward. Each has `n` ranges and `n` launches."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

CROWD = 10_000

# A name for each turn, with no digits that folding could take out.
DISTINCT = "char(" + ", ".join(f"97 + i / {26**place} % 26" for place in range(5)) + ")"
ALTERNATING = "char(97 + i / 2 % 2)"


@dataclass(frozen=True)
class Shape:
    """SQL for turn `i` of `:n`. A turn lasts 100 ns: its range opens, and launches one kernel."""

    name: str = "'range'"
    end: str = "100 * i + 90"  # Of the range.
    kernel: str = "'kernel'"
    duration: str = "150"  # So each kernel overlaps the next.
    correlation: str = "i + 1"
    process: str = "0"
    thread: str = "0"
    stream: str = "i % 2"


SHAPES = {
    "nested": Shape(name=DISTINCT, end="200 * :n - 100 * i"),
    "overlapping": Shape(name=DISTINCT, end="100 * (i + :n / 2)"),
    "500 open": Shape(name=DISTINCT, end="100 * (i + 500)"),
    "unclosed": Shape(name=DISTINCT, end="NULL"),
    "alternating": Shape(name=ALTERNATING, end="NULL", thread="i % 2"),
    "two deep threads": Shape(name=DISTINCT, end="200 * :n - 100 * i", thread="i % 2"),
    "distinct names": Shape(name=DISTINCT, kernel=f"'k' || {DISTINCT}"),
    "equal ids": Shape(correlation="1"),
    "streams": Shape(stream=f"i % {CROWD}", duration=f"50 * {CROWD}"),
    "threads": Shape(thread=f"i % {CROWD}", duration="50"),
    "processes": Shape(process=f"i % {CROWD}", duration="50"),
}

SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;
CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO StringIds VALUES (0, 'cudaLaunchKernel_v7000');
"""

TURNS = """
CREATE TEMP TABLE turns AS
WITH RECURSIVE counter(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM counter WHERE i + 1 < :n)
SELECT 1000 + 100 * i AS at, 1000 + {end} AS until, {name} AS name, {kernel} AS kernel,
    CASE WHEN {kernel} = 'kernel' THEN 1 ELSE i + 1 END AS kernel_id,
    {duration} AS duration, {correlation} AS correlation, {stream} AS stream,
    (1 << 48) + (100 + {process} << 24) AS pid, 100 + {process} + {thread} AS tid
FROM counter
"""

TABLES = """
INSERT OR IGNORE INTO StringIds SELECT kernel_id, kernel FROM turns;
CREATE TABLE NVTX_EVENTS AS
SELECT at AS start, until AS end, 59 AS eventType, NULL AS rangeId, name AS text,
    pid + tid AS globalTid, NULL AS endGlobalTid, NULL AS textId, 0 AS domainId
FROM turns;
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
SELECT at + 10 AS start, at + 20 AS end, 0 AS eventClass, pid + tid AS globalTid,
    correlation AS correlationId, 0 AS nameId, 0 AS returnValue
FROM turns;
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS
SELECT at + 30 AS start, at + 30 + duration AS end, 0 AS deviceId, 1 AS contextId,
    NULL AS greenContextId, stream AS streamId, correlation AS correlationId, pid AS globalPid,
    kernel_id AS demangledName, kernel_id AS shortName, kernel_id AS mangledName,
    32 AS registersPerThread, 1 AS gridX, 1 AS gridY, 1 AS gridZ,
    32 AS blockX, 1 AS blockY, 1 AS blockZ, 0 AS staticSharedMemory, 0 AS dynamicSharedMemory
FROM turns;
"""


def write(path: Path, shape: Shape, turns: int) -> Path:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(SCHEMA)
        db.execute(TURNS.format(**asdict(shape)), {"n": turns})
        db.executescript(TABLES)
    return path
