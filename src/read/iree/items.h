/* The items of an IREE profile (format 1.6), as they lie in the file. They start at any byte, so
 * the structs are packed. Each stops at the last field that we read; PTM_IREE_KINDS has the full
 * sizes. An absent ordinal or index is PTM_NO_ID, and an absent id is 0. */
#ifndef PTM_READ_IREE_ITEMS_H
#define PTM_READ_IREE_ITEMS_H

#include "base/basics.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "IREE profiles are read in place, which needs a little-endian machine"
#endif

#define PTM_IREE_ITEM struct __attribute__((packed, may_alias))

/* X(constant, the end of its content type, fixed size, tail). A tail follows the fixed part. Its
 * size is the sum of some 32-bit fields times a unit: the first field's offset, their number, and
 * the unit. Code objects and traces have tails too, which are skipped. */
#define PTM_IREE_KINDS(X)                                                                          \
    X(DEVICES, "devices", 32, 0, 0, 0)                                                             \
    X(QUEUES, "queues", 24, 0, 0, 0)                                                               \
    X(EXECUTABLES, "executables", 40, 0, 0, 0)                                                     \
    X(CODE_OBJECTS, "executable-code-objects", 48, 0, 0, 0)                                        \
    X(CODE_OBJECT_LOADS, "executable-code-object-loads", 40, 0, 0, 0)                              \
    X(FUNCTIONS, "executable-functions", 64, 44, 1, 1)                                             \
    X(COMMAND_BUFFERS, "command-buffers", 48, 0, 0, 0)                                             \
    X(COMMAND_OPERATIONS, "command-operations", 120, 0, 0, 0)                                      \
    X(CLOCK_SAMPLES, "clock-correlations", 72, 0, 0, 0)                                            \
    X(DISPATCHES, "dispatch-events", 88, 0, 0, 0)                                                  \
    X(SUBMISSIONS, "queue-events", 104, 0, 0, 0)                                                   \
    X(DEVICE_SPANS, "queue-device-events", 96, 0, 0, 0)                                            \
    X(HOST_SPANS, "host-execution-events", 152, 0, 0, 0)                                           \
    X(REGIONS, "command-region-events", 248, 0, 0, 0)                                              \
    X(MEMORY_EVENTS, "memory-events", 160, 0, 0, 0)                                                \
    X(RELATIONSHIPS, "event-relationships", 72, 0, 0, 0)                                           \
    X(COUNTER_SETS, "counter-sets", 32, 28, 1, 1)                                                  \
    X(COUNTERS, "counters", 48, 36, 3, 1)                                                          \
    X(COUNTER_SAMPLES, "counter-samples", 112, 104, 1, 8)                                          \
    X(METRIC_SOURCES, "device-metric-sources", 40, 36, 1, 1)                                       \
    X(METRICS, "device-metric-descriptors", 48, 40, 2, 1)                                          \
    X(METRIC_SAMPLES, "device-metric-samples", 64, 60, 1, 24)                                      \
    X(TRACES, "executable-traces", 88, 0, 0, 0)                                                    \
    X(EXPORTS, "executable-exports", 64, 44, 1, 1) /* what older builds call functions */

typedef enum ptm_iree_kind {
#define PTM_IREE_KIND_CONSTANT(constant, ...) PTM_IREE_##constant,
    PTM_IREE_KINDS(PTM_IREE_KIND_CONSTANT) PTM_IREE_UNKNOWN
} ptm_iree_kind;

/* What a queue was asked to do. */
enum {
    PTM_IREE_BARRIER = 1,
    PTM_IREE_DISPATCH,
    PTM_IREE_EXECUTE,
    PTM_IREE_COPY,
    PTM_IREE_FILL,
    PTM_IREE_UPDATE,
    PTM_IREE_READ,
    PTM_IREE_WRITE,
    PTM_IREE_ALLOCA,
    PTM_IREE_DEALLOCA,
    PTM_IREE_HOST_CALL
};

typedef PTM_IREE_ITEM {
    uint32_t length, flags, device, queue_count;
}
ptm_iree_device;

typedef PTM_IREE_ITEM {
    uint32_t length, device, queue, reserved;
    uint64_t stream;
}
ptm_iree_queue;

/* An executable, a command buffer, a counter set or a metric source. */
typedef PTM_IREE_ITEM {
    uint32_t length, flags;
    uint64_t id;
}
ptm_iree_object;

typedef PTM_IREE_ITEM {
    uint32_t length, flags;
    uint64_t executable, id, data_length;
}
ptm_iree_code_object;

typedef PTM_IREE_ITEM {
    uint32_t length, flags;
    uint64_t executable;
    uint32_t ordinal, constants, bindings, parameters, workgroup_size[3], name_length;
    uint64_t hash[2];
    char name[];
}
ptm_iree_function;

