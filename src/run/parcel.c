/* Both are lists of fields, each a little-endian number or a length and its bytes. A parcel is then
 * one zstd frame, which removes its repeated names and gives it a checksum. */
#include "run/parcel.h"

#include "common/little_endian.h"

#include <stdio.h>
#include <zstd.h>

enum { MOST_EXACT_BYTES = 512 << 10, ZSTD_LEVEL = 3 };

/* Both directions remember their first failure, and do nothing after it. */
typedef struct packer {
    ptm_arena *arena;
    ptm_buffer *bytes;
    ptm_status status;
} packer;

typedef struct unpacker {
    ptm_str rest;
    bool bad;
} unpacker;

static void put_raw(packer *out, ptm_str bytes) {
    if (out->status == PTM_OK)
        out->status = ptm_buffer_append(out->arena, out->bytes, bytes);
}

static void put_number(packer *out, uint64_t value) {
    uint8_t bytes[sizeof value];
    ptm_store_bytes(bytes, value, sizeof bytes);
    put_raw(out, (ptm_str){(const char *)bytes, sizeof bytes});
}

static void put_bytes(packer *out, ptm_str bytes) {
    put_number(out, bytes.length);
    put_raw(out, bytes);
}

static void put_text(packer *out, const char *text) {
    put_bytes(out, (ptm_str){text, strlen(text) + 1});
}

static const char *get_raw(unpacker *in, uint64_t length) {
    const char *bytes = in->rest.bytes;
    in->bad = in->bad || length > in->rest.length;
    if (!in->bad)
        in->rest = (ptm_str){bytes + length, in->rest.length - (size_t)length};
    return bytes;
}

static uint64_t get_number(unpacker *in) {
    const char *bytes = get_raw(in, sizeof(uint64_t));
    return in->bad ? 0 : ptm_load_64((const uint8_t *)bytes);
}

static ptm_str get_bytes(unpacker *in) {
    uint64_t length = get_number(in);
    const char *bytes = get_raw(in, length);
    return in->bad ? PTM_NO_TEXT : (ptm_str){bytes, (size_t)length};
}

static const char *get_text(unpacker *in) {
    ptm_str text = get_bytes(in);
    in->bad = in->bad || !text.length || text.bytes[text.length - 1];
    return in->bad ? "" : text.bytes;
}

static ptm_status check_version(unpacker *in, const char *what) {
    const char *version = get_text(in);
    if (in->bad)
        return PTM_FAIL(PTM_ERROR_DAMAGED, "a %s is damaged", what);
    return strcmp(version, PTM_VERSION) == 0
               ? PTM_OK
               : PTM_FAIL(PTM_ERROR_FORMAT, "a %s is from passtime %s, and this is %s", what,
                          version, PTM_VERSION);
}

ptm_status ptm_ticket_encode(const ptm_source *source, ptm_arena *arena, ptm_buffer *ticket) {
    const ptm_input *input = source->holder ? source->holder : source->input;
    if (input && !input->is_file)
        return PTM_FAIL(PTM_ERROR_USAGE, "%s: a pipe cannot be read by another process",
                        source->path);
    packer out = {arena, ticket, PTM_OK};
    put_text(&out, PTM_VERSION);
    put_text(&out, source->name);
    put_number(&out, source->offset);
    put_number(&out, source->forms.count);
    for (size_t i = 0; i < source->forms.count; i++) {
        const ptm_form *form = &source->forms.items[i];
        size_t reader = 0;
        while (ptm_reader_at(reader) != form->reader)
            reader++;
        put_text(&out, form->path);
        put_number(&out, reader);
        put_number(&out, form->stale);
        put_number(&out, form->members.count);
        for (size_t j = 0; j < form->members.count; j++)
            put_text(&out, form->members.items[j]);
    }
    return out.status;
}

static ptm_status get_form(unpacker *in, ptm_arena *arena, ptm_source *source) {
    ptm_form form = {.path = get_text(in)};
    form.reader = ptm_reader_at((size_t)get_number(in));
    form.stale = get_number(in);
    for (uint64_t left = get_number(in); left && !in->bad; left--)
        PTM_TRY(PTM_PUSH(arena, &form.members, get_text(in)));
    in->bad = in->bad || (form.members.count && !(form.reader && form.reader->open_set));
    return PTM_PUSH(arena, &source->forms, form);
}

ptm_status ptm_ticket_decode(ptm_run *run, const void *from, size_t size) {
    unpacker in = {.rest.length = size};
    PTM_TRY(ptm_arena_copy(&run->arena, (ptm_str){from, size}, &in.rest.bytes));
    PTM_TRY(check_version(&in, "ticket"));
    ptm_source source = {.name = get_text(&in)};
    source.offset = get_number(&in);
    for (uint64_t left = get_number(&in); left && !in.bad; left--)
        PTM_TRY(get_form(&in, &run->arena, &source));
    if (in.bad || in.rest.length || !source.forms.count)
        return PTM_FAIL(PTM_ERROR_DAMAGED, "a ticket is damaged");
    run->name = source.path = source.forms.items[0].path;
    run->sources.files = ptm_dict_of(&run->arena, 2);
    return PTM_PUSH(&run->arena, &run->sources.all, source);
}

