// SPDX-License-Identifier: GPL-2.0-or-later
/* Hardware CPU counters on the arm64 guest's emulated PMU, which has six and a cycle counter. */
#include "tests/support/counting.h"

#define TWO(names) names " " names
#define TWELVE(name) TWO(TWO(name " " name " " name))

/* Well within the 4 million instructions between two ticks. */
#define SHORT_LOOP 100000ULL
/* A hundred turns on the PMU. */
#define LONG_LOOP 400000000ULL

static struct counting counting;

static void run_instructions(__u64 count)
{
#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #2; b.ne 1b" : "+r"(count) : : "cc");
#else
	(void)count;
#endif
}

static void need_pmu(void)
{
#ifndef __aarch64__
	test_skip("only the arm64 guest has a PMU");
#endif
}

/* The emulated PMU counts the instructions of all CPUs together. */
static void leave_one_cpu(void)
{
	set_cpu_online(1, false);
}

static void restore_cpus(void)
{
	set_cpu_online(1, true);
}

/* Leaves out the assertions of counting_read(), whose system calls vary in length. */
static __u64 read_quietly(void)
{
	if (counting.set)
		return counting_read(&counting);
	raw_read(&counting.session);
	return raw_value(&counting.session, 0);
}

/* The least of many tries is one that no interrupt added to. */
static __u64 least_count(__u64 length)
{
	__u64 least = XPMU_U64_MAX;

	for (int i = 0; i < 50; i++) {
		__u64 before = read_quietly(), count;

		run_instructions(length);
		count = read_quietly() - before;
		if (count < least)
			least = count;
	}
	return least;
}

/* Each count includes one read, which the difference of two loops cancels. */
START_TEST(a_known_loop_gives_its_instruction_count)
{
	__u64 shorter, longer;

	counting_open(&counting, _i, _i == ROUTE_IOCTL ? "instructions" : "instructions:u", 0, 0);
	/* A counter's first milliseconds take a shorter path through the read. */
	run_instructions(LONG_LOOP / 10);
	read_quietly();
	shorter = least_count(SHORT_LOOP);
	longer = least_count(3 * SHORT_LOOP);
	counting_read(&counting);
	ck_assert_uint_eq(longer - shorter, 2 * SHORT_LOOP);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_EXACT);
}

/*
 * The kernel's ticks count too, and add some 4% under KASAN and lockdep. The guest's clock advances
 * 1 ns for each instruction, so the time that the counter was enabled is the whole true count.
 */
static void assert_whole_loop(unsigned int index, double tolerance)
{
	double enabled_ns = counting.details[index].enabled_ns;

	ck_assert_uint_ge(counting.values[index], LONG_LOOP);
	ck_assert_double_eq_tol(counting.values[index], enabled_ns, enabled_ns * tolerance);
}

START_TEST(a_long_loop_is_counted_whole)
{
	counting_open(&counting, _i, "instructions cycles", 0, 0);
	run_instructions(LONG_LOOP);
	counting_read(&counting);
	for (unsigned int i = 0; i < counting.count; i++) {
		ck_assert_int_eq(counting.statuses[i], XPMU_STATUS_EXACT);
		assert_whole_loop(i, 0.002);
	}
}

START_TEST(twelve_multiplexed_counters_each_give_the_loop)
{
	__u64 last[COUNTING_MAX] = {};

	counting_open(&counting, _i,
		      _i == ROUTE_IOCTL ? TWELVE("instructions") : TWELVE("instructions:u"), 0, 0);
	for (int step = 0; step < 40; step++) {
		run_instructions(LONG_LOOP / 40);
		counting_read(&counting);
		for (unsigned int i = 0; i < counting.count; i++) {
			if (counting.values[i] < last[i])
				ck_abort_msg("counter %u fell", i);
			last[i] = counting.values[i];
		}
	}
	for (unsigned int i = 0; i < counting.count; i++) {
		const struct xpmu_detail *detail = &counting.details[i];

		ck_assert_int_eq(counting.statuses[i], XPMU_STATUS_ESTIMATED);
		ck_assert_double_eq_tol((double)detail->running_ns / detail->enabled_ns, 0.5, 0.1);
		/* Changing turns takes this kernel a tenth of the time. Unscaled, it is half. */
		if (_i == ROUTE_IOCTL)
			assert_whole_loop(i, 0.15);
		else
			ck_assert_double_eq_tol(last[i], LONG_LOOP, LONG_LOOP * 0.05);
	}
}

START_TEST(a_group_takes_its_turns_together)
{
	counting_open(&counting, ROUTE_IN_PROCESS,
		      "+instructions " TWELVE("instructions") " +cycles", 0, 0);
	run_instructions(LONG_LOOP / 4);
	counting_read(&counting);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_ESTIMATED);
	ck_assert_uint_eq(counting.details[0].running_ns, counting.details[13].running_ns);
}

START_TEST(a_group_that_cannot_fit_is_refused)
{
	static const char seven[] = "+instructions " TWO(TWO("+instructions") " +instructions");

	ck_assert_int_eq(counting_try(&counting, ROUTE_IN_PROCESS, seven, 0, 0), -ENOSPC);
	counting_open(&counting, ROUTE_IN_PROCESS, strchr(seven, ' ') + 1, 0, 0);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu_hardware");
	TCase *tcase = tcase_create("cpu_hardware");

	tcase_add_unchecked_fixture(tcase, leave_one_cpu, restore_cpus);
	tcase_add_checked_fixture(tcase, need_pmu, NULL);
	tcase_add_test(tcase, a_group_takes_its_turns_together);
	tcase_add_test(tcase, a_group_that_cannot_fit_is_refused);
	tcase_add_loop_test(tcase, a_known_loop_gives_its_instruction_count, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_long_loop_is_counted_whole, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, twelve_multiplexed_counters_each_give_the_loop, 0, NR_ROUTES);
	suite_add_tcase(suite, tcase);
	return suite;
}
