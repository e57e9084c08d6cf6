// The ranks advance in turns, an operator at a time. That lets an all-reduce wait for the slowest,
// and it interleaves rows and pages in the file as a real exporter does.
#include "generate/workload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "generate/gpu.h"
#include "generate/operators.h"

enum {
    RANKS = 2,
    LAYERS = 6,
    SAMPLE_STEPS = 20,
    FIRST_PID = 4100,
    BATCH_BYTES = 8 << 20,
    LAYER_ALL_REDUCE_US = 640,
    EMBEDDING_ALL_REDUCE_US = 1900
};

typedef struct {
    host_process host;
    gpu_device gpu;
    int64_t sequence;
    int64_t operator_count;
} rank_state;

// PyTorch makes each operator's range unique with these suffixes.
static void push_operator(rank_state *rank, const char *name) {
    host_push(&rank->host, "%s, seq = %" PRId64 ", op_id = %" PRId64, name, ++rank->sequence,
              ++rank->operator_count);
}

static void push_helper(rank_state *rank, const char *name) {
    host_push(&rank->host, "%s, op_id = %" PRId64, name, ++rank->operator_count);
}

static void run_operator(rank_state *rank, const operator_info *info) {
    host_process *host = &rank->host;
    host_compute(host, MICROSECONDS(14));
    push_operator(rank, info->name);
    for (int i = 0; i < OPERATOR_MAX_HELPERS && info->helpers[i]; i++) {
        push_helper(rank, info->helpers[i]);
        host_pop(host);
    }
    push_operator(rank, info->inner);
    if (info->fill_bytes)
        gpu_fill(&rank->gpu, info->fill_bytes);
    if (info->copy_bytes)
        gpu_copy(&rank->gpu, COPY_DEVICE_TO_DEVICE, info->copy_bytes);
    // The libraries behind the large kernels ask this before each launch.
    if (kernels[info->kernel].shared_bytes > 1024)
        host_api_call(host, "cudaStreamIsCapturing_v10000", 600);
    gpu_launch(&rank->gpu, info->kernel, MICROSECONDS(info->kernel_us));
    host_pop(host);
    host_pop(host);
}

static void run_operators(rank_state *ranks, const operator_info *list) {
    for (const operator_info *info = list; info->name; info++)
        for (int i = 0; i < RANKS; i++)
            run_operator(&ranks[i], info);
}

static void push_phase(rank_state *ranks, const char *name) {
    for (int i = 0; i < RANKS; i++)
        host_push(&ranks[i].host, "%s", name);
}

static void pop_phase(rank_state *ranks) {
    for (int i = 0; i < RANKS; i++)
        host_pop(&ranks[i].host);
}

static void hand_over(rank_state *ranks, thread_id next) {
    for (int i = 0; i < RANKS; i++)
        host_hand_over(&ranks[i].host, next);
}

static void all_reduce(rank_state *ranks, int duration_us) {
    gpu_pending pending[RANKS];
    int64_t last_start = 0;
    for (int i = 0; i < RANKS; i++) {
        push_helper(&ranks[i], "nccl:all_reduce");
        gpu_stream_wait(&ranks[i].gpu, STREAM_COMMUNICATION, STREAM_COMPUTE);
        pending[i] = gpu_launch_all_reduce(&ranks[i].gpu);
        host_pop(&ranks[i].host);
        if (pending[i].start > last_start)
            last_start = pending[i].start;
    }
    int64_t end = last_start + host_jitter(&ranks[0].host, MICROSECONDS(duration_us));
    for (int i = 0; i < RANKS; i++)
        gpu_finish_all_reduce(&ranks[i].gpu, pending[i], end + host_random(&ranks[i].host, 2000));
}

// The GPU has nothing to do meanwhile, and now and then the loader is late.
static void load_batch(rank_state *rank) {
    host_process *host = &rank->host;
    host_push(host, "load batch");
    host_os_call(host, "poll", MICROSECONDS(host_random(host, 12) == 0 ? 6000 : 900));
    host_os_call(host, "read", MICROSECONDS(350));
    host_compute(host, MICROSECONDS(400));
    push_operator(rank, "aten::to");
    push_helper(rank, "aten::copy_");
    gpu_copy(&rank->gpu, COPY_HOST_TO_DEVICE, BATCH_BYTES);
    gpu_synchronize(&rank->gpu);
    host_pop(host);
    host_pop(host);
    host_pop(host);
}

