// SPDX-License-Identifier: GPL-2.0-or-later
/* Hybrid CPUs, against the two PMUs of tests/modules/xpmu_fake_cores.c. */
#include <stdlib.h>

#include "tests/support/counting.h"

#define ON_CORE 700
#define ON_ATOM 30

static struct counting counting;

#ifdef __aarch64__
#define HAS_REAL_PMU true
#else
#define HAS_REAL_PMU false
#endif

/* The module looks for types of core when it loads. */
static void reload_with(const char *command)
{
	if (HAS_REAL_PMU)
		return;
	ck_assert_int_eq(system("rmmod xpmu"), 0);
	ck_assert_int_eq(system(command), 0);
	ck_assert_int_eq(system("modprobe xpmu"), 0);
}

static void add_cores(void)
{
	reload_with("modprobe xpmu_fake_cores");
}

static void add_untyped_cores(void)
{
	reload_with("modprobe xpmu_fake_cores untyped=1");
}

static void remove_cores(void)
{
	reload_with("rmmod xpmu_fake_cores");
}

static void need_fake_cores(void)
{
	if (HAS_REAL_PMU)
		test_skip("this guest's real PMU takes the generic events");
}

static void retire(int cpu, int amount)
{
	char text[16];

	run_on_cpu(cpu);
	snprintf(text, sizeof(text), "%d", amount);
	write_text("/sys/module/xpmu_fake_cores/parameters/retire", text);
}

static void work_on_both(void)
{
	retire(0, ON_CORE);
	retire(1, ON_ATOM);
}

static void assert_count(unsigned int index, __u64 value, enum xpmu_status status)
{
	ck_assert_uint_eq(counting.values[index], value);
	ck_assert_int_eq(counting.statuses[index], status);
}

START_TEST(a_thread_that_moves_is_summed_and_not_scaled)
{
	run_on_cpu(1);
	counting_open(&counting, _i, "+instructions +cycles", 0, 0);
	retire(1, ON_ATOM);
	counting_read(&counting);
	assert_count(0, ON_ATOM, XPMU_STATUS_EXACT);

	for (int moves = 1; moves <= 5; moves++) {
		work_on_both();
		counting_read(&counting);
		assert_count(0, ON_ATOM + moves * (ON_CORE + ON_ATOM), XPMU_STATUS_EXACT);
		assert_count(1, counting.values[0], XPMU_STATUS_EXACT);
	}
}

START_TEST(children_are_summed_too)
{
	struct worker child;

	counting_open(&counting, _i, "instructions", 0, XPMU_OPEN_INHERIT);
	child = worker_start(work_on_both, NULL);
	worker_stop(&child);
	counting_read(&counting);
	ck_assert_uint_eq(counting.values[0], ON_CORE + ON_ATOM);
}

START_TEST(an_event_of_one_type_is_never_guessed_for_the_other)
{
	run_on_cpu(1);
	counting_open(&counting, _i, "branches", 0, 0);
	retire(1, ON_ATOM);
	counting_read(&counting);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_NOT_COUNTED);
	work_on_both();
	counting_read(&counting);
	assert_count(0, ON_CORE, XPMU_STATUS_ESTIMATED);
}

START_TEST(all_tasks_takes_each_cpus_own_type)
{
	counting_open(&counting, _i, "instructions branches cache_misses", 0, XPMU_OPEN_ALL_TASKS);
	work_on_both();
	counting_read(&counting);
	assert_count(0, ON_CORE + ON_ATOM, XPMU_STATUS_EXACT);
	assert_count(1, ON_CORE, XPMU_STATUS_ESTIMATED);
	ck_assert_int_eq(counting.statuses[2], XPMU_STATUS_UNSUPPORTED);
}

/* Which one depends on the kernel's version. */
START_TEST(a_kernel_that_cannot_name_a_type_gives_a_task_one_of_them)
{
	counting_open(&counting, _i, "instructions", 0, 0);
	work_on_both();
	counting_read(&counting);
	assert_count(0, counting.values[0] == ON_CORE ? ON_CORE : ON_ATOM, XPMU_STATUS_ESTIMATED);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu_hybrid");
	TCase *tcase = tcase_create("untyped");

	tcase_add_unchecked_fixture(tcase, add_untyped_cores, remove_cores);
	tcase_add_checked_fixture(tcase, need_fake_cores, NULL);
	tcase_add_loop_test(tcase, a_kernel_that_cannot_name_a_type_gives_a_task_one_of_them, 0,
			    NR_ROUTES);
	tcase_add_loop_test(tcase, all_tasks_takes_each_cpus_own_type, 0, NR_ROUTES);
	suite_add_tcase(suite, tcase);

	tcase = tcase_create("typed");
	tcase_add_unchecked_fixture(tcase, add_cores, remove_cores);
	tcase_add_checked_fixture(tcase, need_fake_cores, NULL);
	tcase_add_loop_test(tcase, all_tasks_takes_each_cpus_own_type, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_thread_that_moves_is_summed_and_not_scaled, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, children_are_summed_too, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, an_event_of_one_type_is_never_guessed_for_the_other, 0,
			    NR_ROUTES);
	suite_add_tcase(suite, tcase);
	return suite;
}
