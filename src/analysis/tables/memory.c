/* Replays each pool's allocations and frees. Under --from and --to, what came before the window is
 * replayed too, so that the levels in it are true. */
#include "analysis/tables/memory.h"

#include "analysis/selection.h"
#include "analysis/tables/columns.h"
#include "base/stats.h"

static const ptm_column columns[] = {
    PTM_SOURCE_COLUMN,
    {"process", PTM_ID, .spare = PTM_RARE, .help = "the process id"},
    {"device", PTM_ID, .help = "the device's number; unknown for the host's memory"},
    {"pool", PTM_NAME, .help = "the allocator; pools may be layers over the same bytes"},
    {"allocations", PTM_COUNT, .help = "how many were made"},
    {"frees", PTM_COUNT, .spare = 2, .help = "how many were freed"},
    {"allocated_bytes", PTM_BYTES, .spare = 1, .help = "the sum of the allocations"},
    {"largest_bytes", PTM_BYTES, .spare = 5, .help = "the largest of them"},
    {"peak_bytes", PTM_BYTES,
     .help = "the most in use at once: by the producer's own count where it keeps one, and "
             "otherwise of what was allocated in the capture"},
    {"peak_ns", PTM_TIMESTAMP, .spare = 3, .help = "when that was first reached"},
    {"live", PTM_COUNT, .help = "the capture's allocations that were never freed"},
    {"live_bytes", PTM_BYTES, .help = "their size"},
    {"unmatched_frees", PTM_COUNT, .spare = 6, .help = "frees of what was allocated before it"},
};

typedef struct usage {
    int64_t live, live_bytes;
    int64_t level; /* live_bytes, or the producer's count */
    bool is_seen;  /* in the window */
    int64_t allocations, frees, unmatched_frees, allocated_bytes, largest_bytes;
    int64_t peak_bytes, peak_ns;
} usage;

typedef struct replay {
    const ptm_settings *settings;
    ptm_arena scratch;
    ptm_dict ids;             /* (pool, id, PTM_NONE), or (pool, bytes, which of that size) */
    PTM_VEC(int64_t) sizes;   /* of each id's live allocation, or PTM_NONE */
    ptm_dict piles;           /* (pool, bytes) of allocations with no id */
    PTM_VEC(int64_t) heights; /* how many of each pile are live */
    usage *pools;
} replay;

static void reach(usage *pool, int64_t level, int64_t time) {
    if (pool->is_seen && level <= pool->peak_bytes)
        return;
    pool->is_seen = true;
    pool->peak_bytes = level;
    pool->peak_ns = time;
}

static ptm_status count_event(usage *pool, const ptm_memory_event *event, bool was_live) {
    if (event->is_free) {
        pool->frees++;
        pool->unmatched_frees += !was_live;
        return PTM_OK;
    }
    pool->allocations++;
    pool->largest_bytes = PTM_MAX(pool->largest_bytes, event->bytes);
    return ptm_add_checked(&pool->allocated_bytes, event->bytes);
}

static ptm_status identify(replay *job, const ptm_memory_event *event, uint32_t *out_id) {
    int64_t key[] = {event->pool, event->id, PTM_NONE};
    if (event->id == PTM_NONE) {
        uint32_t pile;
        key[1] = event->bytes;
        PTM_TRY(ptm_dict_add(&job->piles, key, PTM_NO_TEXT, &pile));
        if (pile == job->heights.count)
            PTM_TRY(PTM_PUSH(&job->scratch, &job->heights, 0));
        int64_t *height = &job->heights.items[pile];
        key[2] = *height + !event->is_free;
        *height = PTM_MAX(key[2] - event->is_free, 0);
    }
    return ptm_dict_add(&job->ids, key, PTM_NO_TEXT, out_id);
}

