// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures behind `xpmu stat`. */
#include "tests/support/fake_gpu.h"
#include "tests/support/reader.h"
#include "userspace/stat/stat.h"

START_TEST(moments_keep_their_precision)
{
	static const double values[] = { 4, 7, NAN, 13, 16 };
	struct stat_moments moments = {};

	ck_assert_double_nan(stat_moments_mean(&moments));
	for (size_t i = 0; i < XPMU_COUNT(values); i++) {
		if (i == 1)
			ck_assert_double_nan(stat_moments_stddev(&moments));
		stat_moments_add(&moments, 1e12 + values[i]);
	}
	ck_assert_double_eq(stat_moments_mean(&moments), 1e12 + 10);
	ck_assert_double_eq_tol(stat_moments_stddev(&moments), sqrt(30), 1e-6);
}
END_TEST

START_TEST(a_run_without_a_value_is_no_zero)
{
	struct xpmu_context *context = fake_context(XPMU_CONTEXT_NO_MODULE);
	struct xpmu_selection *selection;
	struct stat_tally tally;

	ck_assert_int_eq(xpmu_selection_new(context, &selection), 0);
	ck_assert_int_eq(xpmu_selection_parse(selection, "sim_0.jobs"), 0);
	ck_assert_int_eq(stat_tally_init(&tally, selection), 0);
	for (int run = 1; run <= 3; run++) {
		fake_gpus[0].status = run == 2 ? XPMU_STATUS_ASLEEP : XPMU_STATUS_EXACT;
		ck_assert_int_eq(stat_begin_run(&tally, selection, NULL), 0);
		fake_gpus[0].raw[FAKE_JOBS] += 10 * run;
		ck_assert_int_eq(stat_take_span(&tally), 0);
		stat_end_run(&tally);
	}
	ck_assert_double_eq(stat_moments_mean(&tally.rows[0].value), 20);
	ck_assert_uint_eq(tally.rows[0].value.count, 2);
	ck_assert_int_eq(tally.rows[0].status, XPMU_STATUS_ASLEEP);
	ck_assert_double_eq_tol(stat_moments_mean(&tally.rows[0].counted), 2.0 / 3, 1e-9);
	ck_assert(tally.rows[0].simulated);
	stat_tally_free(&tally);
}
END_TEST

START_TEST(a_late_source_does_not_lengthen_the_run)
{
	struct xpmu_context *context = fake_context(XPMU_CONTEXT_NO_MODULE);
	struct xpmu_selection *selection;
	struct stat_tally tally;
	double before_s, after_s;

	ck_assert_int_eq(xpmu_selection_new(context, &selection), 0);
	ck_assert_int_eq(xpmu_selection_parse(selection, "sim_0.jobs,sim_1.jobs"), 0);
	ck_assert_int_eq(stat_tally_init(&tally, selection), 0);
	ck_assert_int_eq(stat_begin_run(&tally, selection, NULL), 0);
	fake_gpus[0].hangs = true;
	fake_gpus[1].raw[FAKE_JOBS] += 7;
	before_s = (double)(xpmu_clock_ns() - tally.start_ns) / XPMU_NS_PER_S;
	ck_assert_int_eq(stat_take_last_span(&tally), 0);
	after_s = (double)(xpmu_clock_ns() - tally.start_ns) / XPMU_NS_PER_S;
	fake_gpus[0].hangs = false;

	ck_assert_double_lt(stat_moments_mean(&tally.elapsed_s), (before_s + after_s) / 2);
	ck_assert_int_eq(tally.rows[0].status, XPMU_STATUS_STALE);
	ck_assert_ptr_nonnull(strstr(tally.reasons[0], "slow to answer"));
	ck_assert_int_eq(tally.rows[1].status, XPMU_STATUS_ESTIMATED);
	ck_assert_double_eq(stat_moments_mean(&tally.rows[1].value), 7);
	stat_tally_free(&tally);
}
END_TEST

/* Five counters of each usable device, one of a blocked one, and eight of the CPU. */
START_TEST(defaults_follow_the_mode)
{
	struct xpmu_context *context = fake_context(XPMU_CONTEXT_NO_MODULE);
	struct xpmu_selection *selection;

	ck_assert_int_eq(xpmu_selection_new(context, &selection), 0);
	ck_assert_int_eq(stat_select_defaults(context, selection, XPMU_MODE_DEFAULT), 0);
	ck_assert_uint_eq(xpmu_selection_count(selection), 5 + 5 + 1 + 8);
	ck_assert_str_eq(xpmu_counter_name(xpmu_selection_counter(selection, 10)), "sim_2.jobs");
	ck_assert_str_eq(xpmu_counter_name(xpmu_selection_counter(selection, 11)),
			 "cpu.task_clock");
	ck_assert_int_eq(stat_select_defaults(context, selection, XPMU_MODE_FORCE), 0);
	ck_assert_uint_eq(xpmu_selection_count(selection), 5 + 5 + 5 + 8);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("stat");
	TCase *tcase = tcase_create("stat");

	tcase_add_test(tcase, moments_keep_their_precision);
	tcase_add_test(tcase, a_run_without_a_value_is_no_zero);
	tcase_add_test(tcase, a_late_source_does_not_lengthen_the_run);
	tcase_add_test(tcase, defaults_follow_the_mode);
	suite_add_tcase(suite, tcase);
	return suite;
}
