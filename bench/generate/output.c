#include "generate/output.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

bool output_ok(const output_file *output) {
    return output->error[0] == '\0';
}

static void check(output_file *output, int status) {
    if (status != SQLITE_OK && status != SQLITE_DONE && output_ok(output))
        snprintf(output->error, sizeof output->error, "%s", sqlite3_errmsg(output->database));
}

static void execute(output_file *output, const char *sql) {
    if (output_ok(output))
        check(output, sqlite3_exec(output->database, sql, NULL, NULL, NULL));
}

void output_open(output_file *output, const char *path) {
    *output = (output_file){0};
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(output, sqlite3_open_v2(path, &output->database, flags, NULL));
    // A file that fails is thrown away, so it needs no journal.
    execute(output, "PRAGMA page_size = 4096; PRAGMA journal_mode = OFF;"
                    "PRAGMA synchronous = OFF; BEGIN");
    execute(output, schema_fixed_tables);
    for (int i = 0; i < TABLE_COUNT && output_ok(output); i++) {
        execute(output, schema_tables[i].create);
        check(output, sqlite3_prepare_v2(output->database, schema_tables[i].insert, -1,
                                         &output->inserts[i], NULL));
    }
}

bool output_close(output_file *output) {
    for (int i = 0; i < TABLE_COUNT; i++)
        sqlite3_finalize(output->inserts[i]);
    execute(output, "COMMIT");
    check(output, sqlite3_close(output->database));
    return output_ok(output);
}

void output_row(output_file *output, table_id table, const char *text, const int64_t *values,
                size_t count) {
    if (!output_ok(output))
        return;
    sqlite3_stmt *insert = output->inserts[table];
    int parameter = 0;
    for (size_t i = 0; i < count; i++)
        check(output, sqlite3_bind_int64(insert, ++parameter, values[i]));
    if (text)
        check(output, sqlite3_bind_text(insert, ++parameter, text, -1, SQLITE_STATIC));
    assert(parameter == sqlite3_bind_parameter_count(insert));
    check(output, sqlite3_step(insert));
    sqlite3_reset(insert);
    if (table < TABLE_STRINGS)
        output->event_count++;
}

int64_t output_string(output_file *output, const char *text) {
    for (int id = 0; id < output->string_count; id++)
        if (strcmp(output->strings[id], text) == 0)
            return id;
    assert(output->string_count < OUTPUT_MAX_STRINGS);
    int id = output->string_count++;
    output->strings[id] = text;
    OUTPUT_ROW(output, TABLE_STRINGS, text, id);
    return id;
}
