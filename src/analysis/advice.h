/* How to record what a capture lacks, in the terms of the tool that made it. */
#ifndef PTM_ANALYSIS_ADVICE_H
#define PTM_ANALYSIS_ADVICE_H

#include "model/capture.h"

/* Each is a clause that fits a note's detail. */
typedef struct ptm_advice {
    const char *for_ranges, *for_launches;
} ptm_advice;

ptm_advice ptm_advice_for(const ptm_capture *capture);

#endif
