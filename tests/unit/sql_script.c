#include "sql_script.h"

#include <sqlite3.h>
#include <unistd.h>

static void dice(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    sqlite3_result_int64(call,
                         random_below(sqlite3_user_data(call), sqlite3_value_int64(values[0])));
}

static void run_and_free(sqlite3 *db, char *script) {
    if (sqlite3_exec(db, script, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s in: %s", sqlite3_errmsg(db), script);
    sqlite3_free(script);
}

const char *database_of(fixture *test, const char *name, int count, const char *format, ...) {
    const char *path = scratch_path(test, name);
    sqlite3 *db;
    (void)unlink(path);
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_create_function(db, "dice", 1, SQLITE_UTF8, test, dice, NULL, NULL);
    run_and_free(db, sqlite3_mprintf("PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY"));
    if (count) /* the view settles the encoding, which a script may want to choose */
        run_and_free(db,
                     sqlite3_mprintf("CREATE TEMP VIEW numbers AS WITH RECURSIVE r(i) AS (SELECT 1"
                                     "  UNION ALL SELECT i + 1 FROM r LIMIT %d) SELECT i FROM r",
                                     count));
    va_list arguments;
    va_start(arguments, format);
    char *script = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    run_and_free(db, script);
    sqlite3_close(db);
    return path;
}
