/* nvtx_kern_sum: for each range name and thread, the kernels that were launched inside it.
 *
 * Its statistics run over every pair of range and kernel. Deep nesting under one name would make
 * those quadratic, so a launch is visited once for a name, with the number of ranges around it as
 * its weight. A name's rows are only worked out when they are written. */
#include "compat/nsys/calls.h"
#include "compat/nsys/figures.h"
#include "compat/nsys/ranges.h"

typedef struct kernel_report {
    ptm_nsys_ranges ranges;
    ptm_nsys_calls calls;
    ptm_nsys_work kernels;
    uint32_t *rank_of_type; /* of a kernel's name */
    ptm_nsys_pairs pairs;
    ptm_join launches;     /* the pairs, by thread and start */
    int64_t *launch_ends;  /* beside launches.keys */
    ptm_groups outside;    /* the kernels in no range, by thread: the first items */
    int64_t *outside_keys; /* the thread of each of those items */
    ptm_groups named;      /* ranges by name and thread, and in each by style and start */
} kernel_report;

typedef struct entry {
    uint32_t kernel, style;
    uint32_t weight; /* the ranges around its launch */
    uint32_t ranges; /* what it adds to the distinct ranges around kernels of its name */
} entry;

typedef struct result {
    entry first;
    int64_t ranges, kernels;
    ptm_nsys_figures figures;
} result;

/* The work on one item. */
typedef struct tabulation {
    const kernel_report *report;
    ptm_arena scratch;
    PTM_VEC(entry) entries;
    PTM_VEC(result) results;
} tabulation;

static uint32_t name_rank(const kernel_report *report, uint32_t kernel) {
    return report->rank_of_type[report->kernels.events.type[kernel]];
}

/* Weighs the launches at `places`, which are the last entries, against several ranges. */
static ptm_status weigh(tabulation *job, const uint32_t *rows, size_t row_count,
                        const uint32_t *places, size_t count) {
    const kernel_report *report = job->report;
    const ptm_events *ranges = &report->ranges.events;
    entry *entries = job->entries.items + job->entries.count - count;
    int64_t *names;
    int64_t *ends;
    uint32_t *shadows;
    ptm_nsys_tallies open;
    PTM_TRY(PTM_ALLOC(&job->scratch, names, count));
    PTM_TRY(PTM_ALLOC(&job->scratch, ends, count));
    for (size_t i = 0; i < count; i++) {
        names[i] = name_rank(report, entries[i].kernel);
        ends[i] = report->launch_ends[places[i]];
    }
    PTM_TRY(ptm_nsys_find_shadows(&job->scratch, names, ends, count, &shadows));
    PTM_TRY(ptm_nsys_tally_ends(&job->scratch, ranges, rows, row_count, &open));
    for (size_t i = 0, next = 0; i < count; i++) {
        for (; next < row_count && ranges->start[rows[next]] <= report->launches.keys[places[i]];
             next++)
            ptm_nsys_tallies_add(&open, next, (ptm_nsys_tally){.count = 1});
        entries[i].weight = entries[i].ranges = ptm_nsys_reaching(&open, ends[i]).count;
        if (shadows[i] != PTM_NO_ID)
            entries[i].ranges -= ptm_nsys_reaching(&open, ends[shadows[i]]).count;
    }
    return PTM_OK;
}

typedef PTM_VEC(uint32_t) places;

/* Finds the launches inside any of these ranges, which are of one thread and sorted by start. */
static ptm_status find_inside(const kernel_report *report, ptm_arena *arena, const uint32_t *rows,
                              size_t count, places *inside) {
    const ptm_events *ranges = &report->ranges.events;
    const ptm_join *launches = &report->launches;
    int64_t global = ptm_nsys_thread_of(&report->ranges, rows[0]);
    uint32_t thread = ptm_dict_find(&report->ranges.threads, &global, PTM_NO_TEXT);
    size_t at = launches->groups.first[thread];
    size_t end = launches->groups.first[thread + 1];
    int64_t reach = PTM_NONE;
    for (size_t i = 0; i < count; i++) {
        reach = PTM_MAX(reach, ranges->end[rows[i]]);
        at += ptm_lower_bound(launches->keys + at, end - at, ranges->start[rows[i]], 0);
        for (; at < end && launches->keys[at] <= reach; at++) {
            if (i + 1 < count && launches->keys[at] >= ranges->start[rows[i + 1]])
                break;
            if (report->launch_ends[at] <= reach)
                PTM_TRY(PTM_PUSH(arena, inside, (uint32_t)at));
        }
    }
    return PTM_OK;
}

