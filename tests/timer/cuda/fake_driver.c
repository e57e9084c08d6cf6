#include "tests/timer/cuda/fake_driver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { INVALID_CONTEXT = 201, INVALID_HANDLE = 400, LAUNCH_FAILED = 719, CAPTURE_ACTIVE = 1 };
enum { DEEPEST_CONTEXTS = 4 };

struct CUctx_st {
    int device;
};

/* During a hold, its times count from the hold's end, which is not yet known. */
struct CUstream_st {
    int64_t free_ns;
    bool is_held, is_captured;
};

struct CUevent_st {
    int64_t ns;
    bool is_recorded;
    ptm_cu_event next_held;
    bool is_held;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st only_context;
static struct CUstream_st streams[2];
static ptm_cu_event held_events;
static atomic_int objects, faults;
static _Atomic int64_t skipped_ns;
static const char *failing;
static int successes_left;

static _Thread_local ptm_cu_context contexts[DEEPEST_CONTEXTS + 1];
static _Thread_local int depth, capture_mode;

int64_t fake_cuda_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec + skipped_ns;
}

void fake_cuda_skip(int64_t ns) {
    skipped_ns += ns;
}

fake_cuda_counts fake_cuda_count(void) {
    return (fake_cuda_counts){objects, faults};
}

ptm_cu_context fake_cuda_context(void) {
    return &only_context;
}

ptm_cu_stream fake_cuda_stream(unsigned index) {
    return &streams[index];
}

void fake_cuda_fail(const char *function, int successes) {
    failing = function;
    successes_left = successes;
}

void fake_cuda_capture(ptm_cu_stream stream, bool on) {
    stream->is_captured = on;
}

static bool any_capture(void) {
    return streams[0].is_captured || streams[1].is_captured;
}

static int injected(const char *function) {
    if (!failing || strcmp(function, failing) != 0 || successes_left-- > 0)
        return PTM_CU_SUCCESS;
    failing = NULL;
    return LAUNCH_FAILED;
}

/* For the calls that need a context, and that a global-mode capture forbids. */
static int check(const char *function) {
    faults += !contexts[depth] || (any_capture() && capture_mode != PTM_CU_CAPTURE_RELAXED);
    return contexts[depth] ? injected(function) : INVALID_CONTEXT;
}

/* Returns when it ends. The caller has the lock. */
static int64_t occupy(ptm_cu_stream stream, int64_t ns) {
    int64_t now = stream->is_held ? 0 : fake_cuda_now();
    return stream->free_ns = (stream->free_ns > now ? stream->free_ns : now) + ns;
}

void fake_cuda_work(ptm_cu_stream stream, int64_t ns) {
    pthread_mutex_lock(&lock);
    occupy(stream, stream->is_captured ? 0 : ns);
    pthread_mutex_unlock(&lock);
}

