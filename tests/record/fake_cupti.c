/* A CUDA driver and CUPTI in one, for the Python scripts to drive through ctypes. As the real one
 * does, it gives records only of the kinds that were enabled, and hands over a buffer when that is
 * full or flushed; one with an incomplete record, only when the flush is forced. Its records are
 * larger than the part that we declare. */
#include "record/cuda/cupti.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT(name, parameters)                                                                   \
    PTM_ENTRY_POINT int name parameters;                                                           \
    int name parameters

enum { RECORD_SIZE = 216, RECORD_ALIGNMENT = 8 };
enum { DEVICE = 3, CONTEXT = 1, STREAM = 7, INVALID_PARAMETER = 1 };

static const char *const call_names[] = {
    "cudaLaunchKernel_v7000", "cudaGraphLaunch_v10000",      "cudaMemcpyAsync_v3020",
    "cudaMemsetAsync_v3020",  "cudaStreamSynchronize_v3020", "__cudaLaunchKernel_v13000"};
enum { LAUNCH, GRAPH_LAUNCH, COPY, FILL, SYNCHRONIZE, CHEVRONS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ptm_cupti_request request;
static ptm_cupti_complete complete;
static uint64_t (*now)(void);
static uint64_t enabled, gpu_free_at;
static uint8_t *buffer;
static size_t size, used;
static _Atomic size_t dropped;
static uint32_t correlation;
static bool is_taken, has_system_ids, is_incomplete;
static const ptm_cupti_place place = {DEVICE, CONTEXT, STREAM};

static void hand_over(void) {
    if (buffer)
        complete(NULL, 0, buffer, size, used);
    buffer = NULL;
    used = 0;
    is_incomplete = false;
}

static void emit(const void *record, size_t record_size) {
    pthread_mutex_lock(&lock);
    uint32_t kind = *(const uint32_t *)record;
    if (!kind || enabled >> kind & 1) {
        if (used + RECORD_SIZE > size)
            hand_over();
        if (!buffer)
            request(&buffer, &size, &(size_t){0});
        if ((uintptr_t)buffer % RECORD_ALIGNMENT)
            abort();
        is_incomplete = is_incomplete || !kind;
        dropped += !buffer;
        if (buffer)
            memcpy(memset(buffer + used, 0xAB, RECORD_SIZE), record, record_size);
        used += buffer ? RECORD_SIZE : 0;
    }
    pthread_mutex_unlock(&lock);
}

#define EMIT(type, ...) emit(&(ptm_cupti_##type){__VA_ARGS__}, sizeof(ptm_cupti_##type))

static ptm_cupti_span call(uint32_t kind, uint32_t function) {
    ptm_cupti_span span = {now ? now() : 0, now ? now() : 0};
    EMIT(call, kind, function, span, (uint32_t)getpid(), has_system_ids ? (uint32_t)gettid() : 1,
         ++correlation, 0);
    return span;
}

static ptm_cupti_span run_for(uint64_t ns) {
    uint64_t start = now && now() > gpu_free_at ? now() : gpu_free_at;
    return (ptm_cupti_span){start, gpu_free_at = start + ns};
}

/* CUPTI keeps its own copies, which outlast the records. */
static const char *keep(const char *name) {
    static char names[1 << 16];
    static size_t filled;
    const char *kept = memcpy(names + filled, name, strlen(name) + 1);
    filled += strlen(name) + 1;
    return kept;
}

/* Work of 0 ns gets no times. */
static void run_kernel(const char *name, uint64_t ns, uint64_t node) {
    EMIT(kernel, PTM_CUPTI_CONCURRENT_KERNEL, .span = ns ? run_for(ns) : (ptm_cupti_span){0},
         .place = place, .grid = {4, 2, 1}, .block = {128, 1, 1}, .correlation = correlation,
         .name = name, .graph_node = node);
}

EXPORT(init, (bool under_other_profiler)) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    is_taken = under_other_profiler;
    if (path)
        ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
    EMIT(device, PTM_CUPTI_DEVICE, .device = DEVICE, .name = "Fake GPU");
    EMIT(context, PTM_CUPTI_CONTEXT, CONTEXT, DEVICE);
    call(PTM_CUPTI_DRIVER, 0);
    return 0;
}

EXPORT(launch, (const char *name, int ns, int times)) {
    name = keep(name);
    for (int i = 0; i < times; i++) {
        call(PTM_CUPTI_RUNTIME, LAUNCH);
        run_kernel(name, (uint64_t)ns, 0);
    }
    return 0;
}

