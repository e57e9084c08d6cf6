"""Run the cases and judge them against their targets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.cases import MAX_GROWTH, MB, Case
from bench.measure import Measurement, measure, warm_page_cache
from bench.prepare import progress


@dataclass(frozen=True)
class Result:
    case: Case
    ours: Measurement
    peer: Measurement
    ours_small: Measurement | None

    @property
    def speedup(self) -> float:
        return self.peer.seconds / self.ours.seconds


@dataclass(frozen=True)
class Check:
    subject: str
    figure: str
    target: str
    met: bool


class Runner:
    """Measures each distinct command once, since two cases may share a slow peer."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.measured: dict[tuple[str, ...], Measurement] = {}

    def run(self, program: Path, arguments: Sequence[str], capture: Path) -> Measurement:
        command = (str(program), *arguments, str(capture))
        if command not in self.measured:
            progress(f"Timing {program.name} {' '.join(arguments)} {capture.name}")
            warm_page_cache(capture)
            self.measured[command] = measure(command, self.scratch / f"{len(self.measured)}.out")
        return self.measured[command]


def csv_lines(path: Path) -> Counter[bytes]:
    """Count lines, ignoring their order, which ties leave open, and quotes, which nsys breaks."""
    with path.open("rb") as file:
        return Counter(line.replace(b'"', b"").rstrip(b"\r\n") for line in file if line.strip())


def rows_check(result: Result) -> Check:
    ours = csv_lines(result.ours.output)
    rows = max(sum(ours.values()) - 1, 0)
    if not result.case.same_rows:
        return Check("rows", f"{rows:,}", "some", rows > 0)
    peer = csv_lines(result.peer.output)
    missing, extra = sum((peer - ours).values()), sum((ours - peer).values())
    if missing or extra:
        return Check("rows", f"{missing:,} missing, {extra:,} extra", "the peer's", False)
    return Check("rows", f"{rows:,} equal", "the peer's", rows > 0)


def growth_check(subject: str, growth: float) -> Check:
    return Check(subject, f"{growth:.1f}x", f"<= {MAX_GROWTH:g}x", growth <= MAX_GROWTH)


def checks(result: Result) -> Iterator[Check]:
    case, ours, small = result.case, result.ours, result.ours_small
    yield rows_check(result)
    yield Check(
        "speed-up",
        f"{result.speedup:.1f}x",
        f">= {case.min_speedup:g}x",
        result.speedup >= case.min_speedup,
    )
    yield Check(
        "peak memory",
        f"{ours.peak_bytes / MB:,.0f} MB",
        f"<= {case.max_peak_bytes / MB:,.0f} MB",
        ours.peak_bytes <= case.max_peak_bytes,
    )
    if small:
        yield growth_check("time growth", ours.seconds / small.seconds)
        yield growth_check("memory growth", ours.peak_bytes / small.peak_bytes)
