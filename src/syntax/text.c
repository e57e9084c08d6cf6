#include "syntax/text.h"

#include "base/file.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG } encoding;

/* Without a mark, UTF-16 shows in the zero halves of its first characters. */
static encoding encoding_of(ptm_str head, size_t *out_mark) {
    const char *at = head.bytes;
    *out_mark = 2;
    if (ptm_str_starts_with(head, "\xFF\xFE"))
        return UTF16_LITTLE;
    if (ptm_str_starts_with(head, "\xFE\xFF"))
        return UTF16_BIG;
    *out_mark = ptm_str_starts_with(head, "\xEF\xBB\xBF") ? 3 : 0;
    if (head.length < 6 || !at[0] == !at[1] || !at[0] != !at[2] || !at[1] != !at[3] ||
        !at[0] != !at[4] || !at[1] != !at[5])
        return UTF8;
    return at[0] ? UTF16_LITTLE : UTF16_BIG;
}

bool ptm_text_recognises(ptm_str head) {
    size_t mark;
    size_t zeros = 0; /* a program may print a stray one */
    for (size_t i = 0; i < head.length; i++)
        zeros += head.bytes[i] == '\0';
    return encoding_of(head, &mark) != UTF8 || zeros <= head.length / 512;
}

static uint32_t unit_at(ptm_str bytes, size_t at, encoding order) {
    const unsigned char *pair = (const unsigned char *)bytes.bytes + at;
    return (uint32_t)pair[order == UTF16_LITTLE] << 8 | pair[order != UTF16_LITTLE];
}

static size_t convert_utf16(ptm_str bytes, encoding order, char *text) {
    char *out = text;
    for (size_t at = 0; at + 2 <= bytes.length; at += 2) {
        uint32_t code = unit_at(bytes, at, order);
        uint32_t low = at + 4 <= bytes.length ? unit_at(bytes, at + 2, order) : 0;
        if (code >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
            at += 2;
        }
        out = ptm_utf8_put(out, code);
    }
    return (size_t)(out - text);
}

/* A progress bar also returns the carriage, but among lines that end properly. */
static bool ends_lines_with_cr(ptm_str text) {
    return !memchr(text.bytes, '\n', text.length) && memchr(text.bytes, '\r', text.length);
}

static ptm_status convert(ptm_text_file *file, ptm_str bytes) {
    size_t mark;
    char *text;
    encoding order = encoding_of(bytes, &mark);
    bytes = (ptm_str){bytes.bytes + mark, bytes.length - mark};
    PTM_TRY(PTM_ALLOC(&file->arena, text, order == UTF8 ? bytes.length : bytes.length / 2 * 3));
    size_t length = bytes.length;
    if (order == UTF8)
        memcpy(text, bytes.bytes, length);
    else
        length = convert_utf16(bytes, order, text);
    if (ends_lines_with_cr((ptm_str){text, length}))
        for (char *at = text; (at = memchr(at, '\r', (size_t)(text + length - at)));)
            *at = '\n';
    file->converted = text;
    file->size = length;
    return PTM_OK;
}

ptm_status ptm_text_of_bytes(ptm_context *context, ptm_str bytes, ptm_text_file *out_file) {
    *out_file = (ptm_text_file){ptm_arena_of(context), .fd = -1};
    return convert(out_file, bytes);
}

ptm_status ptm_text_open(ptm_input *input, ptm_text_file *out_file) {
    ptm_text_file *file = out_file;
    *file = (ptm_text_file){ptm_arena_of(input->arena.context), .fd = -1};
    const char *path;
    struct stat facts;
    PTM_TRY(ptm_input_as_file(input, "text", &path));
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd < 0 || fstat(file->fd, &facts) != 0)
        return PTM_FAIL_SYSTEM(errno, "cannot open");
    size_t size = (size_t)facts.st_size;
    size_t mark;
    if (encoding_of(input->head, &mark) == UTF8 && !ends_lines_with_cr(input->head)) {
        file->skipped = PTM_MIN(mark, size);
        file->size = size - file->skipped;
        return PTM_OK;
    }
    char *bytes;
    PTM_TRY(PTM_ALLOC(&file->arena, bytes, size));
    PTM_TRY(ptm_read_at(file->fd, bytes, size, 0));
    PTM_TRY(convert(file, (ptm_str){bytes, size}));
    ptm_arena_free(&file->arena, bytes);
    return PTM_OK;
}

void ptm_text_close(ptm_text_file *file) {
    if (file->fd >= 0)
        (void)close(file->fd);
    ptm_arena_release(&file->arena);
}

ptm_status ptm_text_read(const ptm_text_file *file, uint64_t offset, size_t size, ptm_arena *arena,
                         ptm_buffer *window) {
    size = (size_t)PTM_MIN(size, file->size - offset);
    window->count = 0;
    PTM_TRY(PTM_RESERVE(arena, window, size + PTM_TEXT_PADDING));
    if (file->converted)
        memcpy(window->items, file->converted + offset, size);
    else
        PTM_TRY(ptm_read_at(file->fd, window->items, size, file->skipped + offset));
    window->count = size;
    return PTM_OK;
}

ptm_status ptm_text_line(ptm_text_file *file, ptm_text_place *place, ptm_str *out_line) {
    *out_line = (ptm_str){0};
    if (place->offset >= file->size)
        return PTM_OK;
    uint64_t end = PTM_MIN(place->offset + PTM_LONGEST_LINE, file->size);
    if (place->offset < file->window_offset || end > file->window_offset + file->window.count) {
        PTM_TRY(ptm_poll(file->arena.context));
        file->window_offset = place->offset;
        PTM_TRY(ptm_text_read(file, place->offset, (size_t)4 * PTM_LONGEST_LINE, &file->arena,
                              &file->window));
    }
    const char *at = file->window.items + (place->offset - file->window_offset);
    const char *next;
    *out_line = ptm_first_line((ptm_str){at, (size_t)(end - place->offset)}, &next);
    place->offset += (uint64_t)(next - at);
    place->line += next[-1] == '\n';
    return PTM_OK;
}

ptm_str ptm_trim(ptm_str text) {
    static const char *const blanks[] = {" ", "\t", "\xC2\xA0"};
    for (size_t before = SIZE_MAX; text.length < before;) {
        before = text.length;
        for (size_t i = 0; i < PTM_COUNT_OF(blanks); i++) {
            size_t size = strlen(blanks[i]);
            while (ptm_str_starts_with(text, blanks[i]))
                text = (ptm_str){text.bytes + size, text.length - size};
            while (ptm_str_ends_with(text, blanks[i]))
                text.length -= size;
        }
    }
    return text;
}
