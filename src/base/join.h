/* Finds rows by (group, key): calls by process and correlation id, for one. Each group's keys are
 * sorted, and a search starts where the last one in that group ended. Ids rise with time, so a pass
 * over a capture stays in cache, where a hash table of millions would miss on every row. */
#ifndef PTM_BASE_JOIN_H
#define PTM_BASE_JOIN_H

#include "base/sort.h"

typedef struct ptm_join {
    ptm_groups groups; /* rows by key, and in their own order where keys tie */
    int64_t *keys;     /* keys[i] is the key of groups.rows[i] */
    uint32_t *hints;
} ptm_join;

/* Row r has the key keys[r]. Its group is as ptm_group_rows finds it from `types`. */
ptm_status ptm_join_build(ptm_arena *arena, const int64_t *keys, const uint32_t *types,
                          size_t row_count, const uint32_t *group_of_type, size_t group_count,
                          ptm_join *out_join);

/* The places in groups.rows of the rows with this key. With none, `first` is where they would be.
 */
typedef struct ptm_matches {
    size_t first, count;
} ptm_matches;

/* The group may be PTM_NO_ID, which matches nothing. */
ptm_matches ptm_join_find(ptm_join *join, uint32_t group, int64_t key);

#endif
