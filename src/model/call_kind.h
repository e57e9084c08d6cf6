/* What a host call does, told from its name. CUDA's runtime and driver and HIP name things alike.
 */
#ifndef PTM_MODEL_CALL_KIND_H
#define PTM_MODEL_CALL_KIND_H

#include "base/basics.h"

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

ptm_call_kind ptm_call_kind_of(const char *name);

const char *ptm_call_kind_name(ptm_call_kind kind);

/* Without the CUDA version that CUPTI appends, as in cudaMalloc_v3020. A revision such as
 * cuCtxCreate_v2 is part of the function's name, and stays. */
ptm_str ptm_call_name_without_version(ptm_str name);

#endif
