/* Makes every call of libpasstime that can fail, and prints what each gives.
 *
 * Usage: faulty-library FOLDER FILE
 *
 * It fails as the command does: one line on standard error, and exit code 3. */
#include "passtime/arrow.h"
#include "passtime/passtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_UNUSABLE = 3, MOST_TABLES = 32 };

static const ptm_run_options terms = {sizeof terms, .threads = 1};
static const ptm_table_options per_step = {sizeof per_step, .flags = PTM_TABLE_PER_STEP};

static bool ok(ptm_status status) {
    if (status != PTM_OK)
        (void)fprintf(stderr, "passtime: %s\n", ptm_last_error());
    return status == PTM_OK;
}

/* These two take over what they print. */
static bool print_table(ptm_table *table) {
    bool found, fine;
    while ((fine = ok(ptm_table_next(table, &found))) && found) {
        for (int column = 0; column < ptm_table_column_count(table); column++) {
            int64_t number;
            if (ptm_table_int(table, column, &number))
                printf("%" PRId64 " ", number);
            else if (ptm_table_text(table, column))
                printf("%s ", ptm_table_text(table, column));
        }
        putchar('\n');
    }
    ptm_table_close(table);
    return fine;
}

static bool print_text(char *text) {
    puts(text);
    free(text);
    return true;
}

static bool drain(struct ArrowArrayStream *stream) {
    struct ArrowSchema schema;
    struct ArrowArray batch;
    int error = stream->get_schema(stream, &schema);
    if (!error)
        schema.release(&schema);
    while (!error && !(error = stream->get_next(stream, &batch)) && batch.release) {
        printf("%" PRId64 " rows\n", batch.length);
        batch.release(&batch);
    }
    if (error)
        (void)fprintf(stderr, "passtime: %s\n", stream->get_last_error(stream));
    stream->release(stream);
    return !error;
}

static bool stream_work(ptm_run *run) {
    ptm_table *table, *health;
    struct ArrowArrayStream stream;
    bool fine = ok(ptm_table_open(run, "work", NULL, &table)) &&
                ok(ptm_table_open_arrow(table, &stream)) && drain(&stream) &&
                ok(ptm_table_open_health(table, &health)) && print_table(health);
    ptm_table_close(table);
    return fine;
}

static bool open_plan(ptm_run *run, ptm_plan **out_plan) {
    const char *names[MOST_TABLES];
    size_t count = 0;
    while ((names[count] = ptm_summary_table_at(count)))
        count++;
    return ok(ptm_plan_open(run, names, count, &per_step, out_plan));
}

/* As another machine would. */
static bool scan_apart(const ptm_run *run, size_t source, ptm_plan *whole) {
    void *ticket, *partial = NULL;
    size_t size;
    ptm_run *part = NULL;
    ptm_plan *plan = NULL;
    bool fine = ok(ptm_run_make_ticket(run, source, &ticket, &size)) &&
                ok(ptm_run_open_ticket(ticket, size, &terms, &part)) && open_plan(part, &plan) &&
                ok(ptm_plan_scan(plan, 0, &partial, &size)) &&
                ok(ptm_plan_merge(whole, partial, size));
    ptm_plan_close(plan);
    ptm_run_close(part);
    free(partial);
    free(ticket);
    return fine;
}

static bool summarise(ptm_run *run) {
    ptm_plan *plan;
    ptm_table *table;
    char *text;
    bool fine = open_plan(run, &plan) && scan_apart(run, 0, plan) &&
                ok(ptm_plan_summarise(plan, 0, 0, &text)) && print_text(text) &&
                ok(ptm_plan_open_table(plan, "sources", &table)) && print_table(table);
    ptm_plan_close(plan);
    return fine;
}

static bool compare(ptm_run *base, ptm_run *candidate) {
    ptm_comparison *comparison;
    ptm_table *table = NULL, *health;
    char *text;
    bool fine = ok(ptm_compare(&base, 1, &candidate, 1, NULL, &comparison)) &&
                ok(ptm_comparison_summarise(comparison, 0, 0, &text)) && print_text(text) &&
                ok(ptm_comparison_open_table(comparison, "kernels", &table)) &&
                ok(ptm_table_open_health(table, &health)) && print_table(health);
    ptm_table_close(table);
    ptm_comparison_close(comparison);
    return fine;
}

int main(int argc, char **argv) {
    const char *const *paths = (const char *const *)argv + 1;
    ptm_run *folder = NULL, *file = NULL;
    bool fine = argc == 3 && ok(ptm_run_open(paths, 1, &terms, &folder)) &&
                ok(ptm_run_open(paths + 1, 1, &terms, &file)) && summarise(folder) &&
                stream_work(file) && compare(folder, file);
    ptm_run_close(file);
    ptm_run_close(folder);
    return fine ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
