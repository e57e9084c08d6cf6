/* The formats for programs: JSON and CSV. Both stream, and give figures in full. */
#ifndef PTM_WRITE_EXACT_H
#define PTM_WRITE_EXACT_H

#include "base/output.h"
#include "model/health.h"

typedef struct ptm_json {
    ptm_output *output;
    bool has_table, has_row;
} ptm_json;

/* Call begin; for each table its begin, rows and end; then end. What is known only after the last
 * row (total_rows, health) comes after it. */
ptm_json ptm_json_begin(ptm_output *output);
void ptm_json_begin_table(ptm_json *json, const char *name);
void ptm_json_rows(ptm_json *json, const ptm_rows *rows);
void ptm_json_end_table(ptm_json *json, uint64_t total_rows);
ptm_status ptm_json_end(ptm_json *json, ptm_context *context, const ptm_health *health);

/* In place of ptm_json_begin(), for an envelope with more members: each is a key and a value. */
void ptm_json_begin_envelope(ptm_output *output);
void ptm_json_key(ptm_output *output, const char *key);
void ptm_json_cell(ptm_output *output, ptm_cell cell, ptm_unit unit);
ptm_json ptm_json_begin_tables(ptm_output *output);

void ptm_csv_header(ptm_output *output, ptm_schema schema);
void ptm_csv_rows(ptm_output *output, const ptm_rows *rows);

/* A result of one table, in either format: call begin, rows for each batch, and end. */
typedef struct ptm_exact {
    ptm_json json;
    bool is_json;
} ptm_exact;

ptm_exact ptm_exact_begin(ptm_output *output, bool as_json, const char *name, ptm_schema schema);
void ptm_exact_rows(ptm_exact *exact, const ptm_rows *rows);
ptm_status ptm_exact_end(ptm_exact *exact, uint64_t total_rows, ptm_context *context,
                         const ptm_health *health);

/* Several tables as one sheet: a `table` column, then every column that any of them has. */
ptm_status ptm_csv_tables(ptm_output *output, ptm_arena *arena, const ptm_named_rows *tables,
                          size_t count);

#endif
