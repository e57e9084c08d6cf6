/* What the C tests share: cmocka, a context that must end empty, seeded numbers and scratch files.
 */
#ifndef PTM_TESTS_SUPPORT_H
#define PTM_TESTS_SUPPORT_H

#include "base/arena.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct fixture {
    ptm_context context;
    ptm_arena arena;
    uint64_t seed;
    const char *folder;
} fixture;

int fixture_set_up(void **state);

/* Fails the test if anything but the fixture's arena still holds memory. */
int fixture_tear_down(void **state);

#define TEST(function) cmocka_unit_test_setup_teardown(function, fixture_set_up, fixture_tear_down)

/* Unlike cmocka's assertions, these are known not to return, which the analyser needs. */
_Noreturn void fail_with_last_error(const char *call, const char *file, int line);

#define OK(call) ((call) == PTM_OK ? (void)0 : fail_with_last_error(#call, __FILE__, __LINE__))

/* Expects this status, and these words in its message. */
#define FAILS(call, status, words) expect_failure(call, status, words)
void expect_failure(ptm_status got, ptm_status wanted, const char *words);

uint64_t random_bits(fixture *test);

/* From 0 to bound - 1. */
int64_t random_below(fixture *test, int64_t bound);

/* A path in a folder that is removed after the test. */
const char *scratch_path(fixture *test, const char *name);

#endif
