"""A data-parallel job, as a PyTorch trace for each rank. Times are microseconds."""

import random

from chrome_builder import call, span, trace, work


def rank_trace(rank, world_size, straggler=None, steps=12, kernels=1):
    """Each step computes, and then all-reduces until the slowest rank has done so too."""
    jitter = random.Random(rank)
    events, link = [], 0
    origin = jitter.randrange(1, 10**6)
    period = 100 * kernels + 1000
    for step in range(steps):
        at = origin + step * period
        events += [
            span("user_annotation", f"ProfilerStep#{step}", at, period),
            span("user_annotation", "forward", at + 1, 5),
        ]
        now = at + 10
        for _ in range(kernels):
            link += 1
            length = round(jitter.uniform(90, 99) + 700 * (rank == straggler) / kernels, 3)
            events += [call(at + 2, link), work("gemm", now, length, link)]
            now = round(now + length, 3)
        link += 1
        reduce = work("ncclDevKernel_AllReduce", now, round(at + period - now, 3), link, stream=9)
        events += [call(at + 7, link), reduce]
    return trace(events, distributedInfo={"rank": rank, "world_size": world_size})


def write_job(folder, world_size, without=(), **how):
    """The files' names say nothing of their ranks."""
    folder.mkdir(parents=True, exist_ok=True)
    for rank in set(range(world_size)) - set(without):
        path = folder / f"host_{9000 - rank}.pt.trace.json"
        path.write_bytes(rank_trace(rank, world_size, **how))
    return folder
