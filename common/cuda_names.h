/* CUDA's names for things, so that a recording of ours and one of Nsight's say the same. */
#ifndef PTM_COMMON_CUDA_NAMES_H
#define PTM_COMMON_CUDA_NAMES_H

#include <stdint.h>

typedef enum ptm_call_kind {
    PTM_CALL_OTHER,
    PTM_CALL_LAUNCH, /* of a kernel or graph: when it succeeds, work must follow */
    PTM_CALL_COPY,   /* one of no bytes has no work */
    PTM_CALL_FILL,
    PTM_CALL_SYNC,
    PTM_CALL_MEMORY,
    PTM_CALL_BEGIN_CAPTURE, /* until the end, launches go into a graph and do not run */
    PTM_CALL_END_CAPTURE,
    PTM_CALL_OS,
    PTM_CALL_OVERHEAD /* the profiler's own work, which is kept with the OS calls */
} ptm_call_kind;

/* What a host call does. CUDA's runtime and driver and HIP name things alike. */
ptm_call_kind ptm_call_kind_of(const char *name);

/* Numbered and worded as by nsys 2026. NULL when unknown. */
const char *ptm_cuda_copy_label(int64_t copy_kind);
const char *ptm_cuda_memory_label(int64_t memory_kind);

#endif
