/* Real projection reports do not say which operations a range owns, so this works it out as nsys
 * does: they are those launched by the calls that the range holds, on its thread. A launch is
 * visited once for each range around it. */
#include "evidence/launch_log.h"

#include "base/join.h"
#include "common/interval_union.h"

enum { EXACT_TIME_SCALE = 3 }; /* nsys gives microseconds three decimals, but ms and s only four */

typedef struct joining {
    const ptm_launch_log *log;
    ptm_join work;        /* by process and correlation id */
    ptm_join launches;    /* the calls that have work, by thread and start */
    ptm_matches *work_of; /* of each call */
    uint32_t *taken_by;   /* at an id's first place in `work`: the last range to count it, from 1 */
    uint32_t stamp;       /* of the latest range */
    int64_t *starts;      /* of the timed work of one range */
    uint32_t *rows;
} joining;

/* What a range holds. The counts and the extent leave out whole graphs, as the report does. */
typedef struct holding {
    int64_t ids, operations, graphs;
    ptm_interval extent;
    size_t timed;
    bool has_invalid;
} holding;

static ptm_status index_log(joining *job) {
    const ptm_launch_log *log = job->log;
    const ptm_events *calls = &log->calls;
    ptm_arena *arena = log->arena;
    uint32_t *threads;
    PTM_TRY(ptm_join_build(arena, log->work.link, log->work.type, log->work.count, NULL,
                           PTM_MAX(log->processes.count, 1), &job->work));
    PTM_TRY(PTM_ALLOC(arena, job->work_of, calls->count));
    PTM_TRY(PTM_ALLOC(arena, threads, calls->count));
    for (size_t row = 0; row < calls->count; row++) {
        uint32_t process = ptm_dict_find(
            &log->processes, ptm_dict_ints(&log->threads, calls->type[row]), PTM_NO_TEXT);
        if (ptm_is_link(calls->link[row]))
            job->work_of[row] = ptm_join_find(&job->work, process, calls->link[row]);
        threads[row] = job->work_of[row].count ? calls->type[row] : PTM_NO_ID;
    }
    PTM_TRY(PTM_ALLOC(arena, job->taken_by, log->work.count));
    PTM_TRY(PTM_ALLOC(arena, job->starts, log->work.count));
    PTM_TRY(PTM_ALLOC(arena, job->rows, log->work.count));
    return ptm_join_build(arena, calls->start, threads, calls->count, NULL, log->threads.count,
                          &job->launches);
}

static void take_work(const joining *job, ptm_matches launched, holding *held) {
    const ptm_events *work = &job->log->work;
    int64_t before = held->operations;
    for (size_t at = launched.first; at < launched.first + launched.count; at++) {
        uint32_t row = job->work.groups.rows[at];
        ptm_logged_kind kind = job->log->kinds[row];
        *(kind == PTM_LOGGED_GRAPH ? &held->graphs : &held->operations) += 1;
        if (kind == PTM_LOGGED_INVALID) {
            held->has_invalid = true;
            continue;
        }
        job->starts[held->timed] = work->start[row];
        job->rows[held->timed++] = row;
        if (kind == PTM_LOGGED_TIMED)
            held->extent = (ptm_interval){PTM_MIN(held->extent.start, work->start[row]),
                                          PTM_MAX(held->extent.end, work->end[row])};
    }
    held->ids += held->operations > before;
}

static holding find_holding(joining *job, uint32_t thread, ptm_interval host) {
    uint32_t stamp = ++job->stamp;
    const ptm_join *launches = &job->launches;
    holding held = {.extent = {INT64_MAX, INT64_MIN}};
    size_t end = launches->groups.first[thread + 1];
    for (size_t at = ptm_join_find(&job->launches, thread, host.start).first;
         at < end && launches->keys[at] <= host.end; at++) {
        uint32_t call = launches->groups.rows[at];
        ptm_matches launched = job->work_of[call];
        if (job->log->calls.end[call] > host.end || job->taken_by[launched.first] == stamp)
            continue;
        job->taken_by[launched.first] = stamp;
        take_work(job, launched, &held);
    }
    return held;
}

/* nsys counts correlation ids, so the nodes of one graph launch are one. */
static ptm_agreement judge(const ptm_projection *range, const holding *held, ptm_interval span) {
    int64_t reported = ptm_projection_integer(range, PTM_REPORT_GPU_OPERATIONS);
    if (reported != held->ids && reported != held->operations)
        return PTM_OTHER_COUNT;
    bool same = held->extent.start == span.start && held->extent.end == span.end;
    return same || held->has_invalid ? PTM_AGREED : PTM_OTHER_EXTENT;
}

