"""The handler, against a double of PyTorch's profiler."""

import gzip
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from job_builder import rank_trace

import passtime


def profiler(rank):
    def export_chrome_trace(path):
        content = rank_trace(rank, 2, straggler=1)
        Path(path).write_bytes(gzip.compress(content) if path.endswith(".gz") else content)

    return SimpleNamespace(export_chrome_trace=export_chrome_trace)


def test_the_ranks_traces_make_a_run(tmp_path, monkeypatch):
    folder = tmp_path / "new" / "traces"
    monkeypatch.setenv("RANK", "0")
    passtime.torch.trace_handler(folder)(profiler(0))
    group = SimpleNamespace(is_available=lambda: 1, is_initialized=lambda: 1, get_rank=lambda: 1)
    monkeypatch.setitem(sys.modules, "torch.distributed", group)
    passtime.torch.trace_handler(folder, compress=False)(profiler(1))
    names = [(path.name[:6], path.suffix) for path in sorted(folder.iterdir())]
    assert names == [("rank0.", ".gz"), ("rank1.", ".json")]
    assert passtime.open(folder).table("ranks").column("role") == ["straggler", "peer"]


def test_no_trace_replaces_another_or_is_left_half_written(tmp_path):
    def fail(path):
        Path(path).write_text("{")
        raise OSError("the disk is full")

    save = passtime.torch.trace_handler(tmp_path)
    save(profiler(0))
    save(profiler(0))
    with pytest.raises(OSError, match="full"):
        save(SimpleNamespace(export_chrome_trace=fail))
    assert len(list(tmp_path.iterdir())) == 2
