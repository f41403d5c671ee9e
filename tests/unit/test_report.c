// SPDX-License-Identifier: GPL-2.0-or-later
/* The series behind charts, and the statistics of `xpmu diff`, on seeded captures. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/generated.h"
#include "tests/support/test.h"
#include "userspace/report/compare.h"
#include "userspace/report/series.h"
#include "userspace/report/significance.h"

#define RATE (GENERATED_COUNT * 1000.0)
#define PAIRS 100

static struct report *report_of(struct recipe recipe)
{
	char path[] = "/dev/shm/xpmu-report.XXXXXX";
	struct report *report = NULL;
	int error;

	close(mkstemp(path));
	recipe.period_ns = XPMU_NS_PER_MS;
	recipe.metric_names = "sim_0.ratio,sim_0.both";
	recipe.metrics = "metrics:\n"
			 "  - {name: ratio, formula: c0 / c1, good: low}\n"
			 "  - {name: both, formula: c0 + c1, good: high}\n";
	error = generate_capture(path, &recipe) ?:
			report_open(path, &(struct report_options){}, &report);
	unlink(path);
	ck_assert_msg(!error, "%s", xpmu_error());
	return report;
}

START_TEST(a_short_last_sample_is_no_gap)
{
	struct report *report = report_of((struct recipe){
		.nr_counters = 2, .nr_samples = 20, .cut_ns = 510000 + 160000 * _i });
	struct report_series series;

	ck_assert_int_eq(report_series_build(report, 1000, true, &series), 0);
	ck_assert_uint_eq(series.nr_samples, 20);
	for (size_t point = 0; point < series.nr_points; point++)
		ck_assert_double_eq(report_series_cell(&series, point, 2)->level, 1);
	report_series_free(&series);
	report_close(report);
}
END_TEST

/* From every sample, from merged samples, and from blocks with and without recorded metrics. */
START_TEST(spikes_and_gaps_survive_any_reduction)
{
	static const size_t limits[] = { 30000, 700, 16, 16 };
	struct report *report = report_of((struct recipe){
		.nr_counters = 5, .nr_samples = 20000, .spike = 1234, .has_flaws = true });
	double peak = 0, ratio_peak = 0, both_peak = 0, sum = 0, asleep_s = 0;
	struct report_series series;

	ck_assert(report->has_recorded_metrics);
	report->has_recorded_metrics = _i < 3;
	ck_assert_int_eq(report_series_build(report, limits[_i], true, &series), 0);
	ck_assert_uint_le(series.nr_points, limits[_i]);
	ck_assert_uint_eq(series.nr_samples, 20000);
	for (size_t point = 0; point < series.nr_points; point++) {
		const struct report_cell *cells = report_series_cell(&series, point, 0);
		double length_s = (double)(series.edges_ns[point + 1] - series.edges_ns[point]) /
				  1e9;

		/* A metric's spike is at the same point as its counter's. */
		if (!isnan(cells[5].level))
			ck_assert_double_eq(cells[5].range.high, cells[0].range.high / RATE);
		peak = fmax(peak, cells[0].range.high);
		ratio_peak = fmax(ratio_peak, cells[5].range.high);
		both_peak = fmax(both_peak, cells[6].range.high);
		sum += cells[0].level * length_s;
		if (isnan(cells[1].level)) {
			asleep_s += length_s;
			ck_assert_uint_eq(report_cell_status(&cells[1]), XPMU_STATUS_ASLEEP);
			ck_assert_double_nan(cells[5].level);
		}
		/* Neither a slow source's lumps nor the waits between them are the GPU's doing. */
		ck_assert_double_eq_tol(cells[3].range.low, RATE, 1);
		ck_assert_double_eq_tol(cells[3].range.high, RATE, 1);
		ck_assert_double_eq_tol(cells[4].level, 10.00025, 1e-9);
	}
	ck_assert_double_eq(peak, GENERATED_SPIKE * 1000.0);
	ck_assert_double_eq(ratio_peak, (double)GENERATED_SPIKE / GENERATED_COUNT);
	ck_assert_double_eq(both_peak, peak + RATE);
	ck_assert_double_eq_tol(sum, report->rows[0].total.value, 1);
	ck_assert_double_le(asleep_s, 5.000001);
	ck_assert_double_ge(asleep_s, 2.5);
	ck_assert(!report->rows[5].is_rate && report->rows[6].is_rate);
}
END_TEST

