#include "tests/fuzz/mutate.h"

#include "common/little_endian.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

size_t mutant_pick(mutant *self, size_t bound) {
    self->random = self->random * UINT64_C(6364136223846793005) + 1;
    return bound ? (size_t)(self->random >> 33) % bound : 0;
}

int64_t mutant_number(mutant *self, int64_t old, int64_t other) {
    static const unsigned limits[] = {8, 16, 24, 31, 32, 53, 60, 61, 62, 62, 63, 63, 63};
    uint64_t nudge = mutant_pick(self, 5) - 2;
    uint64_t limit = UINT64_C(1) << limits[mutant_pick(self, PTM_COUNT_OF(limits))];
    const uint64_t choices[] = {
        nudge,
        mutant_pick(self, 80),
        (uint64_t)old + nudge,
        (uint64_t)old + mutant_pick(self, 2000) - 1000,
        (uint64_t)old << mutant_pick(self, 24),
        (uint64_t)other,
        (uint64_t)other + nudge,
        limit + nudge,
        limit + nudge,
        limit - (uint64_t)old,
        nudge - limit,
        limit / 1000 + nudge, /* at the limit once it is in nanoseconds */
    };
    return (int64_t)choices[mutant_pick(self, PTM_COUNT_OF(choices))];
}

double mutant_real(mutant *self) {
    static const double reals[] = {0,    0.5,   1e-9,    1e9,          1e18,     9.3e18,
                                   1e30, 1e300, DBL_MAX, DBL_TRUE_MIN, INFINITY, NAN};
    return reals[mutant_pick(self, PTM_COUNT_OF(reals))] * (mutant_pick(self, 4) ? 1 : -1);
}

const char *mutant_text(mutant *self) {
    static const char *const texts[] = {
        "",
        "iter 99999999999999999999",
        "iter 1",
        "ProfilerStep#1",
        "a, seq = 1, op_id = 2",
        "ncclDevKernel_AllGather",
        "void a<(b)1, c<d>>::e(f",
        "cudaStreamSynchronize",
        "cudaStreamBeginCapture",
        "cudaStreamEndCapture",
        "cudaGraphLaunch",
        "\x1B[31m\n\xE2\x80\xAE\xE6\xBC\xA2\xE2\x80\xAC\xCC\x81",
        "\xFF\xC3",
        "=</script>|\"%s\\",
    };
    return texts[mutant_pick(self, PTM_COUNT_OF(texts))];
}

void mutant_replace(mutant *self, byte_span old, const void *bytes, size_t size) {
    void *copy = self->size - old.size + size <= self->room ? malloc(size + 1) : NULL;
    if (!copy)
        return;
    memcpy(copy, bytes, size);
    uint8_t *at = self->bytes + old.start;
    memmove(at + size, at + old.size, self->size - old.start - old.size);
    memcpy(at, copy, size);
    self->size += size - old.size;
    free(copy);
}

void mutant_rearrange(mutant *self, byte_span piece, size_t other) {
    enum { DROP, COPY, MOVE, WAYS };
    size_t way = mutant_pick(self, WAYS);
    size_t before = self->size;
    if (way != DROP)
        mutant_replace(self, (byte_span){other, 0}, self->bytes + piece.start, piece.size);
    if (other <= piece.start)
        piece.start += self->size - before;
    if (way != COPY)
        mutant_replace(self, piece, "", 0);
}

void mutant_change_word(mutant *self, byte_span within, size_t alignment) {
    if (within.size < sizeof(uint64_t))
        return;
    size_t places = (within.size - sizeof(uint64_t)) / alignment + 1;
    uint8_t *at = self->bytes + within.start + mutant_pick(self, places) * alignment;
    const uint8_t *other = self->bytes + within.start + mutant_pick(self, places) * alignment;
    uint64_t word =
        (uint64_t)mutant_number(self, (int64_t)ptm_load_64(at), (int64_t)ptm_load_64(other));
    if (mutant_pick(self, 16) == 0)
        memcpy(&word, &(double){mutant_real(self)}, sizeof word);
    ptm_store_bytes(at, word, mutant_pick(self, 3) ? 8 : 4);
}

void mutant_change_bytes(mutant *self, byte_span within, size_t room) {
    uint8_t *copy = room ? malloc(room) : NULL;
    if (!copy)
        return;
    memcpy(copy, self->bytes + within.start, within.size);
    size_t size = LLVMFuzzerMutate(copy, within.size, room);
    mutant_replace(self, within, copy, room == within.size ? room : size);
    free(copy);
}
