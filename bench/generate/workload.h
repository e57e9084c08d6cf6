// A data-parallel training loop: a process for each GPU, whose gradients meet in all-reduces.
#ifndef GENERATE_WORKLOAD_H
#define GENERATE_WORKLOAD_H

#include "generate/output.h"

typedef struct {
    int64_t events; // Whole steps run until there are this many. Zero gives the short sample.
    uint64_t seed;
} workload_options;

// Returns the number of steps, or 0 if memory ran out.
int64_t workload_run(output_file *output, workload_options options);

#endif
