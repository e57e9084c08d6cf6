"""What is timed, and the targets that it must reach."""

from __future__ import annotations

from dataclasses import dataclass

MB = 1_000_000

# The targets are set for these conditions.
CORES = 2
LARGE_EVENTS = 10_000_000
SMALL_EVENTS = 1_000_000

# From the small capture to the large one, for time and for memory.
MAX_GROWTH = 12.0


@dataclass(frozen=True)
class Case:
    name: str
    arguments: tuple[str, ...]  # passtime's; the capture follows them.
    peer_name: str
    peer_arguments: tuple[str, ...]
    same_rows: bool  # Whether both sides must print the same CSV.
    min_speedup: float
    max_peak_bytes: int


def stats_arguments(report: str) -> tuple[str, ...]:
    return ("stats", "-q", "-r", report, "--format", "csv")


def drop_in_case(report: str, min_speedup: float, max_peak_bytes: int) -> Case:
    return Case(
        name=f"nsys stats -r {report}",
        arguments=("nsys", *stats_arguments(report)),
        peer_name=f"nsys stats -r {report}",
        peer_arguments=stats_arguments(report),
        same_rows=True,
        min_speedup=min_speedup,
        max_peak_bytes=max_peak_bytes,
    )


CASES = (
    drop_in_case("cuda_gpu_kern_sum", min_speedup=25, max_peak_bytes=100 * MB),
    drop_in_case("nvtx_gpu_proj_sum", min_speedup=25, max_peak_bytes=1200 * MB),
    Case(
        name="show phases",
        arguments=("show", "phases", "--quiet", "--format", "csv"),
        peer_name="nsys stats -r nvtx_gpu_proj_sum",
        peer_arguments=stats_arguments("nvtx_gpu_proj_sum"),
        same_rows=False,
        min_speedup=80,
        max_peak_bytes=800 * MB,
    ),
)
