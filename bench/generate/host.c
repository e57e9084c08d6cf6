#include "generate/host.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

enum { RANGE_OVERHEAD_NS = 900 };

void host_start(host_process *host, output_file *output, int64_t pid, uint64_t seed) {
    static const char *const thread_names[THREAD_COUNT] = {"python3", "pt_autograd_0"};

    host->output = output;
    host->random = seed;
    host->pid = pid;
    host->global_pid = INT64_C(1) << 48 | pid << 24;
    // The same in every process, so that their ids collide as real ones do.
    host->last_correlation = 100;
    host->range_count = 0;
    OUTPUT_ROW(output, TABLE_PROCESSES, "python3", host->global_pid, pid);
    for (int i = 0; i < THREAD_COUNT; i++) {
        int64_t global_id = host->global_pid | (pid + 40 * i);
        host->threads[i] = (host_thread){.global_id = global_id, .now = MICROSECONDS(2000)};
        OUTPUT_ROW(output, TABLE_THREADS, NULL, output_string(output, thread_names[i]), global_id);
    }
    host->current = &host->threads[THREAD_MAIN];
}

// SplitMix64: integers only, so that every machine makes the same file.
int64_t host_random(host_process *host, int64_t limit) {
    host->random += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = host->random;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int64_t)((bits ^ bits >> 31) % (uint64_t)limit);
}

int64_t host_jitter(host_process *host, int64_t typical) {
    int64_t duration = typical - typical / 25 + host_random(host, typical * 2 / 25 + 1);
    if (host_random(host, 50) == 0)
        duration += host_random(host, typical / 2 + 1);
    return duration;
}

void host_compute(host_process *host, int64_t duration) {
    host->current->now += host_jitter(host, duration);
}

void host_push(host_process *host, const char *format, ...) {
    host_thread *thread = host->current;
    assert(host->range_count < HOST_MAX_RANGES && thread->depth < HOST_MAX_DEPTH);
    host_range *range = &host->ranges[host->range_count];
    thread->open_ranges[thread->depth++] = host->range_count++;
    range->start = thread->now;
    range->thread = thread->global_id;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(range->text, sizeof range->text, format, arguments);
    va_end(arguments);
    host_compute(host, RANGE_OVERHEAD_NS);
}

void host_pop(host_process *host) {
    host_thread *thread = host->current;
    assert(thread->depth > 0);
    host->ranges[thread->open_ranges[--thread->depth]].end = thread->now;
    host_compute(host, RANGE_OVERHEAD_NS);
}

void host_flush_ranges(host_process *host) {
    for (int i = 0; i < host->range_count; i++) {
        const host_range *range = &host->ranges[i];
        OUTPUT_ROW(host->output, TABLE_RANGES, range->text, range->start, range->end,
                   range->thread);
    }
    host->range_count = 0;
}

host_call host_blocking_call(host_process *host, const char *name, int64_t blocked_until,
                             int64_t duration) {
    host_thread *thread = host->current;
    host_call call = {.start = thread->now, .correlation = ++host->last_correlation};
    if (thread->now < blocked_until)
        thread->now = blocked_until;
    host_compute(host, duration);
    call.end = thread->now;
    OUTPUT_ROW(host->output, TABLE_CALLS, NULL, call.start, call.end, thread->global_id,
               call.correlation, output_string(host->output, name));
    host_compute(host, 400);
    return call;
}

host_call host_api_call(host_process *host, const char *name, int64_t duration) {
    return host_blocking_call(host, name, 0, duration);
}

static void os_call_until(host_process *host, const char *name, int64_t end) {
    host_thread *thread = host->current;
    OUTPUT_ROW(host->output, TABLE_OS_CALLS, NULL, thread->now, end, thread->global_id,
               output_string(host->output, name));
    thread->now = end;
    host_compute(host, 400);
}

void host_os_call(host_process *host, const char *name, int64_t duration) {
    os_call_until(host, name, host->current->now + host_jitter(host, duration));
}

void host_hand_over(host_process *host, thread_id next) {
    host_os_call(host, "pthread_cond_signal", MICROSECONDS(4));
    int64_t woken = host->current->now + host_jitter(host, MICROSECONDS(30));
    host->current = &host->threads[next];
    os_call_until(host, "pthread_cond_wait", woken);
}