enum { PTM_IREE_IN_BLOCK = 64 };

typedef PTM_IREE_ITEM {
    uint32_t length, type, flags, index;
    uint64_t command_buffer;
    uint32_t block, index_in_block;
    char arguments[72];
    uint32_t target_block, alternate_block;
}
ptm_iree_command_operation;

enum {
    PTM_IREE_HAS_TICK = 1,
    PTM_IREE_HAS_DRIVER_TIME = 2,
    PTM_IREE_HAS_BRACKET = 8,
    PTM_IREE_UNALIGNED = 16
};

/* The driver's time was read together with the tick, on a clock that need not be the host's. The
 * bracket is the host's time before and after. */
typedef PTM_IREE_ITEM {
    uint32_t length, flags, device, reserved;
    uint64_t id, tick, driver_ns, system_time, system_hz;
    int64_t begin_ns, end_ns;
}
ptm_iree_clock_sample;

typedef PTM_IREE_ITEM {
    uint32_t count[3], size[3];
}
ptm_iree_workgroups;

/* Its device, queue and stream are its chunk's. */
typedef PTM_IREE_ITEM {
    uint32_t length, flags;
    uint64_t id, submission, command_buffer, executable;
    uint32_t command_index, function;
    ptm_iree_workgroups workgroups;
    uint64_t start_tick, end_tick;
}
ptm_iree_dispatch;

typedef PTM_IREE_ITEM {
    uint32_t length, operation, flags, dependency_strategy;
    uint64_t id;
    int64_t host_ns;
    uint64_t submission, command_buffer, allocation, stream;
    uint32_t device, queue;
}
ptm_iree_submission;

/* A whole queue operation, so it encloses the dispatches of its submission. */
typedef PTM_IREE_ITEM {
    uint32_t length, operation, flags, reserved;
    uint64_t id, submission, command_buffer, allocation, stream, bytes;
    uint32_t device, queue, operation_count, padding;
    uint64_t start_tick, end_tick;
}
ptm_iree_device_span;

enum { PTM_IREE_FROM_COMMAND_BUFFER = 1 };

typedef PTM_IREE_ITEM {
    uint32_t length, operation, flags, status;
    uint64_t id, submission, command_buffer, executable, allocation, stream;
    uint32_t device, queue, command_index, function;
    ptm_iree_workgroups workgroups;
    int64_t start_ns, end_ns;
    uint64_t bytes, tiles;
    int64_t tile_sum_ns;
}
ptm_iree_host_span;

typedef PTM_IREE_ITEM {
    char scheduling[184];
    int64_t start_ns, end_ns;
}
ptm_iree_region;

typedef PTM_IREE_ITEM {
    uint32_t length, type, flags, result;
    uint64_t id;
    int64_t host_ns;
    uint64_t allocation, pool, backing, submission;
    uint32_t device, queue, frontier_entries, reserved;
    uint64_t memory_type, usage, offset, bytes;
}
ptm_iree_memory_event;

/* It owns `value_count` values from `first_value` on, in each sample of its set. */
typedef PTM_IREE_ITEM {
    uint32_t length, flags, unit, device;
    uint64_t set;
    uint32_t ordinal, first_value, value_count, block_length, name_length, description_length;
    char texts[];
}
ptm_iree_counter;

enum { PTM_IREE_COUNTER_HAS_TICKS = 4 };

typedef PTM_IREE_ITEM {
    uint32_t length, flags, scope, reserved;
    uint64_t id, set, dispatch, submission, command_buffer, executable, stream;
    uint64_t start_tick, end_tick;
    uint32_t command_index, function, device, queue, value_count, padding;
    uint64_t values[];
}
ptm_iree_counter_sample;

typedef PTM_IREE_ITEM {
    uint32_t length, flags;
    uint64_t source, id;
    uint32_t unit, value_kind, semantic, plot_hint, name_length, description_length;
    char texts[];
}
ptm_iree_metric;

typedef PTM_IREE_ITEM {
    uint64_t metric, bits;
    uint32_t flags, reserved;
}
ptm_iree_metric_value;

typedef PTM_IREE_ITEM {
    uint32_t length, flags;
    uint64_t id, source;
    int64_t begin_ns, end_ns;
    uint64_t source_time, source_hz;
    uint32_t device, value_count;
    ptm_iree_metric_value values[];
}
ptm_iree_metric_sample;

typedef PTM_IREE_ITEM {
    uint32_t length;
    char origin[76];
    uint64_t data_length;
}
ptm_iree_trace;

static inline bool ptm_iree_ticks_are_valid(uint64_t start, uint64_t end) {
    return start != 0 && end >= start;
}

static inline bool ptm_iree_times_are_valid(int64_t start, int64_t end) {
    return start >= 0 && end >= start;
}

#endif
