#include "support.h"

#include "common/clock_fit.h"

#include <math.h>
#include <stdlib.h>

enum { MOST = 4001 };

static ptm_clock_sample samples[MOST];
static ptm_clock_piece pieces[MOST + 1];

#define FIT(nominal, ...)                                                                          \
    fit_of((const ptm_clock_sample[]){__VA_ARGS__},                                                \
           PTM_COUNT_OF(((const ptm_clock_sample[]){__VA_ARGS__})), nominal)

static ptm_clock_fit fit_of(const ptm_clock_sample *given, size_t count, double nominal) {
    memcpy(samples, given, count * sizeof *given);
    return ptm_clock_fit_of(samples, count, nominal, pieces);
}

static int64_t place(const ptm_clock_fit *fit, uint64_t tick) {
    int64_t ns = 0;
    assert_true(ptm_clock_place(fit, tick, &ns));
    return ns;
}

static int64_t duration(const ptm_clock_fit *fit, uint64_t start, uint64_t end) {
    int64_t ns = 0;
    assert_true(ptm_clock_duration(fit, start, end, &ns));
    return ns;
}

/* Nanoseconds that a clock has gained after some seconds, as it warms, is jolted, or swings. */
static double warming(double seconds) {
    return 2e3 * seconds * seconds;
}

static double jolted(double seconds) {
    return seconds < 20.4 ? 0 : 80e3 * (seconds - 20.4);
}

static double swinging(double seconds) {
    return 300e3 * sin(seconds / 5);
}

/* A 100 MHz clock above 2^63, read ten times a second with a jitter of up to 1 µs. The fit sees
 * every tenth sample. */
static void check_held_out(fixture *test, double (*gain)(double)) {
    enum { COUNT = 601, EVERY = 10, JITTER = 1000 };
    uint64_t ticks[COUNT];
    int64_t truth[COUNT];
    size_t count = 0;
    for (int64_t i = 0; i < COUNT; i++) {
        truth[i] = 5000000000 + i * 100000000;
        ticks[i] = (UINT64_C(1) << 63) + (uint64_t)(truth[i] + llround(gain((double)i / 10))) / 10;
        if (i % EVERY == 0)
            samples[count++] = (ptm_clock_sample){
                ticks[i], truth[i] + random_below(test, 2 * JITTER + 1) - JITTER, JITTER};
    }
    ptm_clock_piece line_pieces[3];
    ptm_clock_fit line =
        ptm_clock_fit_of((ptm_clock_sample[]){samples[0], samples[count - 1]}, 2, 0, line_pieces);
    ptm_clock_fit fit = ptm_clock_fit_of(samples, count, 0, pieces);
    int64_t worst = 0;
    int64_t worst_of_line = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (i % EVERY == 0)
            continue;
        worst = PTM_MAX(worst, llabs(place(&fit, ticks[i]) - truth[i]));
        worst_of_line = PTM_MAX(worst_of_line, llabs(place(&line, ticks[i]) - truth[i]));
    }
    assert_int_equal(fit.used, count);
    assert_in_range(worst, 1, worst_of_line / 5 - 1);
    assert_in_range(fit.uncertainty_ns, worst, worst_of_line / 5);
}

static void changing_drift_is_followed_within_the_stated_uncertainty(void **state) {
    for (int round = 0; round < 50; round++) {
        check_held_out(*state, warming);
        check_held_out(*state, jolted);
        check_held_out(*state, swinging);
    }
}

static void jitter_between_close_samples_stretches_no_duration(void **state) {
    (void)state;
    ptm_clock_fit fit = FIT(0, {1000, 1000, 500}, {500000, 499600, 500}, {502000, 502400, 500},
                            {1001000, 1001000, 500});
    assert_int_equal(fit.piece_count, 1);
    assert_int_equal(fit.used, 4);
    assert_int_equal(duration(&fit, 500000, 502000), 2000);
}

static void a_line_is_exact_for_any_64_bit_tick(void **state) {
    for (int round = 0; round < 20000; round++) {
        uint64_t ticks = (random_bits(*state) >> (1 + random_below(*state, 60))) + 1;
        uint64_t ns = (random_bits(*state) >> (3 + random_below(*state, 58))) + 1;
        uint64_t first = UINT64_MAX - ticks;
        uint64_t part = random_bits(*state) % ticks;
        ptm_clock_fit fit = FIT(0, {first, -7, 0}, {UINT64_MAX, (int64_t)ns - 7, 0});
        int64_t exact = (int64_t)(((ptm_u128)part * ns + ticks / 2) / ticks) - 7;
        assert_int_equal(place(&fit, UINT64_MAX), (int64_t)ns - 7);
        assert_in_range(exact - place(&fit, first + part), 0, 1);
    }
}

