#include "cli/options.h"

#include "base/match.h"
#include "base/number.h"
#include "cli/console.h"

/* X(constant, name, letter, what its value is or NULL, help) */
#define OPTIONS(X)                                                                                 \
    X(FORMAT, "--format", 'f', "FORMAT",                                                           \
      "table, csv, json or markdown; by default table, or what -o's ending says")                  \
    X(OUTPUT, "--output", 'o', "FILE", "write the result there, whole or not at all")              \
    X(LIMIT, "--limit", 'n', "N",                                                                  \
      "show N rows, or all for 0; only table and markdown are cut unasked")                        \
    X(SORT, "--sort", 0, "COLUMN",                                                                 \
      "order by a column, figures largest first; add :asc or :desc to choose")                     \
    X(MATCH, "--match", 0, "GLOB", "show the rows whose name matches, such as '*gemm*'")           \
    X(DEVICE, "--device", 0, "N[,N]", "count only the work on these devices")                      \
    X(PHASE, "--phase", 0, "GLOB", "count only what was launched, or began, in these phases")      \
    X(STEPS, "--steps", 0, "A:B", "count only steps A to B-1, from 0; also N, A: and :B")          \
    X(FROM, "--from", 0, "TIME", "count only what ends after this time, such as 1.5s or 20ms")     \
    X(TO, "--to", 0, "TIME", "count only what starts before this time")                            \
    X(TREE, "--tree", 0, NULL, "list phases by how they nest")                                     \
    X(OS, "--os", 0, NULL, "list calls to the operating system in apis and calls")                 \
    X(STEP, "--step", 0, "GLOB", "take the ranges of this name as the steps")                      \
    X(COMM, "--comm", 0, "GLOB", "count these kernels as communication too; may be repeated")      \
    X(SAME_THREAD, "--same-thread", 0, NULL,                                                       \
      "give work only to the phases of the thread that launched it")                               \
    X(NO_FOLD, "--no-fold", 0, NULL, "keep 'iter 17' and 'iter 18' apart")                         \
    X(CACHE, "--cache", 0, NULL,                                                                   \
      "keep the export of a .nsys-rep for next time, in ~/.cache/passtime or --cache=DIR")         \
    X(THREADS, "--threads", 0, "N", "use N threads; the result is the same")                       \
    X(STRICT, "--strict", 0, NULL, "exit with 3 unless health is ok")                              \
    X(QUIET, "--quiet", 'q', NULL, "print no notes and no progress")                               \
    X(HELP, "--help", 'h', NULL, "show this help")

#define CONSTANT(constant, name, letter, value, help) constant,
#define ENTRY(constant, name, letter, value, help) {name, letter, value, help},

typedef enum option { OPTIONS(CONSTANT) OPTION_COUNT } option;

static const struct {
    const char *name;
    char letter;
    const char *value, *help;
} options[OPTION_COUNT] = {OPTIONS(ENTRY)};

static const struct {
    const char *name, *ending;
} formats[] = {{"table", ".txt"}, {"csv", ".csv"}, {"json", ".json"}, {"markdown", ".md"}};

static ptm_status find_option(ptm_arena *arena, const char *argument, option *out_option,
                              const char **out_value) {
    bool is_long = argument[1] == '-';
    size_t length = is_long ? strcspn(argument, "=") : 2;
    ptm_guess guess = {0};
    PTM_TRY(ptm_arena_copy(arena, (ptm_str){argument, is_long ? length : strlen(argument)},
                           &guess.typed));
    *out_value = argument[length] ? argument + length + (argument[length] == '=') : NULL;
    for (option i = 0; i < OPTION_COUNT; i++) {
        *out_option = i;
        if (is_long
                ? strcmp(options[i].name, guess.typed) == 0
                : options[i].letter == argument[1] && strcmp(options[i].name + 1, argument) != 0)
            return PTM_OK;
        ptm_guess_offer(&guess, options[i].name);
    }
    ptm_set_error("there is no option '%s'", guess.typed);
    ptm_guess_hint(&guess);
    return PTM_ERROR_USAGE;
}

static ptm_status parse_format(const char *value, ptm_format *out_format) {
    ptm_guess guess = {.typed = value};
    for (ptm_format format = 0; format < PTM_COUNT_OF(formats); format++) {
        *out_format = format;
        if (strcmp(formats[format].name, value) == 0)
            return PTM_OK;
        ptm_guess_offer(&guess, formats[format].name);
    }
    ptm_set_error("--format takes table, csv, json or markdown, not '%s'", value);
    ptm_guess_hint(&guess);
    return PTM_ERROR_USAGE;
}

