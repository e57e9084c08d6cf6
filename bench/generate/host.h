// The host side of a simulated process: threads with clocks of their own, NVTX ranges, API calls
// and OS calls. Everything acts on the current thread and moves its clock. Times are nanoseconds,
// and a duration passed in is a typical one, which gets jitter.
#ifndef GENERATE_HOST_H
#define GENERATE_HOST_H

#include "generate/output.h"

#define MICROSECONDS(count) ((int64_t)(count)*1000)

typedef enum { THREAD_MAIN, THREAD_AUTOGRAD, THREAD_COUNT } thread_id;

enum { HOST_MAX_DEPTH = 8, HOST_MAX_RANGES = 4096 };

typedef struct {
    int64_t global_id;
    int64_t now;
    int open_ranges[HOST_MAX_DEPTH];
    int depth;
} host_thread;

typedef struct {
    int64_t start;
    int64_t end;
    int64_t thread;
    char text[96];
} host_range;

typedef struct {
    int64_t start;
    int64_t end;
    int64_t correlation;
} host_call;

typedef struct {
    output_file *output;
    uint64_t random;
    int64_t pid;
    int64_t global_pid;
    int64_t last_correlation;
    host_thread threads[THREAD_COUNT];
    host_thread *current;
    // An export lists ranges as they open, so they wait here until their ends are known.
    host_range ranges[HOST_MAX_RANGES];
    int range_count;
} host_process;

void host_start(host_process *host, output_file *output, int64_t pid, uint64_t seed);

// Returns a number from 0 to limit - 1.
int64_t host_random(host_process *host, int64_t limit);

// Returns a duration within a few percent of the typical one, and now and then a longer one.
int64_t host_jitter(host_process *host, int64_t typical);

// Spends time that leaves no event.
void host_compute(host_process *host, int64_t duration);

void host_push(host_process *host, const char *format, ...) __attribute__((format(printf, 2, 3)));
void host_pop(host_process *host);

// Writes the waiting ranges. None may be open.
void host_flush_ranges(host_process *host);

// Makes a CUDA call that takes `duration` once the clock has reached `blocked_until`.
host_call host_blocking_call(host_process *host, const char *name, int64_t blocked_until,
                             int64_t duration);
host_call host_api_call(host_process *host, const char *name, int64_t duration);
void host_os_call(host_process *host, const char *name, int64_t duration);

// Wakes another thread, which has waited on a condition since it last ran, and makes it current.
void host_hand_over(host_process *host, thread_id next);

#endif
