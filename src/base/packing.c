#include "base/packing.h"

enum { LONGEST_VARINT = 10 };

static void append(ptm_packer *out, ptm_str bytes) {
    if (out->status == PTM_OK)
        out->status = ptm_buffer_append(out->arena, out->bytes, bytes);
}

void ptm_pack_int(ptm_packer *out, int64_t value) {
    uint64_t rest = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    char bytes[LONGEST_VARINT];
    size_t length = 0;
    for (; rest >= 0x80; rest >>= 7)
        bytes[length++] = (char)(rest | 0x80);
    bytes[length++] = (char)rest;
    append(out, (ptm_str){bytes, length});
}

void ptm_pack_bytes(ptm_packer *out, ptm_str bytes) {
    ptm_pack_int(out, (int64_t)bytes.length);
    append(out, bytes);
}

/* With its NUL, so that it can be used where it lies. */
void ptm_pack_text(ptm_packer *out, const char *text) {
    ptm_pack_bytes(out, (ptm_str){text, text ? strlen(text) + 1 : 0});
}

int64_t ptm_unpack_int(ptm_unpacker *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->rest.length && !in->bad; shift += 7) {
        uint8_t byte = (uint8_t)*in->rest.bytes++;
        in->rest.length--;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
    }
    in->bad = true;
    return 0;
}

size_t ptm_unpack_count(ptm_unpacker *in) {
    uint64_t count = (uint64_t)ptm_unpack_int(in);
    in->bad = in->bad || count > in->rest.length;
    return in->bad ? 0 : (size_t)count;
}

ptm_str ptm_unpack_bytes(ptm_unpacker *in) {
    size_t length = ptm_unpack_count(in);
    if (length == 0)
        return ptm_str_of("");
    ptm_str bytes = {in->rest.bytes, length};
    in->rest = (ptm_str){bytes.bytes + length, in->rest.length - length};
    return bytes;
}

const char *ptm_unpack_text_or_null(ptm_unpacker *in) {
    ptm_str text = ptm_unpack_bytes(in);
    in->bad = in->bad || (text.length && text.bytes[text.length - 1]);
    return text.length && !in->bad ? text.bytes : NULL;
}

const char *ptm_unpack_text(ptm_unpacker *in) {
    const char *text = ptm_unpack_text_or_null(in);
    in->bad = in->bad || !text;
    return text ? text : "";
}
