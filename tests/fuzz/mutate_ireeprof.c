#include "common/little_endian.h"
#include "tests/fuzz/mutate.h"

enum { FILE_HEADER_SIZE = 24, STATED_LENGTH = 16, RECORD_HEADER_SIZE = 104, PAYLOAD_LENGTH = 8 };

static byte_span pick_record(mutant *self) {
    byte_span picked = {0};
    size_t count = 0;
    for (size_t at = FILE_HEADER_SIZE; at + RECORD_HEADER_SIZE <= self->size;) {
        uint64_t length = ptm_load_64(self->bytes + at);
        if (length < RECORD_HEADER_SIZE || length > self->size - at)
            break;
        if (mutant_pick(self, ++count) == 0)
            picked = (byte_span){at, (size_t)length};
        at += (size_t)length;
    }
    return picked;
}

void mutate_ireeprof(mutant *self) {
    byte_span record = pick_record(self);
    if (!record.size)
        return;
    size_t payload =
        (size_t)PTM_MIN(ptm_load_64(self->bytes + record.start + PAYLOAD_LENGTH), record.size);
    byte_span items = {record.start + record.size - payload, payload};
    size_t way = mutant_pick(self, 8);
    if (way == 0) {
        mutant_rearrange(self, record, pick_record(self).start);
        ptm_store_bytes(self->bytes + STATED_LENGTH, self->size, 8);
    } else if (way == 1) {
        mutant_change_word(self, (byte_span){record.start, RECORD_HEADER_SIZE}, 4);
    } else if (way == 2) {
        mutant_change_bytes(self, items, items.size);
    } else {
        mutant_change_word(self, items, way == 3 ? 4 : 8);
    }
}
