#include <passtime/passtime.h>
#include <stdio.h>

int main(int count, char **paths) {
    ptm_run *run;
    ptm_table *table;
    if (ptm_run_open((const char *const *)paths + 1, (size_t)count - 1, NULL, &run) ||
        ptm_table_open(run, "kernels", NULL, &table))
        return fprintf(stderr, "%s\n", ptm_last_error()) != 0;
    for (bool found; ptm_table_next(table, &found) == PTM_OK && found;)
        puts(ptm_table_text(table, ptm_table_find_column(table, "name")));
}
