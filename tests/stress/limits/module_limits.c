// SPDX-License-Identifier: GPL-2.0-or-later
/* Those of the limits in docs/abi.md that tests/guest/test_ioctl.c does not fill. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/support/counting.h"
#include "tests/support/perf.h"

#define MAX_DEVICES 256
#define MAX_COUNTERS 1024
#define MAX_TASK_EVENTS 32768
#define MAX_VALUES_PER_S 8000000
#define HOUR_NS (3600 * XPMU_NS_PER_S)
#define SIM "/sys/kernel/config/xpmu_sim/"
#define TIMEOUT_S 900

static struct xpmu_request requests[MAX_COUNTERS];

static const char *named(const char *format, unsigned int number)
{
	static char name[64];

	snprintf(name, sizeof(name), format, number);
	return name;
}

static unsigned int count_devices(void)
{
	struct xpmu_info info;

	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_INFO, &info), 0);
	return info.nr_devices;
}

static void repeat_request(const char *device, const char *counter)
{
	requests[0] = raw_request(device, counter);
	for (size_t i = 1; i < MAX_COUNTERS; i++)
		requests[i] = requests[0];
}

START_TEST(devices_fill_the_list_and_gone_ones_keep_their_places)
{
	unsigned int first = count_devices(), count = MAX_DEVICES - first;
	struct raw_session session;
	int event;

	for (unsigned int i = 0; i < count; i++) {
		sim_set(named("gpu%u/n", i), "add=0");
		sim_set(named("gpu%u", i), "live=1");
		requests[i] = (struct xpmu_request){ .device = first + i };
	}
	sim_set("extra/n", "add=0");
	ck_assert_int_eq(try_write_text(SIM "extra/live", "1"), -ENOSPC);
	write_text(SIM "gpu0/live", "0");
	ck_assert_int_eq(try_write_text(SIM "extra/live", "1"), -ENOSPC);
	write_text(SIM "gpu0/live", "1");
	ck_assert_uint_eq(count_devices(), MAX_DEVICES);

	session = raw_open(requests, count, (struct xpmu_open){});
	event = perf_open(perf_attr(named("sim_%u", count - 1), "n"), -1, 0, -1);
	for (unsigned int i = 0; i < count; i++)
		sim_set(named("gpu%u/n", i), "add=%u", i + 1);
	raw_read(&session);
	for (unsigned int i = 0; i < count; i++) {
		ck_assert_int_eq(raw_status(&session, i), XPMU_STATUS_EXACT);
		ck_assert_uint_eq(raw_value(&session, i), i + 1);
	}
	ck_assert_uint_eq(perf_count(event), count);
}
END_TEST

START_TEST(one_session_reads_all_counters_of_a_full_device)
{
	struct raw_session session;

	for (unsigned int i = 0; i <= MAX_COUNTERS; i++)
		sim_set(named("gpu/c%u", i), "add=0");
	ck_assert_int_eq(try_write_text(SIM "gpu/live", "1"), -ENOSPC);
	ck_assert_int_eq(rmdir(named(SIM "gpu/c%u", MAX_COUNTERS)), 0);
	write_text(SIM "gpu/live", "1");

	repeat_request("sim_0", "c0");
	for (unsigned int i = 0; i < MAX_COUNTERS; i++)
		requests[i].counter = i;
	session = raw_open(requests, MAX_COUNTERS, (struct xpmu_open){});
	for (unsigned int i = 0; i < MAX_COUNTERS; i++)
		sim_set(named("gpu/c%u", i), "add=%u", i + 1);
	raw_read(&session);
	for (unsigned int i = 0; i < MAX_COUNTERS; i++)
		ck_assert_uint_eq(raw_value(&session, i), i + 1);
}
END_TEST

START_TEST(timed_sessions_reach_the_longest_period_and_the_most_values)
{
	struct xpmu_open args = { .period_ns = HOUR_NS + 1 };
	struct raw_session session, other;

	sim_set("gpu/n", "add=0");
	sim_set("gpu", "live=1");
	repeat_request("sim_0", "n");
	ck_assert_int_eq(raw_try_open(&session, requests, 1, args), -ERANGE);
	args.period_ns = HOUR_NS;
	session = raw_open(requests, 1, args);
	raw_close(&session);

	args.period_ns = XPMU_NS_PER_S * 1000 / MAX_VALUES_PER_S;
	session = raw_open(requests, 1000, args);
	args.period_ns = XPMU_NS_PER_S;
	ck_assert_int_eq(raw_try_open(&other, requests, 1, args), -EDQUOT);
	raw_close(&session);
	raw_open(requests, 1, args);
}
END_TEST

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

static void start_sleepers(void)
{
	pthread_t thread;

	for (int i = 1; i < MAX_TASK_EVENTS / MAX_COUNTERS; i++)
		ck_assert_int_eq(pthread_create(&thread, NULL, sleep_for_ever, NULL), 0);
}

/* Each counter takes an event on each thread of its target. */
START_TEST(task_events_are_limited_and_refunded)
{
	struct worker target = worker_start(start_sleepers, take_faults);
	struct xpmu_open process = { .pid = target.pid }, thread = { .flags = XPMU_OPEN_THREAD };
	struct raw_session all, one;

	repeat_request("cpu", "page_faults");
	/* This is refused at its very last event, and has to give all the others back. */
	one = raw_open(requests, 1, thread);
	ck_assert_int_eq(raw_try_open(&all, requests, MAX_COUNTERS, process), -EMFILE);
	raw_close(&one);

	all = raw_open(requests, MAX_COUNTERS, process);
	ck_assert_int_eq(raw_try_open(&one, requests, 1, thread), -EMFILE);
	worker_run(&target);
	raw_read(&all);
	for (unsigned int i = 0; i < MAX_COUNTERS; i++) {
		ck_assert_int_eq(raw_status(&all, i), XPMU_STATUS_EXACT);
		ck_assert_uint_ge(raw_value(&all, i), FAULTS);
		ck_assert_uint_lt(raw_value(&all, i), FAULTS + STRAY_FAULTS);
	}
	raw_close(&all);
	raw_open(requests, 1, thread);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("module limits");
	TCase *tcase = sim_tcase("limits");

	tcase_set_timeout(tcase, TIMEOUT_S);
	tcase_add_test(tcase, devices_fill_the_list_and_gone_ones_keep_their_places);
	tcase_add_test(tcase, one_session_reads_all_counters_of_a_full_device);
	tcase_add_test(tcase, timed_sessions_reach_the_longest_period_and_the_most_values);
	tcase_add_test(tcase, task_events_are_limited_and_refunded);
	suite_add_tcase(suite, tcase);
	return suite;
}
