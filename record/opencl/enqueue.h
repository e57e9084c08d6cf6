#ifndef PTM_RECORD_OPENCL_ENQUEUE_H
#define PTM_RECORD_OPENCL_ENQUEUE_H

#include "record/opencl/queues.h"

/* Puts our function in the table, where the next layer has one of that name. */
#define PTM_CL_HOOK(table, name, function) ((table)->name = ptm_cl.name ? (function) : NULL)

/* Hooks every call that enqueues a kernel, a copy or a fill. */
void ptm_cl_hook_enqueues(cl_icd_dispatch *table);

#endif
