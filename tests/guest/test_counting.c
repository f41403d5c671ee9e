// SPDX-License-Identifier: GPL-2.0-or-later
/* Totals, gauges and multiplexing, through the ioctl. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

#define MS 1000
#define DETAILS ((struct xpmu_open){ .flags = XPMU_OPEN_DETAILS })

static struct raw_session open_counter(const char *device_settings, const char *counter_settings)
{
	sim_set("gpu/n", "%s", counter_settings);
	sim_set("gpu", "%s", device_settings);
	return raw_open_one("sim_0", "n");
}

/* Counts per second over the whole session. */
static double rate_of(const struct raw_session *session, size_t index)
{
	return (double)raw_value(session, index) * 1e9 /
	       (double)raw_detail(session, index).enabled_ns;
}

static double share_of(const struct raw_session *session, size_t index)
{
	struct xpmu_detail detail = raw_detail(session, index);

	return (double)detail.running_ns / (double)detail.enabled_ns;
}

static const char *const both_sources[] = { "live=1", "refresh_ns=50000000 live=1" };

START_TEST(readers_do_not_disturb_each_other)
{
	struct raw_session first = open_counter(both_sources[_i], "kind=clear-on-read add=1000");
	struct raw_session second;

	sim_set("gpu/n", "add=5");
	second = raw_open_one("sim_0", "n");
	sim_set("gpu/n", "add=7");
	raw_assert_reads(&second, 7, XPMU_STATUS_EXACT);
	raw_assert_reads(&first, 12, XPMU_STATUS_EXACT);
	raw_close(&second);
	sim_set("gpu/n", "add=1");
	raw_assert_reads(&first, 13, XPMU_STATUS_EXACT);
}
END_TEST

/* Each of these runs through its range in a second. */
static const char *const narrow_counters[] = {
	"max=65535 rate=65536 max_rate=70000",
	"max=99999 rate=100000 max_rate=110000",
	"max=65535 rate=65536 max_rate=70000 kind=clear-on-read",
};

START_TEST(wraps_between_reads_are_counted)
{
	struct raw_session session = open_counter("live=1", narrow_counters[_i]);
	double rate = _i == 1 ? 100000 : 65536;

	usleep(2200 * MS);
	raw_read(&session);
	ck_assert_int_eq(raw_status(&session, 0), XPMU_STATUS_EXACT);
	ck_assert_double_eq_tol(raw_value(&session, 0),
				rate * (double)raw_detail(&session, 0).enabled_ns / 1e9, 3);
}
END_TEST

START_TEST(a_reset_is_not_a_wrap)
{
	struct raw_session session =
		open_counter("live=1", "max=0xffffffff max_rate=1000000 add=2000000000");

	sim_set("gpu/n", "add=100");
	raw_assert_reads(&session, 100, XPMU_STATUS_EXACT);
	sim_set("gpu/n", "reset=1 add=30");
	raw_assert_reads(&session, 130, XPMU_STATUS_ESTIMATED);
	ck_assert_int_eq(raw_device("sim_0").state, XPMU_STATE_ACTIVE);
}
END_TEST

START_TEST(saturation_is_reported_to_those_it_affects)
{
	/* A source that refreshes slowly may deliver its whole range at once. */
	struct raw_session early = open_counter("refresh_ns=2000000000 live=1",
						"kind=clear-on-read max=999 max_rate=1000");
	struct raw_session late;

	sim_set("gpu/n", "add=1500");
	raw_assert_reads(&early, 999, XPMU_STATUS_SATURATED);

	late = raw_open_one("sim_0", "n");
	sim_set("gpu/n", "add=1");
	raw_assert_reads(&late, 1, XPMU_STATUS_EXACT);
	raw_assert_reads(&early, 1000, XPMU_STATUS_SATURATED);
	ck_assert_uint_eq(raw_detail(&early, 0).saturations, 1);
}
END_TEST

