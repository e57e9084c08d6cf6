/* Turns events as a reader found them into events as analyses expect them. */
#ifndef PTM_MODEL_SETTLE_H
#define PTM_MODEL_SETTLE_H

#include "model/capture.h"

/* For each part that is loaded and not yet settled: sets invalid events aside and counts them,
 * subtracts the origin, checks that sums fit, and sorts. A reader that gives explicit parents
 * loads work and ranges together. */
ptm_status ptm_capture_settle(ptm_capture *capture);

/* The same for ranges that were read a second time, so that their rows match the capture's. */
ptm_status ptm_settle_again(const ptm_capture *capture, ptm_arena *arena, ptm_events *ranges);

#endif
