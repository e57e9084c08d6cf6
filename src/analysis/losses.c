#include "analysis/losses.h"

#include "analysis/folding.h"
#include "analysis/idle.h"
#include "analysis/selection.h"
#include "analysis/stragglers.h"
#include "base/match.h"

/* A longer gap has some other cause than the size of the kernel after it. */
enum { LONGEST_TINY_GAP_NS = 100000 };

const ptm_column ptm_loss_columns[PTM_LOSS_COLUMNS] = {
    {"topic", PTM_ID, .merge = PTM_KEY},    {"subject", PTM_NAME, .merge = PTM_KEY},
    {"detail", PTM_NAME, .merge = PTM_KEY}, {"time", PTM_NS, .merge = PTM_SUM},
    {"count", PTM_COUNT, .merge = PTM_SUM}, {"extra", PTM_COUNT, .merge = PTM_SUM},
};

typedef struct amount {
    int64_t time, count;
} amount;

/* How far ahead of the GPU the host would be, had it not blocked. */
typedef struct lost_lead {
    int64_t left;
    uint32_t call_name, phase;
    bool is_new;
    int64_t fed_since; /* the first work's start, or the end of the latest wait for the host */
} lost_lead;

typedef struct scanning {
    ptm_view *view;
    const ptm_capture *capture;
    ptm_partial *partial;
    const ptm_phases *phases;
    const ptm_steps *steps;
    ptm_window window;
    lost_lead lead;

    /* Millions of delays are summed here, by id, before they become rows. */
    amount *by_phase, *by_call; /* with a last entry for none */
    ptm_dict ids;               /* (topic, name, phase), for the rest */
    PTM_VEC(amount) amounts;
    amount unnamed[PTM_TOPIC_COUNT];
    size_t phase_count;
} scanning;

static ptm_status add_row(const scanning *job, ptm_topic topic, const char *subject,
                          const char *detail, amount sum, int64_t extra) {
    return sum.time || sum.count
               ? PTM_ADD_PARTIAL(job->partial, ptm_int(topic), ptm_text(subject), ptm_text(detail),
                                 ptm_int(sum.time), ptm_int(sum.count), ptm_int(extra))
               : PTM_OK;
}

static void add(amount *sum, int64_t time, int64_t count) {
    sum->time += time;
    sum->count += count;
}

static ptm_status add_named(scanning *job, ptm_topic topic, uint32_t name, uint32_t phase,
                            amount own) {
    uint32_t id;
    PTM_TRY(ptm_dict_add(&job->ids, (int64_t[]){topic, name, phase}, PTM_NO_TEXT, &id));
    if (id == job->amounts.count)
        PTM_TRY(PTM_PUSH(&job->view->arena, &job->amounts, (amount){0}));
    add(&job->amounts.items[id], own.time, own.count);
    return PTM_OK;
}

static void mark_gap(const scanning *job, ptm_topic topic, const ptm_delay *delay, int64_t lost) {
    ptm_keep_worse(
        &job->view->spots[topic],
        (ptm_spot){lost, delay->gap_start, job->capture->work.start[delay->work], delay->work});
}

static void add_if_tiny(scanning *job, ptm_topic topic, const ptm_delay *delay) {
    const ptm_events *work = &job->capture->work;
    if (ptm_events_duration(work, delay->work) < PTM_TINY_KERNEL_NS &&
        work->start[delay->work] - delay->gap_start < LONGEST_TINY_GAP_NS &&
        ptm_work_type_at(job->capture, delay->work)->kind == PTM_WORK_KERNEL) {
        add(&job->unnamed[topic], delay->end - delay->start, delay->start == delay->gap_start);
        mark_gap(job, topic, delay, delay->end - delay->start);
    }
}

/* A host that was blocked as the device ran dry lost its lead. Idle time is that call's doing until
 * the lead would have been used up. While the device had nothing to do, the call was merely slow.
 */
