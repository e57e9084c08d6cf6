/* What the tests of the public API share. */
#ifndef PTM_TESTS_API_SUPPORT_H
#define PTM_TESTS_API_SUPPORT_H

#include "sql_script.h"

/* Step i opens at 1000 i. It launches a kernel of i ns, which a second thread's copy follows. */
const char *export_of(fixture *test, const char *name, int steps);

int64_t int_of(const ptm_table *table, const char *column);
bool has_next(ptm_table *table);

#endif
