/* The options that `summary` and `show` share. */
#ifndef PTM_CLI_OPTIONS_H
#define PTM_CLI_OPTIONS_H

#include "write/page.h"

typedef enum ptm_format {
    PTM_FORMAT_TABLE,
    PTM_FORMAT_CSV,
    PTM_FORMAT_JSON,
    PTM_FORMAT_MARKDOWN
} ptm_format;

typedef struct ptm_options {
    PTM_VEC(const char *) words; /* the arguments that are not options */
    PTM_VEC(const char *) comm;
    ptm_table_options table;
    bool has_limit;
    ptm_format format;
    const char *output;
    const char *cache_dir;
    unsigned threads;
    bool strict, quiet, help;
} ptm_options;

/* Options may come anywhere, as --name value or --name=value. All that follows -- is a word. */
ptm_status ptm_options_parse(ptm_arena *arena, int count, char **arguments,
                             ptm_options *out_options);

static inline bool ptm_is_for_people(ptm_format format) {
    return format == PTM_FORMAT_TABLE || format == PTM_FORMAT_MARKDOWN;
}

ptm_status ptm_write_options_help(const ptm_page *page);

#endif
