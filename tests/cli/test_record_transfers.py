"""Each transfer that a layer wraps still moves its data, and is recorded."""

from command import pick, show
from recorder import PROGRAMS, faults, record, script
from test_record_opencl import PYTHON, SETUP
from test_record_vulkan import check_validated, settings
from test_timer_vulkan import LAVAPIPE


def test_vulkan(tmp_path):
    done = record(tmp_path, PROGRAMS / "vulkan-transfers", env=settings(LAVAPIPE))
    check_validated(done)
    assert done.stdout == "255 255 1 2 1 2 1 2 1 2 3 4 255 255 255 255 "
    assert dict(pick(show("copies", tmp_path), "name", "count")) == {
        "clear image": 2,
        "resolve image": 2,
        "update buffer": 1,
        "copy buffer": 1,
        "copy buffer to image": 2,
        "copy image": 2,
        "blit image": 2,
        "copy image to buffer": 2,
    }
    assert faults(tmp_path) == {}


def test_opencl(tmp_path):
    text = """
def copy(*arguments, **how):
    cl.enqueue_copy(queue, *arguments, **how).wait()
def rectangle(to, source):
    return {to: (4, 0), source: (8, 0), 'region': (16, 1)}
texels = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
a, b = (cl.Image(context, cl.mem_flags.READ_WRITE, texels, shape=(16, 1)) for _ in 'ab')
other = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
seen = numpy.zeros(8, numpy.int32)

copy(buffer, values[100:], **rectangle('buffer_origin', 'host_origin'))
copy(other, buffer, byte_count=16, src_offset=4, dst_offset=8)
copy(buffer, other, **rectangle('dst_origin', 'src_origin'))
cl.enqueue_fill_image(queue, a, numpy.full(4, 7, numpy.int32), (0, 0), (16, 1))
copy(a, buffer, offset=4, origin=(2, 0), region=(4, 1))
copy(a, values[50:], origin=(6, 0), region=(1, 1))
copy(b, a, src_origin=(1, 0), dest_origin=(3, 0), region=(7, 1))
copy(seen, b, origin=(3, 0), region=(7, 1))
print(*seen)
copy(other, b, offset=4, origin=(4, 0), region=(5, 1))
cl.enqueue_migrate_mem_objects(queue, [other])
copy(seen, other, **rectangle('host_origin', 'buffer_origin'))
print(*seen)
mapped, _ = cl.enqueue_map_buffer(queue, other, cl.map_flags.READ, 8, 2, numpy.int32)
print(*mapped), mapped.base.release(queue)
mapped, *_ = cl.enqueue_map_image(queue, a, cl.map_flags.READ, (5, 0), (3, 1), 3, numpy.int32)
print(*mapped), mapped.base.release(queue)

shared = cl.SVM(cl.csvm_empty(context, 8, numpy.int32))
cl.enqueue_svm_memfill(queue, shared, numpy.int32(9))
copy(shared, values[20:23], byte_count=12)
with shared.map_ro(queue) as mapped:
    print(*mapped)
queue.finish()
"""
    assert record(tmp_path, *script(SETUP + text, PYTHON)).stdout.splitlines() == [
        "7 102 103 104 105 50 7 0",
        "7 103 104 105 50 50 7 0",
        "103 104",
        "105 50 7",
        "20 21 22 9 9 9 9 9",
    ]
    up, down, within = "Host-to-Device", "Device-to-Host", "Device-to-Device"
    unmap, migrate = ("Unmap", None), ("Migrate", None)
    assert pick(show("work", tmp_path), "name", "bytes") == [
        *[(up, 16), (within, 16), (within, 16), ("Fill", 64), (within, 16), (up, 4), (within, 28)],
        *[(down, 28), (within, 20), migrate, (down, 16), ("Map", 8), unmap, ("Map", 12), unmap],
        *[("Fill", 32), ("SVM copy", 12), ("Map", 32), unmap],
    ]
    assert faults(tmp_path) == {}
