/* Texts by number: a table of the export, or `built_in` where the export is too old to have it. */
#ifndef PTM_COMPAT_NSYS_LABELS_H
#define PTM_COMPAT_NSYS_LABELS_H

#include "compat/nsys/request.h"

typedef struct ptm_nsys_labels {
    ptm_dict numbers;
    PTM_VEC(ptm_str) texts;
    const char *(*built_in)(int64_t number);
} ptm_nsys_labels;

ptm_status ptm_nsys_read_copy_labels(const ptm_nsys_request *request, ptm_nsys_labels *out_labels);
ptm_status ptm_nsys_read_memory_labels(const ptm_nsys_request *request,
                                       ptm_nsys_labels *out_labels);
ptm_status ptm_nsys_read_device_names(const ptm_nsys_request *request, ptm_nsys_labels *out_labels);

/* No bytes for a number that has no label. */
ptm_str ptm_nsys_label(const ptm_nsys_labels *labels, int64_t number);

#endif
