/* CUDA, through CUPTI's activity records. CUPTI fills buffers of ours, which go whole to the
 * writer's thread, so the program's threads decode nothing. */
#include "record/cuda/cupti.h"

#include "record/events.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    BUFFER_SIZE = 1 << 20,
    MOST_BUFFERS =
        256, /* past this, as when the disk stalls, CUPTI drops records and counts them */
    FLUSH_NS = 500 * PTM_MILLISECOND
};

typedef struct full_buffer {
    uint8_t *bytes;
    size_t used;
} full_buffer;

static ptm_cupti_library cupti;
static atomic_int buffer_count;
static atomic_bool is_recording;

/* CUPTI refuses a driver older than itself, and of two copies in a process only one can work. */
static void *find_library(void) {
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", PTM_CUPTI_PATH,
                                        "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so",
                                        "/usr/local/cuda/lib64/libcupti.so"};
    void *library = NULL;
    for (int may_load = 0; may_load < 2; may_load++)
        for (size_t i = 0; !library && i < PTM_LENGTH(names); i++)
            if (names[i][0])
                library = dlopen(names[i], RTLD_LAZY | (may_load ? 0 : RTLD_NOLOAD));
    return library;
}

#define FIND(member, library, symbol)                                                              \
    (cupti.member = (__typeof__(cupti.member))ptm_find_function(library, symbol))
#define NEED(name, parameters) FIND(name, library, "cupti" #name) &&

static bool load(void) {
    void *library = find_library();
    if (!library)
        return false;
    FIND(ActivityEnableRuntimeApi, library, "cuptiActivityEnableRuntimeApi");
    return PTM_CUPTI_FUNCTIONS(NEED) true;
}

static void free_buffer(uint8_t *bytes) {
    buffer_count -= bytes != NULL;
    free(bytes);
}

static void lend_buffer(uint8_t **out_buffer, size_t *out_size, size_t *out_most_records) {
    *out_buffer = buffer_count < MOST_BUFFERS ? malloc(BUFFER_SIZE) : NULL;
    *out_size = *out_buffer ? BUFFER_SIZE : 0;
    *out_most_records = 0;
    buffer_count += *out_buffer != NULL;
}

static void write_buffer(void *user, ptm_journal *journal, const void *message) {
    (void)user;
    const full_buffer *full = message;
    ptm_cupti_decode(&cupti, journal, full->bytes, full->used);
    free_buffer(full->bytes);
}

/* Reading the count resets it. */
static void note_drops(void *context, uint32_t stream) {
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == 0)
        ptm_post_note("dropped_records", (int64_t)dropped, "CUPTI had no room for them");
}

static void take_buffer(void *context, uint32_t stream, uint8_t *bytes, size_t size, size_t used) {
    (void)size;
    if (!used ||
        !ptm_session_post(write_buffer, &(full_buffer){bytes, used}, sizeof(full_buffer), NULL))
        free_buffer(bytes);
    note_drops(context, stream);
}

/* A flush that is forced gives up the records of running work too, without their times. */
static void collect(bool is_last) {
    static int64_t due_ns;
    if (!is_recording || (!is_last && ptm_host_ns() < due_ns))
        return;
    cupti.ActivityFlushAll(is_last ? PTM_CUPTI_FLUSH_FORCED : 0);
    note_drops(NULL, 0);
    due_ns = ptm_host_ns() + FLUSH_NS;
}

static uint64_t now(void) {
    return (uint64_t)ptm_host_ns();
}

static void ignore_callback(void *user, int domain, uint32_t id, const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static int enable_records(void) {
    static const int needed[] = {PTM_CUPTI_CONCURRENT_KERNEL, PTM_CUPTI_MEMCPY, PTM_CUPTI_MEMSET,
                                 PTM_CUPTI_RUNTIME, PTM_CUPTI_DRIVER};
    static const int wanted[] = {PTM_CUPTI_DEVICE, PTM_CUPTI_CONTEXT, PTM_CUPTI_MEMCPY2,
                                 PTM_CUPTI_SYNCHRONIZATION};
    /* Frameworks make several of these for each launch, and a record costs more than the call. */
    static const uint32_t trivial[] = {PTM_CUPTI_GET_LAST_ERROR, PTM_CUPTI_PEEK_AT_LAST_ERROR,
                                       PTM_CUPTI_SET_DEVICE, PTM_CUPTI_GET_DEVICE};
    int error = 0;
    for (size_t i = 0; !error && i < PTM_LENGTH(needed); i++)
        error = cupti.ActivityEnable(needed[i]);
    for (size_t i = 0; !error && i < PTM_LENGTH(wanted); i++)
        cupti.ActivityEnable(wanted[i]);
    for (size_t i = 0; !error && cupti.ActivityEnableRuntimeApi && i < PTM_LENGTH(trivial); i++)
        cupti.ActivityEnableRuntimeApi(trivial[i], 0);
    return error;
}

/* Returns why it could not, or NULL. Subscribing is only to learn whether CUPTI is taken. */
static const char *start_cupti(void) {
    void *subscriber;
    int error = cupti.Subscribe(&subscriber, ignore_callback, NULL);
    if (error == PTM_CUPTI_MULTIPLE_SUBSCRIBERS)
        return "another profiler, such as Nsight or PyTorch's, holds CUPTI: run without it";
    error = error ? error : cupti.SetThreadIdType(PTM_CUPTI_SYSTEM_THREAD_IDS);
    error = error ? error : cupti.ActivityRegisterTimestampCallback(now);
    error = error ? error : cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
    error = error ? error : enable_records();
    if (!error)
        return NULL;
    static char failure[128];
    const char *code = NULL;
    cupti.GetResultString(error, &code);
    snprintf(failure, sizeof failure,
             "CUPTI gave %s: the driver may be missing, or older than CUPTI",
             code ? code : "no reason");
    return failure;
}

int InitializeInjection(void) {
    static atomic_bool has_run;
    if (atomic_exchange(&has_run, true))
        return 1;
    /* CUPTI is loaded first, so that its exit handlers run after ours. */
    bool is_loaded = load();
    if (!ptm_session_open(collect))
        return 1;
    const char *failure =
        is_loaded ? start_cupti()
                  : "there is no libcupti.so.13 or .12: add its folder to LD_LIBRARY_PATH";
    is_recording = !failure;
    if (failure) {
        ptm_session_complain("CUDA is not being recorded", failure);
        ptm_post_note("session_failed", 1, failure);
    }
    return 1;
}
