// SPDX-License-Identifier: GPL-2.0-or-later
/* The formula engine: its language, statuses, advice, names on several devices, and saving. */
#include <math.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "tests/support/test.h"
#include "userspace/metrics/formula.h"
#include "userspace/metrics/metrics.h"

#define EXACTLY(number) ((struct xpmu_value){ .value = (number), .counted = 1 })
#define ELAPSED_S 2

static struct metrics_library *library;
static struct metrics_set *set;
static char reason[XPMU_TEXT_SIZE];

static const struct metrics_input abc[] = {
	{ "sim_0", "sim", .counter = "a" },
	{ "sim_0", "sim", .counter = "b" },
	{ "sim_0", "sim", .counter = "c" },
};

static void open_library(const struct metrics_options *options)
{
	ck_assert_int_eq(metrics_library_open(options, &library), 0);
}

static void setup(void)
{
	open_library(&(struct metrics_options){ .flags = METRICS_NO_CONFIG });
}

static void bind_to(const struct metrics_input *inputs, size_t count, const char *request)
{
	ck_assert_msg(!metrics_bind(library, inputs, count, &request, !!request, &set), "%s",
		      xpmu_error());
}

static void load(const char *yaml)
{
	ck_assert_msg(!metrics_library_load_text(library, "test", yaml), "%s", xpmu_error());
}

static struct xpmu_value run_on(const char *formula, const struct xpmu_value values[3])
{
	struct xpmu_value result;

	ck_assert_msg(!metrics_define(library, "f", formula), "%s", xpmu_error());
	bind_to(abc, XPMU_COUNT(abc), "f");
	result = *metrics_evaluate(set, values, ELAPSED_S);
	metrics_reason(set, 0, reason);
	metrics_set_free(set);
	return result;
}

static struct xpmu_value run(const char *formula)
{
	return run_on(formula, (struct xpmu_value[]){ EXACTLY(6), EXACTLY(3), EXACTLY(0) });
}

static void assert_error_has(const char *part)
{
	ck_assert_msg(strstr(xpmu_error(), part), "'%s' lacks '%s'", xpmu_error(), part);
}

static const struct {
	const char *formula;
	double value;
} sums[] = {
	{ "1 + 2 * 3 - 8 / 4 / 2", 6 },
	{ "a - b - 1", 2 },
	{ "-2^2 + 2^-1", -3.5 },
	{ "2^3^2 / 2 ** 2", 128 },
	{ "a * -b + +.5e1", -13 },
	{ "min(a) + MAX(1, a, b, 2, 5) + min(9, 8, b, 7)", 15 },
	{ "(a > b) + 2 * (a < b) + 4 * (a >= 6) + 8 * (b <= 3) + 16 * (a == b) + 32 * (a != b)",
	  45 },
	{ "1 + 1 == 2 && b < a", 1 },
	{ "1 || c && c", 1 },
	{ "!c + !a + abs(b - a)", 4 },
	{ "if(c, a / c, b)", 3 },
	{ "first(absent, a, b)", 6 },
	{ "$A + ${b} + \"sim_0.a\" + sim.b + \"xpmu_sim_0/b/\"", 21 },
	{ "a\n\t/ elapsed + elapsed_ms", 2003 },
};

START_TEST(formulas_have_their_values)
{
	struct xpmu_value result = run(sums[_i].formula);

	ck_assert_double_eq(result.value, sums[_i].value);
	ck_assert_int_eq(result.status, XPMU_STATUS_EXACT);
	ck_assert_str_eq(reason, "");
}
END_TEST

static const struct {
	const char *formula;
	const char *message;
} mistakes[] = {
	{ "", "column 1: expected a number" },
	{ "a +", "column 4: expected a number" },
	{ "a b", "column 3: expected an operator" },
	{ "(a + 1", "column 7: a ')' is missing" },
	{ "a + 1)", "column 6: this ')' has no '('" },
	{ "min()", "column 5: expected a number" },
	{ "min(a; b)", "column 6: expected an operator, ',' or ')'" },
	{ "1 + mni(a, b)", "column 5: the functions are" },
	{ "1 + if(a, b)", "column 5: this takes three" },
	{ "1 < a < 3", "column 7: join two comparisons" },
	{ "2 * 1e999", "column 5: the number is too large" },
	{ "2 * ${a", "column 5: the name has no end" },
	{ "\"\u00e9\" # 1", "column 5: expected an operator\n   \"\u00e9\" # 1\n       ^" },
	{ "a \x1b", "column 3: expected an operator\n   a ?\n" },
};

