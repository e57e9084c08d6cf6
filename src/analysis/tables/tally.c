#include "analysis/tables/tally.h"

#include "analysis/selection.h"
#include "base/parallel.h"

typedef struct group {
    ptm_tally_key key; /* with the bytes of all its events */
    ptm_durations durations;
    int64_t step_count, step_ns; /* the part in counted steps */
} group;

enum { DURATIONS, STEP_COUNT, STEP_TIME, BYTE_SUM, PARTIAL_FIGURES };

typedef struct tallying {
    const ptm_view *view;
    bool of_work;
    const ptm_events *events;
    ptm_mask mask;
    const ptm_counted_steps *counted; /* NULL unless per-step figures are wanted */
    ptm_tally_keyer *key_of;
    ptm_arena scratch;
    ptm_dict ids;
    PTM_VEC(group) groups;
    uint32_t *group_of_type;
} tallying;

static size_t text_count(const ptm_partial *partial) {
    return partial->rows.schema.count - PARTIAL_FIGURES;
}

static ptm_status add_group(ptm_partial *partial, group *own) {
    ptm_cell cells[PTM_TALLY_MOST_TEXTS + PARTIAL_FIGURES];
    size_t texts = text_count(partial);
    for (size_t i = 0; i < texts; i++)
        cells[i] = ptm_text(own->key.texts[i]);
    cells[texts + DURATIONS].durations = &own->durations;
    cells[texts + STEP_COUNT] = ptm_int(own->step_count);
    cells[texts + STEP_TIME] = ptm_int(own->step_ns);
    cells[texts + BYTE_SUM] = ptm_int(own->key.bytes);
    return ptm_partial_add(partial, cells, texts + PARTIAL_FIGURES);
}

static ptm_status add_type(tallying *job, ptm_tally_key key, size_t count, uint32_t *out_group) {
    int64_t identity[PTM_TALLY_MOST_TEXTS];
    for (size_t i = 0; i < PTM_TALLY_MOST_TEXTS; i++)
        identity[i] = (int64_t)(intptr_t)key.texts[i];
    PTM_TRY(ptm_dict_add(&job->ids, identity, PTM_NO_TEXT, out_group));
    if (*out_group == job->groups.count) {
        PTM_TRY(PTM_PUSH(&job->scratch, &job->groups, (group){.key = key}));
        job->groups.items[*out_group].key.bytes = 0;
    }
    group *own = &job->groups.items[*out_group];
    own->durations.values.capacity += count;
    int64_t bytes;
    if (key.bytes == PTM_NONE || own->key.bytes == PTM_NONE)
        own->key.bytes = PTM_NONE;
    else if (__builtin_mul_overflow(key.bytes, count, &bytes) ||
             __builtin_add_overflow(own->key.bytes, bytes, &own->key.bytes))
        return PTM_FAIL(PTM_ERROR_LIMIT, "the bytes of '%s' add up to more than 2^63",
                        key.texts[0]);
    return PTM_OK;
}

/* Sizes each group, so that its durations go straight to their place in one block. */
static ptm_status plan_groups(tallying *job) {
    const ptm_capture *capture = job->view->capture;
    const ptm_events *events = job->events;
    size_t type_count = job->of_work ? capture->work_types.count : capture->call_types.count;
    uint32_t *counts;
    PTM_TRY(PTM_ALLOC(&job->scratch, counts, type_count));
    PTM_TRY(PTM_ALLOC(&job->scratch, job->group_of_type, type_count));
    for (size_t row = 0; row < events->count; row++)
        counts[events->type[row]] += ptm_is_kept(job->mask, row);
    size_t total = 0;
    for (uint32_t type = 0; type < type_count; type++) {
        const void *shared = job->of_work ? (const void *)&capture->work_types.items[type]
                                          : &capture->call_types.items[type];
        ptm_tally_key key = counts[type] ? job->key_of(job->view, shared) : (ptm_tally_key){0};
        job->group_of_type[type] = PTM_NO_ID;
        if (key.texts[0]) {
            PTM_TRY(add_type(job, key, counts[type], &job->group_of_type[type]));
            total += counts[type];
        }
    }
    int64_t *values;
    PTM_TRY(PTM_ALLOC(&job->scratch, values, total));
    for (size_t i = 0; i < job->groups.count; i++) {
        job->groups.items[i].durations.values.items = values;
        values += job->groups.items[i].durations.values.capacity;
    }
    return PTM_OK;
}

static ptm_status fill_groups(tallying *job, ptm_partial *partial) {
    const ptm_events *events = job->events;
    for (size_t row = 0; job->groups.count && row < events->count; row++) {
        uint32_t id = job->group_of_type[events->type[row]];
        if (id != PTM_NO_ID && ptm_is_kept(job->mask, row)) {
            group *own = &job->groups.items[id];
            int64_t duration = ptm_events_duration(events, row);
            own->durations.values.items[own->durations.values.count++] = duration;
            if (job->counted && ptm_in_counted_step(job->counted, row)) {
                own->step_count++;
                own->step_ns += duration;
            }
        }
    }
    for (size_t i = 0; i < job->groups.count; i++) {
        ptm_durations *durations = &job->groups.items[i].durations;
        PTM_TRY(
            ptm_moments_add(&durations->moments, durations->values.items, durations->values.count));
        PTM_TRY(add_group(partial, &job->groups.items[i]));
    }
    return PTM_OK;
}