/* The ranges share a name, a thread and a style. */
static ptm_status collect(tabulation *job, const uint32_t *rows, size_t count) {
    const kernel_report *report = job->report;
    places inside = {0};
    PTM_TRY(find_inside(report, &job->scratch, rows, count, &inside));
    for (size_t i = 0; i < inside.count; i++) {
        entry next = {.kernel = report->pairs.kernel[report->launches.groups.rows[inside.items[i]]],
                      .style = ptm_nsys_style_of(&report->ranges, rows[0]),
                      .weight = 1};
        PTM_TRY(PTM_PUSH(&job->scratch, &job->entries, next));
    }
    return inside.count ? weigh(job, rows, count, inside.items, inside.count) : PTM_OK;
}

static ptm_status collect_named(tabulation *job, const uint32_t *rows, size_t count) {
    const ptm_nsys_ranges *ranges = &job->report->ranges;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count &&
             ptm_nsys_style_of(ranges, rows[end]) == ptm_nsys_style_of(ranges, rows[first]) &&
             ptm_nsys_thread_of(ranges, rows[end]) == ptm_nsys_thread_of(ranges, rows[first]);)
            end++;
        PTM_TRY(collect(job, rows + first, end - first));
    }
    return PTM_OK;
}

static int compare_groups(const kernel_report *report, entry a, entry b) {
    return a.style != b.style
               ? PTM_COMPARE(a.style, b.style)
               : PTM_COMPARE(name_rank(report, a.kernel), name_rank(report, b.kernel));
}

static int compare_entries(const void *shared, uint32_t a, uint32_t b) {
    const tabulation *job = shared;
    const entry *entries = job->entries.items;
    int order = compare_groups(job->report, entries[a], entries[b]);
    return order ? order : PTM_COMPARE(entries[a].kernel, entries[b].kernel);
}

static ptm_status describe_entries(tabulation *job) {
    const ptm_events *kernels = &job->report->kernels.events;
    const entry *entries = job->entries.items;
    size_t count = job->entries.count;
    uint32_t *order;
    uint32_t *weights;
    int64_t *values;
    PTM_TRY(ptm_identity_order(&job->scratch, count, &order));
    PTM_TRY(PTM_ALLOC(&job->scratch, weights, count));
    PTM_TRY(PTM_ALLOC(&job->scratch, values, count));
    PTM_TRY(ptm_sort_by(job->scratch.context, order, count, compare_entries, job));
    for (size_t at = 0; at < count;) {
        result next = {.first = entries[order[at]]};
        size_t size = 0;
        for (; at < count && compare_groups(job->report, next.first, entries[order[at]]) == 0;
             at++) {
            entry one = entries[order[at]];
            next.ranges += one.ranges;
            next.kernels += size == 0 || one.kernel != entries[order[at - 1]].kernel;
            weights[size] = one.weight;
            values[size++] = ptm_nsys_minus(kernels->end[one.kernel], kernels->start[one.kernel]);
        }
        PTM_TRY(ptm_nsys_describe(job->scratch.context, values, weights, size, &next.figures));
        PTM_TRY(PTM_PUSH(&job->scratch, &job->results, next));
    }
    return PTM_OK;
}

static int larger_first(const void *shared, uint32_t a, uint32_t b) {
    const result *results = shared;
    return PTM_COMPARE(results[b].figures.total, results[a].figures.total);
}

/* `range` is one of the item's, or PTM_NO_ID. */
static ptm_status add_results(tabulation *job, uint32_t range, int64_t thread,
                              ptm_nsys_rows *rows) {
    const kernel_report *report = job->report;
    uint32_t *order;
    if (job->entries.count == 0)
        return PTM_OK;
    PTM_TRY(describe_entries(job));
    PTM_TRY(ptm_identity_order(&job->scratch, job->results.count, &order));
    PTM_TRY(ptm_sort_by(job->scratch.context, order, job->results.count, larger_first,
                        job->results.items));
    for (size_t i = 0; i < job->results.count; i++) {
        const result *one = &job->results.items[order[i]];
        ptm_nsys_add_text(rows, PTM_NO_TEXT);
        if (range != PTM_NO_ID)
            ptm_nsys_extend_by_range_name(rows, &report->ranges, range);
        ptm_nsys_add_style(rows, one->first.style);
        ptm_nsys_add_thread(rows, thread);
        ptm_nsys_add_int(rows, one->ranges);
        ptm_nsys_add_int(rows, one->kernels);
        ptm_nsys_add_int(rows, one->figures.total);
        ptm_nsys_add_figures(rows, &one->figures);
        ptm_nsys_add_text(rows,
                          report->kernels.names[report->kernels.events.type[one->first.kernel]]);
    }
    return PTM_OK;
}

