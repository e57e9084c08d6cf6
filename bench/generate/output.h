// Writes rows into a new export. The first error sticks and later rows are dropped, so the
// workload need not test each one: output_close reports it.
#ifndef GENERATE_OUTPUT_H
#define GENERATE_OUTPUT_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "generate/schema.h"

enum { OUTPUT_MAX_STRINGS = 128 };

typedef struct {
    sqlite3 *database;
    sqlite3_stmt *inserts[TABLE_COUNT];
    const char *strings[OUTPUT_MAX_STRINGS]; // A string's id is its index.
    int string_count;
    int64_t event_count;
    char error[256]; // Empty while all is well.
} output_file;

// Always pair this with output_close, even if it fails.
void output_open(output_file *output, const char *path);

// Returns false, with the cause in `error`, if anything failed since output_open.
bool output_close(output_file *output);

bool output_ok(const output_file *output);

// Returns the StringIds id of a text, which must outlive the output.
int64_t output_string(output_file *output, const char *text);

// Adds a row. `text` is NULL for a table whose insert takes none.
void output_row(output_file *output, table_id table, const char *text, const int64_t *values,
                size_t count);

#define OUTPUT_ROW(output, table, text, ...)                                                       \
    do {                                                                                           \
        const int64_t row[] = {__VA_ARGS__};                                                       \
        output_row(output, table, text, row, sizeof row / sizeof row[0]);                          \
    } while (0)

#endif
