/* Turns a frame's raw ticks into readings, and rejects every pair that cannot be true. */
#include "timer/core.h"

#include <string.h>

/* The GPU ran a frame between its beginning and now, so nothing in it can be much longer than
 * that. A counter that was reset, or is narrower than it claims, gives seconds or years. */
#define SLACK_NS 50000000

bool ptm_draft_init(ptm_timer *timer) {
    ptm_draft *draft = &timer->draft;
    size_t passes = timer->options.max_passes, places = timer->options.frames_in_flight;
    draft->ticks = ptm_timer_allocate(timer, 2 * passes, sizeof *draft->ticks);
    draft->reasons = ptm_timer_allocate(timer, passes, sizeof *draft->reasons);
    draft->spans = ptm_timer_allocate(timer, passes, sizeof *draft->spans);
    draft->passes = ptm_timer_allocate(timer, passes, sizeof *draft->passes);
    draft->order = ptm_timer_allocate(timer, passes, sizeof *draft->order);
    draft->figures = ptm_timer_allocate(timer, timer->options.max_names + 1, sizeof(int64_t));
    draft->last_ticks = ptm_timer_allocate(timer, 2 * passes * places, sizeof(uint64_t));
    return draft->ticks && draft->reasons && draft->spans && draft->passes && draft->order &&
           draft->figures && draft->last_ticks;
}

/* `last` is what the two slots held before. Some drivers cannot clear a slot, and skip the write
 * for an encoder with no work. */
static ptm_reason judge_pair(const ptm_counter_clock *clock, const uint64_t ticks[2],
                             const uint64_t last[2], int64_t longest_ns) {
    if (ticks[0] == UINT64_MAX || ticks[1] == UINT64_MAX)
        return PTM_DRIVER_ERROR;
    if (ticks[0] == 0 || ticks[1] == 0 || ticks[0] == last[0] || ticks[1] == last[1])
        return PTM_NEVER_WRITTEN;
    int64_t length = ptm_ticks_between(clock->mask, ticks[0], ticks[1]);
    if (length < 0)
        return PTM_BACKWARDS;
    int64_t ns = ptm_counter_ns(clock, length);
    if (ns == 0)
        return PTM_EMPTY;
    return ns > longest_ns ? PTM_DRIVER_ERROR : PTM_TIMED;
}

static void judge_passes(ptm_timer *timer, int64_t longest_ns) {
    ptm_draft *draft = &timer->draft;
    uint64_t *last = draft->last_ticks + draft->batch.first_slot;
    draft->timed_count = 0;
    for (uint32_t i = 0; i < draft->batch.pass_count; i++) {
        uint64_t record = atomic_load_explicit(&draft->batch.records[i], memory_order_relaxed);
        ptm_reason reason = (ptm_reason)draft->reasons[i];
        if (!(record & PTM_RECORD_ENDED)) {
            ptm_timer_misuse(timer);
            reason = PTM_NEVER_WRITTEN;
        } else if (reason == PTM_TIMED) {
            reason = judge_pair(&timer->clock, &draft->ticks[2 * i], &last[2 * i], longest_ns);
        }
        draft->passes[i] = (ptm_pass_reading){.name = ptm_record_name(record),
                                              .parent = ptm_record_parent(record),
                                              .queue = ptm_record_queue(record),
                                              .reason = reason,
                                              .start_ns = PTM_NO_TIME,
                                              .duration_ns = PTM_NO_TIME};
        if (reason == PTM_TIMED)
            draft->order[draft->timed_count++] = i;
    }
    /* A back end leaves zero where it read nothing, and the slot then still holds the older value.
     */
    for (uint32_t slot = 0; slot < 2 * draft->batch.pass_count; slot++)
        last[slot] = draft->ticks[slot] ? draft->ticks[slot] : last[slot];
}

