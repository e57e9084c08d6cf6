/* The summary's keys, in the original's order. */
#include "compat/iree/summary.h"

#include "read/iree/names.h"

#include <stdio.h>

enum { KEY_SIZE = 64 };

/* The kind's name in a key: `before`, the name with _ for -, then `after` in place of its s. */
static void put_kind(ptm_iree_line line, const char *before, ptm_iree_kind kind, const char *after,
                     uint64_t value) {
    char key[KEY_SIZE];
    const char *name = ptm_iree_kind_name(kind);
    (void)snprintf(key, sizeof key, "%s%.*s%s", before, (int)strlen(name) - 1, name, after);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    ptm_iree_put_count(line, key, value);
}

static void put_first_failure(ptm_iree_line line, const ptm_iree_header *end) {
    ptm_iree_put_count(line, "first_non_ok_session_id", end->session);
    ptm_iree_put_count(line, "first_non_ok_stream_id", end->stream);
    ptm_iree_put_count(line, "first_non_ok_event_id", end->event);
    ptm_iree_put_count(line, "first_non_ok_status_code", end->status);
    ptm_iree_put_text(line, "first_non_ok_status", ptm_str_of(ptm_iree_status_name(end->status)));
}

static void put_kind_json(ptm_iree_line line, const ptm_iree_summary *summary, ptm_iree_kind kind) {
    const ptm_iree_kind_summary *own = &summary->kinds[kind];
    const uint32_t per_device = PTM_IREE_SET(DEVICES) | PTM_IREE_SET(QUEUES) |
                                PTM_IREE_SET(CLOCK_SAMPLES) | PTM_IREE_SET(DISPATCHES);
    put_kind(line, "", kind, "_chunks", own->chunks);
    if (!(per_device >> kind & 1))
        put_kind(line, "", kind, "_records", own->items);
    if (kind == PTM_IREE_CODE_OBJECTS || kind == PTM_IREE_TRACES)
        put_kind(line, "", kind, "_data_bytes", own->total);
    if (kind == PTM_IREE_HOST_SPANS || kind == PTM_IREE_REGIONS) {
        put_kind(line, "invalid_", kind, "_records", own->invalid);
        ptm_iree_put_count(line,
                           kind == PTM_IREE_REGIONS ? "total_command_region_duration_ns"
                                                    : "total_host_execution_duration_ns",
                           own->total);
    }
    if (kind == PTM_IREE_METRIC_SAMPLES) {
        ptm_iree_put_count(line, "device_metric_values", summary->metrics.values);
        put_kind(line, "invalid_", kind, "_records", summary->metrics.invalid);
    }
}

static void write_file_json(ptm_iree_line line, const ptm_iree_summary *summary) {
    ptm_iree_begin(line, "summary");
    ptm_iree_put_count(line, "file_records", summary->records);
    ptm_iree_put_count(line, "session_begin_records", summary->session_begins);
    ptm_iree_put_count(line, "chunk_records", summary->chunks);
    ptm_iree_put_count(line, "session_end_records", summary->session_ends);
    ptm_iree_put_count(line, "non_ok_session_end_records", summary->failed_sessions);
    ptm_iree_put_count(line, "unknown_records", summary->unknown_records);
    if (summary->failed_sessions)
        put_first_failure(line, &summary->first_failure);
    for (ptm_iree_kind kind = 0; kind < PTM_IREE_EXPORTS; kind++)
        put_kind_json(line, summary, kind);
    ptm_iree_put_count(line, "unknown_chunks", summary->kinds[PTM_IREE_UNKNOWN].chunks);
    ptm_iree_put_count(line, "truncated_chunks", summary->truncated_chunks);
    ptm_iree_put_count(line, "dropped_records", summary->dropped);
    ptm_iree_end(line);
}

static void put_items(ptm_iree_line line, const ptm_iree_summary *summary, ptm_iree_kind first,
                      ptm_iree_kind last) {
    for (ptm_iree_kind kind = first; kind <= last; kind++)
        put_kind(line, "", kind, "s", summary->kinds[kind].items);
}

static void put_spans(ptm_iree_line line, const ptm_iree_summary *summary, ptm_iree_kind kind,
                      const char *total_name) {
    put_items(line, summary, kind, kind);
    put_kind(line, "invalid_", kind, "s", summary->kinds[kind].invalid);
    ptm_iree_put_count(line, total_name, summary->kinds[kind].total);
}

static void put_metrics(ptm_iree_line line, ptm_iree_metric_counts counts) {
    ptm_iree_put_count(line, line.json ? "device_metric_samples" : "samples", counts.samples);
    ptm_iree_put_count(line, line.json ? "device_metric_values" : "values", counts.values);
    ptm_iree_put_count(line, line.json ? "invalid_device_metric_samples" : "invalid_samples",
                       counts.invalid);
}

