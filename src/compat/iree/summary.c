#include "compat/iree/summary.h"

static ptm_status device_of(ptm_iree_summary *summary, uint32_t ordinal,
                            ptm_iree_device_summary **out_device) {
    uint32_t id;
    PTM_TRY(ptm_dict_add(&summary->ordinals, (int64_t[]){ordinal}, PTM_NO_TEXT, &id));
    if (id == summary->devices.count)
        PTM_TRY(PTM_PUSH(summary->ordinals.arena, &summary->devices,
                         (ptm_iree_device_summary){.ordinal = ordinal}));
    *out_device = &summary->devices.items[id];
    return PTM_OK;
}

static ptm_status count_chunk(ptm_iree_summary *summary, const ptm_iree_record *record) {
    ptm_iree_device_summary *device;
    summary->chunks++;
    summary->kinds[record->kind == PTM_IREE_EXPORTS ? PTM_IREE_UNKNOWN : record->kind].chunks++;
    if (ptm_iree_lost_records(&record->header)) {
        summary->truncated_chunks++;
        summary->dropped += record->header.dropped;
    }
    return record->kind == PTM_IREE_DISPATCHES ? device_of(summary, record->header.device, &device)
                                               : PTM_OK;
}

static ptm_status count_record(void *user, const ptm_iree_record *record) {
    ptm_iree_summary *summary = user;
    summary->records++;
    switch (record->header.type) {
    case PTM_IREE_CHUNK:
        return count_chunk(summary, record);
    case PTM_IREE_SESSION_BEGIN:
        summary->session_begins++;
        return PTM_OK;
    case PTM_IREE_SESSION_END:
        summary->session_ends++;
        if (record->header.status && summary->failed_sessions++ == 0)
            summary->first_failure = record->header;
        return PTM_OK;
    default:
        summary->unknown_records++;
        return PTM_OK;
    }
}

static ptm_status count_dispatches(ptm_iree_device_summary *device, ptm_iree_items items) {
    /* In locals, since the compiler must assume that an item overlaps anything else. */
    ptm_iree_durations ticks = device->ticks;
    uint64_t first = ticks.valid ? device->first_tick : UINT64_MAX;
    uint64_t last = device->last_tick;
    for (size_t i = 0; i < items.count; i++) {
        const ptm_iree_dispatch *dispatch = ptm_iree_item(items, i);
        if (!ptm_iree_ticks_are_valid(dispatch->start_tick, dispatch->end_tick)) {
            ticks.invalid++;
            continue;
        }
        PTM_TRY(ptm_iree_durations_add(&ticks, dispatch->end_tick - dispatch->start_tick));
        first = PTM_MIN(first, dispatch->start_tick);
        last = PTM_MAX(last, dispatch->end_tick);
    }
    device->ticks = ticks;
    device->first_tick = ticks.valid ? first : 0;
    device->last_tick = last;
    return PTM_OK;
}

static ptm_status count_span(ptm_iree_kind_summary *kind, int64_t start, int64_t end) {
    bool valid = ptm_iree_times_are_valid(start, end);
    kind->invalid += !valid;
    return ptm_iree_add(&kind->total, valid ? (uint64_t)(end - start) : 0, "host durations");
}

static void count_metrics(ptm_iree_metric_counts *counts, const ptm_iree_metric_sample *sample) {
    counts->samples++;
    counts->values += sample->value_count;
    counts->invalid += !ptm_iree_times_are_valid(sample->begin_ns, sample->end_ns);
}

static ptm_status count_item(ptm_iree_summary *summary, ptm_iree_kind kind, const void *item) {
    ptm_iree_kind_summary *own = &summary->kinds[kind];
    ptm_iree_device_summary *device;
    switch (kind) {
    case PTM_IREE_DEVICES:
        PTM_TRY(device_of(summary, ((const ptm_iree_device *)item)->device, &device));
        device->device_records++;
        device->queue_count = ((const ptm_iree_device *)item)->queue_count;
        return PTM_OK;
    case PTM_IREE_QUEUES:
        PTM_TRY(device_of(summary, ((const ptm_iree_queue *)item)->device, &device));
        device->queue_records++;
        return PTM_OK;
    case PTM_IREE_CLOCK_SAMPLES:
        PTM_TRY(device_of(summary, ((const ptm_iree_clock_sample *)item)->device, &device));
        ptm_iree_clock_add(&device->clock, item);
        return PTM_OK;
    case PTM_IREE_METRIC_SAMPLES:
        PTM_TRY(device_of(summary, ((const ptm_iree_metric_sample *)item)->device, &device));
        count_metrics(&summary->metrics, item);
        count_metrics(&device->metrics, item);
        return PTM_OK;
    case PTM_IREE_HOST_SPANS:
        return count_span(own, ((const ptm_iree_host_span *)item)->start_ns,
                          ((const ptm_iree_host_span *)item)->end_ns);
    case PTM_IREE_REGIONS:
        return count_span(own, ((const ptm_iree_region *)item)->start_ns,
                          ((const ptm_iree_region *)item)->end_ns);
    case PTM_IREE_CODE_OBJECTS:
        return ptm_iree_add(&own->total, ((const ptm_iree_code_object *)item)->data_length,
                            "bytes");
    case PTM_IREE_TRACES:
        return ptm_iree_add(&own->total, ((const ptm_iree_trace *)item)->data_length, "bytes");
    default:
        return PTM_OK;
    }
}

static ptm_status count_items(void *user, const ptm_iree_record *record, ptm_iree_items items) {
    ptm_iree_summary *summary = user;
    summary->kinds[record->kind].items += items.count;
    if (record->kind == PTM_IREE_DISPATCHES) {
        ptm_iree_device_summary *device;
        PTM_TRY(device_of(summary, record->header.device, &device));
        return count_dispatches(device, items);
    }
    for (size_t i = 0; i < items.count; i++)
        PTM_TRY(count_item(summary, record->kind, ptm_iree_item(items, i)));
    return PTM_OK;
}

ptm_status ptm_iree_summarise(ptm_arena *arena, ptm_iree_file *file,
                              ptm_iree_summary *out_summary) {
    *out_summary = (ptm_iree_summary){.ordinals = ptm_dict_of(arena, 1)};
    ptm_iree_visitor visitor = {out_summary, PTM_IREE_ALL & ~PTM_IREE_SET(EXPORTS), count_record,
                                count_items, .ignores_function_names = true};
    return ptm_iree_walk(file, &visitor);
}
