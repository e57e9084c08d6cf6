/* Computes aggregates over a run. Sources are scanned a few at a time, side by side, and their
 * partials merged in the sources' order, so the result does not depend on the threads. */
#include "run/table.h"

#include "base/parallel.h"

enum { MOST_SOURCES_AT_ONCE = 8 };

typedef struct aggregating {
    ptm_table *const *tables;
    size_t table_count;
    size_t first_source;   /* of this wave */
    ptm_partial *partials; /* for each source of the wave, one for each table */
} aggregating;

static ptm_status scan_view(const aggregating *job, ptm_capture *capture, ptm_view *view,
                            ptm_partial *partials) {
    PTM_TRY(ptm_table_view_open(job->tables, job->table_count, capture, view));
    for (size_t i = 0; i < job->table_count; i++)
        PTM_TRY(job->tables[i]->request.analysis->scan(view, &partials[i]));
    for (size_t i = 0; i < job->table_count; i++)
        ptm_partial_note_view(&partials[i], view);
    return PTM_OK;
}

static ptm_status scan_source(void *shared, size_t index, unsigned worker) {
    (void)worker;
    const aggregating *job = shared;
    ptm_run *run = job->tables[0]->run;
    ptm_capture *capture;
    ptm_view view;
    PTM_TRY(ptm_run_hold(run, job->first_source + index, &capture));
    ptm_status status = scan_view(job, capture, &view, job->partials + index * job->table_count);
    ptm_arena_release(&view.arena);
    return ptm_run_release(run, job->first_source + index, status);
}

static ptm_status scan_wave(aggregating *job, size_t sources) {
    ptm_context *context = &job->tables[0]->run->context;
    size_t count = sources * job->table_count;
    for (size_t i = 0; i < count; i++)
        ptm_partial_init(&job->partials[i], context,
                         job->tables[i % job->table_count]->partial.rows.schema);
    ptm_status status = ptm_parallel(context, NULL, sources, scan_source, job);
    for (size_t i = 0; i < count; i++) {
        if (status == PTM_OK)
            status =
                ptm_partial_absorb(&job->tables[i % job->table_count]->partial, &job->partials[i]);
        ptm_partial_release(&job->partials[i]);
    }
    return status;
}

static ptm_status finish(ptm_table *table) {
    const ptm_analysis *analysis = table->request.analysis;
    ptm_table_note_run(table);
    PTM_TRY(analysis->finish ? analysis->finish(&table->partial, &table->batch)
                             : ptm_rows_add_all(&table->batch, &table->partial.rows));
    table->batch_ready = table->done = true;
    return ptm_table_shape(table);
}

ptm_status ptm_tables_compute(ptm_table *const *tables, size_t count) {
    if (tables[0]->request.analysis->list)
        return PTM_OK;
    ptm_run *run = tables[0]->run;
    size_t source_count = run->sources.all.count;
    size_t wave =
        ptm_worker_count(&run->context, PTM_MIN(source_count, (size_t)MOST_SOURCES_AT_ONCE));
    aggregating job = {tables, .table_count = count};
    PTM_TRY(PTM_ALLOC(&tables[0]->arena, job.partials, wave * count));
    for (; job.first_source < source_count; job.first_source += wave) {
        if (source_count > 1)
            PTM_TRY(ptm_progress(&run->context, "reading sources", job.first_source, source_count));
        PTM_TRY(scan_wave(&job, PTM_MIN(wave, source_count - job.first_source)));
    }
    for (size_t i = 0; i < count; i++)
        if (tables[i]->request.analysis->verifies)
            PTM_TRY(ptm_sources_verify(&run->context, &run->sources));
    for (size_t i = 0; i < count; i++)
        PTM_TRY(finish(tables[i]));
    return PTM_OK;
}
