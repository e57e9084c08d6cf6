#include "write/comparison.h"
#include "write/exact.h"

enum { CHANGE = 4, LOW, HIGH, VERDICT_COLUMNS = 13 };

static const ptm_column columns[VERDICT_COLUMNS] = {
    {"verdict", PTM_LABEL, .help = "unusable, slower, faster, same or inconclusive"},
    {"gate", PTM_LABEL, .help = "pass, fail, undecided or unusable, budgets included"},
    {"metric", PTM_NAME, .help = "step, busy, phase:GLOB, kernel:GLOB, span or total"},
    {"statistic", PTM_LABEL, .help = "median, p95 or p99; unknown for a whole run's figure"},
    {"change", PTM_CHANGE, .help = "candidate_ns over base_ns, minus 1"},
    {"low", PTM_CHANGE, .help = "the start of its 95% interval"},
    {"high", PTM_CHANGE, .help = "the end of it"},
    {"threshold", PTM_CHANGE, .help = "the least change that matters"},
    {"base_ns", PTM_REAL_NS, .help = "the base's figure"},
    {"candidate_ns", PTM_REAL_NS, .help = "the candidate's"},
    {"explained_ns", PTM_CHANGE_NS, .help = "the change that the rows' shares are of"},
    {"unit", PTM_LABEL, .help = "what the interval rests on: runs or steps"},
    {"more_needed", PTM_COUNT, .help = "about how many more of those a side would decide"},
};

const ptm_schema ptm_verdict_schema = {columns, VERDICT_COLUMNS};

static void fill_verdict(const ptm_compare_result *result, ptm_cell out[VERDICT_COLUMNS]) {
    const ptm_measure *primary = &result->primary;
    const ptm_cell cells[VERDICT_COLUMNS] = {
        ptm_text(ptm_verdict_name(primary->verdict)),
        ptm_text(ptm_gate_name(result->gate)),
        ptm_text(result->metric),
        ptm_text(primary->per_step ? ptm_statistic_name(result->statistic) : NULL),
        ptm_real(primary->change.value),
        ptm_real(primary->change.low),
        ptm_real(primary->change.high),
        ptm_real(result->threshold),
        ptm_real(primary->sides[PTM_BASE].figure),
        ptm_real(primary->sides[PTM_CANDIDATE].figure),
        ptm_real(result->explained_ns[PTM_CANDIDATE] - result->explained_ns[PTM_BASE]),
        ptm_text(primary->verdict == PTM_VERDICT_UNUSABLE ? NULL : ptm_measure_unit(primary)),
        ptm_int(result->more_needed)};
    memcpy(out, cells, sizeof cells);
}

ptm_status ptm_verdict_row(const ptm_compare_result *result, ptm_rows *rows) {
    ptm_cell cells[VERDICT_COLUMNS];
    fill_verdict(result, cells);
    rows->schema = ptm_verdict_schema;
    return ptm_rows_add(rows, cells, VERDICT_COLUMNS);
}

/* Borrows the table's cells. */
static ptm_rows cut(const ptm_compare_result *result, ptm_compare_table table, size_t limit) {
    ptm_rows rows = result->tables[table];
    if (table >= PTM_COMPARE_PHASES && table <= PTM_COMPARE_IDLE)
        rows.count = PTM_MIN(rows.count, limit);
    return rows;
}

static void write_interval(ptm_output *output, const ptm_cell *verdict) {
    ptm_json_key(output, "interval");
    if (isnan(verdict[LOW].real)) {
        ptm_write(output, "null");
        return;
    }
    for (size_t end = LOW; end <= HIGH; end++) {
        ptm_write(output, end == LOW ? "[" : ", ");
        ptm_json_cell(output, verdict[end], columns[end].unit);
    }
    ptm_write_char(output, ']');
}

ptm_status ptm_write_comparison_json(ptm_output *output, ptm_arena *arena,
                                     const ptm_compare_result *result, size_t limit) {
    ptm_cell verdict[VERDICT_COLUMNS];
    fill_verdict(result, verdict);
    ptm_json_begin_envelope(output);
    for (size_t i = 0; i < VERDICT_COLUMNS; i++) {
        if (i == LOW || i == HIGH)
            continue;
        ptm_json_key(output, columns[i].name);
        ptm_json_cell(output, verdict[i], columns[i].unit);
        if (i == CHANGE)
            write_interval(output, verdict);
    }
    ptm_json json = ptm_json_begin_tables(output);
    for (ptm_compare_table table = 0; table < PTM_COMPARE_TABLES; table++) {
        ptm_rows rows = cut(result, table, limit);
        ptm_json_begin_table(&json, ptm_compare_table_name(table));
        ptm_json_rows(&json, &rows);
        ptm_json_end_table(&json, result->tables[table].count);
    }
    return ptm_json_end(&json, arena->context, &result->health);
}

ptm_status ptm_write_comparison_csv(ptm_output *output, ptm_arena *arena,
                                    const ptm_compare_result *result, size_t limit) {
    ptm_cell cells[VERDICT_COLUMNS];
    fill_verdict(result, cells);
    ptm_rows verdict = {.schema = {columns, VERDICT_COLUMNS}, .count = 1, .cells.items = cells};
    ptm_rows notes = ptm_health_rows_of(arena->context);
    ptm_rows rows[PTM_COMPARE_TABLES];
    ptm_named_rows tables[PTM_COMPARE_TABLES + 2] = {
        {"verdict", .rows = &verdict}, [PTM_COMPARE_TABLES + 1] = {"health", .rows = &notes}};
    for (ptm_compare_table table = 0; table < PTM_COMPARE_TABLES; table++) {
        rows[table] = cut(result, table, limit);
        tables[table + 1] = (ptm_named_rows){ptm_compare_table_name(table), .rows = &rows[table]};
    }
    ptm_status status = ptm_health_rows(&result->health, &notes);
    if (status == PTM_OK)
        status = ptm_csv_tables(output, arena, tables, PTM_COUNT_OF(tables));
    ptm_rows_clear(&notes);
    return status;
}