START_TEST(a_gauge_gives_its_level_and_its_integral)
{
	struct xpmu_request requests[2];
	struct raw_session session;

	sim_set("gpu/clock", "kind=gauge add=800");
	sim_set("gpu", "%s", both_sources[_i]);
	requests[0] = raw_request("sim_0", "clock");
	requests[1] = requests[0];
	requests[1].flags = XPMU_REQUEST_INTEGRAL;
	session = raw_open(requests, 2, DETAILS);
	usleep(100 * MS);
	raw_assert_reads(&session, 800, XPMU_STATUS_EXACT);
	ck_assert_double_eq_tol(rate_of(&session, 1) / 1e6, 800, 0.1);

	sim_set("gpu/clock", "add=-600");
	usleep(300 * MS);
	raw_assert_reads(&session, 200, XPMU_STATUS_EXACT);
	ck_assert_double_gt(rate_of(&session, 1) / 1e6, 200);
	ck_assert_double_lt(rate_of(&session, 1) / 1e6, 790);
}
END_TEST

START_TEST(a_sleeping_device_has_no_value_and_no_spike)
{
	struct raw_session session = open_counter("live=1", "");

	sim_set("gpu/n", "add=4");
	raw_assert_reads(&session, 4, XPMU_STATUS_EXACT);
	sim_set("gpu", "fault=asleep");
	raw_assert_reads(&session, 4, XPMU_STATUS_ASLEEP);
	sim_set("gpu/n", "add=1000000");
	sim_set("gpu", "fault=none");
	raw_assert_reads(&session, 4, XPMU_STATUS_ESTIMATED);
}
END_TEST

static void make_banked_counters(struct xpmu_request *requests, int count, const char *settings)
{
	char name[32];

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "gpu/m%d", i);
		sim_set(name, "bank=1 rate=%d", (i + 1) * 1000000);
	}
	sim_set("gpu", "%s", settings);
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "m%d", i);
		requests[i] = raw_request("sim_0", name);
	}
}

static void await_turns(struct raw_session *session, int count)
{
	for (int i = 0; i < count; i++)
		raw_await_status(session, i, XPMU_STATUS_ESTIMATED);
}

START_TEST(multiplexed_counts_are_scaled_and_monotonic)
{
	struct xpmu_request requests[12];
	uint64_t previous[12] = {};
	struct raw_session session;
	double shares = 0;

	make_banked_counters(requests, 12,
			     _i ? "slots=3 refresh_ns=50000000 live=1" : "slots=3 live=1");
	session = raw_open(requests, 12, DETAILS);
	await_turns(&session, 12);
	for (int round = 0; round < 100; round++) {
		usleep(7 * MS);
		raw_read(&session);
		for (int i = 0; i < 12; i++) {
			if (raw_value(&session, i) < previous[i])
				ck_abort_msg("m%d went back", i);
			previous[i] = raw_value(&session, i);
		}
	}
	for (int i = 0; i < 12; i++) {
		ck_assert_int_eq(raw_status(&session, i), XPMU_STATUS_ESTIMATED);
		ck_assert_double_eq_tol(rate_of(&session, i) / (i + 1), 1e6,
					guest_clock_is_steady() ? 2e4 : 1e5);
		ck_assert_double_eq_tol(share_of(&session, i), 0.25, 0.17);
		shares += share_of(&session, i);
	}
	ck_assert_double_le(shares, 3.001);
}
END_TEST

START_TEST(counters_that_fit_are_exact_for_any_number_of_readers)
{
	struct xpmu_request requests[2];
	struct raw_session first, second;

	make_banked_counters(requests, 2, "slots=2 live=1");
	first = raw_open(requests, 2, DETAILS);
	second = raw_open(requests, 2, DETAILS);
	usleep(100 * MS);
	raw_read(&first);
	raw_read(&second);
	for (int i = 0; i < 2; i++) {
		ck_assert_int_eq(raw_status(&first, i), XPMU_STATUS_EXACT);
		ck_assert_int_eq(raw_status(&second, i), XPMU_STATUS_EXACT);
		ck_assert_double_eq_tol(rate_of(&first, i) / (i + 1), 1e6, 100);
	}
}
END_TEST

