/* Rule 2: the phase that holds most of a process's launched GPU time. What a range holds is a
 * difference of running totals, so one pass over the ranges weighs every phase. A range on a queue,
 * such as a command buffer's, holds the work that names it as a parent or ancestor instead, and so
 * does any range where nothing has a launch. */
#include "analysis/step_rules.h"

#include "analysis/folding.h"

enum { LEAST_INSTANCES = 3, LEAST_PERCENT = 70 };

/* A phase in one process. */
typedef struct candidate {
    uint32_t process, phase;
    int64_t instances, gpu_ns;
    int64_t host_ns, open_until; /* how long it is open on any thread, and up to when so far */
    bool by_launch;              /* it holds what was launched during it, and not its children */
    size_t counted;              /* launches up to here are in gpu_ns already */
    uint32_t child;              /* the latest range whose work is in gpu_ns, plus one */
    uint32_t thread;             /* of the latest instance */
    int64_t reach;               /* and its end */
} candidate;

typedef struct weighing {
    ptm_step_search *search;
    const ptm_phases *phases;
    uint32_t *candidate_of_type; /* or PTM_NO_ID */
    PTM_VEC(candidate) candidates;
} weighing;

/* A range on a thread that only watches or loads would hold all the work by mere coincidence. */
static ptm_status find_leading_threads(const weighing *job, bool **out_leads) {
    ptm_step_search *search = job->search;
    const ptm_capture *capture = search->view->capture;
    const ptm_groups *by_call = &search->launches->by_call;
    bool *leads;
    PTM_TRY(PTM_ALLOC(&search->scratch, leads, capture->threads.count));
    for (size_t call = 0; call < capture->calls.count; call++)
        if (by_call->first[call + 1] > by_call->first[call])
            leads[ptm_call_type_at(capture, call)->thread] = true;
    for (size_t process = 0; process < capture->processes.count; process++)
        if (search->steps->loops[process].main_thread != PTM_NO_ID)
            leads[search->steps->loops[process].main_thread] = true;
    *out_leads = leads;
    return PTM_OK;
}

static ptm_status list_candidates(weighing *job) {
    ptm_step_search *search = job->search;
    const ptm_capture *capture = search->view->capture;
    ptm_dict ids = ptm_dict_of(&search->scratch, 3);
    bool *leads;
    PTM_TRY(find_leading_threads(job, &leads));
    PTM_TRY(PTM_ALLOC(&search->scratch, job->candidate_of_type, capture->range_types.count));
    for (size_t i = 0; i < capture->range_types.count; i++) {
        const ptm_range_type *type = &capture->range_types.items[i];
        candidate next = {ptm_range_process(capture, type), job->phases->of_type[i],
                          .thread = PTM_NO_ID};
        next.by_launch = type->thread != PTM_NO_ID && search->sequences[next.process].launched;
        job->candidate_of_type[i] = PTM_NO_ID;
        if (type->migrates || type->is_operator ||
            search->steps->loops[next.process].rule != PTM_NO_STEPS ||
            !(next.by_launch ? leads[type->thread] : capture->work.parent != NULL))
            continue;
        PTM_TRY(ptm_dict_add(&ids, (int64_t[]){next.process, next.phase, next.by_launch},
                             PTM_NO_TEXT, &job->candidate_of_type[i]));
        if (ids.count > job->candidates.count)
            PTM_TRY(PTM_PUSH(&search->scratch, &job->candidates, next));
    }
    return PTM_OK;
}

/* `next` is the first launch at or after the range's start. */
static void weigh_range(candidate *phase, const ptm_sequence *launches, size_t *next,
                        const ptm_range_type *type, int64_t start, int64_t end) {
    if (type->thread != PTM_NO_ID && phase->thread == type->thread && end <= phase->reach)
        return; /* inside another instance */
    phase->thread = type->thread;
    phase->reach = end;
    phase->instances++;
    int64_t from = phase->instances > 1 ? PTM_MAX(start, phase->open_until) : start;
    phase->open_until = PTM_MAX(end, from);
    phase->host_ns += phase->open_until - from;
    if (!phase->by_launch)
        return;
    while (*next < launches->count && launches->time[*next] < start)
        ++*next;
    size_t first = PTM_MAX(*next, phase->counted);
    size_t last = type->unfinished ? launches->count
                                   : ptm_lower_bound(launches->time, launches->count, end, first);
    if (last > first) {
        phase->gpu_ns += launches->before[last] - launches->before[first];
        phase->counted = last;
    }
}

