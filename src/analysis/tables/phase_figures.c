/* Work is added to its own path alone, and the sums then flow up the tree, so the cost does not
 * grow with the depth of nesting. Busy time flows up too, for work that runs alone on its device;
 * only work that overlaps other work must visit each phase that owns it. */
#include "analysis/tables/phase_figures.h"

#include "analysis/selection.h"
#include "common/interval_union.h"

typedef struct overlap {
    ptm_union busy;
    uint32_t device; /* that `busy` has reached, plus one */
} overlap;

typedef struct measuring {
    ptm_view *view;
    ptm_arena scratch;
    bool by_path;
    ptm_phase_results *results;
    const ptm_path *paths;
    const ptm_counted_steps *counted;
    ptm_phase_figures *own; /* of each path */
    overlap *overlaps;      /* of each result, then of the unattributed */
} measuring;

static size_t result_of(const measuring *job, uint32_t path) {
    return path == PTM_ROOT_PATH ? job->results->count
           : job->by_path        ? path
                                 : job->paths[path].phase;
}

static void add_overlapped(measuring *job, uint32_t path, uint32_t device, int64_t start,
                           int64_t end) {
    do { /* a phase that the path holds twice gains nothing the second time */
        overlap *own = &job->overlaps[result_of(job, path)];
        if (own->device != device + 1)
            own->busy.reach = INT64_MIN;
        own->device = device + 1;
        ptm_union_add(&own->busy, start, end);
        path = job->by_path ? job->paths[path].parent : job->paths[path].outer;
    } while (path != PTM_ROOT_PATH);
}

static void add_device(measuring *job, uint32_t device, const uint32_t *rows, size_t count) {
    const ptm_capture *capture = job->view->capture;
    const ptm_attribution *attribution = job->results->attribution;
    int64_t reach = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        int64_t start = capture->work.start[row];
        int64_t end = capture->work.end[row];
        int64_t duration = ptm_events_duration(&capture->work, row);
        bool is_kernel = ptm_work_type_at(capture, row)->kind == PTM_WORK_KERNEL;
        ptm_phase_figures *own = &job->own[attribution->path_of_work[row]];
        own->ops++;
        own->self_ns += duration;
        own->kernels += is_kernel;
        own->kernel_ns += is_kernel ? duration : 0;
        if (ptm_in_counted_step(job->counted, row)) {
            own->step_ops++;
            own->step_ns += duration;
        }
        if (attribution->inherited_of_work)
            job->own[attribution->inherited_of_work[row]].inferred_ns += duration;
        if (start >= reach && (i + 1 == count || end <= capture->work.start[rows[i + 1]]))
            own->busy_ns += end - start;
        else
            add_overlapped(job, attribution->path_of_work[row], device, start, end);
        reach = PTM_MAX(reach, end);
    }
}

static void add_inner(ptm_phase_figures *outer, const ptm_phase_figures *inner) {
    outer->ops += inner->ops;
    outer->total_ns += inner->total_ns;
    outer->busy_ns += inner->busy_ns;
    outer->kernels += inner->kernels;
    outer->kernel_ns += inner->kernel_ns;
    outer->inferred_ns += inner->inferred_ns;
    outer->step_ops += inner->step_ops;
    outer->step_ns += inner->step_ns;
}

static void flow_up(measuring *job) {
    ptm_phase_results *results = job->results;
    for (size_t path = results->attribution->paths.nodes.count - 1; path > PTM_ROOT_PATH; path--) {
        ptm_phase_figures *own = &job->own[path];
        ptm_phase_figures *result = &results->figures[result_of(job, (uint32_t)path)];
        own->total_ns += own->self_ns;
        result->self_ns += own->self_ns;
        if (job->by_path || !job->paths[path].repeats)
            add_inner(result, own);
        if (job->paths[path].parent != PTM_ROOT_PATH)
            add_inner(&job->own[job->paths[path].parent], own);
    }
    for (size_t i = 0; i < results->count; i++)
        results->figures[i].busy_ns += job->overlaps[i].busy.length;
    results->unattributed = job->own[PTM_ROOT_PATH];
    results->unattributed.total_ns = results->unattributed.self_ns;
    results->unattributed.busy_ns += job->overlaps[results->count].busy.length;
    results->unattributed.inferred_ns = 0;
}

