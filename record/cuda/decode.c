/* CUPTI's records, as rows. Their times are already the host's. */
#include "record/cuda/cupti.h"

#include "common/checksum.h"
#include "common/cuda_names.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_SLOTS = 4096, CONTEXT_SLOTS = 256, LONGEST_CALL_NAME = 128, VERSION_DIGITS = 4 };

typedef struct decoding {
    const ptm_cupti_library *cupti;
    ptm_journal *journal;
    int64_t invalid;
    int64_t last_call_ns; /* of the buffer so far, or 0 */
} decoding;

/* Demangling takes microseconds, and classing a call tens of comparisons. */
typedef struct known_name {
    uint64_t key;
    ptm_journal_id name;
    const char *kind;
} known_name;

static known_name kernel_names[NAME_SLOTS], call_names[NAME_SLOTS];

/* A wait names only its context. */
static struct {
    uint32_t context;
    ptm_journal_id device;
} contexts[CONTEXT_SLOTS];

/* Zeros mark work that had not run when its buffer was given up. */
static bool is_wanted(decoding *job, ptm_cupti_span span) {
    bool is_valid = span.start && span.end >= span.start && span.end <= INT64_MAX;
    job->invalid += !is_valid && ptm_session_wants(ptm_host_ns());
    return is_valid && ptm_session_wants((int64_t)span.start);
}

static ptm_journal_event event_of(ptm_journal_id type, ptm_cupti_span span, uint32_t correlation) {
    return (ptm_journal_event){type, (int64_t)span.start, (int64_t)(span.end - span.start),
                               .link = correlation};
}

static ptm_journal_id define_context(const decoding *job, uint32_t context, uint32_t device) {
    contexts[context % CONTEXT_SLOTS].context = context;
    return contexts[context % CONTEXT_SLOTS].device =
               ptm_journal_define_device(job->journal, (ptm_journal_device){.number = device});
}

static void add_work(const decoding *job, ptm_journal_work_type *type, ptm_cupti_span span,
                     ptm_cupti_place place, uint32_t correlation, uint64_t graph_node) {
    ptm_journal_id device = define_context(job, place.context, place.device);
    type->queue = ptm_journal_define_queue(
        job->journal, (ptm_journal_queue){device, 0, place.context, place.stream});
    if (graph_node)
        type->graph_node = (int64_t)graph_node;
    ptm_journal_event work =
        event_of(ptm_journal_define_work(job->journal, type), span, correlation);
    ptm_journal_add_work(job->journal, &work);
}

/* To be freed, or NULL. A process gets only one libstdc++, and the program may need a newer one
 * than we would find, so it is not loaded until C++ kernels have run. */
static char *demangle(const char *symbol) {
    typedef char *(*demangler)(const char *name, char *room, size_t *size, int *out_status);
    static demangler function;
    static bool has_looked;
    /* Unasked, the demangler would take a kernel named `f` for the type float. */
    if (strncmp(symbol, "_Z", 2) != 0)
        return NULL;
    void *library = has_looked ? NULL : ptm_load_library("libstdc++.so.6");
    has_looked = true;
    if (library)
        function = (demangler)ptm_find_function(library, "__cxa_demangle");
    return function ? function(symbol, NULL, NULL, &(int){0}) : NULL;
}

static ptm_journal_id kernel_name(const decoding *job, const char *symbol) {
    uint64_t key = ptm_checksum(symbol, strlen(symbol));
    known_name *known = &kernel_names[key % NAME_SLOTS];
    if (known->key != key || !known->name) {
        char *plain = demangle(symbol);
        *known = (known_name){key, ptm_journal_define_string(job->journal, plain ? plain : symbol),
                              NULL};
        free(plain);
    }
    return known->name;
}

static void add_kernel(decoding *job, const ptm_cupti_kernel *kernel) {
    if (!is_wanted(job, kernel->span))
        return;
    ptm_journal_work_type type = ptm_journal_work_type_of("kernel");
    type.name = kernel_name(job, kernel->name ? kernel->name : "kernel");
    for (int axis = 0; axis < 3; axis++) {
        type.grid[axis] = kernel->grid[axis];
        type.block[axis] = kernel->block[axis];
    }
    add_work(job, &type, kernel->span, kernel->place, kernel->correlation, kernel->graph_node);
}

/* CUPTI counts memories from 1, with 0 for unknown. */
static ptm_journal_id memory_name(const decoding *job, int64_t memory) {
    return ptm_journal_define_string(job->journal, ptm_cuda_memory_label(memory - 1));
}

static void add_copy(decoding *job, const ptm_cupti_copy_head *copy, ptm_cupti_place place,
                     uint32_t correlation, uint64_t graph_node) {
    if (!is_wanted(job, copy->span))
        return;
    const char *direction = ptm_cuda_copy_label(copy->direction);
    ptm_journal_work_type type = ptm_journal_work_type_of("copy");
    type.name = ptm_journal_define_string(job->journal, direction ? direction : "Unknown");
    type.from_memory = memory_name(job, copy->from_memory);
    type.to_memory = memory_name(job, copy->to_memory);
    type.bytes = (int64_t)copy->bytes;
    add_work(job, &type, copy->span, place, correlation, graph_node);
}

static void add_fill(decoding *job, const ptm_cupti_fill *fill) {
    if (!is_wanted(job, fill->span))
        return;
    ptm_journal_work_type type = ptm_journal_work_type_of("fill");
    type.name = ptm_journal_define_string(job->journal, "Memset");
    type.to_memory = memory_name(job, fill->memory);
    type.bytes = (int64_t)fill->bytes;
    add_work(job, &type, fill->span, fill->place, fill->correlation, fill->graph_node);
}