START_TEST(a_counter_without_a_turn_is_not_counted)
{
	struct xpmu_request requests[100];
	struct raw_session session;

	make_banked_counters(requests, 100, "slots=1 live=1");
	session = raw_open(requests, 100, DETAILS);
	raw_read(&session);
	ck_assert_int_eq(raw_status(&session, 99), XPMU_STATUS_NOT_COUNTED);
	ck_assert_uint_eq(raw_detail(&session, 99).running_ns, 0);
	raw_await_status(&session, 99, XPMU_STATUS_ESTIMATED);
}
END_TEST

START_TEST(a_group_runs_together_or_is_refused)
{
	struct xpmu_request requests[5];
	struct raw_session session;

	make_banked_counters(requests, 5, "slots=2 live=1");
	requests[0].group = 7;
	requests[3].group = 7;
	session = raw_open(requests, 5, DETAILS);
	await_turns(&session, 5);
	usleep(300 * MS);
	raw_read(&session);
	ck_assert_uint_eq(raw_detail(&session, 0).running_ns, raw_detail(&session, 3).running_ns);
	ck_assert_double_lt(share_of(&session, 0), 0.9);

	requests[4].group = 7;
	ck_assert_int_eq(raw_try_open(&session, requests, 5, DETAILS), -ENOSPC);
}
END_TEST

START_TEST(one_session_mixes_devices_and_cpu_counters)
{
	struct xpmu_request requests[4];
	struct raw_session session;
	uint64_t before_ns;

	sim_set("a/mine", "scope=task");
	sim_set("a/n", "add=0");
	sim_set("b/n", "add=0");
	sim_set("a", "live=1");
	sim_set("b", "refresh_ns=1000000000 live=1");
	requests[0] = raw_request("sim_0", "mine");
	requests[1] = raw_request("sim_1", "n");
	requests[2] = raw_request("cpu", "task_clock");
	requests[3] = raw_request("sim_0", "n");
	session = raw_open(requests, 4, DETAILS);
	sim_set("a/mine", "add=1");
	sim_set("b/n", "add=20");
	sim_set("a/n", "add=300");

	before_ns = xpmu_clock_ns();
	raw_read(&session);
	ck_assert_uint_ge(session.sample->time_ns, before_ns);
	ck_assert_uint_le(session.sample->time_ns, xpmu_clock_ns());
	ck_assert_uint_eq(raw_value(&session, 0), 1);
	ck_assert_uint_eq(raw_value(&session, 1), 20);
	ck_assert_uint_gt(raw_value(&session, 2), 0);
	ck_assert_uint_eq(raw_value(&session, 3), 300);
	for (int i = 0; i < 4; i++)
		ck_assert_int_eq(raw_status(&session, i), XPMU_STATUS_EXACT);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("counting");
	TCase *tcase = sim_tcase("counting");

	tcase_add_loop_test(tcase, readers_do_not_disturb_each_other, 0, 2);
	tcase_add_loop_test(tcase, wraps_between_reads_are_counted, 0, XPMU_COUNT(narrow_counters));
	tcase_add_test(tcase, a_reset_is_not_a_wrap);
	tcase_add_test(tcase, saturation_is_reported_to_those_it_affects);
	tcase_add_loop_test(tcase, a_gauge_gives_its_level_and_its_integral, 0, 2);
	tcase_add_test(tcase, a_sleeping_device_has_no_value_and_no_spike);
	tcase_add_loop_test(tcase, multiplexed_counts_are_scaled_and_monotonic, 0, 2);
	tcase_add_test(tcase, counters_that_fit_are_exact_for_any_number_of_readers);
	tcase_add_test(tcase, a_counter_without_a_turn_is_not_counted);
	tcase_add_test(tcase, a_group_runs_together_or_is_refused);
	tcase_add_test(tcase, one_session_mixes_devices_and_cpu_counters);
	suite_add_tcase(suite, tcase);
	return suite;
}
