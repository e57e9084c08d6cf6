/* The statistics of a comparison. Reference figures are SciPy's. */
#include "support.h"

#include "compare/estimate.h"
#include "compare/student.h"

#include <math.h>

static void expect_near(double got, double wanted, double share) {
    if (!(fabs(got - wanted) <= share * fabs(wanted)))
        fail_msg("%.12g is not %.12g", got, wanted);
}

static void students_t_is_right_at_any_freedom(void **state) {
    (void)state;
    static const struct {
        double freedom, critical, beyond_half, beyond_six;
    } cases[] = {{1, 12.70620474, 0.7048327647, 0.1051369134},
                 {2.5, 3.574654842, 0.6576979199, 0.01528172989},
                 {9, 2.262157163, 0.6290712998, 2.024993221e-4},
                 {1000, 1.962339081, 0.6171850808, 2.755369173e-9},
                 {1e6, 1.959966357, 0.6170751875, 1.973849812e-9}};
    for (size_t i = 0; i < PTM_COUNT_OF(cases); i++) {
        expect_near(ptm_student_95(cases[i].freedom), cases[i].critical, 1e-7);
        expect_near(ptm_student_tails(0.5, cases[i].freedom), cases[i].beyond_half, 1e-7);
        expect_near(ptm_student_tails(-6, cases[i].freedom), cases[i].beyond_six, 1e-7);
    }
}

static void runs_are_compared_by_welchs_t(void **state) {
    (void)state;
    double before[] = {100, 103, 98};
    double after[] = {110, 104, 109, 115};
    expect_near(ptm_chance_of_difference(ptm_estimate_mean(before, 3), ptm_estimate_mean(after, 4)),
                0.02031639412, 1e-7);
    ptm_estimate base = ptm_estimate_runs(before, 3);
    ptm_change change = ptm_change_between(base, ptm_estimate_runs(after, 4));
    expect_near(change.value, 0.09089551746, 1e-7);
    expect_near(change.low, 0.02213149, 1e-6);
    expect_near(change.high, 0.16428565, 1e-6);

    ptm_estimate lone = ptm_estimate_runs(&(double){110}, 1);
    expect_near(ptm_change_between(base, lone).low, -0.03163785, 1e-6);
    assert_true(isnan(ptm_change_between(lone, lone).low));
}

static void verdicts_and_gates_follow_the_table(void **state) {
    (void)state;
    static const struct {
        ptm_change change;
        ptm_verdict verdict;
        ptm_gate gate, strict_gate;
    } cases[] = {
        {{0.03, 0.001, 0.06}, PTM_VERDICT_SLOWER, PTM_GATE_FAIL, PTM_GATE_FAIL},
        {{-0.03, -0.06, -0.001}, PTM_VERDICT_FASTER, PTM_GATE_PASS, PTM_GATE_PASS},
        {{0.02, 0.011, 0.029}, PTM_VERDICT_SAME, PTM_GATE_PASS, PTM_GATE_PASS},
        {{0.02, 0.01, 0.03}, PTM_VERDICT_INCONCLUSIVE, PTM_GATE_PASS, PTM_GATE_UNDECIDED},
        {{0.03, 0, 0.06}, PTM_VERDICT_INCONCLUSIVE, PTM_GATE_UNDECIDED, PTM_GATE_UNDECIDED},
        {{-0.04, -0.1, 0.02}, PTM_VERDICT_INCONCLUSIVE, PTM_GATE_PASS, PTM_GATE_PASS},
        {{0.5, NAN, NAN}, PTM_VERDICT_INCONCLUSIVE, PTM_GATE_UNDECIDED, PTM_GATE_UNDECIDED},
        {{-0.5, NAN, NAN}, PTM_VERDICT_INCONCLUSIVE, PTM_GATE_PASS, PTM_GATE_UNDECIDED}};
    for (size_t i = 0; i < PTM_COUNT_OF(cases); i++) {
        assert_int_equal(ptm_verdict_of(cases[i].change, 0.03), cases[i].verdict);
        assert_int_equal(ptm_gate_of(cases[i].change, 0.03, false), cases[i].gate);
        assert_int_equal(ptm_gate_of(cases[i].change, 0.03, true), cases[i].strict_gate);
    }
}