static void wait_until(int64_t ns) {
    while (fake_cuda_now() < ns)
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

void fake_cuda_hold(void) {
    fake_cuda_finish();
    pthread_mutex_lock(&lock);
    streams[0] = streams[1] = (struct CUstream_st){.is_held = true};
    pthread_mutex_unlock(&lock);
}

void fake_cuda_finish(void) {
    int64_t now = fake_cuda_now();
    int64_t idle_ns = now;
    pthread_mutex_lock(&lock);
    for (; held_events; held_events = held_events->next_held) {
        held_events->ns += now;
        held_events->is_held = false;
    }
    for (ptm_cu_stream stream = streams; stream < streams + 2; stream++) {
        stream->free_ns += stream->is_held ? now : 0;
        stream->is_held = false;
        idle_ns = stream->free_ns > idle_ns ? stream->free_ns : idle_ns;
    }
    pthread_mutex_unlock(&lock);
    wait_until(idle_ns);
}

int cuCtxGetCurrent(ptm_cu_context *out_context) {
    *out_context = contexts[depth];
    return PTM_CU_SUCCESS;
}

int cuCtxPushCurrent_v2(ptm_cu_context context) {
    if (context != &only_context || depth == DEEPEST_CONTEXTS)
        return INVALID_CONTEXT;
    contexts[++depth] = context;
    return PTM_CU_SUCCESS;
}

int cuCtxPopCurrent_v2(ptm_cu_context *out_context) {
    faults += depth == 0;
    if (depth == 0)
        return INVALID_CONTEXT;
    *out_context = contexts[depth--];
    return PTM_CU_SUCCESS;
}

int cuCtxGetDevice(int *out_device) {
    *out_device = only_context.device;
    return check(__func__);
}

int cuDeviceGetName(char *name, int size, int device) {
    (void)snprintf(name, (size_t)size, "Fake GPU %d", device);
    return PTM_CU_SUCCESS;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    int old = capture_mode;
    capture_mode = *mode;
    *mode = old;
    return PTM_CU_SUCCESS;
}

static void *create(size_t size) {
    objects++;
    return calloc(1, size);
}

static int destroy(void *object) {
    objects--;
    free(object);
    return check(__func__);
}

/* A blocking stream would wait for the program's NULL stream. */
int cuStreamCreate(ptm_cu_stream *out_stream, unsigned flags) {
    int error = check(__func__);
    faults += flags != PTM_CU_STREAM_NON_BLOCKING;
    if (!error)
        *out_stream = create(sizeof **out_stream);
    return error;
}

int cuStreamDestroy_v2(ptm_cu_stream stream) {
    return destroy(stream);
}

int cuStreamIsCapturing(ptm_cu_stream stream, int *out_status) {
    if (!contexts[depth])
        return INVALID_CONTEXT;
    *out_status = stream && stream->is_captured ? CAPTURE_ACTIVE : PTM_CU_NOT_CAPTURING;
    return !stream && any_capture() ? PTM_CU_CAPTURE_IMPLICIT : PTM_CU_SUCCESS;
}

int cuEventCreate(ptm_cu_event *out_event, unsigned flags) {
    int error = check(__func__);
    faults += flags != 0;
    if (!error)
        *out_event = create(sizeof **out_event);
    return error;
}

int cuEventDestroy_v2(ptm_cu_event event) {
    return destroy(event);
}

int cuEventRecord(ptm_cu_event event, ptm_cu_stream stream) {
    if (!contexts[depth])
        return INVALID_CONTEXT;
    pthread_mutex_lock(&lock);
    faults += stream ? stream->is_captured : any_capture();
    stream = stream ? stream : &streams[0];
    int error = injected(__func__);
    if (!error) {
        faults += event->is_held; /* an earlier frame still needs it */
        event->ns = occupy(stream, FAKE_CUDA_EVENT_NS);
        event->is_recorded = true;
    }
    if (!error && stream->is_held && !event->is_held) {
        event->is_held = true;
        event->next_held = held_events;
        held_events = event;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

static struct CUevent_st look_at(ptm_cu_event event) {
    pthread_mutex_lock(&lock);
    struct CUevent_st copy = *event;
    pthread_mutex_unlock(&lock);
    return copy;
}

static bool is_pending(struct CUevent_st event) {
    return event.is_held || event.ns > fake_cuda_now();
}

int cuEventQuery(ptm_cu_event event) {
    int error = check(__func__);
    return !error && is_pending(look_at(event)) ? PTM_CU_NOT_READY : error;
}

/* It would never return during a hold. */
int cuEventSynchronize(ptm_cu_event event) {
    struct CUevent_st seen = look_at(event);
    faults += seen.is_held;
    wait_until(seen.ns);
    return check(__func__);
}

int cuEventElapsedTime(float *out_ms, ptm_cu_event start, ptm_cu_event end) {
    struct CUevent_st from = look_at(start);
    struct CUevent_st to = look_at(end);
    int error = check(__func__);
    if (error || !from.is_recorded || !to.is_recorded)
        return error ? error : INVALID_HANDLE;
    if (is_pending(from) || is_pending(to))
        return PTM_CU_NOT_READY;
    *out_ms = (float)((double)(to.ns - from.ns) / 1e6);
    return PTM_CU_SUCCESS;
}
