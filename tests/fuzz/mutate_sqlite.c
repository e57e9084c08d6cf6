/* Changes a database through libsqlite3, or else the bytes of one page. */
#include "tests/fuzz/mutate.h"

#include <sqlite3.h>
#include <stdarg.h>

enum { SEED_PAGE_SIZE = 512 };

/* The first cell of the first row, or NULL. The caller frees it with sqlite3_free(). */
static char *execute(sqlite3 *db, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = NULL;
    char *cell = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW)
        cell = sqlite3_mprintf("%s", sqlite3_column_text(statement, 0));
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return cell;
}

static char *pick_from(mutant *self, sqlite3 *db, const char *what, const char *from) {
    return execute(db, "SELECT %s FROM %s LIMIT 1 OFFSET %d %% max(1, (SELECT count(*) FROM %s))",
                   what, from, (int)mutant_pick(self, 1 << 20), from);
}

static int64_t take_number(char *text) {
    uint64_t value = 0;
    for (const char *at = text; at && ptm_is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    sqlite3_free(text);
    return (int64_t)value;
}

static char *new_value(mutant *self, sqlite3 *db, const char *table, const char *column) {
    switch (mutant_pick(self, 16)) {
    case 0:
    case 1:
        return sqlite3_mprintf("NULL");
    case 2:
    case 3:
        return sqlite3_mprintf("%Q", mutant_text(self));
    case 4:
        return sqlite3_mprintf("%!.17g", mutant_real(self));
    case 5: /* may overflow its page */
        return sqlite3_mprintf("%s || hex(zeroblob(%d))", column, (int)mutant_pick(self, 600));
    case 6:
        return sqlite3_mprintf("%s + %lld", column, (long long)mutant_number(self, 0, 1000));
    default: {
        int64_t old = take_number(pick_from(self, db, column, table));
        int64_t other = take_number(pick_from(self, db, column, table));
        return sqlite3_mprintf("%lld", (long long)mutant_number(self, old, other));
    }
    }
}

/* The names are quoted. */
static char *new_statement(mutant *self, sqlite3 *db, const char *table, const char *column) {
    long long row = take_number(pick_from(self, db, "rowid", table));
    switch (mutant_pick(self, 16)) {
    case 0:
        return sqlite3_mprintf("DELETE FROM %s WHERE rowid = %lld", table, row);
    case 1:
    case 2:
        return sqlite3_mprintf("INSERT INTO %s SELECT * FROM %s WHERE rowid >= %lld LIMIT %d",
                               table, table, row, 1 + (int)mutant_pick(self, 4));
    case 3:
        return mutant_pick(self, 2) ? sqlite3_mprintf("ALTER TABLE %s DROP %s", table, column)
                                    : sqlite3_mprintf("DROP TABLE %s", table);
    default:
        return sqlite3_mprintf("UPDATE %s SET %s = %z WHERE rowid %s %lld", table, column,
                               new_value(self, db, table, column),
                               mutant_pick(self, 4) ? "=" : ">=", row);
    }
}

static void change_table(mutant *self, sqlite3 *db) {
    char *name = pick_from(self, db, "name", "sqlite_master WHERE type = 'table'");
    char *columns = sqlite3_mprintf("pragma_table_info(%Q)", name);
    char *column = pick_from(self, db, "printf('\"%w\"', name)", columns);
    char *table = sqlite3_mprintf("\"%w\"", name);
    char *statement = column ? new_statement(self, db, table, column) : NULL;
    if (statement)
        (void)sqlite3_exec(db, statement, NULL, NULL, NULL);
    sqlite3_free(statement);
    sqlite3_free(table);
    sqlite3_free(column);
    sqlite3_free(columns);
    sqlite3_free(name);
}

static void change_content(mutant *self) {
    sqlite3 *db = NULL;
    sqlite3_int64 size = (sqlite3_int64)self->size;
    if (sqlite3_open(":memory:", &db) == SQLITE_OK &&
        sqlite3_deserialize(db, "main", self->bytes, size, (sqlite3_int64)self->room, 0) ==
            SQLITE_OK) {
        change_table(self, db);
        if (sqlite3_serialize(db, "main", &size, SQLITE_SERIALIZE_NOCOPY))
            self->size = (size_t)size;
    }
    sqlite3_close(db);
}

/* A page's header and cell pointers are at its start, and its cells at its end. */
static void change_page(mutant *self) {
    size_t size = (size_t)16 << mutant_pick(self, 6);
    size_t page = mutant_pick(self, self->size / SEED_PAGE_SIZE) * SEED_PAGE_SIZE;
    if (self->size >= SEED_PAGE_SIZE)
        mutant_change_bytes(
            self, (byte_span){page + (mutant_pick(self, 2) ? SEED_PAGE_SIZE - size : 0), size},
            size);
}

void mutate_sqlite(mutant *self) {
    if (mutant_pick(self, 3))
        change_content(self);
    else
        change_page(self);
}