static ptm_status tabulate(tabulation *job, size_t item, ptm_nsys_rows *rows) {
    const kernel_report *report = job->report;
    const ptm_groups *outside = &report->outside;
    if (item < outside->count) {
        for (size_t at = outside->first[item]; at < outside->first[item + 1]; at++) {
            entry next = {.kernel = outside->rows[at], .style = PTM_NO_ID, .weight = 1};
            PTM_TRY(PTM_PUSH(&job->scratch, &job->entries, next));
        }
        return add_results(job, PTM_NO_ID, report->outside_keys[item], rows);
    }
    const uint32_t *bounds = report->named.first + (item - outside->count);
    const uint32_t *members = report->named.rows + bounds[0];
    PTM_TRY(collect_named(job, members, bounds[1] - bounds[0]));
    return add_results(job, members[0], ptm_nsys_thread_of(&report->ranges, members[0]), rows);
}

static ptm_status add_rows(const void *state, size_t item, ptm_nsys_rows *rows) {
    tabulation job = {.report = state, .scratch = ptm_arena_of(rows->arena.context)};
    ptm_status status = tabulate(&job, item, rows);
    ptm_arena_release(&job.scratch);
    return status;
}

static ptm_status sort_launches(ptm_arena *arena, kernel_report *report) {
    const ptm_nsight_records *calls = &report->calls.records;
    const ptm_nsys_pairs *pairs = &report->pairs;
    int64_t *starts;
    int64_t *threads;
    PTM_TRY(PTM_ALLOC(arena, starts, pairs->count));
    PTM_TRY(PTM_ALLOC(arena, threads, pairs->count));
    for (size_t i = 0; i < pairs->count; i++) {
        starts[i] = calls->events.start[pairs->call[i]];
        threads[i] = ptm_nsys_is_timed(&calls->events, pairs->call[i])
                         ? ptm_nsys_call_trait(calls, pairs->call[i], PTM_NSYS_CALL_THREAD)
                         : PTM_NONE;
    }
    PTM_TRY(ptm_nsys_join_threads(arena, &report->ranges, starts, threads, pairs->count,
                                  &report->launches));
    report->launch_ends = starts;
    const ptm_groups *sorted = &report->launches.groups;
    for (size_t at = 0; at < sorted->first[sorted->count]; at++)
        report->launch_ends[at] = ptm_nsys_call_end(&calls->events, pairs->call[sorted->rows[at]]);
    return PTM_OK;
}

static ptm_status mark_pairs_inside(ptm_arena *arena, const kernel_report *report, bool *marks) {
    const ptm_groups *threads = &report->ranges.by_thread.groups;
    places inside = {0};
    for (size_t thread = 0; thread < threads->count; thread++) {
        size_t count = threads->first[thread + 1] - threads->first[thread];
        if (count)
            PTM_TRY(
                find_inside(report, arena, threads->rows + threads->first[thread], count, &inside));
    }
    for (size_t i = 0; i < inside.count; i++)
        marks[report->launches.groups.rows[inside.items[i]]] = true;
    ptm_arena_free(arena, inside.items);
    return PTM_OK;
}

static ptm_status find_outside(ptm_arena *arena, kernel_report *report) {
    const ptm_nsys_pairs *pairs = &report->pairs;
    bool *inside;
    PTM_VEC(uint32_t) kernels = {0};
    PTM_VEC(int64_t) keys = {0};
    PTM_TRY(PTM_ALLOC(arena, inside, pairs->count));
    PTM_TRY(mark_pairs_inside(arena, report, inside));
    for (uint32_t kernel = 0, pair = 0; kernel < report->kernels.events.count; kernel++) {
        if (pair == pairs->count || pairs->kernel[pair] != kernel) {
            PTM_TRY(PTM_PUSH(arena, &kernels, kernel));
            PTM_TRY(PTM_PUSH(arena, &keys, PTM_NONE));
        }
        for (; pair < pairs->count && pairs->kernel[pair] == kernel; pair++) {
            if (inside[pair])
                continue;
            int64_t thread = ptm_nsys_call_trait(&report->calls.records, pairs->call[pair],
                                                 PTM_NSYS_CALL_THREAD);
            PTM_TRY(PTM_PUSH(arena, &kernels, kernel));
            PTM_TRY(PTM_PUSH(arena, &keys, ptm_nsys_pid_and_tid(thread)));
        }
    }
    ptm_groups *outside = &report->outside;
    PTM_TRY(ptm_sort_pairs(arena->context, keys.items, kernels.items, keys.count));
    PTM_TRY(PTM_ALLOC(arena, outside->first, keys.count + 1));
    for (size_t i = 0; i < keys.count; i++) {
        if (i > 0 && keys.items[i] == keys.items[outside->count - 1])
            continue;
        keys.items[outside->count] = keys.items[i];
        outside->first[outside->count++] = (uint32_t)i;
    }
    outside->first[outside->count] = (uint32_t)keys.count;
    outside->rows = kernels.items;
    report->outside_keys = keys.items;
    return PTM_OK;
}