static void the_runs_asked_for_are_the_fewest_that_decide(void **state) {
    (void)state;
    ptm_estimate base = {100, 0.04 * 0.04, 3, 1};
    ptm_estimate candidate = {104, 0.04 * 0.04, 3, 1};
    int64_t needed = ptm_needed_to_decide(base, candidate, 0.03);
    for (int64_t runs = 3; runs <= needed; runs++) {
        base.units = candidate.units = (double)runs;
        assert_int_equal(ptm_verdict_of(ptm_change_between(base, candidate), 0.03),
                         runs < needed ? PTM_VERDICT_INCONCLUSIVE : PTM_VERDICT_SLOWER);
    }
    assert_int_equal(needed, 10);
    candidate.figure = 102.999;
    assert_true(ptm_needed_to_decide(base, candidate, 0.03) == PTM_NONE);
}

/* Under 36 steps there are five batches, of which three count, however long each is. */
static void the_steps_asked_for_bring_no_freedom_that_batches_lack(void **state) {
    (void)state;
    ptm_estimate base = {100, 0.1 * 0.1, 3, 5};
    ptm_estimate candidate = {118, 0.1 * 0.1, 3, 5};
    int64_t needed = ptm_needed_to_decide(base, candidate, 0.03);
    assert_in_range(needed, 16, 35);
    base.variance = candidate.variance = base.variance * 15 / (double)needed;
    assert_int_equal(ptm_verdict_of(ptm_change_between(base, candidate), 0.03), PTM_VERDICT_SLOWER);
}

enum { STEPS = 600 };

/* Frame times with a long upper tail. */
static void draw_frames(fixture *test, int64_t *steps) {
    for (size_t i = 0; i < STEPS; i++)
        steps[i] =
            (int64_t)(1e7 - 1e5 * log((double)(1 + random_below(test, 1 << 30)) / (1 << 30)));
}

static void a_tails_interval_covers_the_truth(void **state) {
    enum { PAIRS = 1000 };
    int64_t steps[STEPS];
    int64_t scratch[STEPS];
    for (ptm_statistic statistic = PTM_P95; statistic <= PTM_P99; statistic++) {
        int covered = 0;
        for (int pair = 0; pair < PAIRS; pair++) {
            draw_frames(*state, steps);
            ptm_estimate base = ptm_estimate_steps(steps, STEPS, statistic, scratch);
            draw_frames(*state, steps);
            ptm_change change =
                ptm_change_between(base, ptm_estimate_steps(steps, STEPS, statistic, scratch));
            covered += change.low <= 0 && change.high >= 0;
        }
        assert_in_range(covered, 920, 990);
    }
}

static void a_burst_of_slow_steps_leaves_the_median_decided(void **state) {
    int64_t steps[STEPS];
    int64_t scratch[STEPS];
    draw_frames(*state, steps);
    ptm_estimate calm = ptm_estimate_steps(steps, STEPS, PTM_MEDIAN, scratch);
    for (size_t i = 300; i < 360; i++)
        steps[i] *= 3;
    ptm_change change =
        ptm_change_between(calm, ptm_estimate_steps(steps, STEPS, PTM_MEDIAN, scratch));
    assert_int_equal(ptm_verdict_of(change, 0.03), PTM_VERDICT_SAME);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(students_t_is_right_at_any_freedom),
        TEST(runs_are_compared_by_welchs_t),
        TEST(verdicts_and_gates_follow_the_table),
        TEST(the_runs_asked_for_are_the_fewest_that_decide),
        TEST(the_steps_asked_for_bring_no_freedom_that_batches_lack),
        TEST(a_tails_interval_covers_the_truth),
        TEST(a_burst_of_slow_steps_leaves_the_median_decided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
