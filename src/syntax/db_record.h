/* SQLite's numbers and records, as sqlite.org/fileformat2.html defines them. This is the inner
 * loop of reading a capture, so it is inline.
 *
 * Every buffer given to these functions has PTM_DB_PADDING readable bytes past its end. A number
 * can then be loaded whole and checked against the end afterwards. */
#ifndef PTM_SYNTAX_DB_RECORD_H
#define PTM_SYNTAX_DB_RECORD_H

#include "syntax/db_internal.h"

enum { PTM_DB_PADDING = 32 };

static inline uint32_t ptm_big_endian_16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t ptm_big_endian_32(const uint8_t *at) {
    return ptm_big_endian_16(at) << 16 | ptm_big_endian_16(at + 2);
}

static inline uint64_t ptm_big_endian_64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(value) : value;
}

/* Reads one to nine bytes, and moves past them. */
static inline uint64_t ptm_db_varint(const uint8_t **at) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7F);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

/* Serial types. 1 to 6 are integers; from 12 on they are blobs and text, with their length. */
enum {
    PTM_SERIAL_NULL = 0,
    PTM_SERIAL_REAL = 7,
    PTM_SERIAL_ZERO = 8,
    PTM_SERIAL_ONE = 9,
    PTM_SERIAL_BYTES = 12
};

static inline uint64_t ptm_serial_size(uint64_t type) {
    static const uint8_t sizes[PTM_SERIAL_BYTES] = {0, 1, 2, 3, 4, 6, 8, 8};
    return type < PTM_SERIAL_BYTES ? sizes[type] : (type - PTM_SERIAL_BYTES) / 2;
}

/* The value of any type up to PTM_SERIAL_ONE but the real, with no branch on which it is. */
static inline int64_t ptm_serial_int(uint64_t type, const uint8_t *at) {
    static const struct {
        int64_t keep, add;
        int shift;
    } forms[PTM_SERIAL_ONE + 1] = {{0, PTM_NONE, 0}, {-1, 0, 56}, {-1, 0, 48}, {-1, 0, 40},
                                   {-1, 0, 32},      {-1, 0, 16}, {-1, 0, 0},  {0, 0, 0},
                                   {0, 0, 0},        {0, 1, 0}};
    return (((int64_t)ptm_big_endian_64(at) >> forms[type].shift) & forms[type].keep) |
           forms[type].add;
}

static inline ptm_status ptm_db_set_serial(ptm_db_cursor *cursor, size_t field, uint64_t type,
                                           const uint8_t *at) {
    if (type >= PTM_SERIAL_BYTES)
        return ptm_db_set_text(cursor, field, (ptm_str){(const char *)at, ptm_serial_size(type)});
    if (type == PTM_SERIAL_REAL) {
        uint64_t bits = ptm_big_endian_64(at);
        double real;
        memcpy(&real, &bits, sizeof real);
        return ptm_db_set_real(cursor, field, real);
    }
    if (type == PTM_SERIAL_NULL || type > PTM_SERIAL_ONE) /* libsqlite3 reads 10 and 11 so too */
        ptm_db_set_null(cursor, field);
    else
        ptm_db_set_int(cursor, field, ptm_serial_int(type, at));
    return PTM_OK;
}

static inline ptm_status ptm_db_bad_record(const ptm_db_cursor *cursor) {
    return PTM_FAIL(PTM_ERROR_DAMAGED, "the file is damaged: row %lld of table %s is malformed",
                    (long long)cursor->row.rowid, cursor->scan->table->name);
}

/* Fills the cursor's row. Columns past the last wanted one are never looked at. */
static inline ptm_status ptm_db_decode_record(ptm_db_cursor *cursor, const uint8_t *record,
                                              size_t size, uint32_t text_fields) {
    const uint8_t *field_of_column = cursor->scan->field_of_column.items;
    size_t column_count = cursor->scan->field_of_column.count;
    const uint8_t *types = record;
    uint64_t offset = ptm_db_varint(&types);
    if (offset > size || record + offset < types)
        return ptm_db_bad_record(cursor);
    const uint8_t *types_end = record + offset;

    size_t column = 0;
    for (; column < column_count && types < types_end; column++) {
        uint64_t type = *types < 0x80 ? *types++ : ptm_db_varint(&types);
        const uint8_t *value = record + offset;
        offset += ptm_serial_size(type);
        if (offset > size)
            return ptm_db_bad_record(cursor);
        size_t field = field_of_column[column];
        if (field == PTM_DB_SKIP)
            continue;
        if (type <= PTM_SERIAL_ONE && type != PTM_SERIAL_REAL && !(text_fields >> field & 1))
            cursor->row.ints[field] = ptm_serial_int(type, value);
        else
            PTM_TRY(ptm_db_set_serial(cursor, field, type, value));
    }
    if (types > types_end)
        return ptm_db_bad_record(cursor);
    for (; column < column_count; column++) /* a row from before ALTER TABLE added these */
        if (field_of_column[column] != PTM_DB_SKIP)
            ptm_db_set_null(cursor, field_of_column[column]);
    return PTM_OK;
}

#endif
