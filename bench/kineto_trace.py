"""Write a PyTorch profiler trace of a data-parallel training loop.

Its layout, mix of events and bytes for each event follow a real ResNet-50 trace of 2024: about a
third operators, a fifth API calls, a tenth GPU work and a third flow arrows. One step with seeded
jitter is repeated, with later times and ids.
"""

from __future__ import annotations

import random
import re
from pathlib import Path

LAYERS = 1200
PID, BACKWARD_TID = 2910249, 2919752
OPERATORS = ("convolution", "batch_norm", "relu_", "add_", "empty", "view", "as_strided", "copy_")
CALLS = ("cudaStreamIsCapturing", "cudaEventRecord", "cudaStreamGetPriority")
KERNELS = [
    f"void at::native::vectorized_elementwise_kernel<4, at::native::Functor{n}<float>, "
    f"at::detail::Array<char*, 3> >(int, at::native::Functor{n}<float>, "
    "at::detail::Array<char*, 3>)"
    for n in range(70)
]
HEAD = (
    '\n{\n  "schemaVersion": 1,\n  "deviceProperties": [{"id": 0, "name": "Generated GPU"}],\n'
    '  "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 2},\n  "traceEvents": ['
)
TAIL = '\n  ],\n  "baseTimeNanoseconds": 1711964646000000000\n}\n'
FIRST_NS, STEP_NS, STEP_IDS = 4_458_676_000_000_000, 250_000_000, 10_000

# In a step's text, `@t12@` is a time and `@i12@` an id, which both grow with each step.
MARK = re.compile(r"@([tis])(\d+)@")
STRIDES = {"t": STEP_NS // 1000, "i": STEP_IDS, "s": 1}


def stamp(ns: int) -> str:
    return f"@t{(FIRST_NS + ns) // 1000}@.{ns % 1000:03}"


def span(cat: str, name: str, track: tuple[int, int], start: int, length: int, args: str) -> str:
    return (
        f'\n  {{\n    "ph": "X", "cat": "{cat}", "name": "{name}", "pid": {track[0]}, '
        f'"tid": {track[1]},\n    "ts": {stamp(start)}, "dur": {length / 1000:.3f},\n'
        f'    "args": {{\n      {args}\n    }}\n  }}'
    )


def flow(phase: str, link: int, track: tuple[int, int], time: int) -> str:
    binding = ', "bp": "e"' if phase == "f" else ""
    return (
        f'\n  {{\n    "ph": "{phase}", "id": @i{link}@, "pid": {track[0]}, "tid": {track[1]}, '
        f'"ts": {stamp(time)},\n    "cat": "ac2g", "name": "ac2g"{binding}\n  }}'
    )


def launch(rng: random.Random, layer: int, host: tuple[int, int], now: int) -> list[str]:
    link, reduces = STEP_IDS + 2 * layer, layer % 200 == 199
    name = "ncclKernel_AllReduce_RING_LL_Sum_float" if reduces else rng.choice(KERNELS)
    queue, start = (0, 40 if reduces else 7), now + rng.randrange(15_000, 30_000)
    external = f'"External id": @i{STEP_IDS + 4 * layer}@,      '
    details = (
        f'{external}"queued": 0, "device": 0, "context": 1,      "stream": {queue[1]}, '
        f'"correlation": @i{link}@,      "registers per thread": {rng.randrange(16, 128)},      '
        f'"shared memory": 0,      "blocks per SM": {rng.random() * 50:.6f},      '
        f'"warps per SM": {rng.random() * 200:.6f},      "grid": [{64 << rng.randrange(6)}, 1, 1],'
        f'      "block": [128, 1, 1],      "est. achieved occupancy %": {rng.randrange(100)}'
    )
    call = f'{external}"cbid": 211, "correlation": @i{link}@'
    other = f'{external}"cbid": 317, "correlation": @i{link + 1}@'
    return [
        span("kernel", name, queue, start, rng.randrange(2_000, 120_000), details),
        flow("f", link, queue, start),
        span("cuda_runtime", "cudaLaunchKernel", host, now, rng.randrange(4_000, 12_000), call),
        flow("s", link, host, now),
        span("cuda_runtime", rng.choice(CALLS), host, now + 13_000, rng.randrange(2_000), other),
        flow("f", link + 1, host, now + 13_000),
    ]


def one_step() -> list[str]:
    rng = random.Random(1)
    main, half = (PID, PID), STEP_NS // 2
    host_events = [
        span("user_annotation", name, main, start, length, f'"External id": @i{n + 1}@')
        for n, (name, start, length) in enumerate(
            [("ProfilerStep#@s1@", 0, STEP_NS), ("forward", 0, half), ("backward", half, half)]
        )
    ]
    device_events = []
    for layer in range(LAYERS):
        now = layer * (STEP_NS // LAYERS) + rng.randrange(2_000, 20_000)
        host = main if now < half else (PID, BACKWARD_TID)
        for depth in range(rng.randrange(3, 5)):
            index = f"@i{STEP_IDS + 4 * layer + depth}@"
            sequence = f', "Sequence number": {index}, "Fwd thread id": 0' if depth == 0 else ""
            args = f'"External id": {index},"Record function id": 0{sequence}, "Ev Idx": {index}'
            name, length = f"aten::{rng.choice(OPERATORS)}", 80_000 - 9_000 * depth
            start = now + 2_000 * depth + rng.randrange(1_000)
            host_events.append(span("cpu_op", name, host, start, length + rng.randrange(999), args))
        device_events += launch(rng, layer, host, now + 10_000)
    return host_events + device_events


def write_trace(path: Path, events: int) -> None:
    """Write the whole number of steps that comes closest to `events`."""
    step = one_step()
    text = ",".join(step).replace("%", "%%")
    numbers = [(int(first), STRIDES[kind]) for kind, first in MARK.findall(text)]
    template = MARK.sub("%d", text)
    with path.open("w") as file:
        file.write(HEAD)
        for n in range(max(1, round(events / len(step)))):
            values = tuple([first + n * stride for first, stride in numbers])
            file.write(("," if n else "") + template % values)
        file.write(TAIL)