static ptm_status share_out(const joining *job, const holding *held, ptm_interval span,
                            ptm_phase_share *out_share) {
    ptm_union covered = ptm_union_empty();
    PTM_TRY(ptm_sort_pairs(job->log->arena->context, job->starts, job->rows, held->timed));
    for (size_t i = 0; i < held->timed; i++)
        ptm_union_add(&covered, job->starts[i], job->log->work.end[job->rows[i]]);
    if (held->timed && (held->graphs || held->has_invalid))
        span = (ptm_interval){job->starts[0], covered.reach};
    *out_share = (ptm_phase_share){
        .start = span.start,
        .duration = span.end - span.start,
        .busy = covered.length,
        .operations = held->operations + held->graphs,
        .join_keys = 1U << PTM_JOIN_CORRELATION | 1U << PTM_JOIN_PROCESS | 1U << PTM_JOIN_THREAD,
    };
    return PTM_OK;
}

static bool has_exact_times(const ptm_report *report) {
    return report->time_scale <= EXACT_TIME_SCALE && !report->rows.scientific;
}

/* Why no log could place this range, or NULL. */
static const char *obstacle(const ptm_projection *range) {
    if (ptm_projection_integer(range, PTM_REPORT_GPU_OPERATIONS) == PTM_NONE)
        return "add an nvtx_gpu_proj_trace report that has NumGPUOps";
    if (ptm_projection_integer(range, PTM_REPORT_THREAD) == PTM_NONE)
        return "add a cuda_gpu_trace report if the ranges name a correlation id, device, context "
               "or stream, and otherwise an nvtx_gpu_proj_trace report that has PID and TID";
    if (!has_exact_times(range->report))
        return "their times are rounded; add nvtx_gpu_proj_trace in nanoseconds";
    return NULL;
}

/* A range that the columns have joined is settled, whatever the outcome. */
static bool is_open(const ptm_projection *range) {
    bool by_columns = range->share.join_keys && !(range->share.join_keys & 1U << PTM_JOIN_THREAD);
    return range->agreement != PTM_AGREED && !by_columns && !obstacle(range);
}

static bool any_is_open(const ptm_inquiry *inquiry) {
    for (size_t i = 0; i < inquiry->projections.count; i++)
        if (is_open(&inquiry->projections.items[i]))
            return true;
    return false;
}

/* nsys found no range to project, which is also so when the program launches only whole graphs. */
static bool projects_nothing(const ptm_inquiry *inquiry) {
    const ptm_section_rows *ranges = &inquiry->evidence->sections[PTM_SECTION_RANGES];
    return ranges->total_rows == 0 && (ranges->covered || inquiry->skipped_projection);
}

static ptm_status add_graph_range(ptm_inquiry *inquiry, const joining *job, const holding *held,
                                  ptm_str name) {
    ptm_projection range = {.agreement = PTM_AGREED};
    PTM_TRY(ptm_arena_copy(&inquiry->scratch, name, &range.name));
    PTM_TRY(
        ptm_dict_add(&inquiry->labels, NULL, ptm_str_of(ptm_label_of(range.name)), &range.label));
    PTM_TRY(share_out(job, held, held->extent, &range.share));
    return PTM_PUSH(&inquiry->scratch, &inquiry->projections, range);
}

static holding holding_of_range(joining *job, size_t row) {
    const ptm_events *ranges = &job->log->ranges;
    return find_holding(job, ranges->type[row],
                        (ptm_interval){ranges->start[row], ranges->end[row]});
}

/* No report has the ranges that launch only whole graphs. The export may add them if it is of the
 * same recording: it has borne out some row, or it too has no range that a report would hold. */
static ptm_status add_graph_ranges(ptm_inquiry *inquiry, joining *job, bool is_borne_out) {
    const ptm_launch_log *log = job->log;
    if (!is_borne_out && !projects_nothing(inquiry))
        return PTM_OK;
    for (size_t row = 0; !is_borne_out && row < log->ranges.count; row++)
        if (holding_of_range(job, row).operations)
            return PTM_OK;
    for (size_t row = 0; row < log->ranges.count; row++) {
        PTM_TRY(ptm_poll(log->arena->context));
        holding held = holding_of_range(job, row);
        ptm_str name = ptm_dict_text(&log->names, (uint32_t)log->ranges.link[row]);
        if (held.graphs && !held.operations && name.length > 1)
            PTM_TRY(add_graph_range(inquiry, job, &held, name));
    }
    return PTM_OK;
}

