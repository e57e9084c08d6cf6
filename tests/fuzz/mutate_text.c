#include "tests/fuzz/mutate.h"

#include <inttypes.h>
#include <stdio.h>

typedef bool byte_test(uint8_t byte);

static bool is_digit(uint8_t byte) {
    return ptm_is_digit((char)byte);
}

static bool is_in_word(uint8_t byte) {
    return ptm_is_alphanumeric((char)byte) || byte == '_';
}

static bool is_in_line(uint8_t byte) {
    return byte != '\n';
}

/* The first run of such bytes from some place on. It is empty at the end of the input. */
static byte_span pick_run(mutant *self, byte_test *belongs) {
    size_t start = mutant_pick(self, self->size);
    while (start < self->size && !belongs(self->bytes[start]))
        start++;
    size_t end = start;
    while (end < self->size && belongs(self->bytes[end]))
        end++;
    while (start > 0 && belongs(self->bytes[start - 1]))
        start--;
    return (byte_span){start, end - start};
}

static int64_t value_of(const mutant *self, byte_span digits) {
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value * 10 + self->bytes[digits.start + i] - '0';
    return (int64_t)value;
}

/* A narrower number keeps the old width half of the time, which aligned columns need. */
static void change_number(mutant *self) {
    byte_span old = pick_run(self, is_digit);
    int64_t other = value_of(self, pick_run(self, is_digit));
    int width = mutant_pick(self, 2) ? (int)PTM_MIN(old.size, 30) : 0;
    char text[32];
    if (mutant_pick(self, 8))
        (void)snprintf(text, sizeof text, "%*" PRId64, width,
                       mutant_number(self, value_of(self, old), other));
    else
        (void)snprintf(text, sizeof text, "%*g", width, mutant_real(self));
    mutant_replace(self, old, text, strlen(text));
}

static void change_word(mutant *self) {
    byte_span old = pick_run(self, is_in_word);
    byte_span other = pick_run(self, is_in_word);
    const char *text = mutant_text(self);
    if (mutant_pick(self, 3))
        mutant_replace(self, old, self->bytes + other.start, other.size);
    else
        mutant_replace(self, old, text, strlen(text));
}

static void rearrange_lines(mutant *self) {
    byte_span line = pick_run(self, is_in_line);
    line.size += line.start + line.size < self->size;
    mutant_rearrange(self, line, pick_run(self, is_in_line).start);
}

void mutate_text(mutant *self) {
    static void (*const changes[])(mutant *) = {change_number, change_number, change_word,
                                                rearrange_lines};
    changes[mutant_pick(self, PTM_COUNT_OF(changes))](self);
}
