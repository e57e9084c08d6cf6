/* Passes a stream of pieces through three stages, of which the first and last keep its order. Each
 * thread takes up whichever stage is free, so none idles while one stage is the slowest. */
#ifndef PTM_BASE_PIPELINE_H
#define PTM_BASE_PIPELINE_H

#include "base/context.h"

enum { PTM_MAX_SLOTS = 64 };

/* A piece keeps its slot through all three stages. */
typedef struct ptm_pipeline {
    void *shared;
    unsigned threads, slots;
    ptm_status (*begin)(void *shared, unsigned slot, bool *out_last); /* one at a time */
    ptm_status (*work)(void *shared, unsigned slot); /* side by side; may be NULL */

    /* One at a time. After `enough` no piece begins, and those that have begun still finish. */
    ptm_status (*finish)(void *shared, unsigned slot, bool *out_enough);

    /* Says how far the beginnings have got, for a report of progress. It takes turns with them. */
    const char *stage;
    void (*measure)(void *shared, uint64_t *out_done, uint64_t *out_total);
} ptm_pipeline;

/* Of several failures, gives that of the earliest piece. */
ptm_status ptm_pipeline_run(const ptm_context *context, const ptm_pipeline *stages);

#endif
