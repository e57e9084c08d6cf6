#include "generate/gpu.h"

enum {
    LAUNCH_LATENCY_NS = 3000,
    GAP_BETWEEN_WORK_NS = 1100,
    SHORTEST_TRANSFER_NS = 1300,
    PAGEABLE_BYTES_PER_NS = 11,
    DEVICE_BYTES_PER_NS = 1200
};

static const int64_t stream_numbers[STREAM_COUNT] = {7, 20};

// The values that the inserts of kernels, copies, fills and waits all begin with.
#define WORK_VALUES(gpu, stream, start, end, correlation)                                          \
    start, end, (gpu)->id, stream_numbers[stream], correlation, (gpu)->host->global_pid

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

void gpu_start(gpu_device *gpu, host_process *host, int id) {
    *gpu = (gpu_device){.host = host, .id = id};
    OUTPUT_ROW(host->output, TABLE_GPUS, "Sample GPU (generated)", id, id);
    OUTPUT_ROW(host->output, TABLE_CUDA_DEVICES, NULL, id, id, host->pid);
}

static int64_t earliest_start(gpu_device *gpu, stream_id stream, int64_t submitted) {
    int64_t arrived = submitted + host_jitter(gpu->host, LAUNCH_LATENCY_NS);
    return later(arrived, gpu->free_at[stream] + host_jitter(gpu->host, GAP_BETWEEN_WORK_NS));
}

static int64_t transfer_time(gpu_device *gpu, int64_t bytes, int64_t bytes_per_ns) {
    return host_jitter(gpu->host, SHORTEST_TRANSFER_NS + bytes / bytes_per_ns);
}

static gpu_pending launch(gpu_device *gpu, stream_id stream, const char *api) {
    host_call call = host_api_call(gpu->host, api, MICROSECONDS(5));
    return (gpu_pending){earliest_start(gpu, stream, call.end), call.correlation};
}

static void finish_kernel(gpu_device *gpu, stream_id stream, kernel_id id, gpu_pending pending,
                          int64_t end) {
    output_file *output = gpu->host->output;
    const kernel_info *kernel = &kernels[id];
    int64_t demangled_name = output_string(output, kernel->demangled_name);
    int64_t short_name = output_string(output, kernel->short_name);
    int64_t mangled_name = output_string(output, kernel->mangled_name);
    gpu->free_at[stream] = end;
    gpu->kernel_count++;
    OUTPUT_ROW(output, TABLE_KERNELS, NULL,
               WORK_VALUES(gpu, stream, pending.start, end, pending.correlation), demangled_name,
               short_name, mangled_name, kernel->registers, kernel->grid, kernel->block,
               kernel->shared_bytes, gpu->kernel_count);
}

void gpu_launch(gpu_device *gpu, kernel_id kernel, int64_t duration) {
    gpu_pending pending = launch(gpu, STREAM_COMPUTE, "cudaLaunchKernel_v7000");
    int64_t end = pending.start + host_jitter(gpu->host, duration);
    finish_kernel(gpu, STREAM_COMPUTE, kernel, pending, end);
}

gpu_pending gpu_launch_all_reduce(gpu_device *gpu) {
    return launch(gpu, STREAM_COMMUNICATION, "cudaLaunchKernelExC_v11060");
}

void gpu_finish_all_reduce(gpu_device *gpu, gpu_pending pending, int64_t end) {
    finish_kernel(gpu, STREAM_COMMUNICATION, KERNEL_ALL_REDUCE, pending, end);
}

void gpu_fill(gpu_device *gpu, int64_t bytes) {
    gpu_pending fill = launch(gpu, STREAM_COMPUTE, "cudaMemsetAsync_v3020");
    int64_t end = fill.start + transfer_time(gpu, bytes, DEVICE_BYTES_PER_NS);
    gpu->free_at[STREAM_COMPUTE] = end;
    OUTPUT_ROW(gpu->host->output, TABLE_FILLS, NULL,
               WORK_VALUES(gpu, STREAM_COMPUTE, fill.start, end, fill.correlation), bytes,
               MEMORY_DEVICE);
}

void gpu_copy(gpu_device *gpu, int copy_kind, int64_t bytes) {
    bool pageable = copy_kind != COPY_DEVICE_TO_DEVICE;
    int64_t start = earliest_start(gpu, STREAM_COMPUTE, gpu->host->current->now + MICROSECONDS(5));
    int64_t end =
        start + transfer_time(gpu, bytes, pageable ? PAGEABLE_BYTES_PER_NS : DEVICE_BYTES_PER_NS);
    host_call call =
        host_blocking_call(gpu->host, "cudaMemcpyAsync_v3020", pageable ? end : 0, MICROSECONDS(5));
    gpu->free_at[STREAM_COMPUTE] = end;
    OUTPUT_ROW(gpu->host->output, TABLE_COPIES, NULL,
               WORK_VALUES(gpu, STREAM_COMPUTE, start, end, call.correlation), bytes, copy_kind,
               copy_kind == COPY_HOST_TO_DEVICE ? MEMORY_PAGEABLE : MEMORY_DEVICE,
               copy_kind == COPY_DEVICE_TO_HOST ? MEMORY_PAGEABLE : MEMORY_DEVICE);
}

void gpu_synchronize(gpu_device *gpu) {
    const int64_t no_event = UINT32_MAX;
    host_call call = host_blocking_call(gpu->host, "cudaStreamSynchronize_v3020",
                                        gpu->free_at[STREAM_COMPUTE], MICROSECONDS(3));
    OUTPUT_ROW(gpu->host->output, TABLE_WAITS, NULL,
               WORK_VALUES(gpu, STREAM_COMPUTE, call.start, call.end, call.correlation),
               WAIT_HOST_FOR_STREAM, no_event, 0);
}

void gpu_stream_wait(gpu_device *gpu, stream_id waiting, stream_id awaited) {
    // Each stream reuses one event; the count tells its recordings apart.
    int64_t event = (int64_t)awaited + 1;
    gpu->event_count++;

    host_call record = host_api_call(gpu->host, "cudaEventRecord_v3020", 1500);
    OUTPUT_ROW(gpu->host->output, TABLE_CUDA_EVENTS, NULL, gpu->id, stream_numbers[awaited],
               record.correlation, gpu->host->global_pid, event, gpu->event_count);

    host_call wait = host_api_call(gpu->host, "cudaStreamWaitEvent_v3020", 1200);
    OUTPUT_ROW(gpu->host->output, TABLE_WAITS, NULL,
               WORK_VALUES(gpu, waiting, wait.start, wait.end, wait.correlation),
               WAIT_STREAM_FOR_EVENT, event, gpu->event_count);
    gpu->free_at[waiting] = later(gpu->free_at[waiting], gpu->free_at[awaited]);
}
