/* Runs → verdict. Each run is read into a profile and freed; the profiles are then measured, judged
 * and explained. */
#ifndef PTM_COMPARE_COMPARE_H
#define PTM_COMPARE_COMPARE_H

#include "compare/result.h"

typedef struct ptm_named_run {
    const char *name;
    ptm_run *run;
} ptm_named_run;

/* Text is that of the command-line option of the same name, and NULL for its default. */
typedef struct ptm_compare_request {
    const ptm_named_run *runs[PTM_SIDES];
    size_t run_counts[PTM_SIDES]; /* at least one each */
    const char *metric, *statistic, *threshold;
    const char *const *budgets;
    size_t budget_count;
    bool require_decision;
    const ptm_table_options *options; /* its filters, and how steps and phases are found */
} ptm_compare_request;

/* Fills a result fresh from ptm_compare_result_init(), which borrows nothing from the runs or the
 * request. An unusable run gives a verdict, and not a failure. */
ptm_status ptm_compare_runs(const ptm_compare_request *request, ptm_compare_result *result);

#endif