static ptm_status measure_work(measuring *job) {
    const ptm_groups *by_device;
    PTM_TRY(ptm_select_by_device(job->view, &by_device));
    PTM_TRY(ptm_select_steps(job->view, &job->counted));
    job->results->step_count = job->counted->count;
    PTM_TRY(PTM_ALLOC(&job->scratch, job->own, job->results->attribution->paths.nodes.count));
    PTM_TRY(PTM_ALLOC(&job->scratch, job->overlaps, job->results->count + 1));
    for (uint32_t device = 0; device < by_device->count; device++)
        add_device(job, device, by_device->rows + by_device->first[device],
                   by_device->first[device + 1] - by_device->first[device]);
    flow_up(job);
    return PTM_OK;
}

/* A range wholly inside another of its phase on its track adds no time. Each type remembers where
 * the latest end of its track and phase is kept, which spares a lookup for nearly every range. */
static ptm_status measure_ranges(measuring *job, ptm_mask mask) {
    const ptm_capture *capture = job->view->capture;
    const ptm_events *ranges = &capture->ranges;
    const ptm_attribution *attribution = job->results->attribution;
    ptm_dict slots = ptm_dict_of(&job->scratch, 3);
    PTM_VEC(int64_t) reach = {0};
    struct {
        uint32_t result_plus_one, slot;
    } * latest;
    PTM_TRY(PTM_ALLOC(&job->scratch, latest, capture->range_types.count));
    PTM_TRY(PTM_RESERVE(&job->scratch, &reach, 1));
    for (size_t row = 0; row < ranges->count; row++) {
        if (!ptm_is_kept(mask, row) || !ptm_is_phase(job->view, ptm_range_type_at(capture, row)))
            continue;
        uint32_t type = ranges->type[row];
        uint32_t result = job->by_path ? attribution->path_of_range[row]
                                       : ptm_phase_of(attribution->phases, ranges, row);
        if (latest[type].result_plus_one != result + 1) {
            int64_t key[] = {capture->range_types.items[type].thread,
                             capture->range_types.items[type].queue, result};
            latest[type].result_plus_one = result + 1;
            PTM_TRY(ptm_dict_add(&slots, key, PTM_NO_TEXT, &latest[type].slot));
            if (slots.count > reach.count)
                PTM_TRY(PTM_PUSH(&job->scratch, &reach, INT64_MIN));
        }
        ptm_phase_figures *figures = &job->results->figures[result];
        int64_t *latest_end = &reach.items[latest[type].slot];
        bool on_host = capture->range_types.items[type].thread != PTM_NO_ID;
        figures->instances++;
        figures->device_instances += !on_host;
        if (on_host && ranges->end[row] > *latest_end) {
            figures->host_ns += ptm_events_duration(ranges, row);
            *latest_end = ranges->end[row];
        }
    }
    return PTM_OK;
}

ptm_status ptm_measure_phases(ptm_view *view, bool by_path, ptm_phase_results *out_results) {
    ptm_mask range_mask; /* first, since selecting may add paths */
    PTM_TRY(ptm_select_host(view, &view->capture->ranges, &range_mask));
    PTM_TRY((by_path ? ptm_attribution_with_ranges
                     : ptm_attribution_of)(view, &out_results->attribution));
    const ptm_attribution *attribution = out_results->attribution;
    out_results->count =
        by_path ? attribution->paths.nodes.count : attribution->phases->names.count;
    PTM_TRY(PTM_ALLOC(&view->arena, out_results->figures, out_results->count));

    measuring job = {view, ptm_arena_of(view->arena.context), by_path, out_results,
                     .paths = attribution->paths.nodes.items};
    ptm_status status = measure_work(&job);
    if (status == PTM_OK)
        status = measure_ranges(&job, range_mask);
    ptm_arena_release(&job.scratch);
    return status;
}