static ptm_status weigh(weighing *job) {
    const ptm_capture *capture = job->search->view->capture;
    const ptm_events *ranges = &capture->ranges;
    size_t *next;
    PTM_TRY(PTM_ALLOC(&job->search->scratch, next, capture->processes.count));
    for (size_t row = 0; job->candidates.count && row < ranges->count; row++) {
        uint32_t id = job->candidate_of_type[ranges->type[row]];
        if (id == PTM_NO_ID)
            continue;
        candidate *phase = &job->candidates.items[id];
        weigh_range(phase, &job->search->sequences[phase->process], &next[phase->process],
                    ptm_range_type_at(capture, row), ranges->start[row], ranges->end[row]);
    }
    return PTM_OK;
}

/* Under one name, the work counts once. */
static void credit_ancestors(weighing *job, uint32_t child, int64_t gpu_ns) {
    const ptm_events *ranges = &job->search->view->capture->ranges;
    uint32_t range = child;
    for (int i = 0; range != PTM_NO_ID && i < PTM_MOST_ANCESTORS; i++) {
        uint32_t id = job->candidate_of_type[ranges->type[range]];
        range = ranges->parent ? ranges->parent[range] : PTM_NO_ID;
        if (id == PTM_NO_ID || job->candidates.items[id].by_launch ||
            job->candidates.items[id].child == child + 1)
            continue;
        job->candidates.items[id].child = child + 1;
        job->candidates.items[id].gpu_ns += gpu_ns;
    }
}

static bool is_in_sequence(const ptm_step_search *search, size_t work) {
    return search->launches->call_of_work[work] != PTM_NO_ID ||
           !search->sequences[ptm_queue_at(search->view->capture, work)->process].launched;
}

static ptm_status weigh_children(weighing *job) {
    const ptm_capture *capture = job->search->view->capture;
    int64_t *own_ns; /* of each range */
    if (!capture->work.parent || job->candidates.count == 0)
        return PTM_OK;
    PTM_TRY(PTM_ALLOC(&job->search->scratch, own_ns, capture->ranges.count));
    for (size_t row = 0; row < capture->work.count; row++)
        if (capture->work.parent[row] != PTM_NO_ID && is_in_sequence(job->search, row))
            own_ns[capture->work.parent[row]] += ptm_events_duration(&capture->work, row);
    for (uint32_t range = 0; range < capture->ranges.count; range++)
        if (own_ns[range])
            credit_ancestors(job, range, own_ns[range]);
    return PTM_OK;
}

static bool qualifies(const candidate *phase, const ptm_sequence *launches) {
    uint64_t all = (uint64_t)launches->before[launches->count];
    return phase->instances >= LEAST_INSTANCES && all > 0 &&
           (ptm_u128)(uint64_t)phase->gpu_ns * 100U >= (ptm_u128)all * (unsigned)LEAST_PERCENT;
}

/* Of two that hold the same work, the outer one is open for longer. */
static bool is_better(const candidate *phase, const candidate *other) {
    return phase->gpu_ns != other->gpu_ns ? phase->gpu_ns > other->gpu_ns
                                          : phase->host_ns > other->host_ns;
}

ptm_status ptm_find_step_phases(ptm_step_search *search, uint32_t *phase_of_process,
                                bool *is_step_type) {
    const ptm_capture *capture = search->view->capture;
    weighing job = {.search = search};
    PTM_TRY(ptm_folded_phases_of(search->view, &job.phases));
    PTM_TRY(list_candidates(&job));
    PTM_TRY(weigh(&job));
    PTM_TRY(weigh_children(&job));

    uint32_t *best = phase_of_process; /* holds candidates, then their phases */
    for (size_t process = 0; process < capture->processes.count; process++)
        best[process] = PTM_NO_ID;
    for (uint32_t id = 0; id < job.candidates.count; id++) {
        const candidate *phase = &job.candidates.items[id];
        uint32_t *leader = &best[phase->process];
        if (qualifies(phase, &search->sequences[phase->process]) &&
            (*leader == PTM_NO_ID || is_better(phase, &job.candidates.items[*leader])))
            *leader = id;
    }
    for (size_t i = 0; job.candidates.count && i < capture->range_types.count; i++) {
        uint32_t id = job.candidate_of_type[i];
        is_step_type[i] =
            is_step_type[i] || (id != PTM_NO_ID && best[job.candidates.items[id].process] == id);
    }
    for (size_t process = 0; job.candidates.count && process < capture->processes.count; process++)
        if (best[process] != PTM_NO_ID)
            best[process] = job.candidates.items[best[process]].phase;
    return PTM_OK;
}
