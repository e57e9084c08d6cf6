/* A partial as bytes: a fingerprint of the version and schema, the notes, then the rows. Every
 * number is a zigzag varint. */
#include "analysis/partial.h"

static int64_t fingerprint(ptm_schema schema) {
    uint64_t hash = ptm_hash_text(PTM_NOTE_COUNT, ptm_str_of(PTM_VERSION));
    for (size_t i = 0; i < schema.count; i++)
        hash = ptm_hash_text(ptm_mix(hash, schema.columns[i].unit),
                             ptm_str_of(schema.columns[i].name));
    return (int64_t)hash;
}

/* Both directions remember their first failure, and do nothing after it. */
typedef struct encoder {
    ptm_arena *arena;
    ptm_buffer *bytes;
    ptm_status status;
} encoder;

static void put_bytes(encoder *out, ptm_str bytes) {
    if (out->status == PTM_OK)
        out->status = ptm_buffer_append(out->arena, out->bytes, bytes);
}

static void put_int(encoder *out, int64_t value) {
    uint64_t rest = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    char bytes[10];
    size_t length = 0;
    for (; rest >= 0x80; rest >>= 7)
        bytes[length++] = (char)(rest | 0x80);
    bytes[length++] = (char)rest;
    put_bytes(out, (ptm_str){bytes, length});
}

/* With its NUL, so that the decoder can use it where it lies. */
static void put_text(encoder *out, const char *text) {
    ptm_str bytes = {text, text ? strlen(text) + 1 : 0};
    put_int(out, (int64_t)bytes.length);
    put_bytes(out, bytes);
}

static void put_durations(encoder *out, const ptm_durations *durations) {
    const ptm_moments *moments = &durations->moments;
    int64_t fields[] = {durations->form,
                        moments->count,
                        moments->sum,
                        moments->min,
                        moments->max,
                        (int64_t)(moments->squares >> 64),
                        (int64_t)moments->squares,
                        ptm_real(durations->median).integer,
                        ptm_real(durations->stddev).integer,
                        (int64_t)durations->values.count};
    for (size_t i = 0; i < PTM_COUNT_OF(fields); i++)
        put_int(out, fields[i]);
    for (size_t i = 0; i < durations->values.count; i++)
        put_int(out, durations->values.items[i]);
}

ptm_status ptm_partial_encode(const ptm_partial *partial, ptm_arena *arena, ptm_buffer *bytes) {
    const ptm_rows *rows = &partial->rows;
    encoder out = {arena, bytes, PTM_OK};
    put_int(&out, fingerprint(rows->schema));
    put_int(&out, partial->filtered_work);
    put_int(&out, partial->kept_work);
    put_int(&out, partial->step_count);
    for (ptm_note note = 0; note < PTM_NOTE_COUNT; note++) {
        put_int(&out, partial->health.counts[note]);
        put_text(&out, partial->health.details[note]);
    }
    put_int(&out, (int64_t)rows->count);
    for (size_t i = 0; i < rows->cells.count; i++) {
        ptm_unit unit = rows->schema.columns[i % rows->schema.count].unit;
        if (unit == PTM_DURATIONS)
            put_durations(&out, rows->cells.items[i].durations);
        else if (ptm_type_of(unit) == PTM_TYPE_TEXT)
            put_text(&out, rows->cells.items[i].text);
        else
            put_int(&out, rows->cells.items[i].integer);
    }
    return out.status;
}

typedef struct decoder {
    ptm_str rest;
    bool bad;
    ptm_arena scratch; /* holds one row's durations */
} decoder;