static ptm_status add_blocking(scanning *job, const ptm_delay *delay) {
    const ptm_activity *host = &delay->host;
    lost_lead *lead = &job->lead;
    bool blocks =
        host->call && (host->call->kind == PTM_CALL_SYNC || host->call->kind == PTM_CALL_COPY);
    int64_t blocked = blocks ? delay->start - PTM_MAX(host->call_start, lead->fed_since) : 0;
    if (blocks && delay->start == delay->gap_start && blocked > lead->left)
        *lead = (lost_lead){blocked, host->call->name, host->phase, .is_new = true};
    lead->fed_since = delay->end;
    amount own = {PTM_MIN(lead->left, delay->end - delay->start), lead->is_new};
    lead->left -= own.time;
    if (lead->is_new)
        mark_gap(
            job, PTM_LOSS_SYNC, delay,
            PTM_MIN(lead->left + own.time, job->capture->work.start[delay->work] - delay->start));
    lead->is_new = false;
    return own.time ? add_named(job, PTM_LOSS_SYNC, lead->call_name, lead->phase, own) : PTM_OK;
}

/* That the host is in a step is no news, so its operator is named instead. */
static bool says_more_than_step(const scanning *job, const ptm_delay *delay) {
    const char *marker = job->steps->loops[ptm_queue_at(job->capture, delay->work)->process].marker;
    return delay->host.phase != PTM_NO_ID &&
           (!marker || strcmp(ptm_phase_name(job->phases, delay->host.phase), marker) != 0);
}

static ptm_status add_host_delay(scanning *job, const ptm_delay *delay) {
    const ptm_activity *host = &delay->host;
    int64_t time = delay->end - delay->start;
    if (host->operator_name != PTM_NO_ID && !says_more_than_step(job, delay))
        PTM_TRY(
            add_named(job, PTM_LOSS_HOST_PHASE, host->operator_name, PTM_NO_ID, (amount){time, 0}));
    else
        job->by_phase[PTM_MIN(host->phase, job->phase_count)].time += time;
    job->by_call[host->call ? (size_t)(host->call - job->capture->call_types.items)
                            : job->capture->call_types.count]
        .time += time;
    mark_gap(job, PTM_LOSS_HOST_PHASE, delay, delay->end - delay->gap_start);
    add_if_tiny(job, PTM_LOSS_TINY_HOST, delay);
    if (host->call && host->call->kind == PTM_CALL_MEMORY && job->window.over_steps) {
        mark_gap(job, PTM_LOSS_ALLOCATION, delay, time);
        PTM_TRY(
            add_named(job, PTM_LOSS_ALLOCATION, host->call->name, host->phase, (amount){time, 1}));
    }
    return add_blocking(job, delay);
}

static ptm_status add_delay(void *user, const ptm_delay *delay) {
    scanning *job = user;
    amount own = {delay->end - delay->start, 1};
    switch (delay->cause) {
    case PTM_HOST_BOUND:
        return add_host_delay(job, delay);
    case PTM_PROFILER_OVERHEAD:
        mark_gap(job, PTM_LOSS_OVERHEAD, delay, own.time);
        return add_named(job, PTM_LOSS_OVERHEAD, delay->host.call->name, PTM_NO_ID, own);
    case PTM_STREAM_WAIT:
        mark_gap(job, PTM_LOSS_STREAM_WAIT, delay, own.time);
        return add_named(job, PTM_LOSS_STREAM_WAIT,
                         ptm_work_type_at(job->capture, delay->work)->name, PTM_NO_ID, own);
    case PTM_LAUNCH_LATENCY:
        mark_gap(job, PTM_LOSS_LATENCY, delay, own.time);
        add(&job->unnamed[PTM_LOSS_LATENCY], own.time, 1);
        add_if_tiny(job, PTM_LOSS_TINY_LATENCY, delay);
        return PTM_OK;
    default: /* both kinds are one finding */
        mark_gap(job, PTM_LOSS_LONG_WAIT, delay, own.time);
        add(&job->unnamed[ptm_timed_launch(job->capture, job->view->launches->call_of_work,
                                           delay->work) == PTM_NO_ID
                              ? PTM_LOSS_NO_LAUNCH
                              : PTM_LOSS_LONG_WAIT],
            own.time, 1);
        return PTM_OK;
    }
}

