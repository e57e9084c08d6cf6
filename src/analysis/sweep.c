#include "analysis/sweep.h"

#include "analysis/steps.h"

typedef struct open_phase {
    int64_t end;
    int64_t first_end; /* the earliest end among this and those below it */
    uint32_t phase;
    uint32_t path;
} open_phase;

typedef struct track {
    PTM_VEC(open_phase) open; /* in order of opening */
    size_t known_paths;       /* `path` is set in this many, from the bottom */
    bool may_inherit;
    uint32_t main_path, inherited; /* the main thread's last path, and what came of it */
} track;

struct ptm_sweep {
    ptm_view *view;
    const ptm_capture *capture;
    const ptm_phases *phases;
    ptm_arena *arena;
    ptm_paths *paths;
    track *tracks;
    size_t next_range;
    ptm_dict opened; /* (thread, folded phase) */
    ptm_dict grafts; /* (base, path, thread), with results in `grafted` */
    PTM_VEC(uint32_t) grafted, levels;
};

static void set_first_end(track *thread, size_t at) {
    open_phase *open = thread->open.items;
    open[at].first_end = at ? PTM_MIN(open[at].end, open[at - 1].first_end) : open[at].end;
}

static void close_ended(track *thread, int64_t time) {
    open_phase *open = thread->open.items;
    size_t count = thread->open.count;
    size_t kept = count;
    while (kept && open[kept - 1].first_end <= time)
        kept--;
    thread->known_paths = PTM_MIN(thread->known_paths, kept);
    for (size_t i = kept; i < count; i++) {
        if (open[i].end > time) {
            open[kept] = open[i];
            set_first_end(thread, kept++);
        }
    }
    thread->open.count = kept;
}

/* Opens a range, unless it is over by `time`. */
static ptm_status open_range(ptm_sweep *sweep, size_t row, int64_t time) {
    const ptm_events *ranges = &sweep->capture->ranges;
    const ptm_range_type *type = ptm_range_type_at(sweep->capture, row);
    int64_t end = type->unfinished ? INT64_MAX : ranges->end[row];
    if (end <= time || type->migrates || type->thread == PTM_NO_ID ||
        !ptm_is_phase(sweep->view, type))
        return PTM_OK;
    track *thread = &sweep->tracks[type->thread];
    uint32_t phase = ptm_phase_of(sweep->phases, ranges, row);
    close_ended(thread, time);
    open_phase *top = thread->open.count ? &thread->open.items[thread->open.count - 1] : NULL;
    if (top && top->phase == phase)
        top->end = PTM_MAX(top->end, end);
    else
        PTM_TRY(PTM_PUSH(sweep->arena, &thread->open, ((open_phase){.end = end, .phase = phase})));
    set_first_end(thread, thread->open.count - 1);
    return PTM_OK;
}

static ptm_status own_path(ptm_sweep *sweep, track *thread, int64_t time, uint32_t *out_path) {
    close_ended(thread, time);
    open_phase *open = thread->open.items;
    uint32_t path = thread->known_paths ? open[thread->known_paths - 1].path : PTM_ROOT_PATH;
    for (; thread->known_paths < thread->open.count; thread->known_paths++) {
        PTM_TRY(ptm_path_child(sweep->paths, path, open[thread->known_paths].phase, &path));
        open[thread->known_paths].path = path;
    }
    *out_path = path;
    return PTM_OK;
}

static bool opens_itself(const ptm_sweep *sweep, uint32_t thread, uint32_t phase) {
    int64_t key[] = {thread, sweep->phases->folded ? sweep->phases->folded[phase] : phase};
    return ptm_dict_find(&sweep->opened, key, PTM_NO_TEXT) != PTM_NO_ID;
}

/* Extends `base` by the phases of `path`, less those that `thread` opens (PTM_NO_ID: none). Every
 * level's result is kept, so a path is walked only as far as it is new. */
static ptm_status graft(ptm_sweep *sweep, uint32_t base, uint32_t path, uint32_t thread,
                        uint32_t *out_path) {
    uint32_t result = base;
    for (; path != PTM_ROOT_PATH; path = sweep->paths->nodes.items[path].parent) {
        uint32_t known =
            ptm_dict_find(&sweep->grafts, (int64_t[]){base, path, thread}, PTM_NO_TEXT);
        if (known != PTM_NO_ID) {
            result = sweep->grafted.items[known];
            break;
        }
        PTM_TRY(PTM_PUSH(sweep->arena, &sweep->levels, path));
    }
    while (sweep->levels.count) {
        path = sweep->levels.items[--sweep->levels.count];
        uint32_t phase = sweep->paths->nodes.items[path].phase;
        uint32_t id;
        if (thread == PTM_NO_ID || !opens_itself(sweep, thread, phase))
            PTM_TRY(ptm_path_child(sweep->paths, result, phase, &result));
        PTM_TRY(ptm_dict_add(&sweep->grafts, (int64_t[]){base, path, thread}, PTM_NO_TEXT, &id));
        PTM_TRY(PTM_PUSH(sweep->arena, &sweep->grafted, result));
    }
    *out_path = result;
    return PTM_OK;
}

