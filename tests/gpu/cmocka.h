/* Stands in for the little of cmocka that the timer's tests use, on a machine that has only
 * the CUDA toolkit. The first failure ends the program. */
#ifndef PTM_TESTS_GPU_CMOCKA_H
#define PTM_TESTS_GPU_CMOCKA_H

#include <stddef.h>
#include <stdint.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    int (*set_up)(void **state);
    int (*tear_down)(void **state);
    void *state;
};

int run_tests(const char *group, const struct CMUnitTest *tests, size_t count);
void require_range(uintmax_t value, uintmax_t least, uintmax_t most, const char *text,
                   const char *file, int line);
__attribute__((noreturn)) void skip(void);

#define cmocka_unit_test_prestate_setup_teardown(test, set_up, tear_down, state)                   \
    { #test, test, set_up, tear_down, state }
#define cmocka_unit_test(test) cmocka_unit_test_prestate_setup_teardown(test, NULL, NULL, NULL)
#define cmocka_run_group_tests_name(group, tests, set_up, tear_down)                               \
    run_tests(group, tests, sizeof(tests) / sizeof *(tests))
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    cmocka_run_group_tests_name("also", tests, set_up, tear_down)

#define assert_in_range(value, least, most)                                                        \
    require_range((uintmax_t)(value), (uintmax_t)(least), (uintmax_t)(most), #value, __FILE__,     \
                  __LINE__)
#define assert_int_equal(value, wanted)                                                            \
    do {                                                                                           \
        uintmax_t wanted_once = (uintmax_t)(wanted);                                               \
        assert_in_range(value, wanted_once, wanted_once);                                          \
    } while (0)
#define assert_true(condition) assert_in_range(!!(condition), 1, 1)
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true(!(pointer))
#define assert_non_null(pointer) assert_true(pointer)

#endif