static ptm_status add_sums(const scanning *job) {
    const ptm_phases *phases = job->phases;
    const ptm_capture *capture = job->capture;
    for (uint32_t i = 0; i <= job->phase_count; i++)
        PTM_TRY(add_row(job, PTM_LOSS_HOST_PHASE,
                        i < job->phase_count ? ptm_phase_name(phases, i) : NULL, NULL,
                        job->by_phase[i], 0));
    for (size_t i = 0; i <= capture->call_types.count; i++) {
        uint32_t name =
            i < capture->call_types.count ? capture->call_types.items[i].name : PTM_NO_ID;
        PTM_TRY(add_row(job, PTM_LOSS_HOST_CALL, ptm_capture_text(capture, name), NULL,
                        job->by_call[i], 0));
    }
    for (uint32_t id = 0; id < job->ids.count; id++) {
        const int64_t *key = ptm_dict_ints(&job->ids, id);
        PTM_TRY(add_row(job, (ptm_topic)key[0], ptm_capture_text(capture, (uint32_t)key[1]),
                        key[2] == PTM_NO_ID ? NULL : ptm_phase_name(phases, (uint32_t)key[2]),
                        job->amounts.items[id], 0));
    }
    for (ptm_topic topic = 0; topic < PTM_TOPIC_COUNT; topic++)
        PTM_TRY(add_row(job, topic, NULL, NULL, job->unnamed[topic], 0));
    return PTM_OK;
}

static ptm_status add_idle_time(scanning *job) {
    ptm_view *view = job->view;
    const ptm_events *work = &job->capture->work;
    PTM_TRY(ptm_phases_of(view, &job->phases));
    PTM_TRY(ptm_steps_of(view, &job->steps));
    job->phase_count = job->phases->names.count;
    PTM_TRY(PTM_ALLOC(&view->arena, job->by_phase, job->phase_count + 1));
    PTM_TRY(PTM_ALLOC(&view->arena, job->by_call, job->capture->call_types.count + 1));
    for (uint32_t device = 0; device < job->capture->devices.count; device++) {
        job->lead = (lost_lead){.fed_since = work->count ? work->start[0] : 0};
        PTM_TRY(ptm_judged_window(view, device, &job->window));
        PTM_TRY(ptm_visit_idle(view, device, job->window, add_delay, job));
    }
    return add_sums(job);
}

/* Kineto has the kind of memory in the name alone. */
static bool is_pageable(const ptm_capture *capture, const ptm_work_type *type) {
    uint32_t names[] = {type->from_memory, type->to_memory, type->name};
    for (size_t i = 0; i < PTM_COUNT_OF(names); i++)
        if (names[i] != PTM_NO_ID &&
            ptm_contains_any_case(ptm_capture_text(capture, names[i]), "pageable"))
            return true;
    return false;
}

/* Only CUDA and HIP have such forms: other APIs put every transfer on a queue. */
static ptm_status find_synchronous_calls(const scanning *job, bool **out_of_type) {
    const ptm_capture *capture = job->capture;
    PTM_TRY(PTM_ALLOC(&job->view->arena, *out_of_type, capture->call_types.count));
    for (size_t i = 0; i < capture->call_types.count; i++) {
        const char *call = ptm_capture_text(capture, capture->call_types.items[i].name);
        ptm_call_kind kind = call ? ptm_call_kind_of(call) : PTM_CALL_OTHER;
        (*out_of_type)[i] =
            (kind == PTM_CALL_COPY || kind == PTM_CALL_FILL) && !strstr(call, "Async");
    }
    return PTM_OK;
}

