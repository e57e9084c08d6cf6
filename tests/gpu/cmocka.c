#include "tests/gpu/cmocka.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf skipping;

void require_range(uintmax_t value, uintmax_t least, uintmax_t most, const char *text,
                   const char *file, int line) {
    if (value >= least && value <= most)
        return;
    printf("FAILED\n%s:%d: %s is %jd, and not from %jd to %jd\n", file, line, text, (intmax_t)value,
           (intmax_t)least, (intmax_t)most);
    (void)fflush(stdout);
    _Exit(1); /* the driver's exit handlers could wait for a stream that is held */
}

void skip(void) {
    longjmp(skipping, 1);
}

static bool runs_to_its_end(const struct CMUnitTest *test, void **state) {
    if (setjmp(skipping))
        return false;
    test->run(state);
    return true;
}

int run_tests(const char *group, const struct CMUnitTest *tests, size_t count) {
    for (const struct CMUnitTest *test = tests; test < tests + count; test++) {
        void *state = test->state;
        printf("%s: %s: ", group, test->name);
        (void)fflush(stdout);
        assert_true(!test->set_up || test->set_up(&state) == 0);
        bool ran = runs_to_its_end(test, &state);
        assert_true(!test->tear_down || test->tear_down(&state) == 0);
        puts(ran ? "ok" : "does not apply");
    }
    return 0;
}