START_TEST(tests_agree_with_closed_forms)
{
	double p_values[] = { 0.04, NAN, 0.01, 0.03, 0.5 };
	const struct report_estimate exact = { 0, 0, 9 };

	/* With one degree of freedom t is Cauchy, and with two its tail is algebraic. */
	ck_assert_double_eq_tol(report_welch(exact, (struct report_estimate){ 2, 4, 1 }), 0.5,
				1e-12);
	ck_assert_double_eq_tol(report_welch((struct report_estimate){ 3, 0.5, 1 },
					     (struct report_estimate){ 0, 0.5, 1 }),
				1 - 3 / sqrt(11), 1e-12);
	ck_assert_double_eq(report_welch(exact, exact), 1);
	ck_assert_double_nan(report_estimate_batches(p_values + 2, 3).variance);
	ck_assert_int_eq(report_holm(p_values, 5), 0);
	ck_assert_double_eq_tol(p_values[2], 0.04, 1e-12);
	ck_assert_double_eq_tol(p_values[3], 0.09, 1e-12);
	ck_assert_double_eq_tol(p_values[0], 0.09, 1e-12);
	ck_assert_double_eq_tol(p_values[4], 0.5, 1e-12);
	ck_assert_double_nan(p_values[1]);
}
END_TEST

/* Counts each row's verdicts with no threshold, and returns how many pairs have any change. */
static int compare_pairs(double likeness, double gain, int verdicts[][REPORT_LOWER + 1])
{
	struct recipe recipe = { .nr_counters = 4, .noise = 0.2, .likeness = likeness };
	int flagged = 0;

	for (int pair = 0; pair < PAIRS; pair++) {
		struct report_change *changes;
		struct report *reports[2];
		bool has_changed = false;

		for (int side = 0; side < 2; side++) {
			recipe.seed++;
			recipe.nr_samples = side ? 5000 : 2000;
			recipe.gain = side * gain;
			reports[side] = report_of(recipe);
		}
		ck_assert_int_eq(report_compare(reports, false, 0, &changes), 6);
		for (int row = 0; row < 6; row++) {
			verdicts[row][changes[row].verdict]++;
			has_changed |= changes[row].verdict > REPORT_UNCLEAR;
		}
		flagged += has_changed;
		free(changes);
		report_close(reports[0]);
		report_close(reports[1]);
	}
	return flagged;
}

/* A test on single samples would flag nearly every pair of the last two. */
START_TEST(equal_runs_of_unequal_length_are_rarely_flagged)
{
	static const double likeness[] = { 0, 0.95, 0.995 };
	int verdicts[6][REPORT_LOWER + 1] = {};
	int flagged = compare_pairs(likeness[_i], 0, verdicts);

	printf("# likeness %g: %d of %d flagged\n", likeness[_i], flagged, PAIRS);
	ck_assert_int_le(flagged, 8);
	ck_assert_int_eq(verdicts[0][REPORT_UNKNOWN], 0);
}
END_TEST

START_TEST(a_planted_change_is_found_with_its_direction)
{
	int verdicts[6][REPORT_LOWER + 1] = {};

	compare_pairs(0.8, 0.1, verdicts);
	printf("# found in %d of %d\n", verdicts[0][REPORT_HIGHER], PAIRS);
	ck_assert_int_ge(verdicts[0][REPORT_HIGHER], 90);
	ck_assert_int_ge(verdicts[4][REPORT_WORSE], 60);
	ck_assert_int_ge(verdicts[5][REPORT_BETTER], 60);
	ck_assert_int_le(verdicts[1][REPORT_HIGHER] + verdicts[1][REPORT_LOWER], 5);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("report");
	TCase *tcase = tcase_create("report");

	tcase_set_timeout(tcase, 120);
	tcase_add_loop_test(tcase, spikes_and_gaps_survive_any_reduction, 0, 4);
	tcase_add_loop_test(tcase, a_short_last_sample_is_no_gap, 0, 4);
	tcase_add_test(tcase, tests_agree_with_closed_forms);
	tcase_add_loop_test(tcase, equal_runs_of_unequal_length_are_rarely_flagged, 0, 3);
	tcase_add_test(tcase, a_planted_change_is_found_with_its_direction);
	suite_add_tcase(suite, tcase);
	return suite;
}
