/* What every report is built from, and the builder of each. */
#ifndef PTM_COMPAT_NSYS_REQUEST_H
#define PTM_COMPAT_NSYS_REQUEST_H

#include "compat/nsys/table.h"
#include "read/nsight/records.h"

/* The arguments after a report's name. */
enum { PTM_NSYS_BASE = 1, PTM_NSYS_MANGLED = 2, PTM_NSYS_NVTX_NAME = 4 };

typedef struct ptm_nsys_request {
    ptm_nsight_export *export;
    ptm_arena *arena; /* owns the table */
    unsigned options;
} ptm_nsys_request;

typedef ptm_status ptm_nsys_builder(const ptm_nsys_request *request, ptm_nsys_table *out_table);

ptm_nsys_builder ptm_nsys_cuda_api_gpu_sum, ptm_nsys_cuda_api_sum, ptm_nsys_cuda_api_trace,
    ptm_nsys_cuda_gpu_kern_gb_sum, ptm_nsys_cuda_gpu_kern_sum, ptm_nsys_cuda_gpu_mem_size_sum,
    ptm_nsys_cuda_gpu_mem_time_sum, ptm_nsys_cuda_gpu_sum, ptm_nsys_cuda_gpu_trace,
    ptm_nsys_cuda_kern_exec_sum, ptm_nsys_cuda_kern_exec_trace, ptm_nsys_nvtx_gpu_proj_sum,
    ptm_nsys_nvtx_gpu_proj_trace, ptm_nsys_nvtx_kern_sum, ptm_nsys_nvtx_pushpop_sum,
    ptm_nsys_nvtx_pushpop_trace, ptm_nsys_nvtx_startend_sum, ptm_nsys_nvtx_sum, ptm_nsys_osrt_sum;

#define PTM_NSYS_TABLE(columns, item_count, state, add_rows)                                       \
    ((ptm_nsys_table){columns, PTM_COUNT_OF(columns), item_count, state, add_rows})

#endif