/* Ranks on different machines may share a PID, so each range keeps the best log's answer. */
static ptm_status join_log(ptm_inquiry *inquiry, const ptm_launch_log *log) {
    joining job = {.log = log};
    bool is_borne_out = false;
    PTM_TRY(index_log(&job));
    for (size_t i = 0; i < inquiry->projections.count; i++) {
        ptm_projection *range = &inquiry->projections.items[i];
        int64_t numbers[] = {ptm_projection_integer(range, PTM_REPORT_PROCESS),
                             ptm_projection_integer(range, PTM_REPORT_THREAD)};
        uint32_t thread = ptm_dict_find(&log->threads, numbers, PTM_NO_TEXT);
        if (thread == PTM_NO_ID || !is_open(range))
            continue;
        PTM_TRY(ptm_poll(log->arena->context));
        const ptm_sheet *sheet = &range->report->rows;
        ptm_interval span = ptm_interval_at(sheet, range->row, PTM_REPORT_PROJECTED_START);
        holding held =
            find_holding(&job, thread, ptm_interval_at(sheet, range->row, PTM_REPORT_START));
        ptm_agreement agreement = judge(range, &held, span);
        if (agreement <= range->agreement)
            continue;
        range->agreement = agreement;
        is_borne_out = is_borne_out || agreement == PTM_AGREED;
        PTM_TRY(share_out(&job, &held, span, &range->share));
    }
    return add_graph_ranges(inquiry, &job, is_borne_out);
}

static ptm_status use_export(ptm_inquiry *inquiry, ptm_arena *arena, ptm_entry *export,
                             const char **advice) {
    ptm_launch_log log;
    ptm_status status = ptm_log_export(arena, export, &log);
    if (ptm_is_bad_input(status))
        return PTM_DIAGNOSE(inquiry, "%s: %s", export->path, ptm_last_error());
    PTM_TRY(status);
    export->wanted = true;
    *advice = "their threads made no call in the SQLite export; add the export of their recording";
    if (log.graph_count)
        PTM_TRY(PTM_DIAGNOSE(inquiry,
                             "%s: no report sees the %zu graph launches that were timed whole. "
                             "The ledger and phase attribution take them from this export; for "
                             "their kernels, record with --cuda-graph-trace=node",
                             export->path, log.graph_count));
    return join_log(inquiry, &log);
}

/* The GPU trace of the same recording, or else the only one. */
static const ptm_exhibit *partner_of(const ptm_inquiry *inquiry, const ptm_exhibit *calls) {
    const ptm_exhibit *first = ptm_next_exhibit(inquiry, PTM_REPORT_GPU_TRACE, NULL);
    for (const ptm_exhibit *at = first; at;
         at = ptm_next_exhibit(inquiry, PTM_REPORT_GPU_TRACE, at))
        if (ptm_str_equal(at->recording, calls->recording))
            return at;
    return first && !ptm_next_exhibit(inquiry, PTM_REPORT_GPU_TRACE, first) ? first : NULL;
}

static ptm_status use_reports(ptm_inquiry *inquiry, ptm_arena *arena, const ptm_exhibit *calls,
                              const char **advice) {
    const ptm_exhibit *work = partner_of(inquiry, calls);
    ptm_launch_log log;
    *advice = "add the SQLite export, or a cuda_gpu_trace report to go with cuda_api_trace";
    if (!work)
        return PTM_OK;
    *advice = "times are rounded; add the SQLite export, or cuda_api_trace and cuda_gpu_trace in "
              "nanoseconds";
    if (!has_exact_times(calls->report) || !has_exact_times(work->report))
        return PTM_OK;
    PTM_TRY(ptm_log_reports(arena, &calls->report->rows, &work->report->rows, &log));
    *advice = "cuda_gpu_trace cannot tell several processes apart; add the SQLite export";
    if (log.processes.count > 1)
        return PTM_OK;
    *advice = "their threads made no call in cuda_api_trace; add the export of their recording";
    calls->file->wanted = true;
    return join_log(inquiry, &log);
}

ptm_status ptm_join_by_launches(ptm_inquiry *inquiry, const char **out_advice) {
    ptm_arena arena = ptm_arena_of(inquiry->arena->context);
    ptm_status status = PTM_OK;
    *out_advice = inquiry->evidence->sections[PTM_SECTION_TIMELINE].covered
                      ? "add the SQLite export, or a cuda_api_trace report"
                      : "add the SQLite export, or the cuda_api_trace and cuda_gpu_trace reports";
    for (size_t i = 0; status == PTM_OK && i < inquiry->exports.count &&
                       (any_is_open(inquiry) || projects_nothing(inquiry));
         i++) {
        ptm_entry *export = &inquiry->evidence->folder.entries[inquiry->exports.items[i]];
        status = use_export(inquiry, &arena, export, out_advice);
        ptm_arena_release(&arena);
    }
    for (const ptm_exhibit *at = NULL; status == PTM_OK &&
                                       (at = ptm_next_exhibit(inquiry, PTM_REPORT_API_TRACE, at)) &&
                                       any_is_open(inquiry);) {
        status = use_reports(inquiry, &arena, at, out_advice);
        ptm_arena_release(&arena);
    }
    for (size_t i = 0; i < inquiry->projections.count; i++) {
        const ptm_projection *range = &inquiry->projections.items[i];
        if (range->agreement == PTM_UNJOINED && obstacle(range))
            *out_advice = obstacle(range);
    }
    return status;
}
