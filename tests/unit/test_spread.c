// SPDX-License-Identifier: GPL-2.0-or-later
/* Percentiles from a histogram, against those of the sorted values. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/test.h"
#include "userspace/report/spread.h"

#define COUNT 20000

static double values[COUNT];

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static void check_percentiles(double tolerance)
{
	struct spread spread = {};

	for (size_t i = 0; i < COUNT; i++)
		ck_assert_int_eq(spread_add(&spread, values[i]), 0);
	qsort(values, COUNT, sizeof(*values), by_value);
	ck_assert_double_eq(spread_percentile(&spread, 0), values[0]);
	ck_assert_double_eq(spread_percentile(&spread, 100), values[COUNT - 1]);
	for (unsigned int percent = 1; percent < 100; percent++) {
		double truth = values[COUNT / 100 * percent - 1];

		ck_assert_double_ge(spread_percentile(&spread, percent), truth);
		ck_assert_double_le(spread_percentile(&spread, percent),
				    truth + tolerance * fabs(truth));
	}
	spread_free(&spread);
}

START_TEST(small_counts_are_exact)
{
	srand48(_i);
	for (size_t i = 0; i < COUNT; i++)
		values[i] = (double)(lrand48() % 257);
	check_percentiles(0);
}
END_TEST

START_TEST(any_others_are_within_a_percent)
{
	srand48(_i);
	for (size_t i = 0; i < COUNT; i++)
		values[i] = exp(40 * drand48() - 10) * (lrand48() % 4 ? 1 : -1);
	check_percentiles(0.008);
}
END_TEST

START_TEST(nothing_has_no_percentile)
{
	ck_assert_double_nan(spread_percentile(&(struct spread){}, 50));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("spread");
	TCase *tcase = tcase_create("percentiles");

	tcase_add_loop_test(tcase, small_counts_are_exact, 0, 2);
	tcase_add_loop_test(tcase, any_others_are_within_a_percent, 0, 2);
	tcase_add_test(tcase, nothing_has_no_percentile);
	suite_add_tcase(suite, tcase);
	return suite;
}
