/* SQLite files for tests. */
#ifndef PTM_TESTS_SQL_SCRIPT_H
#define PTM_TESTS_SQL_SCRIPT_H

#include "support.h"

/* Makes a fresh scratch database by a script, and gives its path. The script may use the view
 * numbers(i), from 1 to `count` unless that is 0, and dice(n), which is seeded and below n. */
const char *database_of(fixture *test, const char *name, int count, const char *format, ...)
    PTM_PRINTF(4, 5);

#endif
