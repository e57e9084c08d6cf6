/* A libcuda.so.1 with no GPU behind it. Streams run in the host's time, events give float
 * milliseconds, and whatever the real driver forbids is counted as a fault. */
#ifndef PTM_TESTS_TIMER_CUDA_FAKE_DRIVER_H
#define PTM_TESTS_TIMER_CUDA_FAKE_DRIVER_H

#include "timer/cuda_driver.h"

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

#define PTM_DECLARE(member, symbol, parameters) int symbol parameters;
PTM_CU_FUNCTIONS(PTM_DECLARE)

enum { FAKE_CUDA_EVENT_NS = 600 }; /* that an event takes of its stream */

typedef struct fake_cuda_counts {
    int objects; /* events and streams that were made and not destroyed */
    int faults;  /* calls with no context, and calls that would spoil a graph or its capture */
} fake_cuda_counts;

fake_cuda_counts fake_cuda_count(void);
ptm_cu_context fake_cuda_context(void);

/* The program's two streams, which the NULL stream waits for. */
ptm_cu_stream fake_cuda_stream(unsigned index);
void fake_cuda_work(ptm_cu_stream stream, int64_t ns);
void fake_cuda_capture(ptm_cu_stream stream, bool on);

/* Stops the program's streams until fake_cuda_finish, which waits for them too. */
void fake_cuda_hold(void);
void fake_cuda_finish(void);

/* The call of this name fails once, after `successes` more. */
void fake_cuda_fail(const char *function, int successes);

/* The clock of both host and GPU, which a test can move on. */
int64_t fake_cuda_now(void);
void fake_cuda_skip(int64_t ns);

#pragma GCC visibility pop

#endif
