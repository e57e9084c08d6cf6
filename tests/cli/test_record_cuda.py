"""CUDA on a fake driver and CUPTI, and NVTX."""

import pytest
from command import notes, pick, show
from recorder import PROGRAMS, faults, record, script

has_nvtx = pytest.mark.skipif(
    b"use_every_form" not in (PROGRAMS / "libnvtx_client.so").read_bytes(),
    reason="no CUDA toolkit",
)


def test_every_kind_of_record(tmp_path):
    text = """
        cuda.init(False)
        for step in range(4):
            nvtx.push(b'step')
            nvtx.push(b'forward')
            cuda.launch(b'_Z5saxpyIfEviPT_', 2000, 3)
            cuda.launch(b'f', 700, 1)
            nvtx.pop()
            cuda.launch_graph(b'node', 500, 5)
            cuda.transfer(1000)
            cuda.synchronize()
            nvtx.pop()"""
    record(tmp_path, *script(text))
    assert faults(tmp_path) == {}
    assert pick(show("kernels", tmp_path), "name", "count", "total_ns") == [
        ("void saxpy<float>(int, float*)", 12, 24000),
        ("node", 20, 10000),
        ("f", 4, 2800),
    ]
    assert pick(show("copies", tmp_path), "name", "bytes", "total_ns") == [
        ("Host-to-Device", 4000, 1200),
        ("Peer-to-Peer", 8000, 800),
        ("Memset", 12000, 400),
    ]
    assert dict(pick(show("apis", tmp_path), "name", "count")) == {
        "cuMemAlloc_v2": 1,
        "cudaLaunchKernel": 16,
        "cudaGraphLaunch": 4,
        "cudaMemcpyAsync": 8,
        "cudaMemsetAsync": 4,
        "cudaStreamSynchronize": 4,
    }
    assert dict(pick(show("phases", tmp_path), "phase", "gpu_total_ns")) == {
        "step": 39200,
        "forward": 26800,
        "(unattributed)": 0,
    }
    assert pick(show("devices", tmp_path), "device", "name") == [(3, "Fake GPU")]
    assert len(show("steps", tmp_path)) == 4


def test_the_program_is_left_to_choose_its_libstdcxx(tmp_path):
    text = """
        def has_it():
            return 'libstdc++' in open('/proc/self/maps').read()
        before = has_it()
        cuda.init(False)
        assert has_it() == before"""
    record(tmp_path, *script(text))


def test_many_buffers_lose_nothing(tmp_path):
    record(tmp_path, *script("cuda.init(False); cuda.launch(b'k', 10, 100000)"))
    assert pick(show("kernels", tmp_path), "count", "total_ns") == [(100000, 1000000)]
    assert faults(tmp_path) == {}


def test_losses_are_counted(tmp_path):
    text = """
        cuda.init(False)
        cuda.drop(5), cuda.launch(b'k', 10, 6000), cuda.drop(7)
        cuda.launch(b'no times', 0, 2)"""
    record(tmp_path, *script(text))
    assert faults(tmp_path) == {"dropped_records": 12, "invalid_times": 2}
    assert pick(show("kernels", tmp_path), "name") == ["k"]


def test_the_launch_that_cuda_13_compiles_is_a_launch(tmp_path):
    text = """
        cuda.init(False)
        cuda.launch(b'k', 10, 1), cuda.launch_and_lose_the_kernel(), cuda.launch(b'k', 10, 1)"""
    record(tmp_path, *script(text))
    assert faults(tmp_path) == {"launch_without_work": 1}


@pytest.mark.parametrize("is_late", [False, True])
def test_an_incomplete_record_is_a_loss_only_inside_the_window(tmp_path, is_late):
    # Unlike --duration, this does not count Python's own start.
    window = "import os, time; os.putenv('PASSTIME_RECORD_UNTIL', str(time.monotonic_ns() + 10**9))"
    text = f"""
        cuda.init(False), cuda.launch(b'k', 10, 1)
        time.sleep({is_late})
        cuda.synchronize(), cuda.begin_record(), cuda.synchronize()"""
    record(tmp_path, *script(text, first=window if is_late else ""))
    assert pick(show("kernels", tmp_path), "count") == [1]
    assert faults(tmp_path) == ({} if is_late else {"dropped_records": 1})


def test_another_profiler_holds_cupti(tmp_path):
    done = record(tmp_path, *script("cuda.init(True); cuda.launch(b'k', 10, 1); print('done')"))
    assert done.stdout == "done\n"
    assert "CUDA is not being recorded: another profiler" in done.stderr
    assert ("session_failed", "incomplete") in notes(tmp_path)


@has_nvtx
def test_every_form_of_nvtx_with_no_gpu(tmp_path):
    record(tmp_path, *script("assert nvtx.use_every_form() & 1"))
    assert sorted(pick(show("ranges", tmp_path), "name")) == [
        "crosses threads",
        "described",
        "net:described",
        "net:registered",
        "never closed",
        "wide é€😀",
    ]
    assert faults(tmp_path) == {"no_gpu_data": 1, "unfinished_range": 1}
