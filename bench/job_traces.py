"""Write a data-parallel job: a PyTorch trace for each rank, one of which computes more slowly.

Each step ends in an all-reduce that lasts until the straggler has arrived. Hosts' clocks differ.
"""

from __future__ import annotations

import random
from pathlib import Path

STEPS, KERNELS = 20, 48
EVENTS = STEPS * (3 + 2 * (KERNELS + 1))
KERNEL_US, STEP_US, SLOWDOWN = 200, 14_000, 1.3


def span(cat: str, name: str, start: float, length: float, link: int = 0, stream: int = 0) -> str:
    track = f'"pid": 0, "tid": {stream}' if stream else '"pid": 400, "tid": 400'
    queue = f'"device": 0, "context": 1, "stream": {stream}, ' if stream else ""
    return (
        f'{{"ph": "X", "cat": "{cat}", "name": "{name}", {track}, "ts": {start:.3f}, '
        f'"dur": {length:.3f}, "args": {{{queue}"correlation": {link}}}}}'
    )


def one_step(rng: random.Random, step: int, began: int, slowdown: float) -> list[str]:
    events = [
        span("user_annotation", f"ProfilerStep#{step}", began, STEP_US),
        span("user_annotation", "forward", began + 1, KERNELS * 5),
        span("user_annotation", "backward", began + 1 + KERNELS * 5, KERNELS * 6),
    ]
    now = began + 20.0
    for index in range(KERNELS + 1):
        link = 1 + step * (KERNELS + 1) + index
        name, length, stream = f"layer_{index}", KERNEL_US * slowdown * rng.gauss(1, 0.02), 7
        if index == KERNELS:
            name, length, stream = "ncclDevKernel_AllReduce", began + STEP_US - now, 9
        events.append(span("cuda_runtime", "cudaLaunchKernel", began + 2 + 10 * index, 5, link))
        events.append(span("kernel", name, now, length, link, stream))
        now += length + 1
    return events


def write_rank(path: Path, rank: int, world_size: int, is_straggler: bool) -> None:
    rng = random.Random(rank)
    origin = rng.randrange(10**6, 10**9)
    slowdown = SLOWDOWN if is_straggler else 1
    steps = (one_step(rng, step, origin + step * STEP_US, slowdown) for step in range(STEPS))
    events = ",\n".join(event for step in steps for event in step)
    path.write_text(
        f'{{"schemaVersion": 1, "distributedInfo": {{"rank": {rank}, "world_size": {world_size}}},'
        f'\n"traceEvents": [\n{events}]}}\n'
    )