START_TEST(errors_point_at_the_column)
{
	ck_assert_int_eq(metrics_define(library, "f", mistakes[_i].formula), -EINVAL);
	assert_error_has(mistakes[_i].message);
}
END_TEST

static const char *nested(size_t depth)
{
	static char text[4 * FORMULA_MAX_NESTING];

	memset(text, '(', depth);
	text[depth] = 'a';
	memset(text + depth + 1, ')', depth);
	text[2 * depth + 1] = '\0';
	return text;
}

START_TEST(length_and_nesting_have_limits)
{
	char text[FORMULA_MAX_LENGTH + 2] = "10";

	for (size_t i = 2; i < FORMULA_MAX_LENGTH; i++)
		text[i] = i % 2 ? '1' : '+';
	ck_assert_double_eq(run(text).value, 9 + FORMULA_MAX_LENGTH / 2.0);
	text[FORMULA_MAX_LENGTH] = '1';
	ck_assert_int_eq(metrics_define(library, "f", text), -EINVAL);
	assert_error_has("longer than 4096");

	ck_assert_double_eq(run(nested(FORMULA_MAX_NESTING)).value, 6);
	ck_assert_int_eq(metrics_define(library, "f", nested(FORMULA_MAX_NESTING + 1)), -EINVAL);
	assert_error_has("nested more than 64");
}
END_TEST

/* Each uses the one before twice, so that copying instead of sharing would take 2^31 steps. */
START_TEST(metrics_are_shared_and_their_depth_has_a_limit)
{
	char name[16], formula[32];

	ck_assert_int_eq(metrics_define(library, "m1", "a"), 0);
	for (int i = 2; i <= 33; i++) {
		snprintf(name, sizeof(name), "m%d", i);
		snprintf(formula, sizeof(formula), "m%d + m%d", i - 1, i - 1);
		ck_assert_int_eq(metrics_define(library, name, formula), 0);
	}
	ck_assert_double_eq(run("m31").value, 6.0 * (1 << 30));
	ck_assert_int_eq(metrics_bind(library, abc, 1, (const char *[]){ "m33" }, 1, &set),
			 -EINVAL);
	assert_error_has("nested more than 32");
}
END_TEST

START_TEST(cycles_are_refused)
{
	const char *requests[] = { "x = x + 1", "w = p, p = first(a, q), q = 2 * sim.r, r = p" };

	ck_assert_int_eq(metrics_bind(library, abc, 1, requests, 1, &set), -EINVAL);
	assert_error_has("cycle: x -> x");
	ck_assert_int_eq(metrics_bind(library, abc, 1, requests + 1, 1, &set), -EINVAL);
	assert_error_has("cycle: p -> q -> r -> p");
}
END_TEST

static const struct {
	const char *formula;
	const char *reason;
} absences[] = {
	{ "a / (b - 3) * 0", "division by zero: (b - 3) is 0" },
	{ "min(c / c, 100)", "division by zero: c is 0" },
	{ "max(1, absent)", "missing input: absent" },
	{ "(a / c) ^ 0", "division by zero: c is 0" },
	{ "(a / c > 1) || 1", "division by zero: c is 0" },
	{ "first(a / c, b)", "division by zero: c is 0" },
	{ "(-a) ^ 0.5", "the result is not a finite real number" },
	{ "1 / (1e300 * 1e300)", "the result is not a finite real number" },
};

START_TEST(what_has_no_value_has_a_reason)
{
	struct xpmu_value result = run(absences[_i].formula);

	ck_assert_double_nan(result.value);
	ck_assert_str_eq(reason, absences[_i].reason);
	ck_assert_str_ne(metrics_status_name(&result), "exact");
}
END_TEST

START_TEST(the_worst_status_passes_through)
{
	struct xpmu_value values[] = { EXACTLY(6), { 3, 3, 0.5, _i, 0 }, EXACTLY(1) };
	struct xpmu_value result = run_on("max(a, b * 0) + c", values);
	char expected[XPMU_TEXT_SIZE];

	ck_assert_double_eq(result.value, 7);
	ck_assert_int_eq(result.status, _i);
	ck_assert_double_eq(result.counted, 0.5);
	snprintf(expected, sizeof(expected), "sim_0.b is %s", xpmu_status_name(_i));
	ck_assert_str_eq(reason, _i > XPMU_STATUS_ESTIMATED ?
					 expected :
					 "sim_0.b was counted 50% of the time");

	values[1].value = NAN;
	ck_assert_double_nan(run_on("a + b", values).value);
	result = run_on("first(b, a)", values);
	ck_assert_double_eq(result.value, 6);
	ck_assert_int_eq(result.status, XPMU_STATUS_EXACT);
}
END_TEST

