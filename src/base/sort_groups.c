/* Grouping is a counting sort, in which each thread takes a piece of the rows. */
#include "base/sort.h"

#include "base/parallel.h"

enum { LEAST_PIECE_ROWS = 1 << 16, CACHE_LINE_COUNTERS = 16 };

typedef struct grouping {
    const uint32_t *keys, *group_of_key;
    size_t row_count;
    ptm_groups groups;
    const int64_t *values; /* NULL to list the rows */
    int64_t *placed_values;
    size_t piece_count, stride;
    uint32_t *counters;
} grouping;

/* For each group, how many rows the piece has, and later where its next one goes. The last piece's
 * end up as the ends of the groups, so they are kept there. */
static uint32_t *counters_of(const grouping *job, size_t piece) {
    return piece + 1 == job->piece_count ? job->groups.first + 1
                                         : job->counters + piece * job->stride;
}

static size_t first_row(const grouping *job, size_t piece) {
    return (size_t)((uint64_t)job->row_count * piece / job->piece_count);
}

static inline uint32_t group_of(const grouping *job, size_t row) {
    return job->group_of_key ? job->group_of_key[job->keys[row]] : job->keys[row];
}

static ptm_status count_piece(void *shared, size_t piece, unsigned worker) {
    (void)worker;
    const grouping *job = shared;
    uint32_t *counts = counters_of(job, piece);
    for (size_t row = first_row(job, piece), end = first_row(job, piece + 1); row < end; row++) {
        uint32_t group = group_of(job, row);
        if (group != PTM_NO_ID)
            counts[group]++;
    }
    return PTM_OK;
}

static ptm_status place_piece(void *shared, size_t piece, unsigned worker) {
    (void)worker;
    const grouping *job = shared;
    uint32_t *next = counters_of(job, piece);
    for (size_t row = first_row(job, piece), end = first_row(job, piece + 1); row < end; row++) {
        uint32_t group = group_of(job, row);
        if (group == PTM_NO_ID)
            continue;
        if (job->values)
            job->placed_values[next[group]++] = job->values[row];
        else
            job->groups.rows[next[group]++] = (uint32_t)row;
    }
    return PTM_OK;
}

/* Returns how many rows have a group. */
static uint32_t turn_counts_into_places(const grouping *job) {
    uint32_t total = 0;
    for (size_t group = 0; group < job->groups.count; group++) {
        for (size_t piece = 0; piece < job->piece_count; piece++) {
            uint32_t *counter = &counters_of(job, piece)[group];
            total += *counter;
            *counter = total - *counter;
        }
    }
    return total;
}

static ptm_status run(ptm_arena *arena, grouping *job, ptm_groups *out_groups) {
    job->stride = job->groups.count + CACHE_LINE_COUNTERS;
    job->piece_count = ptm_worker_count(
        arena->context, job->row_count / PTM_MAX(job->stride, (size_t)LEAST_PIECE_ROWS));
    if (job->piece_count > 1)
        PTM_TRY(PTM_ALLOC(arena, job->counters, (job->piece_count - 1) * job->stride));
    PTM_TRY(PTM_ALLOC(arena, job->groups.first, job->groups.count + 1));
    PTM_TRY(ptm_parallel(arena->context, NULL, job->piece_count, count_piece, job));
    size_t total = turn_counts_into_places(job);
    if (!job->values)
        PTM_TRY(PTM_ALLOC(arena, job->groups.rows, total));
    PTM_TRY(ptm_parallel(arena->context, NULL, job->piece_count, place_piece, job));
    ptm_arena_free(arena, job->counters);
    *out_groups = job->groups;
    return PTM_OK;
}

ptm_status ptm_group_rows(ptm_arena *arena, const uint32_t *keys, size_t row_count,
                          const uint32_t *group_of_key, size_t group_count,
                          ptm_groups *out_groups) {
    grouping job = {keys, group_of_key, row_count, .groups.count = group_count};
    return run(arena, &job, out_groups);
}

ptm_status ptm_group_values(ptm_arena *arena, const uint32_t *keys, size_t row_count,
                            const uint32_t *group_of_key, size_t group_count, const int64_t *values,
                            int64_t *out_values, ptm_groups *out_groups) {
    grouping job = {keys, group_of_key, row_count, .groups.count = group_count, .values = values};
    job.placed_values = out_values;
    return run(arena, &job, out_groups);
}