static ptm_status parse_count(option which, const char *value, int64_t least, size_t *out_count) {
    int64_t count;
    if (!ptm_parse_int(ptm_str_of(value), &count) || count < least)
        return PTM_FAIL(PTM_ERROR_USAGE, "%s takes a whole number from %lld, not '%s'",
                        options[which].name, (long long)least, value);
    *out_count = (size_t)count;
    return PTM_OK;
}

/* `given` holds the last value of each option, and "" for a flag that is set. */
static ptm_status interpret(ptm_arena *arena, const char *const given[OPTION_COUNT],
                            ptm_options *out) {
    out->table = (ptm_table_options){
        .size = sizeof out->table,
        .match = given[MATCH],
        .sort = given[SORT],
        .device = given[DEVICE],
        .phase = given[PHASE],
        .steps = given[STEPS],
        .from = given[FROM],
        .to = given[TO],
        .step = given[STEP],
        .comm = out->comm.items,
        .comm_count = out->comm.count,
        .flags = (given[TREE] ? PTM_TABLE_TREE : 0) | (given[OS] ? PTM_TABLE_OS_CALLS : 0) |
                 (given[SAME_THREAD] ? PTM_TABLE_SAME_THREAD : 0) |
                 (given[NO_FOLD] ? PTM_TABLE_NO_FOLD : 0),
    };
    out->output = given[OUTPUT];
    out->cache_dir = given[CACHE];
    out->has_limit = given[LIMIT];
    out->strict = given[STRICT];
    out->quiet = given[QUIET];
    out->help = given[HELP];

    size_t threads = 0;
    for (ptm_format format = 0; out->output && format < PTM_COUNT_OF(formats); format++)
        if (ptm_str_ends_with(ptm_str_of(out->output), formats[format].ending))
            out->format = format;
    if (given[FORMAT])
        PTM_TRY(parse_format(given[FORMAT], &out->format));
    if (given[LIMIT])
        PTM_TRY(parse_count(LIMIT, given[LIMIT], 0, &out->table.limit));
    if (given[THREADS])
        PTM_TRY(parse_count(THREADS, given[THREADS], 1, &threads));
    out->threads = (unsigned)PTM_MIN(threads, (size_t)PTM_MAX_THREADS);
    return out->cache_dir && !*out->cache_dir ? ptm_console_cache_dir(arena, &out->cache_dir)
                                              : PTM_OK;
}

ptm_status ptm_options_parse(ptm_arena *arena, int count, char **arguments,
                             ptm_options *out_options) {
    *out_options = (ptm_options){0};
    const char *given[OPTION_COUNT] = {0};
    bool only_words = false;
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (only_words || argument[0] != '-' || !argument[1]) {
            PTM_TRY(PTM_PUSH(arena, &out_options->words, argument));
            continue;
        }
        only_words = strcmp(argument, "--") == 0;
        if (only_words)
            continue;
        option which;
        const char *value;
        PTM_TRY(find_option(arena, argument, &which, &value));
        if (value && !options[which].value && which != CACHE)
            return PTM_FAIL(PTM_ERROR_USAGE, "%s takes no value", options[which].name);
        if (!value && options[which].value && i + 1 == count)
            return PTM_FAIL(PTM_ERROR_USAGE, "%s needs a value: %s", options[which].name,
                            options[which].value);
        given[which] = value ? value : options[which].value ? arguments[++i] : "";
        if (which == COMM)
            PTM_TRY(PTM_PUSH(arena, &out_options->comm, given[COMM]));
    }
    return interpret(arena, given, out_options);
}

ptm_status ptm_write_options_help(const ptm_page *page) {
    enum { HELP_COLUMN = 23 };
    for (option i = 0; i < OPTION_COUNT; i++) {
        char letter[] = {'-', options[i].letter, ',', '\0'};
        const char *label;
        PTM_TRY(ptm_arena_printf(page->arena, &label, "  %3s %s %s",
                                 options[i].letter ? letter : "", options[i].name,
                                 options[i].value ? options[i].value : ""));
        ptm_page_paragraph(page, label, PTM_PLAIN, HELP_COLUMN, options[i].help);
    }
    return PTM_OK;
}