static int64_t get_int(decoder *in) {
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

/* Every item takes a byte or more, which bounds what a false count can allocate. */
static size_t get_count(decoder *in) {
    uint64_t count = (uint64_t)get_int(in);
    in->bad = in->bad || count > in->rest.length;
    return in->bad ? 0 : (size_t)count;
}

static const char *get_text(decoder *in) {
    size_t length = get_count(in);
    const char *text = in->rest.bytes;
    in->rest = (ptm_str){text + length, in->rest.length - length};
    in->bad = in->bad || (length && text[length - 1]);
    return length && !in->bad ? text : NULL;
}

/* The values must account for the count, since quantiles index them by it. */
static bool is_consistent(const ptm_durations *durations) {
    const int64_t *values = durations->values.items;
    size_t count = durations->values.count;
    int64_t left = durations->moments.count;
    if (durations->moments.sum < 0)
        return false;
    if (durations->form == PTM_TOTALS) /* a report may not state its count */
        return count == 0 && (left > 0 || left == PTM_NONE);
    if (left <= 0)
        return false;
    bool exact = durations->form == PTM_EXACT;
    for (size_t i = 0; i < count; i += exact ? 1 : 2) {
        if (values[i] < 0 || (!exact && (i + 1 == count || values[i] >= PTM_BUCKET_COUNT ||
                                         values[i + 1] < 1 || values[i + 1] > left)))
            return false;
        left -= exact ? 1 : values[i + 1];
    }
    return left == 0;
}

static ptm_status get_durations(decoder *in, ptm_durations **out_durations) {
    ptm_durations *durations;
    PTM_TRY(PTM_ALLOC(&in->scratch, durations, 1));
    *out_durations = durations;
    uint64_t form = (uint64_t)get_int(in);
    durations->form = (ptm_durations_form)PTM_MIN(form, PTM_TOTALS);
    durations->moments.count = get_int(in);
    durations->moments.sum = get_int(in);
    durations->moments.min = get_int(in);
    durations->moments.max = get_int(in);
    durations->moments.squares = (ptm_u128)(uint64_t)get_int(in) << 64;
    durations->moments.squares |= (uint64_t)get_int(in);
    durations->median = ptm_int(get_int(in)).real;
    durations->stddev = ptm_int(get_int(in)).real;
    for (size_t left = get_count(in); left; left--)
        PTM_TRY(PTM_PUSH(&in->scratch, &durations->values, get_int(in)));
    in->bad = in->bad || form > PTM_TOTALS || !is_consistent(durations);
    return PTM_OK;
}

static ptm_status get_row(decoder *in, ptm_partial *partial) {
    ptm_schema schema = partial->rows.schema;
    ptm_cell cells[PTM_MAX_COLUMNS];
    for (size_t i = 0; i < schema.count; i++) {
        ptm_unit unit = schema.columns[i].unit;
        if (unit == PTM_DURATIONS)
            PTM_TRY(get_durations(in, &cells[i].durations));
        else
            cells[i] =
                ptm_type_of(unit) == PTM_TYPE_TEXT ? ptm_text(get_text(in)) : ptm_int(get_int(in));
    }
    return in->bad ? PTM_OK : ptm_partial_add(partial, cells, schema.count);
}

ptm_status ptm_partial_decode(ptm_partial *partial, ptm_str bytes) {
    decoder in = {bytes, .scratch = ptm_arena_of(partial->rows.arena.context)};
    if (get_int(&in) != fingerprint(partial->rows.schema))
        return PTM_FAIL(PTM_ERROR_FORMAT, "this partial result is of another table or version");
    partial->filtered_work = get_int(&in);
    partial->kept_work = get_int(&in);
    partial->step_count = get_int(&in);
    for (ptm_note note = 0; note < PTM_NOTE_COUNT; note++) {
        int64_t count = get_int(&in);
        ptm_health_add(&partial->health, note, count, get_text(&in));
    }
    ptm_status status = PTM_OK;
    for (size_t left = get_count(&in); left && !in.bad && status == PTM_OK; left--) {
        status = get_row(&in, partial);
        ptm_arena_release(&in.scratch);
    }
    PTM_TRY(status);
    return in.bad || in.rest.length ? PTM_FAIL(PTM_ERROR_DAMAGED, "a partial result is damaged")
                                    : PTM_OK;
}
