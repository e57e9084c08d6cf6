#include "model/range_name.h"

/* Inline with constant text, so that each test is a compare of a word or two. */
static inline bool opens_field(ptm_str rest, const char *label) {
    size_t length = strlen(label);
    if (rest.length <= length || memcmp(rest.bytes, label, length) != 0)
        return false;
    char value = rest.bytes[length];
    return ptm_is_digit(value) || value == '-' || value == '[';
}

size_t ptm_range_stem_length(ptm_str name) {
    const char *end = name.bytes + name.length;
    for (const char *at = name.bytes; (at = memchr(at, ',', (size_t)(end - at))); at++) {
        ptm_str rest = {at, (size_t)(end - at)};
        if (opens_field(rest, ", op_id = ") || opens_field(rest, ", seq = ") ||
            opens_field(rest, ", stashed seq = ") || opens_field(rest, ", sizes = ") ||
            opens_field(rest, ", input_op_ids = "))
            return (size_t)(at - name.bytes);
    }
    return name.length;
}
