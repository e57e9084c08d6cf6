#include "run/table.h"

#include "analysis/selection.h"
#include "base/file.h"
#include "base/match.h"
#include "base/utf8.h"

#include <errno.h>

ptm_status ptm_table_create(ptm_run *run, const char *name, const ptm_table_options *options,
                            ptm_table **out_table) {
    const ptm_analysis *analysis;
    *out_table = NULL;
    PTM_TRY(ptm_analysis_find(name, &analysis));
    return ptm_table_create_of(run, analysis, options, out_table);
}

ptm_status ptm_table_create_of(ptm_run *run, const ptm_analysis *asked,
                               const ptm_table_options *options, ptm_table **out_table) {
    *out_table = NULL;
    ptm_arena arena = ptm_arena_of(&run->context);
    ptm_table *table;
    PTM_TRY(PTM_ALLOC(&arena, table, 1));
    ptm_status status = ptm_request_parse_of(&arena, asked, options, &table->request);
    if (status != PTM_OK) {
        ptm_arena_release(&arena);
        return status;
    }
    const ptm_analysis *analysis = table->request.analysis;
    table->arena = arena;
    table->run = run;
    table->batch = ptm_rows_of(&run->context, analysis->schema);
    ptm_partial_init(&table->partial, &run->context,
                     analysis->partial_schema.count ? analysis->partial_schema : analysis->schema);
    *out_table = table;
    return PTM_OK;
}

static ptm_status close_view(ptm_table *table, ptm_status status) {
    ptm_arena_release(&table->view.arena);
    table->has_view = false;
    table->next_event = 0;
    return ptm_run_release(table->run, table->source++, status);
}

void ptm_table_close(ptm_table *table) {
    if (!table)
        return;
    if (table->has_view)
        close_view(table, PTM_OK);
    ptm_rows_clear(&table->batch);
    ptm_partial_release(&table->partial);
    ptm_arena arena = table->arena;
    ptm_arena_release(&arena);
}

ptm_status ptm_table_view_open(ptm_table *const *tables, size_t count, ptm_capture *capture,
                               ptm_view *out_view) {
    const ptm_settings *settings = &tables[0]->request.settings;
    unsigned parts = 0;
    bool needs_timeline = ptm_has_filters(settings);
    for (size_t i = 0; i < count; i++) {
        parts |= ptm_analysis_needs(tables[i]->request.analysis, settings);
        needs_timeline = needs_timeline || !tables[i]->request.analysis->takes_totals;
    }
    PTM_TRY(ptm_view_open(out_view, capture, settings, parts));
    if (capture->totals_only && needs_timeline)
        ptm_view_note_source(out_view, PTM_NOTE_NO_TIMELINE);
    return PTM_OK;
}

void ptm_partial_note_view(ptm_partial *partial, const ptm_view *view) {
    ptm_health_merge(&partial->health, &view->capture->health);
    ptm_health_merge(&partial->health, &view->health);
    partial->filtered_work += view->filtered_work;
    partial->kept_work += view->kept_work;
}

void ptm_table_note_run(ptm_table *table) {
    ptm_partial *partial = &table->partial;
    ptm_sources_note(&table->run->sources, &partial->health);
    ptm_roll_note_missing(&table->run->roll, &partial->health);
    if (partial->kept_work == 0)
        ptm_health_add(&partial->health, PTM_NOTE_NOTHING_SELECTED, partial->filtered_work, NULL);
}

/* The clauses that come before any path, such as one in a command that the error suggests. */
static ptm_str before_paths(const char *error) {
    const char *slash = strchr(error, '/');
    const char *disk = strstr(error, strerror(EIO)); /* "Input/output error" is no path */
    if (!slash || (disk && slash > disk && slash == strrchr(error, '/')))
        return ptm_str_of(error);
    size_t end = strcspn(error, ";/");
    while (end && error[end] != ';' && error[end] != ':')
        end--;
    return (ptm_str){error, end};
}

ptm_status ptm_table_pass_over(ptm_table *table, size_t index, ptm_status status) {
    const ptm_sources *sources = &table->run->sources;
    const ptm_source *source = &sources->all.items[index];
    ptm_partial *partial = &table->partial;
    size_t unread = (size_t)partial->health.counts[PTM_NOTE_UNREADABLE_SOURCE] + 1;
    if (!ptm_is_bad_input(status) || status == PTM_ERROR_USAGE || !source->in_folder ||
        unread == sources->all.count)
        return status;
    const char *error = ptm_last_error();
    const char *name;
    size_t folder = (size_t)(ptm_base_name(source->path) - source->path);
    if (strncmp(error, source->path, folder) == 0)
        error += folder;
    if (table->run->hides_folders)
        PTM_TRY(ptm_arena_copy(&table->arena, before_paths(error), &error));
    PTM_TRY(ptm_utf8_copy_clean(&table->arena, error, &error));
    PTM_TRY(ptm_utf8_copy_clean(&table->arena, source->name, &name));
    const char *aside = strlen(error) < PTM_NOTE_DETAIL_SIZE ? NULL : strstr(error, " (");
    const char *brief = error;
    if (aside)
        PTM_TRY(ptm_arena_copy(&table->arena, (ptm_str){error, (size_t)(aside - error)}, &brief));
    ptm_health_add(&partial->health, PTM_NOTE_UNREADABLE_SOURCE, 1, brief);
    const ptm_analysis *analysis = table->request.analysis;
    return analysis->add_unreadable ? analysis->add_unreadable(partial, name, error) : PTM_OK;
}

