/* The host's cost of timing a Vulkan pass, beside that of a raw pair of timestamps.
 *
 * Usage: timer-cost FILE.passtime. Prints JSON.
 *
 * Batches of the two take turns, in an order that alternates. Both call the driver through the same
 * pointer, and each batch is submitted and waited for, outside the measured time. */
#include "examples/vulkan/device.h"
#include "passtime/timer_vulkan.h"

#include <stdio.h>
#include <stdlib.h>

enum { PASSES = 1000, ROUNDS = 200, NAMES = 20 };
enum { RAW, TIMED, ADDED, FRAME, RESOLVE, FIGURES };

typedef struct bench {
    device gpu;
    VkCommandBuffer commands;
    VkQueryPool queries;
    PFN_vkCmdWriteTimestamp write;
    ptm_timer *timer;
    ptm_name names[PASSES];
    int64_t ns[FIGURES][ROUNDS];
} bench;

static void run_batch(const bench *run) {
    device_submit(&run->gpu, run->commands, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(run->gpu.queue));
}

static void measure_raw(bench *run, int round) {
    begin_commands(run->commands);
    vkCmdResetQueryPool(run->commands, run->queries, 0, 2 * PASSES);
    int64_t start = ptm_timer_now(run->timer);
    for (uint32_t i = 0; i < PASSES; i++) {
        run->write(run->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, run->queries, 2 * i);
        run->write(run->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, run->queries, 2 * i + 1);
    }
    run->ns[RAW][round] = ptm_timer_now(run->timer) - start;
    run_batch(run);
}

static void measure_timed(bench *run, int round) {
    ptm_timer *timer = run->timer;
    begin_commands(run->commands);
    int64_t before = ptm_timer_now(timer);
    ptm_timer_begin_frame(timer);
    int64_t start = ptm_timer_now(timer);
    for (uint32_t i = 0; i < PASSES; i++) {
        ptm_pass pass = ptm_vulkan_begin(timer, run->commands, run->names[i], PTM_NO_PARENT);
        ptm_vulkan_end(timer, run->commands, pass);
    }
    run->ns[TIMED][round] = ptm_timer_now(timer) - start;
    run_batch(run);

    int64_t ending = ptm_timer_now(timer);
    ptm_timer_end_frame(timer);
    run->ns[FRAME][round] = start - before + ptm_timer_now(timer) - ending;
    CHECK(vkQueueWaitIdle(run->gpu.queue));
    start = ptm_timer_now(timer);
    ptm_timer_resolve(timer);
    run->ns[RESOLVE][round] = ptm_timer_now(timer) - start;
}

static int compare(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static double median(int64_t *values) {
    qsort(values, ROUNDS, sizeof *values, compare);
    const int middle = ROUNDS / 2;
    return (double)values[middle];
}

static bool set_up(bench *run, const char *path) {
    device *gpu = &run->gpu;
    VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2 * PASSES};
    CHECK(vkCreateQueryPool(gpu->handle, &queries, NULL, &run->queries));
    run->write = (PFN_vkCmdWriteTimestamp)vkGetDeviceProcAddr(gpu->handle, "vkCmdWriteTimestamp");
    ptm_vulkan_device given = {.instance = gpu->instance,
                               .physical_device = gpu->physical,
                               .device = gpu->handle,
                               .queues = {{gpu->queue, gpu->family}}};
    ptm_timer_status status =
        ptm_vulkan_create(&given, &(ptm_timer_options){.path = path}, &run->timer);
    if (status != PTM_TIMER_OK)
        fprintf(stderr, "%s\n", ptm_timer_status_text(status));
    for (int i = 0; i < PASSES; i++) {
        char name[32];
        snprintf(name, sizeof name, "pass %d", i % NAMES);
        run->names[i] = ptm_timer_name(run->timer, name);
    }
    return status == PTM_TIMER_OK;
}

int main(int argc, char **argv) {
    static bench run;
    if (argc != 2) {
        fputs("Usage: timer-cost FILE.passtime\n", stderr);
        return 2;
    }
    device_open(&run.gpu, NULL);
    if (!set_up(&run, argv[1]))
        return 1;
    VkCommandPool pool = device_make_pool(&run.gpu);
    run.commands = device_make_commands(&run.gpu, pool);
    for (int round = 0; round < ROUNDS; round++) {
        (round % 2 ? measure_raw : measure_timed)(&run, round);
        (round % 2 ? measure_timed : measure_raw)(&run, round);
        run.ns[ADDED][round] = run.ns[TIMED][round] - run.ns[RAW][round];
    }
    printf("{\"passes\": %d, \"raw_ns\": %.1f, \"timed_ns\": %.1f, \"added_ns\": %.1f, "
           "\"resolve_ns\": %.1f, \"frame_ns\": %.0f}\n",
           PASSES * ROUNDS, median(run.ns[RAW]) / PASSES, median(run.ns[TIMED]) / PASSES,
           median(run.ns[ADDED]) / PASSES, median(run.ns[RESOLVE]) / PASSES, median(run.ns[FRAME]));
    ptm_timer_status status = ptm_timer_destroy(run.timer);
    vkDestroyCommandPool(run.gpu.handle, pool, NULL);
    vkDestroyQueryPool(run.gpu.handle, run.queries, NULL);
    device_close(&run.gpu);
    return status != PTM_TIMER_OK;
}
