// Times kernels on two CUDA streams, and a graph's launch.
//
//     cuda-example [FILE.passtime]
#include <passtime/timer_cuda.h>

#include <cstdio>
#include <cstdlib>

constexpr int frames = 100, blocks = 4096, threads = 256;

static __global__ void churn(float *values, int rounds) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    float x = static_cast<float>(index);
    for (int i = 0; i < rounds; i++)
        x = x * 0.999f + 1;
    values[index] = x;
}

static void check(cudaError_t error, const char *what) {
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s: %s\n", what, cudaGetErrorString(error));
        std::exit(1);
    }
}

static cudaGraphExec_t capture_update(cudaStream_t stream, float *values) {
    cudaGraph_t graph;
    cudaGraphExec_t update;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "beginning a capture");
    for (int i = 0; i < 8; i++)
        churn<<<blocks, threads, 0, stream>>>(values, 200);
    check(cudaStreamEndCapture(stream, &graph), "ending a capture");
    check(cudaGraphInstantiateWithFlags(&update, graph, 0), "making a graph");
    cudaGraphDestroy(graph);
    return update;
}

int main(int argc, char **argv) {
    cudaStream_t streams[2];
    float *values[2];
    for (int i = 0; i < 2; i++) {
        check(cudaStreamCreate(&streams[i]), "making a stream");
        check(cudaMalloc(&values[i], sizeof(float) * blocks * threads), "allocating");
    }
    cudaGraphExec_t update = capture_update(streams[0], values[0]);

    // If this fails the timer is null, and the program runs untimed.
    ptm_timer *timer;
    ptm_timer_options options = {};
    options.size = sizeof options;
    options.path = argc > 1 ? argv[1] : nullptr;
    options.log = [](void *, const char *text) { std::fprintf(stderr, "timer: %s\n", text); };
    ptm_cuda_create(nullptr, &options, &timer);
    const char *const texts[] = {"forward", "update", "prefetch"};
    const ptm_name names[] = {ptm_timer_name(timer, texts[0]), ptm_timer_name(timer, texts[1]),
                              ptm_timer_name(timer, texts[2])};

    for (int frame = 0; frame < frames; frame++) {
        ptm_timer_begin_frame(timer);
        ptm_pass pass = ptm_cuda_begin(timer, streams[0], names[0], PTM_NO_PARENT);
        churn<<<blocks, threads, 0, streams[0]>>>(values[0], 4000);
        ptm_cuda_end(timer, streams[0], pass);

        pass = ptm_cuda_begin(timer, streams[0], names[1], PTM_NO_PARENT);
        check(cudaGraphLaunch(update, streams[0]), "launching a graph");
        ptm_cuda_end(timer, streams[0], pass);

        pass = ptm_cuda_begin(timer, streams[1], names[2], PTM_NO_PARENT);
        churn<<<blocks, threads, 0, streams[1]>>>(values[1], 1000);
        ptm_cuda_end(timer, streams[1], pass);
        ptm_timer_end_frame(timer);

        // The program's own pacing. The timer needs none, but holds only three frames in flight.
        check(cudaDeviceSynchronize(), "running a frame");
    }
    check(cudaGetLastError(), "launching a kernel");

    ptm_timer_resolve(timer);
    int missing = 0;
    for (int i = 0; i < 3; i++) {
        ptm_pass_stats stats;
        ptm_reason reason = ptm_timer_stats(timer, names[i], &stats);
        if (reason == PTM_TIMED)
            std::printf("%-8s %8.3f ms\n", texts[i], static_cast<double>(stats.last_ns) / 1e6);
        else
            std::printf("%-8s %s\n", texts[i], ptm_reason_text(reason));
        missing += reason != PTM_TIMED;
    }
    return ptm_timer_destroy(timer) != PTM_TIMER_OK || missing;
}
