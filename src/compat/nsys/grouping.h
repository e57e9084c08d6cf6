/* Grouping by sorting. Groups come out in the order of their keys, names bytewise, which is the
 * order that nsys leaves ties in. Rows keep their order within a group. */
#ifndef PTM_COMPAT_NSYS_GROUPING_H
#define PTM_COMPAT_NSYS_GROUPING_H

#include "base/sort.h"

/* Row r is called heads[types[r]], and then tails[r] if that is not NULL. A tail opens with a
 * comma. */
typedef struct ptm_nsys_names {
    const ptm_str *heads;
    size_t type_count;
    const uint32_t *types;
    const char *const *tails;
} ptm_nsys_names;

/* Groups `rows` by name, and splits a group wherever part_of_type changes along it. The groups take
 * over `rows`. */
ptm_status ptm_nsys_group_by_name(ptm_arena *arena, const ptm_nsys_names *names, uint32_t *rows,
                                  size_t count, const uint32_t *part_of_type,
                                  ptm_groups *out_groups);

/* Numbers the distinct texts in order. One with no bytes goes before the empty one. */
ptm_status ptm_nsys_rank_texts(ptm_arena *arena, const ptm_str *texts, size_t count,
                               uint32_t **out_ranks);

/* Numbers the distinct keys in order. Key i is the `width` integers from keys[i * width]. */
ptm_status ptm_nsys_rank_keys(ptm_arena *arena, const int64_t *keys, size_t width, size_t count,
                              uint32_t **out_ranks, size_t *out_distinct);

#endif
