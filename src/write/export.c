#include "write/export.h"

#include "analysis/excerpt.h"
#include "write/native.h"

typedef struct exporting {
    ptm_run *run;
    const ptm_settings *settings;
    ptm_trace trace;
    ptm_health *notes;
    int64_t filtered_work, kept_work;
} exporting;

static ptm_status write_source(exporting *job, size_t source, ptm_capture *capture,
                               ptm_view *view) {
    ptm_capture *excerpt;
    PTM_TRY(ptm_view_open(view, capture, job->settings, ~0U));
    PTM_TRY(ptm_excerpt_of(view, &excerpt));
    if (source == 0) /* the run has no other place for its own notes */
        ptm_health_merge(&excerpt->health, &job->run->sources.health);
    ptm_health_merge(job->notes, &excerpt->health);
    job->filtered_work += view->filtered_work;
    job->kept_work += view->kept_work;
    /* These say why --steps kept what it did. */
    static const ptm_note of_steps[] = {PTM_NOTE_STEPS_BY_ANCHOR, PTM_NOTE_NO_STEPS,
                                        PTM_NOTE_STEP_NOT_FOUND};
    for (size_t i = 0; i < PTM_COUNT_OF(of_steps); i++)
        ptm_health_add(job->notes, of_steps[i], view->health.counts[of_steps[i]], NULL);
    return job->trace.format
               ? ptm_write_trace(&job->trace, excerpt, job->notes)
               : ptm_write_native(job->trace.output, excerpt, source, job->trace.source_count);
}

ptm_status ptm_export(ptm_output *output, ptm_run *run, const ptm_settings *settings,
                      const ptm_trace_format *format, ptm_health *notes) {
    size_t count = run->sources.all.count;
    exporting job = {run, settings, {format, output, .source_count = count}, .notes = notes};
    PTM_TRY(ptm_hide_source_folders(run));
    PTM_TRY(ptm_sources_verify(&run->context, &run->sources));
    for (size_t source = 0; source < count && output->status == PTM_OK; source++) {
        ptm_capture *capture;
        ptm_view view;
        PTM_TRY(ptm_run_hold(run, source, &capture));
        ptm_status status = write_source(&job, source, capture, &view);
        ptm_arena_release(&view.arena);
        PTM_TRY(ptm_run_release(run, source, status));
    }
    ptm_roll_note_missing(&run->roll, notes);
    if (job.kept_work == 0)
        ptm_health_add(notes, PTM_NOTE_NOTHING_SELECTED, job.filtered_work, NULL);
    return PTM_OK;
}
