"""One small capture in each format, with the kernels that it holds."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import chrome_builder as chrome
import evidence_builder as evidence
import rocprof_builder as rocprof
from command import run
from nsight_builder import training_run

SUMMARIES = "cuda_gpu_kern_sum,cuda_api_sum,nvtx_sum"
OF_NSIGHT = [("gemm", 10, 2_500_000), ("ncclAllReduce", 5, 1_000_000), ("relu", 5, 250_000)]
OF_ROCPROF = [(rocprof.GEMM, 1, 20_455), ("relu", 1, 877)]
OF_PYTORCH = [("gemm", 3, 91_500), ("relu𝛼", 3, 12_000)]


class Sample(NamedTuple):
    path: Path
    kernels: list  # of (name, count, total_ns)


def printed(export, layout):
    """What nsys prints."""
    return run("nsys", "stats", "-r", SUMMARIES, "-f", layout, export).stdout


def turkish(folder):
    """Compiles the locale tr_TR, for LOCPATH. It has a decimal comma, and "I" is not "i" there."""
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / "tr_TR"], check=True)
    return folder


def jax_events():
    """The copy's kinds of memory have an "I" in the other case than ours."""
    details = "kind_src:PINNED kind_dst:DEVICE size:64"
    return [
        chrome.label("process", "/device:GPU:0", 1),
        chrome.label("thread", "Stream #13(Compute)", 1, 13),
        chrome.label("process", "/host:CPU", 701),
        chrome.span("", "fusion", 10.5, 20.25, 1, 13, correlation_id="4", kernel_details="regs:1"),
        chrome.span("", "MemcpyH2D", 40, 1.5, 1, 13, correlation_id="5", memcpy_details=details),
    ]


def write_samples(folder):
    """Gives {name: Sample}. All but "sqlite" are text."""
    export = training_run().write(folder / "run.sqlite")
    found = {"sqlite": Sample(export, OF_NSIGHT)}

    def add(name, file, text, kernels):
        (folder / file).write_bytes(text.encode())
        found[name] = Sample(folder / file, kernels)

    for layout in ("column", "table"):
        add(f"nsys {layout}", f"{layout}.log", printed(export, layout), OF_NSIGHT)
    for report, layout in (("kern_sum", "tsv"), ("kern_sum", "json"), ("trace", "csv")):
        name = f"cuda_gpu_{report}"
        run("nsys", "stats", "-r", name, "-f", layout, "-o", folder / "run", export)
        found[f"nsys {layout}"] = Sample(folder / f"run_{name}.{layout}", OF_NSIGHT)
    found["rocprofv3 csv"] = Sample(rocprof.write_kernel_trace(folder / "k.csv"), OF_ROCPROF)
    found["rocprofv3 json"] = Sample(rocprof.v3_json(folder), OF_ROCPROF)
    found["rocprof json"] = Sample(rocprof.v1_json(folder), OF_ROCPROF)
    events = chrome.trace(chrome.training_events()).decode().replace('"relu"', '"relu𝛼"')
    add("pytorch", "torch.json", events, OF_PYTORCH)
    add("jax", "jax.json", json.dumps(jax_events(), indent=1), [("fusion", 1, 20_250)])
    lines = [evidence.meta(), *evidence.span("fwd", 10, 500), evidence.interval("fwd", 20, 300)]
    candle = evidence.trace(folder / "candle.jsonl", *lines, evidence.terminal())
    found["candle"] = Sample(candle, [("fwd", 1, 300)])
    return found