static const struct {
	struct xpmu_value a, b;
	double value;
	enum metrics_level level;
} judgements[] = {
	{ { .value = 95, .counted = 1 }, { .value = 1, .counted = 1 }, 95, METRICS_GOOD },
	{ { .value = 50, .counted = 1 }, { .value = 1, .counted = 1 }, 50, METRICS_WARNING },
	{ { .value = 50, .counted = 1 }, { .value = 0, .counted = 1 }, 50, METRICS_NORMAL },
	{ { 95, 0, 0.25, XPMU_STATUS_ESTIMATED, 0 }, { .counted = 1 }, 95, METRICS_GOOD },
	{ { 95, 0, 0.24, XPMU_STATUS_ESTIMATED, 0 }, { .counted = 1 }, 95, METRICS_SILENT },
	{ { 95, 0, 1, XPMU_STATUS_STALE, 0 }, { .counted = 1 }, 95, METRICS_SILENT },
	{ { 95, 0, 1, XPMU_STATUS_SATURATED, 0 }, { .counted = 1 }, 95, METRICS_SILENT },
	{ { 95, 0, 1, XPMU_STATUS_GONE, 0 }, { .counted = 1 }, 95, METRICS_SILENT },
	/* An input of only a rule. */
	{ { .value = 50, .counted = 1 }, { 0, 0, 1, XPMU_STATUS_STALE, 0 }, 50, METRICS_SILENT },
	/* A little out of range, and far out. */
	{ { .value = 102, .counted = 1 }, { .counted = 1 }, 100, METRICS_GOOD },
	{ { .value = 120, .counted = 1 }, { .counted = 1 }, 120, METRICS_SILENT },
};

START_TEST(advice_needs_trustworthy_inputs)
{
	const struct xpmu_value values[] = { judgements[_i].a, judgements[_i].b };

	load("metrics: [{name: f, formula: a, max: 100, advice: [{when: value > 90, level: good},"
	     "{when: b > 0, level: warning, say: Mind b.}, {level: normal}]}]");
	bind_to(abc, 2, "f");
	ck_assert_double_eq(metrics_evaluate(set, values, 1)->value, judgements[_i].value);
	ck_assert_int_eq(metrics_judge(set, 0).level, judgements[_i].level);
	ck_assert_str_eq(metrics_judge(set, 0).advice,
			 judgements[_i].level == METRICS_WARNING ? "Mind b." : "");
}
END_TEST

static void assert_results(const struct xpmu_value *values, const char *expected)
{
	const struct xpmu_value *results = metrics_evaluate(set, values, ELAPSED_S);
	char text[1024] = "", *end = text;

	for (size_t i = 0; i < metrics_count(set); i++)
		end += sprintf(end, "%s%s=%g", i ? " " : "", metrics_get(set, i)->name,
			       results[i].value);
	ck_assert_str_eq(text, expected);
}

START_TEST(a_metric_joins_the_providers_of_one_gpu)
{
	const struct metrics_input inputs[] = {
		{ "drm_0", "drm", "left", .counter = "jobs" },
		{ "drm_0", "drm", "left", .counter = "busy_ns" },
		{ "drm_1", "drm", "right", .counter = "jobs" },
		{ "drm_1", "drm", "right", .counter = "busy_ns" },
		{ "amdgpu_0", "amdgpu", "right", .counter = "energy" },
		{ "amdgpu_0", "amdgpu", "right", .counter = "gpu_busy" },
		{ "cpu", "cpu", .counter = "task_clock" },
	};
	struct xpmu_value values[] = { EXACTLY(1),  EXACTLY(2e8), EXACTLY(4),  EXACTLY(1.9e9),
				       EXACTLY(20), EXACTLY(93),  EXACTLY(2e9) };

	bind_to(inputs, XPMU_COUNT(inputs), "j=energy/jobs, t=task_clock/jobs, drm_0.t");
	assert_results(values, "amdgpu_0.j=5 drm_0.t=2e+09 drm_1.t=5e+08");
	bind_to(inputs, XPMU_COUNT(inputs), NULL);
	ck_assert_uint_eq(metrics_count(set), 10);
	bind_to(inputs, XPMU_COUNT(inputs), "gpu_util,?pu_bound");
	assert_results(values, "drm_0.gpu_util=10 amdgpu_0.gpu_util=93 drm_0.cpu_bound=1 "
			       "amdgpu_0.cpu_bound=0 drm_0.gpu_bound=0 amdgpu_0.gpu_bound=1");
	values[5] = (struct xpmu_value){ .value = NAN, .status = XPMU_STATUS_BLOCKED };
	ck_assert_double_eq(metrics_evaluate(set, values, ELAPSED_S)[1].value, 95);
}
END_TEST

