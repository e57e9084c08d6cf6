/* A report that is ready to be written. It holds no cells: it is a number of items, and a function
 * that turns any one of them into rows, so that millions of rows stream out of a few columns. */
#ifndef PTM_COMPAT_NSYS_TABLE_H
#define PTM_COMPAT_NSYS_TABLE_H

#include "base/arena.h"

#include <math.h>

typedef enum ptm_nsys_category {
    PTM_NSYS_TIMESTAMP, /* those with a choice of unit come first */
    PTM_NSYS_DURATION,
    PTM_NSYS_MEMORY,
    PTM_NSYS_THROUGHPUT,
    PTM_NSYS_PERCENT,
    PTM_NSYS_PLAIN,
    PTM_NSYS_NAME_TREE /* a range's name, after two dashes for each level */
} ptm_nsys_category;

typedef struct ptm_nsys_column {
    const char *title; /* without its unit */
    ptm_nsys_category category;
} ptm_nsys_column;

enum { PTM_NSYS_MAX_COLUMNS = 27 };

typedef enum ptm_nsys_form {
    PTM_NSYS_EMPTY,
    PTM_NSYS_INT,
    PTM_NSYS_TENTHS, /* a real that is rounded to one decimal */
    PTM_NSYS_REAL,
    PTM_NSYS_TEXT
} ptm_nsys_form;

typedef struct ptm_nsys_cell {
    union {
        int64_t integer;
        double real;
        size_t offset; /* of its bytes in the rows' text */
    };
    uint32_t length;
    ptm_nsys_form form;
} ptm_nsys_cell;

/* A batch of rows. A failure is remembered, so that a report need not check each cell. */
typedef struct ptm_nsys_rows {
    ptm_arena arena;
    ptm_status status;
    PTM_VEC(ptm_nsys_cell) cells;
    ptm_buffer text;
    PTM_VEC(int64_t) values; /* working space for statistics */
    PTM_VEC(uint32_t) weights;
    char apart[64]; /* keeps neighbours off each other's cache lines */
} ptm_nsys_rows;

typedef struct ptm_nsys_table {
    const ptm_nsys_column *columns;
    size_t column_count;
    size_t item_count;
    const void *state;

    /* Adds the item's rows, if it has any. Called from several threads, and perhaps twice. */
    ptm_status (*add_rows)(const void *state, size_t item, ptm_nsys_rows *rows);
} ptm_nsys_table;

static inline void ptm_nsys_add_cell(ptm_nsys_rows *rows, ptm_nsys_cell cell) {
    if (PTM_PUSH(&rows->arena, &rows->cells, cell) != PTM_OK)
        rows->status = PTM_ERROR_MEMORY;
}

/* PTM_NONE and NAN make empty cells. */
static inline void ptm_nsys_add_int(ptm_nsys_rows *rows, int64_t value) {
    ptm_nsys_form form = value == PTM_NONE ? PTM_NSYS_EMPTY : PTM_NSYS_INT;
    ptm_nsys_add_cell(rows, (ptm_nsys_cell){.integer = value, .form = form});
}

static inline void ptm_nsys_add_real(ptm_nsys_rows *rows, double value, ptm_nsys_form form) {
    ptm_nsys_add_cell(rows,
                      (ptm_nsys_cell){.real = value, .form = isnan(value) ? PTM_NSYS_EMPTY : form});
}

/* Copies the text. */
void ptm_nsys_add_text(ptm_nsys_rows *rows, ptm_str text);

/* Appends to the last cell, which is text. */
void ptm_nsys_extend_text(ptm_nsys_rows *rows, ptm_str text);

/* The process id and the thread id, as two cells. */
void ptm_nsys_add_thread(ptm_nsys_rows *rows, int64_t global_thread);

static inline ptm_str ptm_nsys_cell_text(const ptm_nsys_rows *rows, const ptm_nsys_cell *cell) {
    return (ptm_str){rows->text.items + cell->offset, cell->length};
}

/* Takes a row, and sets *out_enough when it wants no more. */
typedef ptm_status ptm_nsys_row_visitor(void *user, const ptm_nsys_rows *rows,
                                        const ptm_nsys_cell *cells, bool *out_enough);

/* Visits the rows in order, one at a time, while other threads prepare those that follow. */
ptm_status ptm_nsys_visit_rows(ptm_context *context, const ptm_nsys_table *table,
                               ptm_nsys_row_visitor *visit, void *user);

#endif
