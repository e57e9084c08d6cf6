/* The part of CUPTI that we use. The library is loaded at run time, and may be the program's own
 * copy of CUDA 12 or 13, so each record is declared only as far as those agree.
 * tests/record/layouts.c holds all of this against NVIDIA's headers. */
#ifndef PTM_RECORD_CUDA_CUPTI_H
#define PTM_RECORD_CUDA_CUPTI_H

#include "record/session.h"

enum {
    PTM_CUPTI_MAX_LIMIT_REACHED = 12,
    PTM_CUPTI_INVALID_KIND = 21,
    PTM_CUPTI_MULTIPLE_SUBSCRIBERS = 39
};
enum { PTM_CUPTI_FLUSH_FORCED = 1, PTM_CUPTI_SYSTEM_THREAD_IDS = 1 };
enum { PTM_CUPTI_DRIVER_DOMAIN = 1, PTM_CUPTI_RUNTIME_DOMAIN = 2 };

/* Runtime calls that only read or set a variable of the thread. */
enum {
    PTM_CUPTI_GET_LAST_ERROR = 10,
    PTM_CUPTI_PEEK_AT_LAST_ERROR = 11,
    PTM_CUPTI_SET_DEVICE = 16,
    PTM_CUPTI_GET_DEVICE = 17
};

enum {
    PTM_CUPTI_MEMCPY = 1,
    PTM_CUPTI_MEMSET = 2,
    PTM_CUPTI_DRIVER = 4,
    PTM_CUPTI_RUNTIME = 5,
    PTM_CUPTI_DEVICE = 8,
    PTM_CUPTI_CONTEXT = 9,
    PTM_CUPTI_CONCURRENT_KERNEL = 10,
    PTM_CUPTI_MEMCPY2 = 22,
    PTM_CUPTI_SYNCHRONIZATION = 38
};

/* When and where work ran. Every record of work has this at the same offset. */
typedef struct ptm_cupti_span {
    uint64_t start, end;
} ptm_cupti_span;

typedef struct ptm_cupti_place {
    uint32_t device, context, stream;
} ptm_cupti_place;

typedef struct ptm_cupti_kernel {
    uint32_t kind, unread[3];
    ptm_cupti_span span;
    uint64_t completed;
    ptm_cupti_place place;
    int32_t grid[3], block[3], memory_sizes[4];
    uint32_t correlation;
    int64_t grid_id;
    const char *name;
    uint64_t unread_too[4];
    uint64_t graph_node;
} ptm_cupti_kernel;

typedef struct ptm_cupti_copy_head {
    uint32_t kind;
    uint8_t direction, from_memory, to_memory, flags;
    uint64_t bytes;
    ptm_cupti_span span;
} ptm_cupti_copy_head;

typedef struct ptm_cupti_copy {
    ptm_cupti_copy_head head;
    ptm_cupti_place place;
    uint32_t correlation, unread[4];
    uint64_t graph_node;
} ptm_cupti_copy;

typedef struct ptm_cupti_peer_copy {
    ptm_cupti_copy_head head;
    ptm_cupti_place place;
    uint32_t peers[4], correlation;
    uint64_t unread;
    uint64_t graph_node;
} ptm_cupti_peer_copy;

typedef struct ptm_cupti_fill {
    uint32_t kind, value;
    uint64_t bytes;
    ptm_cupti_span span;
    ptm_cupti_place place;
    uint32_t correlation;
    uint16_t flags, memory;
    uint64_t unread;
    uint64_t graph_node;
} ptm_cupti_fill;

typedef struct ptm_cupti_call {
    uint32_t kind, function;
    ptm_cupti_span span;
    uint32_t process, thread, correlation, result;
} ptm_cupti_call;

typedef struct ptm_cupti_wait {
    uint32_t kind, type;
    ptm_cupti_span span;
    uint32_t correlation, context, stream, event;
} ptm_cupti_wait;

typedef struct ptm_cupti_context {
    uint32_t kind, context, device;
} ptm_cupti_context;

typedef struct ptm_cupti_device {
    uint32_t kind, unread[27], device, unread_too[5];
    const char *name;
} ptm_cupti_device;

typedef void (*ptm_cupti_request)(uint8_t **out_buffer, size_t *out_size, size_t *out_most_records);
typedef void (*ptm_cupti_complete)(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                   size_t used);
typedef void (*ptm_cupti_callback)(void *user, int domain, uint32_t id, const void *data);

/* X(name, parameters). Each returns 0 or an error. */
#define PTM_CUPTI_FUNCTIONS(X)                                                                     \
    X(Subscribe, (void **out_subscriber, ptm_cupti_callback callback, void *user))                 \
    X(GetResultString, (int result, const char **out_text))                                        \
    X(GetCallbackName, (int domain, uint32_t id, const char **out_name))                           \
    X(SetThreadIdType, (int type))                                                                 \
    X(ActivityRegisterTimestampCallback, (uint64_t(*now)(void)))                                   \
    X(ActivityRegisterCallbacks, (ptm_cupti_request request, ptm_cupti_complete complete))         \
    X(ActivityEnable, (int kind))                                                                  \
    X(ActivityFlushAll, (uint32_t flags))                                                          \
    X(ActivityGetNextRecord, (uint8_t * buffer, size_t used, const uint32_t **record))             \
    X(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *out_count))

typedef struct ptm_cupti_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are a declarator's parts. */
#define PTM_CUPTI_MEMBER(name, parameters) int(*name) parameters;
    PTM_CUPTI_FUNCTIONS(PTM_CUPTI_MEMBER)
    int (*ActivityEnableRuntimeApi)(uint32_t id, uint8_t enable); /* may be NULL */
} ptm_cupti_library;

/* The driver calls this from cuInit. */
PTM_ENTRY_POINT int InitializeInjection(void);

/* Turns a buffer of records into rows. Only the writer's thread may call it. */
void ptm_cupti_decode(const ptm_cupti_library *cupti, ptm_journal *journal, uint8_t *buffer,
                      size_t used);

#endif