static void exact_samples_are_all_met_and_time_never_goes_back(void **state) {
    ptm_clock_sample at = {0};
    for (size_t i = 0; i < MOST; i++) {
        at.tick += 1 + (uint64_t)random_below(*state, 300);
        at.host_ns += 1 + random_below(*state, 3000);
        samples[i] = at;
    }
    ptm_clock_fit fit = ptm_clock_fit_of(samples, MOST, 0, pieces);
    for (size_t i = 0; i < MOST; i++)
        assert_true(llabs(place(&fit, samples[i].tick) - samples[i].host_ns) <= 1);
    for (uint64_t tick = 0; tick < at.tick + 10; tick++)
        assert_true(place(&fit, tick) <= place(&fit, tick + 1));
}

static void beyond_the_samples_the_nearest_piece_goes_on(void **state) {
    (void)state;
    ptm_clock_fit fit = FIT(0, {100, 1000, 0}, {200, 2000, 0}, {300, 4000, 0});
    int64_t ns;
    assert_int_equal(place(&fit, 50), 500);
    assert_int_equal(place(&fit, 400), 6000);
    assert_int_equal(duration(&fit, 150, 250), 1500);
    assert_false(ptm_clock_place(&fit, UINT64_MAX, &ns));
    assert_false(ptm_clock_duration(&fit, 250, 150, &ns));
}

static void a_lone_bad_sample_is_left_out(void **state) {
    (void)state;
    const uint64_t bad_ticks[] = {0, 100, 999999};
    for (size_t i = 0; i < PTM_COUNT_OF(bad_ticks); i++) {
        ptm_clock_fit fit =
            FIT(0, {100, 1000, 5}, {bad_ticks[i], 2000, 5}, {300, 3000, 5}, {400, 4000, 5});
        assert_int_equal(fit.used, 3);
        assert_int_equal(place(&fit, 200), 2000);
    }
}

static void too_few_samples_or_a_reset_give_no_fit(void **state) {
    (void)state;
    int64_t ns;
    ptm_clock_fit fits[] = {
        ptm_clock_fit_of(samples, 0, 0, pieces),
        FIT(0, {100, 1000, 5}),
        FIT(0, {200, 1000, 5}, {100, 2000, 5}),
        FIT(0, {100, 1000, 5}, {200, INT64_MAX, 5}),
        FIT(0, {500, 1000, 5}, {600, 2000, 5}, {10, 3000, 5}, {110, 4000, 5}),
    };
    for (size_t i = 0; i < PTM_COUNT_OF(fits); i++) {
        assert_false(ptm_clock_place(&fits[i], 100, &ns));
        assert_false(ptm_clock_duration(&fits[i], 100, 200, &ns));
    }
}

static void a_nominal_rate_stands_until_samples_prove_it_wrong(void **state) {
    (void)state;
    ptm_clock_fit fit = ptm_clock_fit_of(samples, 0, 2.5, pieces);
    assert_false(ptm_clock_is_aligned(&fit));
    assert_int_equal(duration(&fit, UINT64_MAX - 100, UINT64_MAX), 250);
    fit = FIT(2.5, {100, 1000, 50});
    assert_int_equal(place(&fit, 200), 1250);
    fit = FIT(2.5, {100, 1000, 50}, {200, 1290, 10});
    assert_false(fit.is_measured);
    assert_int_equal(place(&fit, 100), 1040);
    fit = FIT(2.5, {100, 1000, 5}, {200, 1290, 5});
    assert_true(fit.is_measured);
    assert_int_equal(duration(&fit, 100, 200), 290);
}

static void an_unknown_error_gives_an_unknown_uncertainty(void **state) {
    (void)state;
    assert_true(FIT(0, {100, 1000, 5}, {200, 2000, -1}).uncertainty_ns < 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(changing_drift_is_followed_within_the_stated_uncertainty),
        TEST(jitter_between_close_samples_stretches_no_duration),
        TEST(a_line_is_exact_for_any_64_bit_tick),
        TEST(exact_samples_are_all_met_and_time_never_goes_back),
        TEST(beyond_the_samples_the_nearest_piece_goes_on),
        TEST(a_lone_bad_sample_is_left_out),
        TEST(too_few_samples_or_a_reset_give_no_fit),
        TEST(a_nominal_rate_stands_until_samples_prove_it_wrong),
        TEST(an_unknown_error_gives_an_unknown_uncertainty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