/* Keeps, in place, the ranges in which some launch starts. Most of PyTorch's have none. */
static size_t keep_promising(kernel_report *report) {
    const ptm_join *ranges = &report->ranges.by_thread;
    const ptm_join *launches = &report->launches;
    size_t kept = 0;
    for (size_t thread = 0; thread < ranges->groups.count; thread++) {
        size_t next = launches->groups.first[thread];
        size_t end = launches->groups.first[thread + 1];
        for (size_t at = ranges->groups.first[thread]; at < ranges->groups.first[thread + 1];
             at++) {
            uint32_t row = ranges->groups.rows[at];
            while (next < end && launches->keys[next] < ranges->keys[at])
                next++;
            if (next < end && launches->keys[next] <= report->ranges.events.end[row])
                ranges->groups.rows[kept++] = row;
        }
    }
    return kept;
}

static ptm_status group_ranges(ptm_arena *arena, kernel_report *report) {
    const ptm_nsys_ranges *ranges = &report->ranges;
    size_t type_count = ranges->names.type_count;
    int64_t *keys;
    uint32_t *thread_ranks;
    size_t distinct;
    PTM_TRY(PTM_ALLOC(arena, keys, type_count));
    for (size_t type = 0; type < type_count; type++)
        keys[type] = ptm_nsys_pid_and_tid(ranges->thread_of_type[type]);
    PTM_TRY(ptm_nsys_rank_keys(arena, keys, 1, type_count, &thread_ranks, &distinct));

    size_t count = keep_promising(report);
    uint32_t *rows = ranges->by_thread.groups.rows;
    keys = ranges->by_thread.keys;
    for (size_t i = 0; i < count; i++)
        keys[i] = (int64_t)thread_ranks[ranges->events.type[rows[i]]] * PTM_NSYS_STYLES +
                  ptm_nsys_style_of(ranges, rows[i]);
    PTM_TRY(ptm_sort_pairs(arena->context, keys, rows, count));
    ptm_arena_free(arena, keys);
    return ptm_nsys_group_by_name(arena, &ranges->names, rows, count, thread_ranks, &report->named);
}

ptm_status ptm_nsys_nvtx_kern_sum(const ptm_nsys_request *request, ptm_nsys_table *out_table) {
    static const ptm_nsys_column columns[] = {
        {"NVTX Range", PTM_NSYS_PLAIN},    {"Style", PTM_NSYS_PLAIN},
        {"PID", PTM_NSYS_PLAIN},           {"TID", PTM_NSYS_PLAIN},
        {"NVTX Inst", PTM_NSYS_PLAIN},     {"Kern Inst", PTM_NSYS_PLAIN},
        {"Total Time", PTM_NSYS_DURATION}, PTM_NSYS_FIGURE_COLUMNS("", PTM_NSYS_DURATION),
        {"Kernel Name", PTM_NSYS_PLAIN}};
    ptm_arena *arena = request->arena;
    kernel_report *report;
    PTM_TRY(PTM_ALLOC(arena, report, 1));
    ptm_nsys_work *kernels = &report->kernels;
    PTM_TRY(ptm_nsys_read_ranges(request, PTM_NSYS_PROJECTED, &report->ranges));
    PTM_TRY(ptm_nsys_thread_ranges(arena, &report->ranges));
    PTM_TRY(ptm_nsys_index_calls(request, PTM_NSYS_CALL_THREAD, &report->calls));
    PTM_TRY(ptm_nsys_read_work(request, PTM_NSYS_KERNELS,
                               PTM_NSYS_FOR_NAMES | PTM_NSYS_FOR_LAUNCHES, kernels));
    PTM_TRY(
        ptm_nsys_rank_texts(arena, kernels->names, kernels->traits.count, &report->rank_of_type));
    PTM_TRY(ptm_nsys_pair_launches(arena, &report->calls, kernels, &report->pairs));
    PTM_TRY(sort_launches(arena, report));
    PTM_TRY(find_outside(arena, report));
    PTM_TRY(group_ranges(arena, report));
    size_t count = report->outside.count + report->named.count;
    *out_table = PTM_NSYS_TABLE(columns, count, report, add_rows);
    return PTM_OK;
}