static ptm_status add_totals(const tallying *job, unsigned part, ptm_partial *partial) {
    const ptm_capture *capture = job->view->capture;
    for (size_t i = 0; i < capture->totals.count; i++) {
        const ptm_total *total = &capture->totals.items[i];
        if (total->part != part || total->count == 0)
            continue;
        ptm_work_type work = ptm_work_type_of((ptm_work_kind)total->kind);
        ptm_call_type call = {(ptm_call_kind)total->kind, .name = total->name};
        work.name = total->name;
        ptm_tally_key key = job->key_of(job->view, job->of_work ? (const void *)&work : &call);
        key.bytes = total->bytes;
        if (key.texts[0])
            PTM_TRY(add_group(partial,
                              &(group){key, ptm_durations_of_total(total), PTM_NONE, PTM_NONE}));
    }
    return PTM_OK;
}

ptm_status ptm_tally(ptm_view *view, unsigned part, ptm_tally_keyer *key_of, ptm_partial *partial) {
    const ptm_capture *capture = view->capture;
    tallying job = {view, part == PTM_PART_WORK, .key_of = key_of,
                    .scratch = ptm_arena_of(view->arena.context)};
    job.events = job.of_work              ? &capture->work
                 : part == PTM_PART_CALLS ? &capture->calls
                                          : &capture->os_calls;
    job.ids = ptm_dict_of(&job.scratch, PTM_TALLY_MOST_TEXTS);
    PTM_TRY(job.of_work ? ptm_select_work(view, &job.mask)
                        : ptm_select_host(view, job.events, &job.mask));
    if (job.of_work && view->settings->per_step) {
        PTM_TRY(ptm_select_steps(view, &job.counted));
        partial->step_count += job.counted->count;
    }
    if (!ptm_has_filters(view->settings))
        PTM_TRY(add_totals(&job, part, partial));
    ptm_status status = plan_groups(&job);
    if (status == PTM_OK)
        status = fill_groups(&job, partial);
    ptm_arena_release(&job.scratch);
    return status;
}

typedef struct finishing {
    const ptm_partial *partial;
    ptm_rows *table;
} finishing;

enum {
    COUNT,
    TOTAL,
    SHARE,
    STATISTICS,
    BYTES = STATISTICS + PTM_STATISTIC_COUNT,
    RATE,
    MOST_FIGURES,
    COUNT_PER_STEP = BYTES,
    TIME_PER_STEP = RATE
};

static void fill_last_figures(const ptm_partial *partial, const ptm_cell *found, bool per_step,
                              ptm_cell *figures) {
    if (per_step) {
        figures[COUNT_PER_STEP] = ptm_ratio(found[STEP_COUNT].integer, partial->step_count);
        figures[TIME_PER_STEP] = ptm_ratio(found[STEP_TIME].integer, partial->step_count);
    } else {
        figures[BYTES] = found[BYTE_SUM];
        figures[RATE] =
            ptm_real(ptm_ratio(found[BYTE_SUM].integer, figures[TOTAL].integer).real * 1e9);
    }
}

static ptm_status fill_statistics(void *shared, size_t row, unsigned worker) {
    (void)worker;
    const finishing *job = shared;
    size_t texts = text_count(job->partial);
    ptm_durations_cells(ptm_row(&job->partial->rows, row)[texts].durations,
                        ptm_row(job->table, row) + texts + STATISTICS);
    return PTM_OK;
}

ptm_status ptm_tally_finish(ptm_partial *partial, ptm_rows *table) {
    const ptm_rows *rows = &partial->rows;
    size_t texts = text_count(partial);
    bool per_step = ptm_schema_find(table->schema, "per_step_ns") >= 0;
    int64_t whole = 0;
    for (size_t row = 0; row < rows->count; row++)
        PTM_TRY(ptm_add_checked(&whole, ptm_row(rows, row)[texts].durations->moments.sum));
    for (size_t row = 0; row < rows->count; row++) {
        const ptm_durations *durations = ptm_row(rows, row)[texts].durations;
        ptm_cell cells[PTM_TALLY_MOST_TEXTS + MOST_FIGURES] = {0};
        ptm_cell *figures = cells + texts;
        memcpy(cells, ptm_row(rows, row), texts * sizeof *cells);
        figures[COUNT] = ptm_int(durations->moments.count);
        figures[TOTAL] = ptm_int(durations->moments.sum);
        figures[SHARE] = ptm_ratio(durations->moments.sum, whole);
        fill_last_figures(partial, ptm_row(rows, row) + texts, per_step, figures);
        PTM_TRY(ptm_rows_add(table, cells, table->schema.count));
        ptm_health_add(&partial->health, PTM_NOTE_APPROXIMATE_QUANTILES,
                       durations->form == PTM_HISTOGRAM, NULL);
    }
    PTM_TRY(ptm_parallel(table->arena.context, NULL, rows->count, fill_statistics,
                         &(finishing){partial, table}));

    ptm_order orders[PTM_TALLY_MOST_TEXTS + 1] = {{texts + TOTAL, true}};
    for (size_t i = 0; i < texts; i++)
        orders[i + 1].column = i;
    return ptm_rows_sort(table, orders, texts + 1);
}