/* As CUDA 13 makes the call for <<<>>>. */
EXPORT(launch_and_lose_the_kernel, (void)) {
    call(PTM_CUPTI_RUNTIME, CHEVRONS);
    return 0;
}

/* A record that its thread has only begun has no kind yet. */
EXPORT(begin_record, (void)) {
    EMIT(context, .kind = 0);
    return 0;
}

EXPORT(launch_graph, (const char *name, int ns, int nodes)) {
    name = keep(name);
    call(PTM_CUPTI_RUNTIME, GRAPH_LAUNCH);
    for (int node = 1; node <= nodes; node++)
        run_kernel(name, (uint64_t)ns, (uint64_t)node);
    return 0;
}

/* An upload from pageable memory, a copy to a peer, and a fill. */
EXPORT(transfer, (int bytes)) {
    call(PTM_CUPTI_RUNTIME, COPY);
    EMIT(copy, {PTM_CUPTI_MEMCPY, 1, 1, 3, 0, (uint64_t)bytes, run_for(300)}, place,
         .correlation = correlation);
    call(PTM_CUPTI_RUNTIME, COPY);
    EMIT(peer_copy, {PTM_CUPTI_MEMCPY2, 10, 3, 3, 0, (uint64_t)bytes * 2, run_for(200)}, place,
         .correlation = correlation);
    call(PTM_CUPTI_RUNTIME, FILL);
    EMIT(fill, PTM_CUPTI_MEMSET, 0, (uint64_t)bytes * 3, run_for(100), place, correlation,
         .memory = 3);
    return 0;
}

EXPORT(synchronize, (void)) {
    ptm_cupti_span span = call(PTM_CUPTI_RUNTIME, SYNCHRONIZE);
    EMIT(wait, PTM_CUPTI_SYNCHRONIZATION, 3, span, correlation, CONTEXT, STREAM, UINT32_MAX);
    return 0;
}

EXPORT(drop, (int records)) {
    dropped += (size_t)records;
    return 0;
}

EXPORT(cuptiSubscribe, (void **out_subscriber, ptm_cupti_callback callback, void *user)) {
    *out_subscriber = user;
    return is_taken ? PTM_CUPTI_MULTIPLE_SUBSCRIBERS : !callback;
}

EXPORT(cuptiGetResultString, (int result, const char **out_text)) {
    *out_text = result ? "CUPTI_ERROR_UNKNOWN" : "CUPTI_SUCCESS";
    return 0;
}

EXPORT(cuptiGetCallbackName, (int domain, uint32_t id, const char **out_name)) {
    *out_name = domain == PTM_CUPTI_DRIVER_DOMAIN ? "cuMemAlloc_v2" : call_names[id];
    return 0;
}

EXPORT(cuptiSetThreadIdType, (int type)) {
    has_system_ids = type == PTM_CUPTI_SYSTEM_THREAD_IDS;
    return enabled ? INVALID_PARAMETER : 0;
}

EXPORT(cuptiActivityRegisterTimestampCallback, (uint64_t(*clock)(void))) {
    now = clock;
    return enabled ? INVALID_PARAMETER : 0;
}

EXPORT(cuptiActivityRegisterCallbacks, (ptm_cupti_request lend, ptm_cupti_complete take)) {
    request = lend;
    complete = take;
    return 0;
}

EXPORT(cuptiActivityEnable, (int kind)) {
    enabled |= UINT64_C(1) << kind;
    return 0;
}

EXPORT(cuptiActivityFlushAll, (uint32_t flags)) {
    pthread_mutex_lock(&lock);
    if (!is_incomplete || flags & PTM_CUPTI_FLUSH_FORCED)
        hand_over();
    pthread_mutex_unlock(&lock);
    return flags > PTM_CUPTI_FLUSH_FORCED;
}

EXPORT(cuptiActivityGetNextRecord, (const uint8_t *records, size_t valid, const uint8_t **record)) {
    *record = *record ? *record + RECORD_SIZE : records;
    if (*record >= records + valid)
        return PTM_CUPTI_MAX_LIMIT_REACHED;
    return memcmp(*record, &(uint32_t){0}, sizeof(uint32_t)) != 0 ? 0 : PTM_CUPTI_INVALID_KIND;
}

EXPORT(cuptiActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *out_count)) {
    *out_count = context || stream ? 0 : atomic_exchange(&dropped, 0);
    return 0;
}