static void write_file_text(ptm_iree_line line, const ptm_iree_summary *summary) {
    const ptm_iree_kind_summary *kinds = summary->kinds;
    ptm_write(line.output, "IREE HAL profile summary\nrecords:");
    ptm_iree_put_count(line, "file", summary->records);
    ptm_iree_put_count(line, "session_begin", summary->session_begins);
    ptm_iree_put_count(line, "chunks", summary->chunks);
    ptm_iree_put_count(line, "session_end", summary->session_ends);
    ptm_iree_put_count(line, "non_ok_session_end", summary->failed_sessions);
    ptm_iree_put_count(line, "unknown", summary->unknown_records);
    if (summary->failed_sessions) {
        ptm_write(line.output, "\nsession_status:");
        put_first_failure(line, &summary->first_failure);
    }
    ptm_write(line.output, "\nchunks:");
    for (ptm_iree_kind kind = 0; kind < PTM_IREE_EXPORTS; kind++)
        put_kind(line, "", kind, "s", kinds[kind].chunks);
    ptm_iree_put_count(line, "unknown", kinds[PTM_IREE_UNKNOWN].chunks);
    ptm_iree_put_count(line, "truncated", summary->truncated_chunks);
    ptm_iree_put_count(line, "dropped_records", summary->dropped);
    ptm_write(line.output, "\nmetadata_records:");
    put_items(line, summary, PTM_IREE_EXECUTABLES, PTM_IREE_COMMAND_OPERATIONS);
    ptm_write(line.output, "\nevent_records:");
    put_items(line, summary, PTM_IREE_SUBMISSIONS, PTM_IREE_DEVICE_SPANS);
    put_spans(line, summary, PTM_IREE_HOST_SPANS, "host_execution_duration_ns");
    put_items(line, summary, PTM_IREE_MEMORY_EVENTS, PTM_IREE_MEMORY_EVENTS);
    put_spans(line, summary, PTM_IREE_REGIONS, "command_region_duration_ns");
    put_items(line, summary, PTM_IREE_RELATIONSHIPS, PTM_IREE_RELATIONSHIPS);
    put_items(line, summary, PTM_IREE_COUNTER_SAMPLES, PTM_IREE_COUNTER_SAMPLES);
    put_items(line, summary, PTM_IREE_TRACES, PTM_IREE_TRACES);
    ptm_write(line.output, "\ntrace_data_bytes:");
    ptm_iree_put_count(line, "code_objects", kinds[PTM_IREE_CODE_OBJECTS].total);
    ptm_iree_put_count(line, "executable_traces", kinds[PTM_IREE_TRACES].total);
    ptm_write(line.output, "\ncounter_records:");
    put_items(line, summary, PTM_IREE_COUNTER_SETS, PTM_IREE_COUNTERS);
    ptm_write(line.output, "\ndevice_metric_records:");
    ptm_iree_put_count(line, "sources", kinds[PTM_IREE_METRIC_SOURCES].items);
    ptm_iree_put_count(line, "descriptors", kinds[PTM_IREE_METRICS].items);
    put_metrics(line, summary->metrics);
    ptm_write(line.output, "\ndevices:\n");
}

static bool is_covered(const ptm_iree_device_summary *device) {
    const ptm_iree_clock *clock = &device->clock;
    return device->ticks.valid && clock->samples > 1 && !clock->unaligned &&
           clock->first.flags & clock->last.flags & PTM_IREE_HAS_TICK &&
           clock->first.tick <= device->first_tick && device->last_tick <= clock->last.tick;
}

static void put_rate(ptm_iree_line line, ptm_iree_rate rate) {
    ptm_iree_put_real(line, "ns_per_tick", rate.ns_per_tick, 9);
    ptm_iree_put_real(line, "tick_frequency_hz", rate.ticks ? 1e9 / rate.ns_per_tick : 0, 3);
}

static void put_dispatch_counts(ptm_iree_line line, const ptm_iree_durations *ticks) {
    ptm_iree_put_count(line, "dispatches", ticks->valid + ticks->invalid);
    ptm_iree_put_count(line, line.json ? "valid_dispatches" : "valid", ticks->valid);
    ptm_iree_put_count(line, line.json ? "invalid_dispatches" : "invalid", ticks->invalid);
}

