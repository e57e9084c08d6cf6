#include "tests/timer/rig.h"

static rig the_rig;

int close_rig(void **state) {
    (void)state;
    ptm_timer_status status = ptm_timer_destroy(the_rig.timer);
    scripted_close(the_rig.gpu);
    the_rig.timer = NULL;
    the_rig.gpu = NULL;
    return (int)status;
}

rig *open_rig(script plan, ptm_timer_options options) {
    assert_int_equal(close_rig(NULL), 0);
    assert_int_equal(scripted_open(plan, &options, &the_rig.gpu, &the_rig.timer), PTM_TIMER_OK);
    return &the_rig;
}

ptm_reason end_and_read(rig *test) {
    assert_int_equal(ptm_timer_end_frame(test->timer), PTM_TIMER_OK);
    assert_int_equal(ptm_timer_resolve(test->timer), 1);
    return ptm_timer_latest(test->timer, &test->frame, test->passes, RIG_PASSES);
}

ptm_reason run_one_pass(rig *test, int64_t ns) {
    assert_int_equal(ptm_timer_begin_frame(test->timer), PTM_TIMER_OK);
    scripted_run(test->gpu, ptm_timer_name(test->timer, "pass"), ns);
    return end_and_read(test);
}
