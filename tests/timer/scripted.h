/* A back end with no GPU, whose device and host clocks are both the test's to move. Like Metal's,
 * its slots are never cleared. */
#ifndef PTM_TESTS_TIMER_SCRIPTED_H
#define PTM_TESTS_TIMER_SCRIPTED_H

#include "timer/backend.h"

typedef struct script {
    uint32_t valid_bits;   /* 0: 64 */
    uint32_t claimed_bits; /* 0: valid_bits */
    double ns_per_tick;    /* 0: 1 */
    double drift;          /* how much faster than that the counter runs */
    uint64_t first_tick;   /* 0: far from zero */
    bool hides_rate, calibrates;
    uint64_t calibration_offset; /* ticks between the origins of calibrations and timestamps */
} script;

typedef struct scripted_gpu scripted_gpu;

ptm_timer_status scripted_open(script plan, const ptm_timer_options *options,
                               scripted_gpu **out_gpu, ptm_timer **out_timer);

/* After the timer is destroyed. */
void scripted_close(scripted_gpu *gpu);

/* Moves both clocks on. */
void scripted_wait(scripted_gpu *gpu, int64_t ns);

/* Moves the counter alone, as a reset does. */
void scripted_jump(scripted_gpu *gpu, int64_t ticks);

uint64_t scripted_counter(const scripted_gpu *gpu);

/* Puts a value in a slot. PTM_NO_SLOT is ignored. */
void scripted_write(scripted_gpu *gpu, uint32_t slot, uint64_t ticks);

/* A whole pass, whose slots get these values. */
ptm_pass scripted_pass(scripted_gpu *gpu, ptm_name name, ptm_pass parent, uint32_t queue,
                       uint64_t start, uint64_t end);

/* A whole pass on queue 0, which runs now and for this long. */
void scripted_run(scripted_gpu *gpu, ptm_name name, int64_t ns);

/* Frames that end while the device is stalled stay pending until it no longer is. */
void scripted_stall(scripted_gpu *gpu, bool stalled);

#endif
