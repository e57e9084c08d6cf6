"""Writes IREE profiles (format 1.6), for the benchmark and the tests.

Each function packs one item, and a Profile frames items into records.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from pathlib import Path

CONTENT_TYPE = b"application/vnd.iree.hal.profile."
ABSENT = 0xFFFFFFFF
BARRIER, DISPATCH, EXECUTE, COPY, FILL = 1, 2, 3, 4, 5
SESSION_BEGIN, CHUNK, SESSION_END = 1, 2, 3
HAS_TICK, HAS_DRIVER_TIME, HAS_BRACKET, UNALIGNED = 1, 2, 8, 16
WORKGROUPS = (8, 2, 1, 64, 1, 1)


def item(size: int, layout: str, *fields: int, tail: bytes = b"") -> bytes:
    """The length, then the fields, then zeros up to the fixed size, then the tail."""
    return struct.pack(f"<I{layout}", size + len(tail), *fields).ljust(size, b"\0") + tail


def function(executable: int, ordinal: int, name: str | bytes) -> bytes:
    text = name.encode() if isinstance(name, str) else name
    return item(64, "4xQI24xI", executable, ordinal, len(text), tail=text)


def clock_sample(
    tick: int, ns: int, error: int = 100, device: int = 0, flags: int = 11, driver_shift: int = 0
) -> bytes:
    return item(72, "II12xQQ16xqq", flags, device, tick, ns + driver_shift, ns - error, ns + error)


def dispatch(
    start: int, end: int, ordinal: int = 0, submission: int = 0, buffer: int = 0, event: int = 0
) -> bytes:
    """Of a function of executable 1."""
    ids = (event, submission, buffer, 1, ABSENT, ordinal)
    return item(88, "I4Q2I6I2Q", bool(buffer), *ids, *WORKGROUPS, start, end)


def host_span(
    start: int,
    end: int,
    operation: int = DISPATCH,
    ordinal: int = 0,
    submission: int = 0,
    buffer: int = 0,
    flags: int = 1,
    size: int = 0,
) -> bytes:
    ids = (0, submission, buffer, int(operation == DISPATCH))
    place = (0, 0, ABSENT, ordinal)
    figures = (start, end, size, 2, 1)
    layout = "II4x4Q16x4I6IqqQQq"
    return item(152, layout, operation, flags, *ids, *place, *WORKGROUPS, *figures)


def device_span(
    start: int, end: int, operation: int, submission: int, buffer: int = 0, size: int = 0
) -> bytes:
    return item(96, "I16xQQ16xQ16xQQ", operation, submission, buffer, size, start, end)


def submission(ns: int, operation: int, number: int, buffer: int = 0) -> bytes:
    return item(104, "I16xqQQ", operation, ns, number, buffer)


def memory_event(
    ns: int, kind: int, allocation: int, size: int, device: int = 0, flags: int = 0
) -> bytes:
    return item(160, "II12xqQ24xI36xQ", kind, flags, ns, allocation, device, size)


def metric(number: int, name: str, unit: int, value_kind: int = 2, semantic: int = 1) -> bytes:
    """Of source 1."""
    text = name.encode()
    return item(48, "4xQQIII4xI", 1, number, unit, value_kind, semantic, len(text), tail=text)


def metric_sample(begin: int, end: int, values: dict[int, float], device: int = 0) -> bytes:
    tail = b"".join(
        struct.pack("<Qd8x" if isinstance(value, float) else "<Qq8x", number, value)
        for number, value in values.items()
    )
    return item(64, "12xQqq16xII", 1, begin, end, device, len(values), tail=tail)


def counter(ordinal: int, block: str, name: str, unit: int, first: int, count: int) -> bytes:
    """Of set 1."""
    fields = (unit, 1, ordinal, first, count, len(block), len(name))
    return item(48, "4xI4xQ5I", *fields, tail=(block + name).encode())


def counter_sample(tick: int, ordinal: int, values: Sequence[int]) -> bytes:
    """Of set 1, over a function of executable 1."""
    tail = struct.pack(f"<{len(values)}Q", *values)
    return item(112, "I16xQ24xQ8xQQ4xI8xI", 4, 1, 1, tick, tick, ordinal, len(values), tail=tail)


class Profile:
    """Records collect in `records`. A new profile has begun session 1."""

    def __init__(self) -> None:
        self.records: list[bytes] = []
        self.session = 0
        self.finished_length = 0
        self.begin()

    def record(
        self,
        kind: int,
        content_type: str = "session",
        payload: bytes = b"",
        *,
        device: int = 0,
        dropped: int | None = None,
        status: int = 0,
        extra_header: int = 0,
    ) -> None:
        texts = CONTENT_TYPE + content_type.encode(), b"test"
        header_length = 104 + extra_header
        length = header_length + sum(map(len, texts)) + len(payload)
        lengths = (header_length, *map(len, texts))
        loss = (dropped is not None, dropped or 0)
        fields = (length, len(payload), self.session, *lengths, device, *loss, status, kind)
        header = struct.pack("<3Q32x4I8x2QIH2x", *fields).ljust(header_length, b"\0")
        self.records.append(b"".join((header, *texts, payload)))

    def chunk(
        self, content_type: str, *items: bytes, device: int = 0, dropped: int | None = None
    ) -> None:
        self.record(CHUNK, content_type, b"".join(items), device=device, dropped=dropped)

    def begin(self, session: int | None = None) -> None:
        self.session = session or self.session + 1
        self.record(SESSION_BEGIN)

    def end(self, status: int = 0) -> None:
        self.record(SESSION_END, status=status)
        self.finished_length = self.length()

    def describe(self, *names: str | bytes, devices: int = 1) -> None:
        """Devices with one queue each, and executable 1 with these functions."""
        self.chunk("devices", *(item(32, "4xII", device, 1) for device in range(devices)))
        self.chunk("queues", *(item(24, "I", device) for device in range(devices)))
        self.chunk("executables", item(40, "4xQI", 1, len(names)))
        self.chunk("executable-functions", *(function(1, *named) for named in enumerate(names)))

    def length(self) -> int:
        return 24 + sum(map(len, self.records))

    def content(self) -> bytes:
        header = struct.pack("<4sHHIIQ", b"IRPF", 1, 6, 24, 0, self.finished_length)
        return b"".join((header, *self.records))

    def write(self, path: Path) -> Path:
        path.write_bytes(self.content())
        return path
