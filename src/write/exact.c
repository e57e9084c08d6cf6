#include "write/exact.h"

#include "base/dict.h"
#include "base/escape.h"
#include "base/number.h"

/* A real keeps at least one decimal, so that a reader gives its column one type. */
static void write_number(ptm_output *output, ptm_cell cell, ptm_unit unit) {
    char *end = ptm_output_reserve(output, PTM_NUMBER_SIZE);
    if (ptm_type_of(unit) == PTM_TYPE_INT) {
        end = ptm_put_int(end, cell.integer);
    } else if (unit == PTM_REAL) {
        char *start = end;
        *(end = ptm_put_real(start, cell.real, 15)) = '\0';
        if (!strpbrk(start, ".e"))
            end = stpcpy(end, ".0");
    } else {
        end = ptm_put_fixed(end, cell.real, unit == PTM_SHARE || unit == PTM_CHANGE ? 9 : 3);
        while (end[-1] == '0' && end[-2] != '.')
            end--;
    }
    ptm_output_commit(output, end);
}

void ptm_json_cell(ptm_output *output, ptm_cell cell, ptm_unit unit) {
    if (ptm_cell_is_null(cell, unit))
        ptm_write(output, "null");
    else if (ptm_type_of(unit) == PTM_TYPE_TEXT)
        ptm_write_json_string(output, ptm_str_of(cell.text));
    else
        write_number(output, cell, unit);
}

static void write_json_row(ptm_output *output, const ptm_rows *rows, size_t row) {
    for (size_t i = 0; i < rows->schema.count; i++) {
        const ptm_column *column = &rows->schema.columns[i];
        ptm_cell cell = ptm_row(rows, row)[i];
        ptm_write(output, i ? ", " : "{");
        ptm_write_json_string(output, ptm_str_of(column->name));
        ptm_write(output, ": ");
        ptm_json_cell(output, cell, column->unit);
    }
    ptm_write_char(output, '}');
}

void ptm_json_begin_envelope(ptm_output *output) {
    ptm_write(output, "{\"schema\": \"passtime/1\"");
}

void ptm_json_key(ptm_output *output, const char *key) {
    ptm_write(output, ",\n ");
    ptm_write_json_string(output, ptm_str_of(key));
    ptm_write(output, ": ");
}

ptm_json ptm_json_begin_tables(ptm_output *output) {
    ptm_json_key(output, "tables");
    ptm_write_char(output, '{');
    return (ptm_json){.output = output};
}

ptm_json ptm_json_begin(ptm_output *output) {
    ptm_json_begin_envelope(output);
    return ptm_json_begin_tables(output);
}

void ptm_json_begin_table(ptm_json *json, const char *name) {
    ptm_write(json->output, json->has_table ? ",\n  " : "\n  ");
    ptm_write_json_string(json->output, ptm_str_of(name));
    ptm_write(json->output, ": {\"rows\": [");
    json->has_table = true;
    json->has_row = false;
}

void ptm_json_rows(ptm_json *json, const ptm_rows *rows) {
    for (size_t row = 0; row < rows->count; row++) {
        ptm_write(json->output, json->has_row ? ",\n    " : "\n    ");
        write_json_row(json->output, rows, row);
        json->has_row = true;
    }
}

void ptm_json_end_table(ptm_json *json, uint64_t total_rows) {
    ptm_write(json->output, json->has_row ? "],\n   \"total_rows\": " : "], \"total_rows\": ");
    ptm_write_int(json->output, (int64_t)total_rows);
    ptm_write_char(json->output, '}');
}

ptm_status ptm_json_end(ptm_json *json, ptm_context *context, const ptm_health *health) {
    ptm_rows notes = ptm_health_rows_of(context);
    ptm_status status = ptm_health_rows(health, &notes);
    ptm_write(json->output, "},\n \"health\": {\"state\": \"");
    ptm_write(json->output, ptm_health_state(health));
    ptm_write(json->output, "\", \"notes\": [");
    json->has_row = false;
    ptm_json_rows(json, &notes);
    ptm_write(json->output, "]}}\n");
    ptm_rows_clear(&notes);
    return status;
}

