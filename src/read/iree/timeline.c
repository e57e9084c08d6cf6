/* Turns spans into work, runs of command buffers into ranges, and submissions into calls. */
#include "read/iree/names.h"
#include "read/iree/spans.h"

#include <inttypes.h>

typedef struct building {
    ptm_iree_spans spans;
    ptm_iree_source *source;
    ptm_capture *capture;
    uint32_t *type_of_shape; /* of work, plus 1; 0 until there is one */
    ptm_dict range_keys;     /* (command buffer, queue), in the order of the range types */
} building;

static uint32_t queue_of(const building *job, const ptm_iree_span *span) {
    return job->spans.queue_of_shape.items[span->shape];
}

static bool is_whole(const ptm_iree_shape *shape) {
    return shape->measure <= PTM_IREE_WHOLE_ON_DEVICE;
}

/* A whole operation is work only in a profile that timed nothing finer. One that is cut short may
 * merely have lost what was finer. Without a submission's id, no two spans can be called the same.
 */
static bool is_work(const building *job, const ptm_iree_shape *shape, const ptm_iree_batch *batch) {
    if (is_whole(shape) && (job->spans.has_dispatches || job->source->is_cut || batch->transfers))
        return false;
    return !batch->submission ||
           shape->measure ==
               (ptm_iree_is_transfer(shape->operation) ? batch->transfers : batch->dispatches);
}

static ptm_status name_command_buffer(building *job, uint64_t id, uint32_t *out_name) {
    const char *name;
    PTM_TRY(ptm_arena_printf(&job->source->scratch, &name, "command buffer %" PRIu64, id));
    return ptm_capture_string(job->capture, ptm_str_of(name), out_name);
}

static ptm_status add_work_type(building *job, const ptm_iree_shape *shape, uint32_t queue) {
    ptm_work_type type = ptm_work_type_of(shape->operation == PTM_IREE_FILL        ? PTM_WORK_FILL
                                          : ptm_iree_is_transfer(shape->operation) ? PTM_WORK_COPY
                                          : is_whole(shape)                        ? PTM_WORK_PASS
                                                            : PTM_WORK_KERNEL);
    type.queue = queue;
    if (ptm_is_transfer(type.kind) && shape->bytes <= INT64_MAX)
        type.bytes = (int64_t)shape->bytes;
    for (size_t i = 0; i < 3 && type.kind == PTM_WORK_KERNEL; i++) {
        type.grid[i] = shape->workgroups.count[i];
        type.block[i] = shape->workgroups.size[i];
    }
    if (type.kind == PTM_WORK_KERNEL)
        PTM_TRY(ptm_iree_function_name(job->source, shape->session, shape->device, shape->owner,
                                       shape->function, &type.name));
    else if (shape->owner)
        PTM_TRY(name_command_buffer(job, shape->owner, &type.name));
    else
        PTM_TRY(ptm_capture_string(
            job->capture, ptm_str_of(ptm_iree_operation_name(shape->operation)), &type.name));
    return PTM_PUSH(&job->capture->arena, &job->capture->work_types, type);
}

static ptm_status add_range(building *job, ptm_iree_batch *batch, const ptm_iree_span *span) {
    uint32_t queue = queue_of(job, span);
    ptm_capture *capture = job->capture;
    ptm_events *ranges = &capture->ranges;
    if (batch->range == PTM_NO_ID)
        batch->range = (uint32_t)ranges->count++;
    ranges->start[batch->range] = (int64_t)span->start;
    ranges->end[batch->range] = (int64_t)span->end;
    uint32_t *type = &ranges->type[batch->range];
    PTM_TRY(ptm_dict_add(&job->range_keys, (int64_t[]){(int64_t)batch->command_buffer, queue},
                         PTM_NO_TEXT, type));
    if (*type < capture->range_types.count)
        return PTM_OK;
    ptm_range_type added = {.thread = PTM_NO_ID, .queue = queue};
    PTM_TRY(name_command_buffer(job, batch->command_buffer, &added.name));
    return PTM_PUSH(&capture->arena, &capture->range_types, added);
}

/* The device's span replaces the host's. */
static ptm_status add_timed_ranges(building *job, ptm_iree_measure measure) {
    for (size_t i = 0; i < job->spans.all.count; i++) {
        const ptm_iree_span *span = &job->spans.all.items[i];
        ptm_iree_shape shape = ptm_iree_shape_at(&job->spans, span->shape);
        ptm_iree_batch *batch = &job->spans.batches.items[span->batch];
        if (shape.measure != measure || !batch->command_buffer)
            continue;
        if (span->end)
            PTM_TRY(add_range(job, batch, span));
        else if (!is_work(job, &shape, batch))
            ptm_health_add(&job->capture->health, PTM_NOTE_INVALID_TIMES, 1, NULL);
    }
    return PTM_OK;
}