static ptm_status place_now(ptm_sweep *sweep, uint32_t thread_id, int64_t time,
                            ptm_place *out_place) {
    track *thread = &sweep->tracks[thread_id];
    out_place->inherited = PTM_ROOT_PATH;
    PTM_TRY(own_path(sweep, thread, time, &out_place->path));
    if (!thread->may_inherit) /* so most captures never pay for finding steps here */
        return PTM_OK;
    const ptm_steps *steps;
    PTM_TRY(ptm_steps_of(sweep->view, &steps));
    uint32_t main_thread =
        steps->loops[sweep->capture->threads.items[thread_id].process].main_thread;
    if (main_thread == PTM_NO_ID || main_thread == thread_id)
        return PTM_OK;
    uint32_t main_path;
    PTM_TRY(own_path(sweep, &sweep->tracks[main_thread], time, &main_path));
    if (main_path != thread->main_path)
        PTM_TRY(graft(sweep, PTM_ROOT_PATH, main_path, thread_id, &thread->inherited));
    thread->main_path = main_path;
    out_place->inherited = thread->inherited;
    if (thread->inherited == PTM_ROOT_PATH)
        return PTM_OK;
    return graft(sweep, thread->inherited, out_place->path, PTM_NO_ID, &out_place->path);
}

ptm_status ptm_sweep_locate(ptm_sweep *sweep, uint32_t thread, int64_t time, ptm_place *out_place) {
    const ptm_events *ranges = &sweep->capture->ranges;
    size_t row = sweep->next_range;
    for (; row < ranges->count && ranges->start[row] <= time; row++)
        PTM_TRY(open_range(sweep, row, time));
    sweep->next_range = row;
    return place_now(sweep, thread, time, out_place);
}

ptm_status ptm_sweep_enter(ptm_sweep *sweep, size_t row, uint32_t *out_path) {
    const ptm_events *ranges = &sweep->capture->ranges;
    ptm_place around;
    PTM_TRY(place_now(sweep, ptm_range_type_at(sweep->capture, row)->thread, ranges->start[row],
                      &around));
    PTM_TRY(ptm_path_child(sweep->paths, around.path, ptm_phase_of(sweep->phases, ranges, row),
                           out_path));
    return open_range(sweep, row, ranges->start[row]);
}

/* Notes which phases each thread opens, and which threads have company: another thread of their
 * process that opens any. Only those can inherit. */
static ptm_status survey_threads(ptm_sweep *sweep) {
    const ptm_capture *capture = sweep->capture;
    const ptm_phases *folded;
    uint32_t *opening_threads; /* of each process */
    bool *opens;
    PTM_TRY(ptm_folded_phases_of(sweep->view, &folded));
    PTM_TRY(PTM_ALLOC(sweep->arena, opening_threads, capture->processes.count));
    PTM_TRY(PTM_ALLOC(sweep->arena, opens, capture->threads.count));
    for (size_t i = 0; i < capture->range_types.count; i++) {
        uint32_t thread = capture->range_types.items[i].thread;
        uint32_t id;
        if (thread == PTM_NO_ID || !ptm_is_phase(sweep->view, &capture->range_types.items[i]))
            continue;
        PTM_TRY(ptm_dict_add(&sweep->opened, (int64_t[]){thread, folded->of_type[i]}, PTM_NO_TEXT,
                             &id));
        opening_threads[capture->threads.items[thread].process] += !opens[thread];
        opens[thread] = true;
    }
    for (size_t i = 0; i < capture->threads.count; i++)
        sweep->tracks[i].may_inherit =
            opening_threads[capture->threads.items[i].process] > opens[i];
    return PTM_OK;
}

ptm_status ptm_sweep_create(ptm_view *view, ptm_arena *arena, ptm_paths *paths,
                            ptm_sweep **out_sweep) {
    ptm_sweep *sweep;
    PTM_TRY(PTM_ALLOC(arena, sweep, 1));
    *out_sweep = sweep;
    *sweep = (ptm_sweep){.view = view,
                         .capture = view->capture,
                         .arena = arena,
                         .paths = paths,
                         .opened = ptm_dict_of(arena, 2),
                         .grafts = ptm_dict_of(arena, 3)};
    PTM_TRY(ptm_phases_of(view, &sweep->phases));
    PTM_TRY(PTM_ALLOC(arena, sweep->tracks, view->capture->threads.count));
    return view->settings->same_thread ? PTM_OK : survey_threads(sweep);
}