/* Finds the earliest start of the timed passes, and returns the ticks from it to the last end. */
static uint64_t find_extent(const ptm_timer *timer, uint64_t *out_first) {
    const ptm_draft *draft = &timer->draft;
    uint64_t mask = timer->clock.mask, any = draft->ticks[2 * draft->order[0]];
    int64_t first = 0, last = 0;
    for (uint32_t at = 0; at < draft->timed_count; at++) {
        const uint64_t *ticks = &draft->ticks[2 * draft->order[at]];
        int64_t start = ptm_ticks_between(mask, any, ticks[0]);
        int64_t end = ptm_ticks_between(mask, any, ticks[1]);
        if (end < start)
            return UINT64_MAX; /* The frame covers half a turn of the counter. */
        first = start < first ? start : first;
        last = end > last ? end : last;
    }
    *out_first = any + (uint64_t)first;
    return (uint64_t)last - (uint64_t)first;
}

/* False if the passes, though each could be true, cannot all belong to this frame. */
static bool time_passes(ptm_timer *timer, int64_t longest_ns, int64_t now_ns) {
    ptm_draft *draft = &timer->draft;
    const ptm_counter_clock *clock = &timer->clock;
    uint64_t first, extent = find_extent(timer, &first);
    if (extent > INT64_MAX)
        return false;
    int64_t span_ns = ptm_counter_ns(clock, (int64_t)extent);
    if (span_ns > longest_ns || !ptm_place_frame(timer, first, span_ns, now_ns))
        return false;
    for (uint32_t at = 0; at < draft->timed_count; at++) {
        uint32_t i = draft->order[at];
        ptm_span *span = &draft->spans[i];
        span->start = (int64_t)((draft->ticks[2 * i] - first) & clock->mask);
        span->end = (int64_t)((draft->ticks[2 * i + 1] - first) & clock->mask);
        draft->passes[i].start_ns = ptm_counter_ns(clock, span->start);
        draft->passes[i].duration_ns = ptm_counter_ns(clock, span->end - span->start);
    }
    return true;
}

static void count_outcomes(ptm_timer *timer) {
    const ptm_draft *draft = &timer->draft;
    ptm_count(&timer->pass_counts[PTM_TIMED], draft->timed_count);
    for (uint32_t i = 0; i < draft->batch.pass_count; i++)
        if (draft->passes[i].reason != PTM_TIMED)
            ptm_count(&timer->pass_counts[draft->passes[i].reason], 1);
}

static void read_frame(ptm_timer *timer) {
    ptm_draft *draft = &timer->draft;
    const ptm_frame *frame = &draft->place->frame;
    int64_t now_ns = ptm_timer_now(timer), elapsed_ns = now_ns - frame->begin_ns;
    int64_t longest_ns = elapsed_ns + elapsed_ns / 4 + SLACK_NS;
    draft->reading.frame = frame->number;
    draft->reading.start_ns = draft->reading.uncertainty_ns = PTM_NO_TIME;
    judge_passes(timer, longest_ns);
    if (draft->timed_count && !time_passes(timer, longest_ns, now_ns))
        while (draft->timed_count)
            draft->passes[draft->order[--draft->timed_count]].reason = PTM_DRIVER_ERROR;
}

bool ptm_resolve_place(ptm_timer *timer, uint32_t place, ptm_urgency urgency) {
    ptm_draft *draft = &timer->draft;
    draft->place = &timer->places[place];
    draft->batch = ptm_batch_of(timer, place);
    uint32_t count = draft->batch.pass_count;
    memset(draft->ticks, 0, 2 * sizeof *draft->ticks * count);
    memset(draft->reasons, urgency == PTM_ABANDONED ? PTM_PENDING : PTM_TIMED, count);
    if (urgency != PTM_ABANDONED &&
        !timer->head.backend->collect(timer->head.state, &draft->batch, urgency == PTM_OVERDUE,
                                      draft->ticks, draft->reasons))
        return false;
    draft->dropped_count =
        atomic_exchange_explicit(&timer->places[place].dropped_count, 0, memory_order_relaxed);
    read_frame(timer);
    ptm_total_frame(timer);
    count_outcomes(timer);
    ptm_board_publish(timer);
    ptm_transcript_add_draft(timer);
    _Atomic uint64_t *records = timer->head.ring.records + draft->batch.first_slot / 2;
    for (uint32_t i = 0; i < count; i++)
        atomic_store_explicit(&records[i], 0, memory_order_relaxed);
    return true;
}
