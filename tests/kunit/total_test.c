// SPDX-License-Identifier: GPL-2.0-only
#include <kunit/test.h>
#include <linux/prandom.h>

#include "driver/model/ratio.h"
#include "driver/model/source.h"
#include "driver/model/total.h"

#define MS NSEC_PER_MSEC
/* Far ahead of the real clock, which the model consults when it is the later. */
#define START_NS BIT_ULL(60)

struct bench {
	struct xpmu_total total;
	struct xpmu_mark mark;
	u64 now_ns;
};

static enum xpmu_fault feed(struct bench *bench, u64 after_ns, u64 raw, u32 status)
{
	bench->now_ns += after_ns;
	return xpmu_total_update(&bench->total,
				 &(struct xpmu_reading){ .raw = raw, .status = status },
				 bench->now_ns);
}

static void begin(struct bench *bench, u8 kind, u64 max, u64 max_rate, u64 raw)
{
	struct xpmu_counter_spec spec = { .kind = kind, .max = max, .max_rate = max_rate };

	*bench = (struct bench){ .now_ns = START_NS };
	xpmu_total_configure(&bench->total, &spec, 0);
	feed(bench, 0, raw, XPMU_STATUS_EXACT);
	xpmu_total_mark(&bench->total, &bench->mark, true, bench->now_ns);
}

static void expect_view(struct kunit *test, struct bench *bench, u64 expected, u8 status)
{
	u64 value;

	KUNIT_EXPECT_EQ(test,
			xpmu_total_view(&bench->total, &bench->mark, bench->now_ns, 0, &value),
			status);
	KUNIT_EXPECT_EQ(test, value, expected);
}

#define WRAP XPMU_KIND_WRAPPING
#define STICK XPMU_KIND_SATURATING
#define CLEAR XPMU_KIND_CLEAR_ON_READ
#define EXACT XPMU_STATUS_EXACT

/* Two readings 10 ms apart, of a source that counts at most 100 in that time. */
static const struct step_case {
	const char *name;
	u8 kind;
	u64 max, from, to, count;
	u8 status;
	enum xpmu_fault fault;
} step_cases[] = {
	{ "step", WRAP, 999, 10, 60, 50, EXACT },
	{ "no step", WRAP, 999, 10, 10, 0, EXACT },
	{ "to the top", WRAP, 999, 998, 999, 1, EXACT },
	{ "wrap to zero", WRAP, 999, 999, 0, 1, EXACT },
	{ "wrap", WRAP, 999, 990, 40, 50, EXACT },
	{ "64-bit wrap", WRAP, 0, U64_MAX - 4, 5, 10, EXACT },
	{ "reset", WRAP, 999, 500, 40, 40, XPMU_STATUS_ESTIMATED },
	{ "saturation", STICK, 999, 995, 999, 4, XPMU_STATUS_SATURATED },
	{ "reset, not wrap", STICK, 999, 995, 3, 3, XPMU_STATUS_ESTIMATED },
	{ "delta", CLEAR, 999, 999, 70, 70, EXACT },
	{ "backwards", WRAP, 999, 500, 499, 0, EXACT, XPMU_FAULT_BACKWARDS },
	{ "backwards near zero", WRAP, 999, 50, 49, 0, EXACT, XPMU_FAULT_BACKWARDS },
	{ "too fast", WRAP, 999, 10, 200, 0, EXACT, XPMU_FAULT_RATE },
	{ "too large a delta", CLEAR, 999, 0, 200, 0, EXACT, XPMU_FAULT_RATE },
	{ "past the top", WRAP, 999, 998, 1000, 0, EXACT, XPMU_FAULT_RANGE },
};

KUNIT_ARRAY_PARAM_DESC(step, step_cases, name);

static void one_step(struct kunit *test)
{
	const struct step_case *step = test->param_value;
	struct bench bench;

	begin(&bench, step->kind, step->max, 10000, step->from);
	KUNIT_EXPECT_EQ(test, feed(&bench, 10 * MS, step->to, EXACT), step->fault);
	expect_view(test, &bench, step->count, step->status);
}

static void any_modulus_is_widened_exactly(struct kunit *test)
{
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (int round = 0; round < 100; round++) {
		u32 modulus = 1000 + (prandom_u32_state(&random) >> (1 + round % 24));
		u32 raw = prandom_u32_state(&random) % modulus;
		struct bench bench;
		u64 truth = 0;

		begin(&bench, WRAP, modulus - 1, modulus, raw);
		for (int i = 0; i < 200; i++) {
			/* Tiny steps take the quick path. */
			u32 step = prandom_u32_state(&random) % (i % 4 ? 3 : modulus / 4);

			truth += step;
			raw = (raw + step) % modulus;
			KUNIT_ASSERT_EQ(test, feed(&bench, 250 * MS, raw, EXACT), XPMU_FAULT_NONE);
		}
		expect_view(test, &bench, truth, EXACT);
	}
}