START_TEST(a_metric_takes_the_copies_of_one_group)
{
	const struct metrics_input inputs[] = {
		{ "sim_0", "sim", .counter = "a", .group = 1 },
		{ "sim_0", "sim", .counter = "b", .group = 1 },
		{ "sim_0", "sim", .counter = "a", .group = 2 },
		{ "sim_0", "sim", .counter = "c", .group = 2 },
	};

	bind_to(inputs, XPMU_COUNT(inputs), "x=a+b,y=a+c");
	assert_results((struct xpmu_value[]){ EXACTLY(1), EXACTLY(2), EXACTLY(10), EXACTLY(20) },
		       "sim_0.x=3 sim_0.y=30");
}
END_TEST

START_TEST(saved_metrics_outrank_those_of_the_reader)
{
	const struct metrics_input inputs[] = {
		{ "mali_0", "mali", .model = "Mali-G77", .counter = "frag_active" },
		{ "mali_0", "mali", .model = "Mali-G77", .counter = "shader_cores" },
	};
	const struct xpmu_value values[] = { EXACTLY(90), EXACTLY(9) };
	char *text;

	load("metrics: [{name: part, formula: $MaliCoreCyclesFragmentActive, hidden: true},"
	     "{name: f, formula: part * 2, unit: 'a: b', good: low, meaning: Twice,"
	     " advice: [{when: value > limit, level: warning, say: \"'Too' much\"}]},"
	     "{name: limit, formula: 15}, {name: unrelated, formula: 1}]");
	bind_to(inputs, XPMU_COUNT(inputs), "f");
	ck_assert_int_eq(metrics_save(set, &text), 0);
	ck_assert_ptr_null(strstr(text, "unrelated"));
	ck_assert_ptr_nonnull(strstr(text, "name: MaliFragActiveCy"));

	setup();
	load("metrics: [{name: part, formula: 1}, {name: limit, formula: 1000}]");
	load(text);
	bind_to(inputs, XPMU_COUNT(inputs), "mali_0.f");
	assert_results(values, "mali_0.f=20");
	ck_assert_str_eq(metrics_judge(set, 0).advice, "'Too' much");
	ck_assert_str_eq(metrics_get(set, 0)->info->unit, "a: b");
	ck_assert_str_eq(metrics_get(set, 0)->info->meaning, "Twice");
	ck_assert_int_eq(metrics_get(set, 0)->info->direction, METRICS_LOW_IS_GOOD);
}
END_TEST

START_TEST(the_machine_is_saved_too)
{
	const struct metrics_input clock = { "cpu", "cpu", .counter = "task_clock" };
	char *text;

	open_library(&(struct metrics_options){ .flags = METRICS_NO_CONFIG | METRICS_THIS_MACHINE |
							 METRICS_ALL_TASKS });
	bind_to(&clock, 1, NULL);
	ck_assert_uint_eq(metrics_count(set), 0);
	ck_assert_int_eq(metrics_save(set, &text), 0);

	setup();
	ck_assert_double_nan(run("cpu_cores").value);
	load(text);
	ck_assert_double_ge(run("cpu_cores").value, 1);
	bind_to(&clock, 1, NULL);
	ck_assert_uint_eq(metrics_count(set), 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("formula");
	TCase *tcase = tcase_create("formula");

	tcase_add_checked_fixture(tcase, setup, NULL);
	tcase_add_loop_test(tcase, formulas_have_their_values, 0, XPMU_COUNT(sums));
	tcase_add_loop_test(tcase, errors_point_at_the_column, 0, XPMU_COUNT(mistakes));
	tcase_add_test(tcase, length_and_nesting_have_limits);
	tcase_add_test(tcase, metrics_are_shared_and_their_depth_has_a_limit);
	tcase_add_test(tcase, cycles_are_refused);
	tcase_add_loop_test(tcase, what_has_no_value_has_a_reason, 0, XPMU_COUNT(absences));
	tcase_add_loop_test(tcase, the_worst_status_passes_through, XPMU_STATUS_ESTIMATED,
			    XPMU_STATUS_GONE + 1);
	tcase_add_loop_test(tcase, advice_needs_trustworthy_inputs, 0, XPMU_COUNT(judgements));
	tcase_add_test(tcase, a_metric_joins_the_providers_of_one_gpu);
	tcase_add_test(tcase, a_metric_takes_the_copies_of_one_group);
	tcase_add_test(tcase, saved_metrics_outrank_those_of_the_reader);
	tcase_add_test(tcase, the_machine_is_saved_too);
	suite_add_tcase(suite, tcase);
	return suite;
}
