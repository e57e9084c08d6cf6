/* What the two programs that measure recording's cost share. */
#ifndef BENCH_RECORD_BATCHES_H
#define BENCH_RECORD_BATCHES_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

/* This thread's own time, since a software driver's threads compete for the cores. */
static inline double thread_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline int order_times(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline void report(double *times, size_t batches, size_t batch_size) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    qsort(times, batches, sizeof *times, order_times);
    printf("{\"ns\": %.1f, \"count\": %zu, \"peak_kib\": %ld}\n", times[batches / 2],
           batches * batch_size, usage.ru_maxrss);
}

#endif