static ptm_status keep_matches(const ptm_request *request, ptm_rows *rows) {
    uint32_t *order;
    size_t kept = 0;
    PTM_TRY(PTM_ALLOC(&rows->arena, order, rows->count));
    for (uint32_t row = 0; row < rows->count; row++) {
        const char *text = ptm_row(rows, row)[request->match_column].text;
        if (text && ptm_glob_match(request->match, text))
            order[kept++] = row;
    }
    rows->has_footer = rows->has_footer && kept && order[kept - 1] == rows->count - 1;
    return ptm_rows_reorder(rows, order, kept);
}

static void cut(ptm_table *table, ptm_rows *rows) {
    size_t room = table->request.limit - (size_t)table->given_rows;
    if (rows->count > room) {
        rows->has_footer = rows->has_footer && table->keeps_footer;
        if (rows->has_footer)
            memmove(ptm_row(rows, room++), ptm_row(rows, rows->count - 1),
                    rows->schema.count * sizeof(ptm_cell));
        rows->count = room;
        rows->cells.count = room * rows->schema.count;
    }
    table->given_rows += rows->count;
}

ptm_status ptm_table_shape(ptm_table *table) {
    const ptm_request *request = &table->request;
    if (request->match)
        PTM_TRY(keep_matches(request, &table->batch));
    table->total_rows += table->batch.count;
    if (request->sorted && table->done)
        PTM_TRY(ptm_rows_sort(&table->batch, &request->order, 1));
    if (!request->sorted || table->done)
        cut(table, &table->batch);
    return PTM_OK;
}

static ptm_status list_from_source(ptm_table *table) {
    ptm_status status = PTM_OK;
    if (!table->has_view) {
        ptm_capture *capture;
        status = ptm_run_hold(table->run, table->source, &capture);
        if (status != PTM_OK)
            return ptm_table_pass_over(table, table->source++, status);
        table->has_view = true;
        status = ptm_table_view_open(&table, 1, capture, &table->view);
    }
    if (status == PTM_OK)
        status = table->request.analysis->list(&table->view, &table->next_event, &table->batch);
    if (status == PTM_OK && table->batch.count)
        return ptm_table_shape(table);
    ptm_partial_note_view(&table->partial, &table->view);
    status = close_view(table, status);
    return ptm_table_pass_over(table, table->source - 1, status);
}

/* Leaves the batch empty only at the end. Past the limit it still reads on, to count the rows. */
static ptm_status list_batch(ptm_table *table) {
    do {
        ptm_rows_clear(&table->batch);
        PTM_TRY(ptm_poll(&table->run->context));
        if (table->source == table->run->sources.all.count) {
            ptm_table_note_run(table);
            table->done = true;
            return PTM_OK;
        }
        PTM_TRY(list_from_source(table));
    } while (table->batch.count == 0);
    return PTM_OK;
}

static ptm_status copy_rows(ptm_rows *into, const ptm_rows *from, size_t count) {
    for (size_t row = 0; row < count; row++)
        PTM_TRY(ptm_rows_add_copy(into, ptm_row(from, row)));
    return PTM_OK;
}

/* The ten longest of a hundred million need the memory of a batch, not of them all. */
static ptm_status keep_leaders(const ptm_request *request, ptm_rows *rows) {
    if (!request->sorted || rows->count / 2 < request->limit)
        return PTM_OK;
    ptm_rows leaders = ptm_rows_of(rows->arena.context, rows->schema);
    PTM_TRY(ptm_rows_sort(rows, &request->order, 1));
    ptm_status status = copy_rows(&leaders, rows, request->limit);
    ptm_rows_clear(rows);
    *rows = leaders;
    return status;
}

static ptm_status gather_list(ptm_table *table, ptm_rows *all) {
    while (!table->done) {
        PTM_TRY(list_batch(table));
        PTM_TRY(copy_rows(all, &table->batch, table->batch.count));
        PTM_TRY(keep_leaders(&table->request, all));
    }
    if (!table->request.sorted)
        return PTM_OK;
    PTM_TRY(ptm_rows_sort(all, &table->request.order, 1));
    cut(table, all);
    return PTM_OK;
}

ptm_status ptm_table_gather(ptm_table *table, const ptm_rows **out_rows) {
    *out_rows = &table->batch;
    table->batch_ready = false;
    if (table->done)
        return PTM_OK;
    ptm_rows all = ptm_rows_of(&table->run->context, table->batch.schema);
    ptm_status status = gather_list(table, &all);
    ptm_rows_clear(&table->batch);
    table->batch = all;
    return status;
}

ptm_status ptm_table_next_batch(ptm_table *table, const ptm_rows **out_batch) {
    *out_batch = NULL;
    if (table->failure != PTM_OK)
        return PTM_FAIL(table->failure, "this table has failed already");
    if (table->done && !table->batch_ready)
        return PTM_OK;
    const ptm_rows *batch = &table->batch;
    table->failure =
        table->done || table->request.sorted ? ptm_table_gather(table, &batch) : list_batch(table);
    *out_batch = table->failure == PTM_OK && batch->count ? batch : NULL;
    return table->failure;
}
