// SPDX-License-Identifier: GPL-2.0-or-later
/* The arithmetic of frame analysis. tests/host/frames.sh has the whole of it. */
#include <math.h>

#include "driver/model/env.h"
#include "tests/support/test.h"
#include "userspace/frames/analysis.h"
#include "userspace/frames/timers.h"
#include "userspace/report/significance.h"

START_TEST(false_discoveries_are_corrected)
{
	double p_values[] = { 0.04, NAN, 0.001, 0.9, 0.03, 0.008 };
	const double corrected[] = { 0.05, NAN, 0.005, 0.9, 0.05, 0.02 };

	ck_assert_int_eq(report_benjamini_hochberg(p_values, XPMU_COUNT(p_values)), 0);
	for (size_t i = 0; i < XPMU_COUNT(p_values); i++)
		ck_assert(isnan(corrected[i]) ? isnan(p_values[i]) :
						fabs(p_values[i] - corrected[i]) < 1e-12);
}
END_TEST

START_TEST(a_repeat_ignores_stalls_and_flukes)
{
	ck_assert_double_eq(frames_summarise((double[]){ 7 }, 1), 7);
	ck_assert_double_eq(frames_summarise((double[]){ 900, 10 }, 2), 10);
	ck_assert_double_eq(frames_summarise((double[]){ 900, 1, 10 }, 3), 10);
	ck_assert_double_eq(frames_summarise((double[]){ 90, 90, 1, 12, 10, 14, 90, 90 }, 8), 11);
	ck_assert_double_eq(frames_summarise((double[]){ 12, 12, 10 }, 3), 10);
	ck_assert_double_nan(frames_summarise(NULL, 0));
}
END_TEST

static const struct {
	__u32 bits;
	__u64 begin, end, time_ns;
} spans[] = {
	{ 64, 100, 104, 10 },
	{ 64, 104, 100, FRAMES_NO_TIME },
	{ 64, ~0ULL - 1, 2, 10 },
	{ 64, 0, 1ULL << 50, FRAMES_NO_TIME },
	{ 36, (1ULL << 36) - 2, 2, 10 },
	{ 36, 2, (1ULL << 36) - 2, FRAMES_NO_TIME },
	{ 36, (7ULL << 36) + 100, (1ULL << 36) + 104, 10 },
	{ 0, 100, 104, FRAMES_NO_TIME },
};

START_TEST(only_valid_bits_of_a_timer_count)
{
	const struct frames_device device = { .tick_fs = 2500000, .timer_bits = spans[_i].bits };
	const struct frames_span span = { spans[_i].begin, spans[_i].end, 0, 0 };

	ck_assert_uint_eq(frames_ticks_ns(&device, &span), spans[_i].time_ns);
}
END_TEST

START_TEST(percentiles_go_by_the_nearest_rank)
{
	double sorted_ns[1000];
	const struct frames_pace pace = { .nr_counted = XPMU_COUNT(sorted_ns),
					  .sorted_ns = sorted_ns };

	for (size_t i = 0; i < pace.nr_counted; i++)
		sorted_ns[i] = (double)i + 1;
	for (size_t i = 0; i < FRAMES_NR_PERCENTILES; i++)
		ck_assert_double_eq(frames_percentile(&pace, frames_percentiles[i]),
				    round(10 * frames_percentiles[i]));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("frames");
	TCase *tcase = tcase_create("arithmetic");

	tcase_add_test(tcase, false_discoveries_are_corrected);
	tcase_add_test(tcase, a_repeat_ignores_stalls_and_flukes);
	tcase_add_loop_test(tcase, only_valid_bits_of_a_timer_count, 0, XPMU_COUNT(spans));
	tcase_add_test(tcase, percentiles_go_by_the_nearest_rank);
	suite_add_tcase(suite, tcase);
	return suite;
}
