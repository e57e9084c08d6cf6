/* An input's content: a file, pipe or standard input, seen through gzip or zstd. Its first bytes
 * can be looked at without losing them, which is how formats are told apart. */
#ifndef PTM_BASE_INPUT_H
#define PTM_BASE_INPUT_H

#include "base/inflate.h"

typedef struct ptm_input {
    const char *path; /* as given; "-" is standard input */
    ptm_str head;     /* up to 4 KB of content */
    ptm_codec codec;
    bool is_file;   /* a regular file, which can be opened again */
    bool is_cut;    /* a read failed because the compressed stream is cut short */
    bool keeps_cut; /* set by a reader: spooling then keeps what came before such a cut */
    int fd;
    uint64_t file_size;     /* 0 for a pipe */
    uint64_t file_position; /* how much of it has been read in order */
    uint64_t offset;        /* of the source to read, where the caller picks one of several */

    /* Private. */
    ptm_arena arena;
    ptm_inflater *inflater;
    char *buffer;
    ptm_str pending; /* read from fd, and not yet used */
    ptm_str unread_head;
    const char *temp_folder, *spooled;
} ptm_input;

/* An empty input is an error. Errors here do not name the path. */
ptm_status ptm_input_open(ptm_context *context, const char *path, ptm_input **out_input);

/* Also removes what was spooled. Accepts NULL. */
void ptm_input_close(ptm_input *input);

/* Reads content from its start, head included. Gives fewer than `size` bytes only at the end, or
 * with a failure. */
ptm_status ptm_input_read(ptm_input *input, void *buffer, size_t size, size_t *out_read);

/* For readers that must seek: the path of a plain file with this content. A pipe or a compressed
 * file is spooled to a temporary one called `name`, which lasts until the input is closed. */
ptm_status ptm_input_as_file(ptm_input *input, const char *name, const char **out_path);

#endif