/* A command buffer's run that was not timed lasts from its first work to its last. */
static ptm_status cover(building *job, ptm_iree_batch *batch, const ptm_iree_span *span,
                        size_t timed_ranges) {
    ptm_events *ranges = &job->capture->ranges;
    if (batch->range == PTM_NO_ID)
        return add_range(job, batch, span);
    if (batch->range >= timed_ranges &&
        ptm_range_type_at(job->capture, batch->range)->queue == queue_of(job, span)) {
        int64_t *start = &ranges->start[batch->range];
        int64_t *end = &ranges->end[batch->range];
        *start = (int64_t)PTM_MIN((uint64_t)*start, span->start);
        *end = (int64_t)PTM_MAX((uint64_t)*end, span->end);
    }
    return PTM_OK;
}

static ptm_status add_work(building *job) {
    ptm_events *work = &job->capture->work;
    size_t timed_ranges = job->capture->ranges.count;
    for (size_t i = 0; i < job->spans.all.count; i++) {
        const ptm_iree_span *span = &job->spans.all.items[i];
        ptm_iree_shape shape = ptm_iree_shape_at(&job->spans, span->shape);
        ptm_iree_batch *batch = &job->spans.batches.items[span->batch];
        if (!is_work(job, &shape, batch))
            continue;
        if (!job->type_of_shape[span->shape]) {
            PTM_TRY(add_work_type(job, &shape, queue_of(job, span)));
            job->type_of_shape[span->shape] = (uint32_t)job->capture->work_types.count;
        }
        if (batch->command_buffer && span->end)
            PTM_TRY(cover(job, batch, span, timed_ranges));
        size_t row = work->count++;
        batch->has_work = true;
        work->start[row] = (int64_t)span->start;
        work->end[row] = (int64_t)span->end;
        work->type[row] = job->type_of_shape[span->shape] - 1;
        work->link[row] = (int64_t)batch->submission;
        work->parent[row] = batch->range;
    }
    return PTM_OK;
}

/* IREE counts its own losses, and may be told to time only some dispatches. So a submission with no
 * work is not a launch whose work was lost. */
static ptm_call_kind kind_of_call(uint32_t operation, bool has_work) {
    if (ptm_iree_is_transfer(operation))
        return operation == PTM_IREE_FILL ? PTM_CALL_FILL : PTM_CALL_COPY;
    if (operation == PTM_IREE_ALLOCA || operation == PTM_IREE_DEALLOCA)
        return PTM_CALL_MEMORY;
    return has_work ? PTM_CALL_LAUNCH : PTM_CALL_OTHER;
}

static ptm_status add_call_type(building *job, uint32_t operation, ptm_call_kind kind) {
    ptm_capture *capture = job->capture;
    ptm_call_type type = {kind, .result = PTM_NONE, .is_instant = true};
    const char *name;
    PTM_TRY(ptm_arena_printf(&job->source->scratch, &name, "queue_%s",
                             ptm_iree_operation_name(operation)));
    PTM_TRY(ptm_capture_string(capture, ptm_str_of(name), &type.name));
    PTM_TRY(ptm_capture_thread(capture, job->source->process, PTM_NONE, &type.thread));
    return PTM_PUSH(&capture->arena, &capture->call_types, type);
}

static ptm_status add_calls(building *job) {
    ptm_events *calls = &job->capture->calls;
    ptm_dict keys = ptm_dict_of(&job->source->scratch, 2);
    PTM_TRY(
        ptm_events_resize(&job->capture->arena, calls, job->spans.calls.count, PTM_EVENTS_LINK));
    for (size_t row = 0; row < calls->count; row++) {
        const ptm_iree_call *call = &job->spans.calls.items[row];
        const ptm_iree_batch *batch = &job->spans.batches.items[call->batch];
        ptm_call_kind kind = kind_of_call(call->operation, batch->has_work);
        PTM_TRY(ptm_dict_add(&keys, (int64_t[]){call->operation, kind}, PTM_NO_TEXT,
                             &calls->type[row]));
        if (calls->type[row] == job->capture->call_types.count)
            PTM_TRY(add_call_type(job, call->operation, kind));
        calls->start[row] = calls->end[row] = call->time;
        calls->link[row] = (int64_t)batch->submission;
    }
    return PTM_OK;
}

ptm_status ptm_iree_read_timeline(ptm_iree_source *source) {
    ptm_capture *capture = source->capture;
    building job = {.source = source, capture, .range_keys = ptm_dict_of(&source->scratch, 2)};
    PTM_TRY(ptm_iree_gather_spans(source, &job.spans));
    PTM_TRY(PTM_ALLOC(&source->scratch, job.type_of_shape, job.spans.shapes.count));
    PTM_TRY(ptm_events_resize(&capture->arena, &capture->work, job.spans.all.count,
                              PTM_EVENTS_LINK | PTM_EVENTS_PARENT));
    PTM_TRY(ptm_events_resize(&capture->arena, &capture->ranges, job.spans.batches.count, 0));
    capture->work.count = capture->ranges.count = 0; /* those were the most that there can be */
    PTM_TRY(add_timed_ranges(&job, PTM_IREE_WHOLE_ON_HOST));
    PTM_TRY(add_timed_ranges(&job, PTM_IREE_WHOLE_ON_DEVICE));
    PTM_TRY(add_work(&job));
    PTM_TRY(ptm_events_resize(&capture->arena, &capture->work, capture->work.count, 0));
    PTM_TRY(ptm_events_resize(&capture->arena, &capture->ranges, capture->ranges.count, 0));
    return add_calls(&job);
}
