/* The timer on CUDA, through events on streams. See timer.h for the rest.
 *
 *     ptm_pass pass = ptm_cuda_begin(timer, stream, forward, PTM_NO_PARENT);
 *     kernel<<<grid, block, 0, stream>>>(...);
 *     ptm_cuda_end(timer, stream, pass);
 *
 * It works with the runtime API and the driver API alike, and needs the headers of neither. A timer
 * serves the streams of one context. */
#ifndef PASSTIME_TIMER_CUDA_H
#define PASSTIME_TIMER_CUDA_H

#include "passtime/timer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What CUcontext points to, and what both cudaStream_t and CUstream point to. */
struct CUctx_st;
struct CUstream_st;

/* A NULL `context` is the calling thread's current one. With the runtime API, cudaFree(0) makes
 * sure that there is one. */
PTM_TIMER_API ptm_timer_status ptm_cuda_create(struct CUctx_st *context,
                                               const ptm_timer_options *options,
                                               ptm_timer **out_timer);

/* A NULL stream is the legacy default stream; pass cudaStreamPerThread for the other.
 *
 * A stream that is being captured into a graph runs nothing, so a pass on it is not run and puts
 * nothing into the graph. Time the graph's launch instead. */
PTM_TIMER_API ptm_pass ptm_cuda_begin(ptm_timer *timer, struct CUstream_st *stream, ptm_name name,
                                      ptm_pass parent);
PTM_TIMER_API ptm_timer_status ptm_cuda_end(ptm_timer *timer, struct CUstream_st *stream,
                                            ptm_pass pass);

#ifdef __cplusplus
}
#endif

#endif
