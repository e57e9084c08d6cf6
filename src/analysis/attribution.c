#include "analysis/attribution.h"

#include "analysis/launches.h"
#include "analysis/sweep.h"

enum { REPORT_EVERY = 1 << 18 };

/* Something done with a fresh sweep, which lives in `scratch`. */
typedef ptm_status sweep_job(ptm_view *view, ptm_sweep *sweep, ptm_arena *scratch, void *user);

static ptm_status with_sweep(ptm_view *view, sweep_job *job, void *user) {
    ptm_arena scratch = ptm_arena_of(view->arena.context);
    ptm_sweep *sweep;
    ptm_status status = ptm_sweep_create(view, &scratch, &view->attribution->paths, &sweep);
    if (status == PTM_OK)
        status = job(view, sweep, &scratch, user);
    ptm_arena_release(&scratch);
    return status;
}

static bool has_parent(const ptm_events *events, size_t row) {
    return events->parent && events->parent[row] != PTM_NO_ID;
}

/* A path of 0 is one not found yet, since a range's path holds its own phase. Parents that form a
 * ring are cut where the climb meets itself. */
static ptm_status place_under_parent(ptm_view *view, ptm_arena *scratch, uint32_t *path_of_range) {
    ptm_attribution *attribution = view->attribution;
    const ptm_events *ranges = &view->capture->ranges;
    PTM_VEC(uint32_t) climb = {0};
    for (size_t row = 0; row < ranges->count; row++) {
        uint32_t at = (uint32_t)row;
        for (; at != PTM_NO_ID && !path_of_range[at];
             at = ranges->parent ? ranges->parent[at] : PTM_NO_ID) {
            path_of_range[at] = PTM_NO_ID;
            PTM_TRY(PTM_PUSH(scratch, &climb, at));
        }
        uint32_t path =
            at == PTM_NO_ID || path_of_range[at] == PTM_NO_ID ? PTM_ROOT_PATH : path_of_range[at];
        while (climb.count) {
            at = climb.items[--climb.count];
            PTM_TRY(ptm_path_child(&attribution->paths, path,
                                   ptm_phase_of(attribution->phases, ranges, at), &path));
            path_of_range[at] = path;
        }
    }
    return PTM_OK;
}

static ptm_status place_ranges(ptm_view *view, ptm_sweep *sweep, ptm_arena *scratch, void *user) {
    (void)user;
    const ptm_capture *capture = view->capture;
    uint32_t *path_of_range;
    PTM_TRY(PTM_ALLOC(&view->arena, path_of_range, capture->ranges.count));
    for (size_t row = 0; row < capture->ranges.count; row++) {
        uint32_t path = PTM_ROOT_PATH;
        if (row % REPORT_EVERY == 0)
            PTM_TRY(
                ptm_progress(view->arena.context, "nesting ranges", row, capture->ranges.count));
        const ptm_range_type *type = ptm_range_type_at(capture, row);
        if (type->thread != PTM_NO_ID && ptm_is_phase(view, type))
            PTM_TRY(ptm_sweep_enter(sweep, row, &path));
        path_of_range[row] = has_parent(&capture->ranges, row) ? PTM_ROOT_PATH : path;
    }
    PTM_TRY(place_under_parent(view, scratch, path_of_range));
    view->attribution->path_of_range = path_of_range;
    return PTM_OK;
}

static ptm_status record_place(ptm_view *view, uint32_t work, ptm_place place) {
    ptm_attribution *attribution = view->attribution;
    attribution->path_of_work[work] = place.path;
    if (place.inherited == PTM_ROOT_PATH)
        return PTM_OK;
    if (!attribution->inherited_of_work)
        PTM_TRY(PTM_ALLOC(&view->arena, attribution->inherited_of_work, view->capture->work.count));
    attribution->inherited_of_work[work] = place.inherited;
    view->health.counts[PTM_NOTE_INFERRED_ATTRIBUTION]++;
    return PTM_OK;
}

static ptm_status place_launches(ptm_view *view, ptm_sweep *sweep, ptm_arena *scratch, void *user) {
    (void)scratch;
    (void)user;
    const ptm_capture *capture = view->capture;
    const ptm_launches *launches;
    PTM_TRY(ptm_launches_of(view, &launches));
    for (size_t i = 0; i < launches->count; i++) {
        uint32_t work = launches->by_call.rows[i];
        uint32_t call = launches->call_of_work[work];
        ptm_place place;
        if (i % REPORT_EVERY == 0)
            PTM_TRY(ptm_progress(view->arena.context, "attributing work", i, launches->count));
        if (has_parent(&capture->work, work))
            continue;
        PTM_TRY(ptm_sweep_locate(sweep, ptm_call_type_at(capture, call)->thread,
                                 capture->calls.start[call], &place));
        PTM_TRY(record_place(view, work, place));
    }
    return PTM_OK;
}

static ptm_status attribute(ptm_view *view) {
    const ptm_events *work = &view->capture->work;
    PTM_TRY(PTM_ALLOC(&view->arena, view->attribution, 1));
    ptm_attribution *attribution = view->attribution;
    PTM_TRY(ptm_phases_of(view, &attribution->phases));
    PTM_TRY(ptm_paths_init(&attribution->paths, &view->arena, attribution->phases->names.count));
    PTM_TRY(PTM_ALLOC(&view->arena, attribution->path_of_work, work->count));
    ptm_view_note_no_phases(view);
    PTM_TRY(with_sweep(view, place_launches, NULL));
    if (!work->parent)
        return PTM_OK;
    PTM_TRY(with_sweep(view, place_ranges, NULL));
    for (size_t row = 0; row < work->count; row++)
        if (has_parent(work, row))
            attribution->path_of_work[row] = attribution->path_of_range[work->parent[row]];
    return PTM_OK;
}

ptm_status ptm_attribution_of(ptm_view *view, const ptm_attribution **out_attribution) {
    if (!view->attribution)
        PTM_TRY(attribute(view));
    *out_attribution = view->attribution;
    return PTM_OK;
}

ptm_status ptm_attribution_with_ranges(ptm_view *view, const ptm_attribution **out_attribution) {
    PTM_TRY(ptm_attribution_of(view, out_attribution));
    return view->attribution->path_of_range ? PTM_OK : with_sweep(view, place_ranges, NULL);
}

typedef struct call_paths {
    const ptm_events *calls;
    uint32_t *paths;
} call_paths;

static ptm_status place_calls(ptm_view *view, ptm_sweep *sweep, ptm_arena *scratch, void *user) {
    (void)scratch;
    const call_paths *job = user;
    for (size_t row = 0; row < job->calls->count; row++) {
        ptm_place place;
        uint32_t thread = view->capture->call_types.items[job->calls->type[row]].thread;
        PTM_TRY(ptm_sweep_locate(sweep, thread, job->calls->start[row], &place));
        job->paths[row] = place.path;
    }
    return PTM_OK;
}

ptm_status ptm_paths_of_calls(ptm_view *view, const ptm_events *calls, uint32_t **out_paths) {
    const ptm_attribution *attribution;
    PTM_TRY(ptm_attribution_of(view, &attribution));
    PTM_TRY(PTM_ALLOC(&view->arena, *out_paths, calls->count));
    return with_sweep(view, place_calls, &(call_paths){calls, *out_paths});
}