/* Of everything that decides what a scan finds. */
static uint64_t hash_settings(const ptm_settings *settings) {
    const int64_t numbers[] = {settings->tree,       settings->same_thread, settings->no_fold,
                               settings->os_calls,   settings->operators,   settings->per_step,
                               settings->first_step, settings->end_step,    settings->from,
                               settings->to};
    uint64_t hash = 0;
    for (size_t i = 0; i < PTM_COUNT_OF(numbers); i++)
        hash = ptm_mix(hash, (uint64_t)numbers[i]);
    for (size_t i = 0; i < settings->device_count; i++)
        hash = ptm_mix(hash, (uint64_t)settings->devices[i]);
    for (size_t i = 0; i < settings->comm_count; i++)
        hash = ptm_hash_text(hash, ptm_str_of(settings->comm[i]));
    hash = ptm_hash_text(hash, ptm_str_of(settings->step ? settings->step : ""));
    return ptm_hash_text(hash, ptm_str_of(settings->phase ? settings->phase : ""));
}

static ptm_status compress(ptm_arena *arena, ptm_str plain, ptm_str *out_frame) {
    size_t room = ZSTD_compressBound(plain.length);
    char *frame;
    PTM_TRY(PTM_ALLOC(arena, frame, room));
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    if (!zstd)
        return PTM_FAIL(PTM_ERROR_MEMORY, "out of memory");
    (void)ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    (void)ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    *out_frame = (ptm_str){frame, ZSTD_compress2(zstd, frame, room, plain.bytes, plain.length)};
    ZSTD_freeCCtx(zstd);
    return ZSTD_isError(out_frame->length) ? PTM_FAIL(PTM_ERROR_MEMORY, "out of memory") : PTM_OK;
}

/* A block of zstd takes four bytes or more, and gives 128 KB at most. */
static ptm_status expand(ptm_arena *arena, ptm_str frame, unpacker *out_plain) {
    enum { MOST_EXPANSION = 32 << 10 };
    unsigned long long size = ZSTD_getFrameContentSize(frame.bytes, frame.length);
    char *plain;
    *out_plain = (unpacker){.bad = true};
    if (size / MOST_EXPANSION > frame.length)
        return PTM_OK;
    PTM_TRY(PTM_ALLOC(arena, plain, (size_t)size));
    *out_plain =
        (unpacker){{plain, (size_t)size},
                   ZSTD_decompress(plain, (size_t)size, frame.bytes, frame.length) != size};
    return PTM_OK;
}

ptm_status ptm_parcel_encode(ptm_scan *scan, size_t source, ptm_arena *arena, ptm_str *out_parcel) {
    const ptm_run *run = scan->tables[0]->run;
    ptm_buffer plain = {0};
    packer out = {arena, &plain, PTM_OK};
    put_text(&out, PTM_VERSION);
    put_text(&out, run->sources.all.items[source].name);
    put_number(&out, ptm_mix(hash_settings(&scan->tables[0]->request.settings), scan->count));
    put_number(&out, (uint64_t)run->roll.seats[source].rank);
    put_number(&out, (uint64_t)run->roll.seats[source].world_size);
    put_number(&out, scan->status);
    put_text(&out, scan->status == PTM_OK ? "" : scan->error);
    for (size_t i = 0; i < scan->count; i++) {
        ptm_buffer partial = {0};
        PTM_TRY(ptm_partial_limit(&scan->partials[i], MOST_EXACT_BYTES));
        PTM_TRY(ptm_partial_encode(&scan->partials[i], arena, &partial));
        put_bytes(&out, ptm_buffer_str(&partial));
    }
    PTM_TRY(out.status);
    return compress(arena, ptm_buffer_str(&plain), out_parcel);
}

ptm_status ptm_parcel_decode(ptm_scan *scan, size_t source, ptm_arena *arena, ptm_str parcel) {
    ptm_run *run = scan->tables[0]->run;
    const char *expected = run->sources.all.items[source].name;
    unpacker in;
    PTM_TRY(expand(arena, parcel, &in));
    PTM_TRY(check_version(&in, "partial result"));
    const char *name = get_text(&in);
    if (strcmp(name, expected) != 0)
        return PTM_FAIL(PTM_ERROR_USAGE, "the partial result of %s came where %s's was due", name,
                        expected);
    if (get_number(&in) != ptm_mix(hash_settings(&scan->tables[0]->request.settings), scan->count))
        return PTM_FAIL(PTM_ERROR_USAGE, "the partial result of %s is of another plan", name);
    run->roll.seats[source].rank = (int64_t)get_number(&in);
    run->roll.seats[source].world_size = (int64_t)get_number(&in);
    uint64_t status = get_number(&in);
    scan->status = (ptm_status)PTM_MIN(status, PTM_ERROR_LIMIT);
    (void)snprintf(scan->error, sizeof scan->error, "%s", get_text(&in));
    for (size_t i = 0; i < scan->count; i++)
        PTM_TRY(ptm_partial_decode(&scan->partials[i], get_bytes(&in)));
    return in.bad || in.rest.length ? PTM_FAIL(PTM_ERROR_DAMAGED, "a partial result is damaged")
                                    : PTM_OK;
}
