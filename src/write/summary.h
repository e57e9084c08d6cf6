/* The one screen that says where a run's GPU time went. */
#ifndef PTM_WRITE_SUMMARY_H
#define PTM_WRITE_SUMMARY_H

#include "write/page.h"

/* Each is the whole table of that name. */
typedef struct ptm_summary {
    const ptm_rows *sources, *findings, *devices, *steps, *phases, *kernels, *copies;
    const ptm_health *health;
    size_t limit; /* rows in each list; 0 for what suits one screen */
} ptm_summary;

ptm_status ptm_write_summary(const ptm_page *page, const ptm_summary *summary);

#endif
