/* XXH64 with seed 0: the checksum of a .passtime file, as it is of a zstd frame. It needs no table
 * and no special instruction, so the timer can carry it to any platform. */
#ifndef PTM_COMMON_CHECKSUM_H
#define PTM_COMMON_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

uint64_t ptm_checksum(const void *bytes, size_t size);

#endif
