/* Little-endian numbers at any alignment. Compilers make single moves of these. */
#ifndef PTM_COMMON_LITTLE_ENDIAN_H
#define PTM_COMMON_LITTLE_ENDIAN_H

#include <stdint.h>

static inline uint32_t ptm_load_32(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t ptm_load_64(const uint8_t *at) {
    return ptm_load_32(at) | (uint64_t)ptm_load_32(at + 4) << 32;
}

static inline void ptm_store_bytes(uint8_t *at, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

#endif