static void forward(rank_state *ranks) {
    push_phase(ranks, "forward");
    run_operators(ranks, embedding_forward);
    for (int layer = 0; layer < LAYERS; layer++)
        run_operators(ranks, layer_forward);
    run_operators(ranks, loss_forward);
    pop_phase(ranks);
}

// The main thread holds the range and sleeps, while the autograd thread launches the work. Each
// layer's all-reduce hides behind the next layer; the last has nothing to hide behind.
static void backward(rank_state *ranks) {
    push_phase(ranks, "backward");
    hand_over(ranks, THREAD_AUTOGRAD);
    run_operators(ranks, loss_backward);
    for (int layer = 0; layer < LAYERS; layer++) {
        run_operators(ranks, layer_backward);
        all_reduce(ranks, LAYER_ALL_REDUCE_US);
    }
    run_operators(ranks, embedding_backward);
    all_reduce(ranks, EMBEDDING_ALL_REDUCE_US);
    for (int i = 0; i < RANKS; i++)
        gpu_stream_wait(&ranks[i].gpu, STREAM_COMPUTE, STREAM_COMMUNICATION);
    hand_over(ranks, THREAD_MAIN);
    pop_phase(ranks);
}

// Reading a number back stops the host until the GPU has caught up.
static void read_scalar(rank_state *rank) {
    push_operator(rank, "aten::item");
    gpu_copy(&rank->gpu, COPY_DEVICE_TO_HOST, 4);
    gpu_synchronize(&rank->gpu);
    host_pop(&rank->host);
}

// The check for overflow drains the queue, so the small kernels after it wait for the host.
static void optimize(rank_state *ranks) {
    push_phase(ranks, "optimizer");
    for (int i = 0; i < RANKS; i++)
        read_scalar(&ranks[i]);
    for (int layer = 0; layer < LAYERS; layer++)
        run_operators(ranks, parameter_update);
    pop_phase(ranks);
}

// The first step is slow, as the allocator's pool is still empty.
static void warm_up(rank_state *rank) {
    for (int i = 0; i < LAYERS; i++)
        host_api_call(&rank->host, "cudaMalloc_v3020", MICROSECONDS(1400));
}

static void run_step(rank_state *ranks, int64_t step) {
    for (int i = 0; i < RANKS; i++) {
        host_push(&ranks[i].host, "step %" PRId64, step);
        if (step == 0)
            warm_up(&ranks[i]);
        load_batch(&ranks[i]);
    }
    forward(ranks);
    backward(ranks);
    optimize(ranks);
    pop_phase(ranks);
    for (int i = 0; i < RANKS; i++) {
        host_os_call(&ranks[i].host, "write", MICROSECONDS(25));
        host_flush_ranges(&ranks[i].host);
    }
}

static void end_session(output_file *output, rank_state *ranks) {
    int64_t end = 0;
    for (int i = 0; i < RANKS; i++) {
        gpu_synchronize(&ranks[i].gpu);
        if (ranks[i].host.current->now > end)
            end = ranks[i].host.current->now;
    }
    OUTPUT_ROW(output, TABLE_ANALYSIS, NULL, end, end);
}

static bool wants_more(const output_file *output, workload_options options, int64_t steps) {
    return options.events ? output->event_count < options.events : steps < SAMPLE_STEPS;
}

int64_t workload_run(output_file *output, workload_options options) {
    rank_state *ranks = calloc(RANKS, sizeof *ranks);
    if (!ranks)
        return 0;
    for (int i = 0; i < RANKS; i++) {
        host_start(&ranks[i].host, output, FIRST_PID + i, options.seed * RANKS + (uint64_t)i);
        gpu_start(&ranks[i].gpu, &ranks[i].host, i);
        // Ranks do different work at start-up, so their operator ids differ.
        ranks[i].operator_count = 1000 + 362 * i;
    }
    int64_t steps = 0;
    do
        run_step(ranks, steps++);
    while (output_ok(output) && wants_more(output, options, steps));
    end_session(output, ranks);
    free(ranks);
    return steps;
}
