/* libpasstime: open GPU captures as a run, and read its tables.
 *
 *     ptm_run *run;
 *     ptm_table *table;
 *     bool found;
 *     const char *path = "capture.sqlite";
 *     if (ptm_run_open(&path, 1, NULL, &run) || ptm_table_open(run, "kernels", NULL, &table))
 *         return puts(ptm_last_error());
 *     while (ptm_table_next(table, &found) == PTM_OK && found)
 *         puts(ptm_table_text(table, ptm_table_find_column(table, "name")));
 *     ptm_table_close(table);
 *     ptm_run_close(run);
 *
 * The library never prints, exits or aborts on input. A run and its tables belong to one thread at
 * a time; separate runs are independent. In an options struct, set `size` to its sizeof and leave
 * the rest zero for the defaults. A NULL options pointer means all defaults. */
#ifndef PASSTIME_H
#define PASSTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define PTM_API __attribute__((visibility("default")))
#else
#define PTM_API
#endif

typedef enum ptm_status {
    PTM_OK = 0,
    PTM_ERROR_USAGE = 1,    /* an unknown table or column, or an option that does not parse */
    PTM_ERROR_IO = 2,       /* a file or program could not be opened, read, written or run */
    PTM_ERROR_FORMAT = 3,   /* the input is not a capture in any format that we read */
    PTM_ERROR_DAMAGED = 4,  /* the format is known, but the content breaks its rules */
    PTM_ERROR_MEMORY = 5,   /* an allocation failed, or passed max_memory */
    PTM_ERROR_LIMIT = 6,    /* a count or sum is too large to hold exactly */
    PTM_ERROR_CANCELLED = 7 /* the `cancelled` callback asked for it */
} ptm_status;

/* The library's version, as "major.minor.patch". */
PTM_API const char *ptm_version(void);

/* What the calling thread's last failed call was doing, and why it failed. Names in it are as the
 * input gave them: escape them before they reach a terminal. */
PTM_API const char *ptm_last_error(void);

typedef struct ptm_run_options {
    size_t size;
    unsigned threads;      /* 0: one per usable processor */
    size_t max_memory;     /* bytes; 0: no cap */
    const char *cache_dir; /* where exports of .nsys-rep files are kept; NULL: not kept */
    void *user;            /* passed to the callbacks */

    /* Allocates (block NULL), resizes, or frees (new_size 0), aligned as malloc does. Returns NULL
     * on failure and leaves the block as it was. Called from any thread. */
    void *(*reallocate)(void *user, void *block, size_t old_size, size_t new_size);

    /* Reports on a stage of the work, on the calling thread. `total` is 0 when it is unknown. */
    void (*progress)(void *user, const char *stage, uint64_t done, uint64_t total);

    /* Polled from any thread. Once it returns true, the call in progress soon fails. */
    bool (*cancelled)(void *user);
} ptm_run_options;

/* Each field is the command-line option of the same name, and takes the same text. */
typedef struct ptm_table_options {
    size_t size;
    const char *match;
    const char *sort;
    size_t limit; /* 0: every row */
    const char *device;
    const char *phase;
    const char *steps;
    const char *from;
    const char *to;
    const char *step;
    const char *const *comm;
    size_t comm_count;
    uint64_t flags; /* PTM_TABLE_* */
} ptm_table_options;

#define PTM_TABLE_TREE 0x1U
#define PTM_TABLE_SAME_THREAD 0x2U
#define PTM_TABLE_NO_FOLD 0x4U
#define PTM_TABLE_OS_CALLS 0x8U
#define PTM_TABLE_OPERATORS 0x10U
#define PTM_TABLE_PER_STEP 0x20U

typedef enum ptm_type { PTM_TYPE_INT = 0, PTM_TYPE_REAL = 1, PTM_TYPE_TEXT = 2 } ptm_type;

typedef struct ptm_run ptm_run;
typedef struct ptm_table ptm_table;

/* Opens files, folders or "-" (standard input) as one run. Events are read when a table needs
 * them, so damage may only show then. */
PTM_API ptm_status ptm_run_open(const char *const *paths, size_t count,
                                const ptm_run_options *options, ptm_run **out_run);

/* Accepts NULL. Close the run's tables first. */
PTM_API void ptm_run_close(ptm_run *run);

/* Opens a table by its name in `passtime show`, placed before its first row. */
PTM_API ptm_status ptm_table_open(ptm_run *run, const char *name, const ptm_table_options *options,
                                  ptm_table **out_table);

/* The notes that qualify a table, with the columns of "health". Complete once the table has given
 * its last row. The caller closes the result. */
PTM_API ptm_status ptm_table_open_health(const ptm_table *table, ptm_table **out_health);

/* Accepts NULL. */
PTM_API void ptm_table_close(ptm_table *table);

PTM_API int ptm_table_column_count(const ptm_table *table);

/* NULL for a column that does not exist. */
PTM_API const char *ptm_table_column_name(const ptm_table *table, int column);
PTM_API ptm_type ptm_table_column_type(const ptm_table *table, int column);

/* -1 when there is none. Later versions add columns, so find them by name. */
PTM_API int ptm_table_find_column(const ptm_table *table, const char *name);

/* Moves to the next row. Sets *out_found to false after the last. */
PTM_API ptm_status ptm_table_next(ptm_table *table, bool *out_found);

/* The rows there are before `limit` cuts them. Complete once the table has given its last row. */
PTM_API uint64_t ptm_table_total_rows(const ptm_table *table);

/* Cells of the current row. Missing is never zero: these return false, or NULL, for an unknown
 * figure, and for a column that is absent or of another type. Text is valid UTF-8, and lasts until
 * the next row. */
PTM_API bool ptm_table_int(const ptm_table *table, int column, int64_t *out_value);
PTM_API bool ptm_table_real(const ptm_table *table, int column, double *out_value);
PTM_API const char *ptm_table_text(const ptm_table *table, int column);

#ifdef __cplusplus
}
#endif

#endif
