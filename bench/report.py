"""Lay out results as Markdown tables, which read well in a terminal and paste into the docs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from bench.cases import MB
from bench.measure import Measurement
from bench.results import Check, Result


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |"
        for row in (header, rule, *rows)
    )


def measurement_row(command: str, capture: str, measured: Measurement, ratio: str) -> list[str]:
    seconds, memory = f"{measured.seconds:.3f} s", f"{measured.peak_bytes / MB:,.0f} MB"
    return [command, capture, seconds, str(measured.runs), memory, ratio]


def measurements_table(results: Sequence[Result]) -> str:
    rows = []
    for result in results:
        ours, peer = f"passtime {result.case.name}", result.case.peer_name
        rows.append(measurement_row(peer, "large", result.peer, ""))
        rows.append(measurement_row(ours, "large", result.ours, f"{result.speedup:.1f}x"))
        if result.ours_small:
            rows.append(measurement_row(ours, "small", result.ours_small, ""))
    return table(["Command", "Capture", "Median", "Runs", "Peak", "Speed-up"], rows)


def targets_table(checks_by_case: Mapping[str, Sequence[Check]]) -> str:
    rows = [
        [name, check.subject, check.figure, check.target, "met" if check.met else "MISSED"]
        for name, checks in checks_by_case.items()
        for check in checks
    ]
    return table(["Case", "Check", "Measured", "Target", "Verdict"], rows)
