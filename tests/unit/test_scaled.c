// SPDX-License-Identifier: GPL-2.0-or-later
/* Scaling of multiplexed and hybrid CPU counters, from mock readings. */
#include <stdlib.h>

#include "driver/model/scaled.h"
#include "tests/support/test.h"

#define MS XPMU_NS_PER_MS

static struct xpmu_scaled scaled;

static void setup(void)
{
	scaled = (struct xpmu_scaled){};
}

static void feed(__u64 count, __u64 enabled_ns, __u64 running_ns, enum xpmu_scaling scaling)
{
	xpmu_scaled_update(&scaled, &(struct xpmu_perf_count){ count, enabled_ns, running_ns }, 1,
			   scaling);
}

static enum xpmu_status status(void)
{
	struct xpmu_detail detail = {};
	__u64 value = 0;

	xpmu_scaled_sum(&scaled, &value, &detail);
	return xpmu_scaled_status(&detail);
}

START_TEST(a_counter_that_always_ran_is_exact)
{
	feed(12345, 7 * MS, 7 * MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 12345);
	ck_assert_int_eq(status(), XPMU_STATUS_EXACT);
}

START_TEST(a_target_that_never_ran_counted_exactly_nothing)
{
	feed(0, 0, 0, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 0);
	ck_assert_int_eq(status(), XPMU_STATUS_EXACT);
}

START_TEST(a_counter_without_a_turn_is_not_counted_until_it_gets_one)
{
	feed(0, 30 * MS, 0, XPMU_SCALE);
	ck_assert_int_eq(status(), XPMU_STATUS_NOT_COUNTED);
	feed(1000, 40 * MS, 10 * MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 4000);
	ck_assert_int_eq(status(), XPMU_STATUS_ESTIMATED);
}

START_TEST(a_quarter_of_the_time_is_scaled_by_four)
{
	feed(250, 100 * MS, 25 * MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 1000);
	ck_assert_uint_eq(scaled.enabled_ns, 100 * MS);
	ck_assert_uint_eq(scaled.running_ns, 25 * MS);
	ck_assert_int_eq(status(), XPMU_STATUS_ESTIMATED);
}

/* Scaling the totals instead would give 1,000,010 * 200 / 125 = 1,600,016. */
START_TEST(each_interval_is_scaled_by_its_own_share)
{
	feed(1000000, 100 * MS, 100 * MS, XPMU_SCALE);
	feed(1000010, 200 * MS, 125 * MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 1000040);
}

START_TEST(an_interval_without_a_turn_goes_on_at_the_last_rate)
{
	feed(1000, 10 * MS, 10 * MS, XPMU_SCALE);
	feed(1000, 15 * MS, 10 * MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 1500);
}

/* The sliver's own rate would add 2,000,000. */
START_TEST(a_sliver_of_a_turn_does_not_set_the_rate)
{
	feed(10000, 10 * MS, 10 * MS, XPMU_SCALE);
	feed(10050, 14 * MS + 100, 10 * MS + 100, XPMU_SCALE);
	ck_assert_uint_ge(scaled.value, 14050);
	ck_assert_uint_le(scaled.value, 14300);
}

START_TEST(time_on_the_other_type_of_core_is_not_multiplexing)
{
	/* The first event was enabled earlier and read later. */
	const struct xpmu_perf_count parts[] = { { 900, 102 * MS, 30 * MS },
						 { 70, 100 * MS, 70 * MS } };

	xpmu_scaled_update(&scaled, parts, 2, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 970);
	ck_assert_int_eq(status(), XPMU_STATUS_EXACT);
}

START_TEST(hybrid_multiplexing_is_still_scaled)
{
	const struct xpmu_perf_count parts[] = { { 300, 100 * MS, 30 * MS },
						 { 200, 100 * MS, 20 * MS } };

	xpmu_scaled_update(&scaled, parts, 2, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 1000);
	ck_assert_int_eq(status(), XPMU_STATUS_ESTIMATED);
}

START_TEST(an_event_that_one_type_lacks_is_not_scaled)
{
	feed(300, 100 * MS, 30 * MS, XPMU_SCALE_NOT);
	ck_assert_uint_eq(scaled.value, 300);
	ck_assert_int_eq(status(), XPMU_STATUS_ESTIMATED);
}

START_TEST(a_pause_is_neither_counted_nor_scaled_in)
{
	feed(100, 10 * MS, 10 * MS, XPMU_SCALE);
	feed(600, 20 * MS, 20 * MS, XPMU_SCALE_DROP);
	feed(700, 30 * MS, 30 * MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 200);
	ck_assert_uint_eq(scaled.running_ns, 20 * MS);
	ck_assert_int_eq(status(), XPMU_STATUS_ESTIMATED);
}

START_TEST(new_events_add_to_the_old)
{
	feed(100, 10 * MS, 10 * MS, XPMU_SCALE);
	xpmu_scaled_restart(&scaled);
	feed(30, MS, MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, 130);
}

START_TEST(a_huge_estimate_saturates)
{
	feed(1ULL << 62, 1000 * MS, MS, XPMU_SCALE);
	ck_assert_uint_eq(scaled.value, XPMU_U64_MAX);
}

/* Three counts a nanosecond, in random turns, with some readings that dip. */
START_TEST(a_steady_rate_is_recovered_and_never_falls)
{
	unsigned short seed[3] = { 14, 0, _i };
	__u64 enabled_ns = 0, running_ns = 0;

	for (int step = 0; step < 2000; step++) {
		__u64 interval_ns = 1 + nrand48(seed) % (5 * MS), before = scaled.value;

		if (nrand48(seed) % 10 == 0)
			feed(3 * (running_ns / 2), enabled_ns / 2, running_ns / 2, XPMU_SCALE);
		enabled_ns += interval_ns;
		running_ns += nrand48(seed) % 3 ? nrand48(seed) % interval_ns : 0;
		feed(3 * running_ns, enabled_ns, running_ns, XPMU_SCALE);
		ck_assert_uint_ge(scaled.value, before);
	}
	ck_assert_uint_eq(scaled.enabled_ns, enabled_ns);
	ck_assert_double_eq_tol(scaled.value, 3.0 * enabled_ns, 3.0 * enabled_ns / 10000);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("scaled");
	TCase *tcase = tcase_create("scaled");

	tcase_add_checked_fixture(tcase, setup, NULL);
	tcase_add_test(tcase, a_counter_that_always_ran_is_exact);
	tcase_add_test(tcase, a_target_that_never_ran_counted_exactly_nothing);
	tcase_add_test(tcase, a_counter_without_a_turn_is_not_counted_until_it_gets_one);
	tcase_add_test(tcase, a_quarter_of_the_time_is_scaled_by_four);
	tcase_add_test(tcase, each_interval_is_scaled_by_its_own_share);
	tcase_add_test(tcase, an_interval_without_a_turn_goes_on_at_the_last_rate);
	tcase_add_test(tcase, a_sliver_of_a_turn_does_not_set_the_rate);
	tcase_add_test(tcase, time_on_the_other_type_of_core_is_not_multiplexing);
	tcase_add_test(tcase, hybrid_multiplexing_is_still_scaled);
	tcase_add_test(tcase, an_event_that_one_type_lacks_is_not_scaled);
	tcase_add_test(tcase, a_pause_is_neither_counted_nor_scaled_in);
	tcase_add_test(tcase, new_events_add_to_the_old);
	tcase_add_test(tcase, a_huge_estimate_saturates);
	tcase_add_loop_test(tcase, a_steady_rate_is_recovered_and_never_falls, 0, 4);
	suite_add_tcase(suite, tcase);
	return suite;
}