/* An allocation whose id is live leaves the older one live for good: its free was not recorded. */
static ptm_status apply(replay *job, const ptm_memory_event *event) {
    usage *pool = &job->pools[event->pool];
    uint32_t id;
    PTM_TRY(identify(job, event, &id));
    if (id == job->sizes.count)
        PTM_TRY(PTM_PUSH(&job->scratch, &job->sizes, PTM_NONE));
    int64_t size = job->sizes.items[id];
    int64_t before = pool->level;
    job->sizes.items[id] = event->is_free ? PTM_NONE : event->bytes;
    if (!event->is_free || size != PTM_NONE) {
        pool->live += event->is_free ? -1 : 1;
        PTM_TRY(ptm_add_checked(&pool->live_bytes, event->is_free ? -size : event->bytes));
    }
    pool->level = event->in_use >= 0 ? event->in_use : pool->live_bytes;
    if (!ptm_keeps_instant(job->settings, event->time))
        return PTM_OK;
    if (!pool->is_seen && event->is_free) { /* the level before was higher, since who knows when */
        if (event->in_use >= 0 && event->bytes >= 0) {
            before = event->in_use;
            PTM_TRY(ptm_add_checked(&before, event->bytes));
        }
        reach(pool, before, PTM_NONE);
    }
    reach(pool, pool->level, event->time);
    return count_event(pool, event, size != PTM_NONE);
}

static ptm_status add_pool(const ptm_capture *capture, const ptm_pool *pool, const usage *own,
                           ptm_partial *partial) {
    return PTM_ADD_PARTIAL(
        partial, ptm_text(capture->source), ptm_process_cell(capture, pool->process),
        ptm_device_cell(capture, pool->device), ptm_name_cell(capture, pool->name),
        ptm_int(own->allocations), ptm_int(own->frees), ptm_int(own->allocated_bytes),
        ptm_int(own->allocations ? own->largest_bytes : PTM_NONE), ptm_int(own->peak_bytes),
        ptm_int(own->peak_ns), ptm_int(own->live), ptm_int(own->live_bytes),
        ptm_int(own->unmatched_frees));
}

static ptm_status start_replay(replay *job, const ptm_capture *capture) {
    job->ids = ptm_dict_of(&job->scratch, 3);
    job->piles = ptm_dict_of(&job->scratch, 2);
    return PTM_ALLOC(&job->scratch, job->pools, capture->pools.count);
}

ptm_status ptm_memory_levels(ptm_arena *arena, const ptm_capture *capture, int64_t **out_levels) {
    PTM_TRY(PTM_ALLOC(arena, *out_levels, capture->memory_events.count));
    replay job = {&(ptm_settings){0}, .scratch = ptm_arena_of(arena->context)};
    ptm_status status = start_replay(&job, capture);
    for (size_t i = 0; status == PTM_OK && i < capture->memory_events.count; i++) {
        status = apply(&job, &capture->memory_events.items[i]);
        (*out_levels)[i] = job.pools[capture->memory_events.items[i].pool].level;
    }
    ptm_arena_release(&job.scratch);
    return status;
}

static ptm_status replay_all(ptm_view *view, replay *job, ptm_partial *partial) {
    const ptm_capture *capture = view->capture;
    const ptm_settings *settings = view->settings;
    PTM_TRY(start_replay(job, capture));
    for (size_t i = 0; i < capture->memory_events.count; i++)
        if (!settings->by_time || capture->memory_events.items[i].time < settings->to)
            PTM_TRY(apply(job, &capture->memory_events.items[i]));
    for (size_t i = 0; i < capture->pools.count; i++) {
        usage *own = &job->pools[i];
        if (own->level) /* it may have been held through the window, with no event there */
            reach(own, own->level, PTM_NONE);
        if (own->is_seen && ptm_keeps_device(view, capture->pools.items[i].device))
            PTM_TRY(add_pool(capture, &capture->pools.items[i], own, partial));
    }
    return PTM_OK;
}

static ptm_status scan(ptm_view *view, ptm_partial *partial) {
    static const ptm_order by_identity[] = {{.column = 1}, {.column = 2}, {.column = 3}};
    PTM_TRY(ptm_check_sample_filters(view->settings));
    if (view->capture->memory_events.count == 0)
        ptm_view_note_source(view, PTM_NOTE_NOT_RECORDED);
    replay job = {view->settings, .scratch = ptm_arena_of(view->arena.context)};
    ptm_status status = replay_all(view, &job, partial);
    ptm_arena_release(&job.scratch);
    PTM_TRY(status);
    return ptm_rows_sort(&partial->rows, by_identity, PTM_COUNT_OF(by_identity));
}

const ptm_analysis ptm_memory_table = {
    .name = "memory",
    .help = "each pool of memory: its allocations, its peak, and what was left live",
    .schema = PTM_SCHEMA(columns),
    .match_column = "pool",
    .needs = PTM_PART_MEMORY,
    .scan = scan,
};
