/* A resolved frame's sums: for each queue, for the whole, and for each name. */
#include "common/interval_union.h"
#include "timer/core.h"

#include <string.h>

typedef struct tally {
    ptm_union busy;
    int64_t first, sum_ns; /* `first` and `busy` are in ticks */
} tally;

/* Shell's sort, since qsort may allocate. One queue's passes are in order already. */
static void sort_by_start(ptm_draft *draft) {
    uint32_t *order = draft->order, count = draft->timed_count, sorted = 1;
    const ptm_span *spans = draft->spans;
    while (sorted < count && spans[order[sorted - 1]].start <= spans[order[sorted]].start)
        sorted++;
    for (uint32_t gap = count; sorted < count && gap > 1;) {
        gap = gap < 5 ? 1 : (5 * gap - 1) / 11;
        for (uint32_t i = gap; i < count; i++) {
            uint32_t moved = order[i], at = i;
            for (; at >= gap && spans[order[at - gap]].start > spans[moved].start; at -= gap)
                order[at] = order[at - gap];
            order[at] = moved;
        }
    }
}

/* A parent comes before its children, so one pass is enough. */
static void link_ancestors(ptm_draft *draft) {
    for (uint32_t i = 0; i < draft->batch.pass_count; i++) {
        ptm_span *span = &draft->spans[i];
        int32_t parent = draft->passes[i].parent;
        span->timed_parent = parent < 0 ? -1 : draft->spans[parent].timed_parent;
        span->queues_around = parent < 0 ? 0 : draft->spans[parent].queues_around;
        if (parent >= 0 && draft->passes[parent].reason == PTM_TIMED) {
            span->timed_parent = parent;
            span->queues_around |= 1U << draft->passes[parent].queue;
        }
    }
}

/* What a pass adds to an ancestor's time. It may reach beyond it, as a vertex stage does. */
static int64_t ns_outside(const ptm_timer *timer, uint32_t pass, int32_t ancestor) {
    const ptm_span *own = &timer->draft.spans[pass], *around = &timer->draft.spans[ancestor];
    int64_t from = own->start > around->start ? own->start : around->start;
    int64_t to = own->end < around->end ? own->end : around->end;
    return ptm_counter_ns(&timer->clock, own->end - own->start - (to > from ? to - from : 0));
}

static int64_t ns_added_to_queue(const ptm_timer *timer, uint32_t pass) {
    const ptm_draft *draft = &timer->draft;
    uint32_t queue = draft->passes[pass].queue;
    if (!(draft->spans[pass].queues_around >> queue & 1))
        return draft->passes[pass].duration_ns;
    int32_t ancestor = draft->spans[pass].timed_parent;
    while (draft->passes[ancestor].queue != queue)
        ancestor = draft->spans[ancestor].timed_parent;
    return ns_outside(timer, pass, ancestor);
}

static void add_to_tally(tally *total, const ptm_span *span, int64_t counted_ns) {
    if (total->busy.length == 0)
        total->first = span->start;
    ptm_union_add(&total->busy, span->start, span->end);
    total->sum_ns += counted_ns;
}

static ptm_totals totals_of(const ptm_counter_clock *clock, const tally *total) {
    if (total->busy.length == 0)
        return (ptm_totals){PTM_NO_TIME, PTM_NO_TIME, PTM_NO_TIME};
    return (ptm_totals){total->sum_ns, ptm_counter_ns(clock, total->busy.length),
                        ptm_counter_ns(clock, total->busy.reach - total->first)};
}

static void total_queues(ptm_timer *timer) {
    ptm_draft *draft = &timer->draft;
    tally all = {.busy = ptm_union_empty()}, queues[PTM_TIMER_MAX_QUEUES];
    for (int queue = 0; queue < PTM_TIMER_MAX_QUEUES; queue++)
        queues[queue] = all;
    for (uint32_t at = 0; at < draft->timed_count; at++) {
        const ptm_span *span = &draft->spans[draft->order[at]];
        const ptm_pass_reading *pass = &draft->passes[draft->order[at]];
        int64_t counted_ns = ns_added_to_queue(timer, draft->order[at]);
        add_to_tally(&queues[pass->queue], span, counted_ns);
        add_to_tally(&all, span, counted_ns);
    }
    draft->reading.all = totals_of(&timer->clock, &all);
    for (int queue = 0; queue < PTM_TIMER_MAX_QUEUES; queue++)
        draft->reading.queues[queue] = totals_of(&timer->clock, &queues[queue]);
}

static int64_t ns_added_to_name(const ptm_timer *timer, uint32_t pass) {
    const ptm_draft *draft = &timer->draft;
    for (int32_t at = draft->spans[pass].timed_parent; at >= 0; at = draft->spans[at].timed_parent)
        if (draft->passes[at].name == draft->passes[pass].name)
            return ns_outside(timer, pass, at);
    return draft->passes[pass].duration_ns;
}

/* A figure is a time if it is above zero, "not run" at zero, and a negated reason below. */
static void total_names(ptm_timer *timer) {
    ptm_draft *draft = &timer->draft;
    int64_t *figures = draft->figures;
    draft->name_count = ptm_name_count(timer);
    memset(figures, 0, (draft->name_count + 1) * sizeof *figures);
    for (uint32_t i = 0; i < draft->batch.pass_count; i++) {
        const ptm_pass_reading *pass = &draft->passes[i];
        int64_t *figure = &figures[pass->name];
        if (*figure < 0)
            continue;
        if (pass->reason != PTM_TIMED)
            *figure = -(int64_t)pass->reason;
        else
            *figure += *figure ? ns_added_to_name(timer, i) : pass->duration_ns;
    }
    for (ptm_name name = 1; draft->dropped_count && name <= draft->name_count; name++)
        if (atomic_exchange(&draft->place->dropped_names[name], false))
            figures[name] = -(int64_t)PTM_DROPPED;
}

static ptm_reason reason_of_frame(const ptm_draft *draft) {
    if (draft->timed_count)
        return PTM_TIMED;
    if (draft->batch.pass_count)
        return draft->passes[0].reason;
    return draft->dropped_count ? PTM_DROPPED : PTM_NOT_RUN;
}

void ptm_total_frame(ptm_timer *timer) {
    ptm_draft *draft = &timer->draft;
    link_ancestors(draft);
    sort_by_start(draft);
    total_queues(timer);
    total_names(timer);
    draft->reason = reason_of_frame(draft);
    draft->reading.pass_count = draft->batch.pass_count;
    draft->reading.missing_count =
        draft->batch.pass_count - draft->timed_count + draft->dropped_count;
    /* No pass has the name 0, so the frame's span takes its column. */
    draft->figures[PTM_NO_NAME] =
        draft->timed_count ? draft->reading.all.span_ns : -(int64_t)draft->reason;
}