static void a_poll_later_than_a_wrap_is_not_exact(struct kunit *test)
{
	struct bench bench;

	begin(&bench, WRAP, 999, 10000, 0);
	feed(&bench, 100 * MS, 5, EXACT);
	expect_view(test, &bench, 5, XPMU_STATUS_ESTIMATED);
}

static void a_run_of_resets_is_a_fault(struct kunit *test)
{
	struct bench bench;

	begin(&bench, WRAP, 0, 0, 1000);
	KUNIT_EXPECT_EQ(test, feed(&bench, MS, 400, EXACT), XPMU_FAULT_NONE);
	KUNIT_EXPECT_EQ(test, feed(&bench, MS, 100, EXACT), XPMU_FAULT_NONE);
	KUNIT_EXPECT_EQ(test, feed(&bench, MS, 10, EXACT), XPMU_FAULT_BACKWARDS);
}

static void a_gauge_is_held_between_readings(struct kunit *test)
{
	struct bench bench;

	begin(&bench, XPMU_KIND_GAUGE, 100, 0, 10);
	for (int i = 0; i < 1000; i++)
		feed(&bench, 1500, 10, EXACT);
	feed(&bench, 0, 40, EXACT);
	bench.now_ns += MS;
	expect_view(test, &bench, 10 * 1500 + 40 * 1000, EXACT);
	KUNIT_EXPECT_EQ(test, feed(&bench, 0, 101, EXACT), XPMU_FAULT_RANGE);
}

/* It waits 30 ms, runs 10 ms, and waits 30 ms, at a steady 1000 counts a ms. */
static void waits_are_estimated_from_turns(struct kunit *test)
{
	struct xpmu_detail detail;
	struct bench bench;

	begin(&bench, WRAP, 0, 0, 0);
	xpmu_total_wait(&bench.total, bench.now_ns);
	bench.now_ns += 30 * MS;
	expect_view(test, &bench, 0, XPMU_STATUS_NOT_COUNTED);

	feed(&bench, 0, 777, EXACT);
	feed(&bench, 10 * MS, 10777, EXACT);
	xpmu_total_end_turn(&bench.total);
	xpmu_total_wait(&bench.total, bench.now_ns);
	expect_view(test, &bench, 40000, XPMU_STATUS_ESTIMATED);
	xpmu_total_detail(&bench.total, &bench.mark, bench.now_ns, &detail);
	KUNIT_EXPECT_EQ(test, detail.running_ns * 4, detail.enabled_ns);

	bench.now_ns += 30 * MS;
	expect_view(test, &bench, 70000, XPMU_STATUS_ESTIMATED);
	xpmu_total_pause(&bench.total, XPMU_STATUS_DISABLED, bench.now_ns);
	bench.now_ns += 30 * MS;
	expect_view(test, &bench, 70000, XPMU_STATUS_DISABLED);
}

static void ratios_neither_trap_nor_overflow(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, xpmu_ratio_apply(1000, xpmu_ratio(1, 4)), 250);
	KUNIT_EXPECT_EQ(test, xpmu_ratio_apply(3, xpmu_ratio(1, 3)), 1);
	KUNIT_EXPECT_EQ(test, xpmu_ratio_apply(1000, xpmu_ratio(3ULL << 60, 1ULL << 61)), 1500);
	KUNIT_EXPECT_EQ(test, xpmu_ratio_apply(U64_MAX, xpmu_ratio(7, 7)), U64_MAX);
	KUNIT_EXPECT_EQ(test, xpmu_ratio_apply(U64_MAX / 2, xpmu_ratio(3, 1)), U64_MAX);
	KUNIT_EXPECT_EQ(test, xpmu_ratio(0, 0), 0);
	KUNIT_EXPECT_EQ(test, xpmu_ratio(1, 0), U64_MAX);
}

static struct kunit_case cases[] = { KUNIT_CASE_PARAM(one_step, step_gen_params),
				     KUNIT_CASE(any_modulus_is_widened_exactly),
				     KUNIT_CASE(a_poll_later_than_a_wrap_is_not_exact),
				     KUNIT_CASE(a_run_of_resets_is_a_fault),
				     KUNIT_CASE(a_gauge_is_held_between_readings),
				     KUNIT_CASE(waits_are_estimated_from_turns),
				     KUNIT_CASE(ratios_neither_trap_nor_overflow),
				     {} };

static struct kunit_suite total_suite = { .name = "xpmu-total", .test_cases = cases };
kunit_test_suite(total_suite);