static void write_device_json(ptm_iree_line line, const ptm_iree_device_summary *device) {
    ptm_iree_rate rate = ptm_iree_rate_of(&device->clock);
    ptm_iree_durations ns;
    bool has_ns = ptm_iree_durations_to_ns(rate, &device->ticks, &ns);
    double mean = ptm_iree_mean(&device->ticks);
    ptm_iree_begin(line, "device_summary");
    ptm_iree_put_count(line, "physical_device_ordinal", device->ordinal);
    ptm_iree_put_count(line, "device_records", device->device_records);
    ptm_iree_put_count(line, "queue_records", device->queue_records);
    ptm_iree_put_count(line, "queues", device->queue_count);
    ptm_iree_put_count(line, "clock_samples", device->clock.samples);
    ptm_iree_put_count(line, "invalid_clock_alignment_samples", device->clock.unaligned);
    ptm_iree_put_flag(line, "clock_fit_available", rate.ticks);
    put_rate(line, rate);
    ptm_iree_put_signed(line, "min_clock_uncertainty_ns", device->clock.min_bracket_ns);
    ptm_iree_put_signed(line, "max_clock_uncertainty_ns", device->clock.max_bracket_ns);
    put_dispatch_counts(line, &device->ticks);
    ptm_iree_put_durations(line, "_dispatch_ticks", &device->ticks, mean, NAN);
    ptm_iree_put_count(line, "earliest_dispatch_start_tick", device->first_tick);
    ptm_iree_put_count(line, "latest_dispatch_end_tick", device->last_tick);
    ptm_iree_put_flag(line, "dispatch_ticks_covered_by_clock_samples", is_covered(device));
    ptm_iree_put_flag(line, "dispatch_time_available", has_ns);
    ptm_iree_put_durations(line, "_dispatch_ns", &ns, has_ns ? mean * rate.ns_per_tick : 0, NAN);
    put_metrics(line, device->metrics);
    ptm_iree_end(line);
}

static void write_clock_text(ptm_iree_line line, const ptm_iree_clock *clock, ptm_iree_rate rate) {
    ptm_write(line.output, "\n   ");
    ptm_iree_put_count(line, "clock_samples", clock->samples);
    ptm_iree_put_signed(line, "min_uncertainty_ns", clock->min_bracket_ns);
    ptm_iree_put_signed(line, "max_uncertainty_ns", clock->max_bracket_ns);
    ptm_iree_put_count(line, "invalid_alignment_samples", clock->unaligned);
    if (clock->unaligned) /* scripts may look for the original's words */
        ptm_write(line.output,
                  "\n    warning: device clock samples are not aligned with profiled event ticks; "
                  "raw device events are retained, but host timeline correlation is disabled");
    ptm_write(line.output, rate.ticks ? "\n    clock_fit:" : "\n    clock_fit: unavailable");
    if (!rate.ticks)
        return;
    put_rate(line, rate);
    ptm_iree_put_count(line, "device_delta_ticks", rate.ticks);
    ptm_iree_put_count(line, "host_delta_ns", rate.ns);
}

static void write_dispatches_text(ptm_iree_line line, const ptm_iree_device_summary *device,
                                  ptm_iree_rate rate) {
    ptm_iree_durations ns;
    double mean = ptm_iree_mean(&device->ticks);
    ptm_write(line.output, "\n    dispatch_tick_range:");
    ptm_iree_put_count(line, "start", device->first_tick);
    ptm_iree_put_count(line, "end", device->last_tick);
    ptm_iree_put_flag(line, "covered_by_clock_samples", is_covered(device));
    ptm_write(line.output, "\n    dispatch_ticks:");
    ptm_iree_put_durations(line, "", &device->ticks, mean, NAN);
    if (!rate.ticks)
        return;
    ptm_write(line.output, "\n    dispatch_time_ns:");
    if (ptm_iree_durations_to_ns(rate, &device->ticks, &ns))
        ptm_iree_put_durations(line, "", &ns, mean * rate.ns_per_tick, NAN);
    else
        ptm_write(line.output, " unavailable");
}

static void write_device_text(ptm_iree_line line, const ptm_iree_device_summary *device) {
    ptm_iree_rate rate = ptm_iree_rate_of(&device->clock);
    ptm_write(line.output, "  device[");
    ptm_write_int(line.output, device->ordinal);
    ptm_write(line.output, "]:");
    ptm_iree_put_count(line, "device_records", device->device_records);
    ptm_iree_put_count(line, "queues", device->queue_records);
    ptm_write_char(line.output, '/');
    ptm_write_int(line.output, device->queue_count);
    write_clock_text(line, &device->clock, rate);
    ptm_write(line.output, "\n   ");
    put_dispatch_counts(line, &device->ticks);
    if (device->ticks.valid)
        write_dispatches_text(line, device, rate);
    ptm_write(line.output, "\n    device_metrics:");
    put_metrics(line, device->metrics);
    ptm_iree_end(line);
}

void ptm_iree_write_summary(ptm_iree_line line, const ptm_iree_summary *summary) {
    (line.json ? write_file_json : write_file_text)(line, summary);
    for (size_t i = 0; i < summary->devices.count; i++)
        (line.json ? write_device_json : write_device_text)(line, &summary->devices.items[i]);
}