/* A type's exposed time is shared among its calls by their work's durations. */
static ptm_status add_synchronous_copies(scanning *job, const ptm_exposure *of_type) {
    const ptm_capture *capture = job->capture;
    const ptm_launches *launches;
    ptm_mask mask;
    bool *is_synchronous; /* of each call type */
    PTM_TRY(find_synchronous_calls(job, &is_synchronous));
    PTM_TRY(ptm_launches_of(job->view, &launches));
    PTM_TRY(ptm_select_work(job->view, &mask));
    for (size_t row = 0; row < capture->work.count; row++) {
        const ptm_exposure *all = &of_type[capture->work.type[row]];
        uint32_t call = launches->call_of_work[row];
        if (all->exposed_ns == 0 || call == PTM_NO_ID || !ptm_is_kept(mask, row) ||
            !is_synchronous[capture->calls.type[call]])
            continue;
        const ptm_call_type *type = ptm_call_type_at(capture, call);
        PTM_TRY(ptm_judged_window(job->view, ptm_queue_at(capture, row)->device, &job->window));
        if (capture->work.start[row] < job->window.start ||
            capture->work.start[row] >= job->window.end)
            continue;
        ptm_u128 time = (ptm_u128)ptm_events_duration(&capture->work, row) *
                        (uint64_t)all->exposed_ns / (uint64_t)all->total_ns;
        ptm_keep_worse(&job->view->spots[PTM_LOSS_SYNC_COPY],
                       (ptm_spot){(int64_t)time, capture->work.start[row], capture->work.end[row],
                                  (uint32_t)row});
        PTM_TRY(
            add_named(job, PTM_LOSS_SYNC_COPY, type->name, PTM_NO_ID, (amount){(int64_t)time, 1}));
    }
    return PTM_OK;
}

static ptm_status add_exposed_type(const scanning *job, const ptm_work_type *type,
                                   const ptm_exposure *own) {
    amount sum = {own->exposed_ns, own->count};
    ptm_spot *spots = job->view->spots;
    ptm_keep_worse(&spots[ptm_is_transfer(type->kind) ? PTM_LOSS_COPY : PTM_LOSS_COMM], own->worst);
    if (!ptm_is_transfer(type->kind))
        return add_row(job, PTM_LOSS_COMM, ptm_collective_name(job->capture, type), NULL, sum,
                       own->total_ns);
    const char *name = ptm_capture_text(job->capture, type->name);
    int64_t bytes;
    if (type->bytes == PTM_NONE || __builtin_mul_overflow(type->bytes, own->count, &bytes))
        bytes = PTM_NONE;
    PTM_TRY(add_row(job, PTM_LOSS_COPY, name, NULL, sum, bytes));
    if (!is_pageable(job->capture, type))
        return PTM_OK;
    ptm_keep_worse(&spots[PTM_LOSS_PAGEABLE], own->worst);
    return add_row(job, PTM_LOSS_PAGEABLE, name, NULL, sum, bytes);
}

static ptm_status add_meeting(void *user, uint32_t process, uint32_t device, const char *kind,
                              const ptm_exposure *time) {
    const scanning *job = user;
    const ptm_capture *capture = job->capture;
    long long number = capture->devices.items[device].number;
    const char *rank;
    if (capture->rank != PTM_NONE)
        PTM_TRY(ptm_arena_printf(&job->view->arena, &rank, "rank %lld (device %lld)",
                                 (long long)capture->rank, number));
    else
        PTM_TRY(ptm_arena_printf(&job->view->arena, &rank, "device %lld of process %lld in %s",
                                 number, (long long)capture->processes.items[process].number,
                                 capture->source));
    return add_row(job, PTM_LOSS_MEETING, rank, kind, (amount){time->exposed_ns, time->count},
                   time->total_ns);
}

