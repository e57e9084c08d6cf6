/* Memory events. Slabs, reservations in them and queue allocations are layers over the same bytes,
 * so each is a pool of its own. */
#include "read/iree/source.h"

/* A reservation that the pool could not meet is recorded too, without this flag. */
enum { RESERVE = 3, HOLDS_RESERVATION = 8 };

/* By type of event. Those with no pool (materialising, waiting) change no total. */
static const struct {
    const char *pool;
    bool is_free;
} actions[] = {
    [1] = {"slabs", false},
    [2] = {"slabs", true},
    [RESERVE] = {"pool reservations", false},
    [5] = {"pool reservations", true},
    [7] = {"queue allocations", false},
    [8] = {"queue allocations", true},
    [9] = {"buffers", false},
    [10] = {"buffers", true},
    [11] = {"imported buffers", false},
    [12] = {"imported buffers", true},
};

static ptm_status add_event(void *user, const ptm_iree_record *record, const void *shared) {
    (void)record;
    ptm_iree_source *source = user;
    ptm_capture *capture = source->capture;
    const ptm_iree_memory_event *item = shared;
    if (item->type >= PTM_COUNT_OF(actions) || !actions[item->type].pool ||
        (item->type == RESERVE && !(item->flags & HOLDS_RESERVATION)))
        return PTM_OK;
    uint64_t id = item->allocation ? item->allocation : item->backing;
    ptm_pool pool = {.process = source->process};
    ptm_memory_event event = {
        .time = item->host_ns > 0 ? item->host_ns : PTM_NONE,
        .id = id ? (int64_t)id : PTM_NONE,
        .bytes = (int64_t)PTM_MIN(item->bytes, (uint64_t)INT64_MAX),
        .in_use = PTM_NONE,
        .is_free = actions[item->type].is_free,
    };
    PTM_TRY(ptm_iree_device_of(source, item->device, &pool.device));
    PTM_TRY(ptm_capture_string(capture, ptm_str_of(actions[item->type].pool), &pool.name));
    PTM_TRY(ptm_capture_pool(capture, pool, &event.pool));
    return PTM_PUSH(&capture->arena, &capture->memory_events, event);
}

ptm_status ptm_iree_read_memory(ptm_iree_source *source) {
    return ptm_iree_read_items(source, PTM_IREE_SET(MEMORY_EVENTS), add_event, source);
}
