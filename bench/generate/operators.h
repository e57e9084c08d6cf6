// The operators of a small transformer, as lists that the workload plays.
#ifndef GENERATE_OPERATORS_H
#define GENERATE_OPERATORS_H

#include "generate/kernels.h"

enum { OPERATOR_MAX_HELPERS = 4 };

// An operator is a range that holds its helpers' ranges, which launch nothing, and then an inner
// range, which launches the kernel.
typedef struct {
    const char *name; // NULL ends a list.
    const char *helpers[OPERATOR_MAX_HELPERS];
    const char *inner;
    kernel_id kernel;
    int kernel_us;
    int fill_bytes; // Cleared before the kernel.
    int copy_bytes; // Copied on the device before the kernel.
} operator_info;

extern const operator_info embedding_forward[];
extern const operator_info layer_forward[];
extern const operator_info loss_forward[];
extern const operator_info loss_backward[];
extern const operator_info layer_backward[];
extern const operator_info embedding_backward[];
extern const operator_info parameter_update[];

#endif