static ptm_status add_exposed_time(scanning *job) {
    const ptm_exposure *of_type;
    PTM_TRY(ptm_judged_exposure_of(job->view, &of_type));
    for (size_t i = 0; i < job->capture->work_types.count; i++)
        if (of_type[i].count)
            PTM_TRY(add_exposed_type(job, &job->capture->work_types.items[i], &of_type[i]));
    PTM_TRY(add_synchronous_copies(job, of_type));
    return ptm_visit_meetings(job->view, add_meeting, job);
}

static ptm_status add_device(const scanning *job, const ptm_groups *by_device, uint32_t device) {
    const ptm_events *work = &job->capture->work;
    ptm_window window;
    amount kernels = {0};
    amount graphs = {0};
    int64_t tiny = 0;
    PTM_TRY(ptm_judged_window(job->view, device, &window));
    for (size_t i = by_device->first[device]; i < by_device->first[device + 1]; i++) {
        uint32_t row = by_device->rows[i];
        if (work->start[row] < window.start || work->start[row] >= window.end)
            continue;
        ptm_work_kind kind = ptm_work_type_at(job->capture, row)->kind;
        kernels.count += kind == PTM_WORK_KERNEL;
        tiny += kind == PTM_WORK_KERNEL && ptm_events_duration(work, row) < PTM_TINY_KERNEL_NS;
        if (kind == PTM_WORK_GRAPH)
            add(&graphs, ptm_events_duration(work, row), 1);
    }
    amount judged = {window.end - window.start, 1};
    if (job->capture->times_only_chosen_work)
        return add_row(job, PTM_LOSS_CHOSEN_JUDGED, NULL, NULL, judged, window.over_steps);
    PTM_TRY(add_row(job, PTM_LOSS_KERNELS, NULL, NULL, kernels, tiny));
    PTM_TRY(add_row(job, PTM_LOSS_GRAPHS, NULL, NULL, graphs, 0));
    return add_row(job, PTM_LOSS_JUDGED, NULL, NULL, judged, window.over_steps);
}

/* Where the steps may be a model's layers, a slow one is most likely just the end of a real step.
 */
static ptm_status add_hitches(const scanning *job) {
    const ptm_counted_steps *counted;
    amount hitches = {0};
    PTM_TRY(ptm_select_steps(job->view, &counted));
    for (size_t i = 0; i < counted->steps->all.count; i++) {
        const ptm_step *step = &counted->steps->all.items[i];
        const ptm_loop *loop = &counted->steps->loops[step->process];
        if (counted->is_counted[i] && step->state == PTM_OUTLIER &&
            loop->rule != PTM_STEPS_BY_ANCHOR && step->end - step->start > loop->median_ns)
            add(&hitches, step->end - step->start - loop->median_ns, 1);
    }
    ptm_topic topic = job->capture->times_only_chosen_work ? PTM_LOSS_CHOSEN_HITCH : PTM_LOSS_HITCH;
    return PTM_ADD_PARTIAL(job->partial, ptm_int(topic), ptm_text(NULL), ptm_text(NULL),
                           ptm_int(hitches.time), ptm_int(hitches.count), ptm_int(counted->count));
}

ptm_status ptm_scan_losses(ptm_view *view, ptm_partial *partial) {
    scanning job = {view, view->capture, partial, .ids = ptm_dict_of(&view->arena, 3)};
    const ptm_groups *by_device;
    PTM_TRY(PTM_ALLOC(&view->arena, view->spots, PTM_TOPIC_COUNT));
    PTM_TRY(ptm_select_by_device(view, &by_device));
    for (uint32_t device = 0; device < by_device->count; device++)
        if (by_device->first[device + 1] > by_device->first[device])
            PTM_TRY(add_device(&job, by_device, device));
    PTM_TRY(add_hitches(&job));
    if (!ptm_can_tell_idle(view)) /* untimed work may also hide what seems exposed */
        return PTM_OK;
    PTM_TRY(add_exposed_time(&job));
    return add_idle_time(&job);
}