/* CUPTI calls cudaLaunchKernel "cudaLaunchKernel_v7000", while cuMemAlloc_v2 is a real name. */
static known_name describe_call(const decoding *job, int domain, uint32_t function) {
    static const char *const kinds[] = {"other", "launch", "copy",          "fill",
                                        "sync",  "memory", "begin_capture", "end_capture"};
    const char *given = NULL;
    char name[LONGEST_CALL_NAME];
    if (job->cupti->GetCallbackName(domain, function, &given) == 0 && given)
        snprintf(name, sizeof name, "%s", given);
    else
        snprintf(name, sizeof name, "CUDA call %u", function);
    char *ending = strrchr(name, '_');
    if (ending && ending[1] == 'v' && strspn(ending + 2, "0123456789") >= VERSION_DIGITS)
        *ending = '\0';
    return (known_name){.name = ptm_journal_define_string(job->journal, name),
                        .kind = kinds[ptm_call_kind_of(name)]};
}

static void add_call(decoding *job, const ptm_cupti_call *call) {
    job->last_call_ns = (int64_t)call->span.start;
    if (!is_wanted(job, call->span))
        return;
    bool is_driver = call->kind == PTM_CUPTI_DRIVER;
    uint64_t key = (uint64_t)call->function * 2 + is_driver;
    known_name *known = &call_names[key % NAME_SLOTS];
    if (known->key != key || !known->kind) {
        *known = describe_call(job, is_driver ? PTM_CUPTI_DRIVER_DOMAIN : PTM_CUPTI_RUNTIME_DOMAIN,
                               call->function);
        known->key = key;
    }
    ptm_journal_call_type type = {
        known->kind, known->name,
        ptm_journal_define_thread(job->journal, (ptm_journal_thread){.number = call->thread}),
        call->result};
    ptm_journal_event event =
        event_of(ptm_journal_define_call(job->journal, type), call->span, call->correlation);
    ptm_journal_add_call(job->journal, &event);
}

static void add_wait(decoding *job, const ptm_cupti_wait *wait) {
    static const char *const kinds[] = {"unknown", "event", "queue_on_event", "queue", "device"};
    if (!is_wanted(job, wait->span))
        return;
    ptm_journal_wait_type type = {.kind = kinds[wait->type < PTM_LENGTH(kinds) ? wait->type : 0]};
    if (contexts[wait->context % CONTEXT_SLOTS].context == wait->context)
        type.device = contexts[wait->context % CONTEXT_SLOTS].device;
    if (type.device && wait->stream != UINT32_MAX)
        type.queue = ptm_journal_define_queue(
            job->journal, (ptm_journal_queue){type.device, 0, wait->context, wait->stream});
    ptm_journal_event event =
        event_of(ptm_journal_define_wait(job->journal, type), wait->span, wait->correlation);
    ptm_journal_add_wait(job->journal, &event);
}

static void add_device(const decoding *job, const ptm_cupti_device *device) {
    ptm_journal_id name = ptm_journal_define_string(job->journal, device->name);
    ptm_journal_define_device(job->journal, (ptm_journal_device){device->device, name});
}

static void add_record(decoding *job, const void *record) {
    const ptm_cupti_copy *copy = record;
    const ptm_cupti_peer_copy *peer = record;
    const ptm_cupti_context *context = record;
    switch (*(const uint32_t *)record) {
    case PTM_CUPTI_CONCURRENT_KERNEL:
        add_kernel(job, record);
        break;
    case PTM_CUPTI_MEMCPY:
        add_copy(job, &copy->head, copy->place, copy->correlation, copy->graph_node);
        break;
    case PTM_CUPTI_MEMCPY2:
        add_copy(job, &peer->head, peer->place, peer->correlation, peer->graph_node);
        break;
    case PTM_CUPTI_MEMSET:
        add_fill(job, record);
        break;
    case PTM_CUPTI_DRIVER:
    case PTM_CUPTI_RUNTIME:
        add_call(job, record);
        break;
    case PTM_CUPTI_SYNCHRONIZATION:
        add_wait(job, record);
        break;
    case PTM_CUPTI_CONTEXT:
        define_context(job, context->context, context->device);
        break;
    case PTM_CUPTI_DEVICE:
        add_device(job, record);
        break;
    default:
        break;
    }
}

/* A forced flush gives up buffers that are still being written, and cuptiActivityGetNextRecord
 * stops at an incomplete record. That is the usual end when the program outlasts the window. */
static bool has_lost_the_rest(const decoding *job, int result) {
    if (result != PTM_CUPTI_INVALID_KIND)
        return result != PTM_CUPTI_MAX_LIMIT_REACHED;
    return (job->last_call_ns ? job->last_call_ns : ptm_host_ns()) < ptm_session_window().until;
}

void ptm_cupti_decode(const ptm_cupti_library *cupti, ptm_journal *journal, uint8_t *buffer,
                      size_t used) {
    decoding job = {.cupti = cupti, .journal = journal};
    const uint32_t *record = NULL;
    int result;
    while ((result = cupti->ActivityGetNextRecord(buffer, used, &record)) == 0)
        add_record(&job, record);
    ptm_journal_add_note(journal, "invalid_times", job.invalid, "CUPTI gave them no times");
    ptm_journal_add_note(journal, "dropped_records", has_lost_the_rest(&job, result),
                         "or more: CUPTI could not read the rest of a buffer");
}
