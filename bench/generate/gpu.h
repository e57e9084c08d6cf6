// A simulated GPU and the CUDA calls that drive it. Work starts once its launch has returned and
// its stream is free, so idle time and overlap follow from what the host does.
#ifndef GENERATE_GPU_H
#define GENERATE_GPU_H

#include "generate/host.h"
#include "generate/kernels.h"

typedef enum { STREAM_COMPUTE, STREAM_COMMUNICATION, STREAM_COUNT } stream_id;

typedef struct {
    host_process *host;
    int64_t id;
    int64_t free_at[STREAM_COUNT];
    int64_t kernel_count;
    int64_t event_count;
} gpu_device;

void gpu_start(gpu_device *gpu, host_process *host, int id);

// These use the compute stream. Copies from or to the host use pageable memory, and so block it.
void gpu_launch(gpu_device *gpu, kernel_id kernel, int64_t duration);
void gpu_fill(gpu_device *gpu, int64_t bytes);
void gpu_copy(gpu_device *gpu, int copy_kind, int64_t bytes);
void gpu_synchronize(gpu_device *gpu);

// Holds back one stream's later work until what the other has been given so far is done.
void gpu_stream_wait(gpu_device *gpu, stream_id waiting, stream_id awaited);

// An all-reduce cannot end until every rank has begun it, so it takes two steps: launch it on
// each GPU, and then finish each at a common end.
typedef struct {
    int64_t start;
    int64_t correlation;
} gpu_pending;

gpu_pending gpu_launch_all_reduce(gpu_device *gpu);
void gpu_finish_all_reduce(gpu_device *gpu, gpu_pending pending, int64_t end);

#endif
