/* Words for the numbers in an IREE profile. */
#ifndef PTM_READ_IREE_NAMES_H
#define PTM_READ_IREE_NAMES_H

#include "base/arena.h"

/* As CANCELLED or DATA_LOSS. */
const char *ptm_iree_status_name(uint32_t code);

/* What IREE's tools call a function that has no name. */
ptm_status ptm_iree_stand_in_name(ptm_arena *arena, uint32_t device, uint64_t executable,
                                  uint32_t function, const char **out_name);

/* As dispatch or copy. */
const char *ptm_iree_operation_name(uint32_t operation);

#endif