static void write_csv_cell(ptm_output *output, ptm_cell cell, ptm_unit unit) {
    if (ptm_cell_is_null(cell, unit))
        return;
    if (ptm_type_of(unit) != PTM_TYPE_TEXT)
        write_number(output, cell, unit);
    else if (!cell.text[0]) /* which is not the same as unknown */
        ptm_write(output, "\"\"");
    else
        ptm_write_csv_cell(output, ptm_str_of(cell.text), ',',
                           ptm_is_formula(ptm_str_of(cell.text)));
}

void ptm_csv_header(ptm_output *output, ptm_schema schema) {
    for (size_t i = 0; i < schema.count; i++) {
        write_csv_cell(output, ptm_text(schema.columns[i].name), PTM_LABEL);
        ptm_write_char(output, i + 1 < schema.count ? ',' : '\n');
    }
}

void ptm_csv_rows(ptm_output *output, const ptm_rows *rows) {
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = 0; i < rows->schema.count; i++) {
            write_csv_cell(output, ptm_row(rows, row)[i], rows->schema.columns[i].unit);
            ptm_write_char(output, i + 1 < rows->schema.count ? ',' : '\n');
        }
    }
}

ptm_exact ptm_exact_begin(ptm_output *output, bool as_json, const char *name, ptm_schema schema) {
    ptm_exact exact = {as_json ? ptm_json_begin(output) : (ptm_json){.output = output}, as_json};
    if (as_json)
        ptm_json_begin_table(&exact.json, name);
    else
        ptm_csv_header(output, schema);
    return exact;
}

void ptm_exact_rows(ptm_exact *exact, const ptm_rows *rows) {
    if (exact->is_json)
        ptm_json_rows(&exact->json, rows);
    else
        ptm_csv_rows(exact->json.output, rows);
}

ptm_status ptm_exact_end(ptm_exact *exact, uint64_t total_rows, ptm_context *context,
                         const ptm_health *health) {
    if (!exact->is_json)
        return PTM_OK;
    ptm_json_end_table(&exact->json, total_rows);
    return ptm_json_end(&exact->json, context, health);
}

static ptm_status write_sheet_rows(ptm_output *output, ptm_arena *arena, const ptm_dict *names,
                                   const ptm_named_rows *table) {
    const ptm_rows *rows = table->rows;
    int *own; /* the table's column for each of the sheet's */
    PTM_TRY(PTM_ALLOC(arena, own, names->count));
    for (uint32_t i = 0; i < names->count; i++)
        own[i] = ptm_schema_find(rows->schema, ptm_dict_text(names, i).bytes);
    for (size_t row = 0; row < rows->count; row++) {
        ptm_write(output, table->name);
        for (uint32_t i = 0; i < names->count; i++) {
            ptm_write_char(output, ',');
            if (own[i] >= 0)
                write_csv_cell(output, ptm_row(rows, row)[own[i]],
                               rows->schema.columns[own[i]].unit);
        }
        ptm_write_char(output, '\n');
    }
    return PTM_OK;
}

ptm_status ptm_csv_tables(ptm_output *output, ptm_arena *arena, const ptm_named_rows *tables,
                          size_t count) {
    ptm_dict names = ptm_dict_of(arena, 0);
    for (size_t i = 0; i < count; i++) {
        ptm_schema schema = tables[i].rows->schema;
        uint32_t id;
        for (size_t column = 0; column < schema.count; column++)
            PTM_TRY(ptm_dict_add(&names, NULL, ptm_str_of(schema.columns[column].name), &id));
    }
    ptm_write(output, "table");
    for (uint32_t i = 0; i < names.count; i++) {
        ptm_write_char(output, ',');
        ptm_write_str(output, ptm_dict_text(&names, i));
    }
    ptm_write_char(output, '\n');
    for (size_t i = 0; i < count; i++)
        PTM_TRY(write_sheet_rows(output, arena, &names, &tables[i]));
    return PTM_OK;
}
