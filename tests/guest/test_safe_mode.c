// SPDX-License-Identifier: GPL-2.0-or-later
/* Modes, the allowlist, toggles, quarantine and providers that vanish, under open readers. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "driver/model/source.h"
#include "tests/support/perf.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

#define SIM0 "/sys/class/xpmu/sim_0/"
#define PARAMETERS "/sys/module/xpmu/parameters/"
#define MS 1000

static void make_device(const char *settings)
{
	sim_set("gpu/n", "max_rate=1000000000 add=1000000");
	sim_set("gpu", "%s live=1", settings);
}

static void assert_reason(const char *words)
{
	const char *reason = read_line(SIM0 "reason");

	ck_assert_msg(strstr(reason, words), "the reason is: %s", reason);
}

START_TEST(an_unlisted_device_is_never_touched)
{
	struct xpmu_request request;
	struct raw_session session;

	make_device("model=new");
	request = raw_request("sim_0", "n");
	session = raw_open(&request, 1, (struct xpmu_open){ .period_ns = XPMU_NS_PER_MS });
	usleep(50 * MS);
	raw_assert_reads(&session, 0, XPMU_STATUS_BLOCKED);
	ck_assert_int_eq(perf_try_open(perf_attr("sim_0", "n"), -1, 0, -1), -EOPNOTSUPP);
	ck_assert_str_eq(read_line(SIM0 "counters/n/value"), "- blocked");
	ck_assert_str_eq(read_line(SIM0 "state"), "blocked");
	assert_reason("sim/sim/new/ is not on the allowlist");
	assert_reason("write force to " SIM0 "mode");
	ck_assert_uint_eq(sim_get("gpu/calls"), 0);
}
END_TEST

static const struct {
	const char *file, *lift, *restore;
} overrides[] = {
	{ SIM0 "mode", "force", "default" },
	{ PARAMETERS "mode", "force\n", "default\n" },
	{ PARAMETERS "allow", "drm/x; sim/sim/ne*\r\n", "-sim/sim/ne*" },
};

START_TEST(the_administrator_can_unblock_a_device)
{
	struct raw_session session;

	make_device("model=new");
	session = raw_open_one("sim_0", "n");
	write_text(overrides[_i].file, overrides[_i].lift);
	ck_assert_str_eq(read_line(SIM0 "state"), "active");
	sim_set("gpu/n", "add=3");
	write_text(overrides[_i].file, overrides[_i].restore);
	ck_assert_uint_eq(sim_get("gpu/started"), 0);
	sim_set("gpu/n", "add=40");
	raw_assert_reads(&session, 3, XPMU_STATUS_BLOCKED);
}
END_TEST

START_TEST(a_bad_allowlist_edit_changes_nothing)
{
	write_text(PARAMETERS "allow", "sim/a");
	ck_assert_int_eq(try_write_text(PARAMETERS "allow", "-sim/a;sim/*x"), -EINVAL);
	ck_assert_int_eq(try_write_text(PARAMETERS "allow", "-sim/a;a/b/c/d/e"), -EINVAL);
	ck_assert_int_eq(try_write_text(PARAMETERS "allow", "-sim/b"), -ENOENT);
	ck_assert_str_eq(read_line(PARAMETERS "allow"), "sim/a");
	ck_assert_int_eq(try_write_text(PARAMETERS "mode", "on"), -EINVAL);
}
END_TEST

START_TEST(the_allowlist_takes_4000_bytes_of_additions)
{
	char entry[200];

	for (int i = 0; i < 20; i++) {
		snprintf(entry, sizeof(entry), "sim/%0195d", i);
		write_text(PARAMETERS "allow", entry);
	}
	ck_assert_int_eq(try_write_text(PARAMETERS "allow", "a"), -ENOSPC);
	ck_assert_uint_eq(strlen(read_line(PARAMETERS "allow")), sizeof(entry) - 1);
}
END_TEST

START_TEST(a_session_forces_only_while_it_is_open)
{
	struct xpmu_request request;
	struct raw_session session;

	make_device("model=new");
	request = raw_request("sim_0", "n");
	session = raw_open(&request, 1, (struct xpmu_open){ .flags = XPMU_OPEN_FORCE });
	sim_set("gpu/n", "add=3");
	raw_assert_reads(&session, 3, XPMU_STATUS_EXACT);
	raw_close(&session);
	ck_assert_str_eq(read_line(SIM0 "state"), "blocked");
}
END_TEST

static const struct {
	const char *file, *off, *on;
} switches[] = {
	{ SIM0 "counters/n/enable", "0", "1" },
	{ SIM0 "mode", "off", "default" },
	{ PARAMETERS "mode", "off", "default" },
};

START_TEST(switches_act_at_once_on_perf_and_ioctl)
{
	struct raw_session session;
	int event;

	make_device("fault=none");
	session = raw_open_one("sim_0", "n");
	event = perf_open(perf_attr("sim_0", "n"), -1, 0, -1);
	sim_set("gpu/n", "add=1");
	write_text(switches[_i].file, switches[_i].off);
	sim_set("gpu/n", "add=20");
	raw_assert_reads(&session, 1, XPMU_STATUS_DISABLED);
	ck_assert_uint_eq(perf_count(event), 1);
	ck_assert_int_eq(perf_try_open(perf_attr("sim_0", "n"), -1, 0, -1), -EOPNOTSUPP);
	ck_assert_uint_eq(sim_get("gpu/started"), 0);

	write_text(switches[_i].file, switches[_i].on);
	sim_set("gpu/n", "add=300");
	raw_assert_reads(&session, 301, XPMU_STATUS_ESTIMATED);
	ck_assert_uint_eq(perf_count(event), 301);
}
END_TEST

START_TEST(a_toggle_pauses_a_cpu_counter)
{
	struct raw_session session = raw_open_one("cpu", "task_clock");
	uint64_t paused;

	write_text("/sys/class/xpmu/cpu/counters/task_clock/enable", "0");
	raw_read(&session);
	paused = raw_value(&session, 0);
	raw_assert_reads(&session, paused, XPMU_STATUS_DISABLED);
	write_text("/sys/class/xpmu/cpu/counters/task_clock/enable", "1");
	raw_read(&session);
	ck_assert_uint_gt(raw_value(&session, 0), paused);
	ck_assert_int_eq(raw_status(&session, 0), XPMU_STATUS_ESTIMATED);
}
END_TEST

START_TEST(a_task_counter_that_opens_disabled_counts_once_enabled)
{
	struct raw_session session;

	sim_set("gpu/mine", "scope=task");
	make_device("fault=none");
	write_text(SIM0 "counters/mine/enable", "0");
	session = raw_open_one("sim_0", "mine");
	sim_set("gpu/mine", "add=1");
	raw_assert_reads(&session, 0, XPMU_STATUS_DISABLED);
	write_text(SIM0 "counters/mine/enable", "1");
	sim_set("gpu/mine", "add=20");
	raw_assert_reads(&session, 20, XPMU_STATUS_ESTIMATED);
}
END_TEST

static const struct {
	const char *device, *target, *fault, *reason;
} misbehaviours[] = {
	{ "fault=none", "gpu", "fault=fail", "the source failed: error -5" },
	{ "refresh_ns=20000000", "gpu", "fault=fail", "the source failed" },
	{ "refresh_ns=20000000", "gpu", "fault=hang", "the source hung" },
	{ "fault=none", "gpu/n", "add=-10", "n ran backwards" },
	{ "refresh_ns=20000000", "gpu/n", "add=-10", "n ran backwards" },
	{ "fault=none", "gpu/n", "add=1000000000000000", "n counted impossibly fast" },
};

START_TEST(a_forced_device_that_misbehaves_is_quarantined_alone)
{
	struct xpmu_request requests[2];
	struct raw_session session;
	uint64_t calls;
	int event;

	sim_set("gpu", "model=new");
	make_device(misbehaviours[_i].device);
	sim_set("other/n", "add=0");
	sim_set("other", "refresh_ns=20000000 live=1");
	write_text(SIM0 "mode", "force");
	requests[0] = raw_request("sim_0", "n");
	requests[1] = raw_request("sim_1", "n");
	session = raw_open(requests, 2, (struct xpmu_open){});
	event = perf_open(perf_attr("sim_0", "n"), -1, 0, -1);
	sim_set("gpu/n", "add=5");
	raw_assert_reads(&session, 5, XPMU_STATUS_EXACT);

	sim_set(misbehaviours[_i].target, "%s", misbehaviours[_i].fault);
	raw_await_status(&session, 0, XPMU_STATUS_BLOCKED);
	ck_assert_str_eq(read_line(SIM0 "state"), "quarantined");
	assert_reason(misbehaviours[_i].reason);
	sim_set("other/n", "add=9");
	raw_assert_reads(&session, 5, XPMU_STATUS_BLOCKED);
	ck_assert_uint_eq(perf_count(event), 5);
	ck_assert_int_eq(raw_status(&session, 1), XPMU_STATUS_EXACT);
	ck_assert_uint_eq(raw_value(&session, 1), 9);

	sim_set("gpu", "fault=none");
	await_line("/sys/kernel/config/xpmu_sim/gpu/started", "0");
	calls = sim_get("gpu/calls");
	usleep(100 * MS);
	raw_assert_reads(&session, 5, XPMU_STATUS_BLOCKED);
	ck_assert_uint_eq(sim_get("gpu/calls"), calls);

	write_text(SIM0 "mode", "force");
	sim_set("gpu/n", "add=60");
	raw_assert_reads(&session, 65, XPMU_STATUS_ESTIMATED);
}
END_TEST

START_TEST(a_hung_source_is_stale_before_it_is_quarantined)
{
	struct raw_session session;

	make_device("refresh_ns=10000000000");
	session = raw_open_one("sim_0", "n");
	sim_set("gpu", "fault=hang");
	raw_assert_reads(&session, 0, XPMU_STATUS_STALE);
	await_line(SIM0 "state", "quarantined");
	ck_assert_int_eq(try_write_text(SIM0 "mode", "default"), -EBUSY);
}
END_TEST

START_TEST(one_failed_read_loses_nothing)
{
	struct raw_session session;

	make_device("fault=none");
	session = raw_open_one("sim_0", "n");
	sim_set("gpu/n", "add=8");
	sim_set("gpu", "fault=fail");
	raw_assert_reads(&session, 0, XPMU_STATUS_STALE);
	sim_set("gpu", "fault=none");
	raw_assert_reads(&session, 8, XPMU_STATUS_EXACT);
}
END_TEST

START_TEST(the_next_reader_retries_a_source_that_did_not_start)
{
	struct raw_session session;

	make_device("fault=fail");
	ck_assert_int_eq(perf_try_open(perf_attr("sim_0", "n"), -1, 0, -1), -EOPNOTSUPP);
	assert_reason("did not start: its simulated fault is set");
	sim_set("gpu", "fault=none");
	session = raw_open_one("sim_0", "n");
	raw_assert_reads(&session, 0, XPMU_STATUS_EXACT);
}
END_TEST

START_TEST(a_provider_can_vanish_and_return_under_its_readers)
{
	struct xpmu_request request;
	struct raw_session session;
	int event;

	make_device("fault=none");
	request = raw_request("sim_0", "n");
	session = raw_open(&request, 1, (struct xpmu_open){ .period_ns = XPMU_NS_PER_MS });
	event = perf_open(perf_attr("sim_0", "n"), 0, -1, -1);
	sim_set("gpu/n", "add=2");

	sim_unload();
	raw_assert_reads(&session, 2, XPMU_STATUS_GONE);
	ck_assert_uint_eq(perf_count(event), 2);
	ck_assert_int_eq(perf_try_open(perf_attr("sim_0", "n"), 0, -1, -1), -ENODEV);
	ck_assert_str_eq(read_line(SIM0 "state"), "gone");
	do
		raw_read_page(&session);
	while (raw_status(&session, 0) != XPMU_STATUS_GONE);

	/* It comes back with another table, and its register starts elsewhere. */
	sim_load();
	sim_set("gpu/first", "add=7");
	sim_set("gpu/n", "add=12");
	sim_set("gpu", "live=1");
	raw_await_status(&session, 0, XPMU_STATUS_ESTIMATED);
	sim_set("gpu/n", "add=30");
	raw_assert_reads(&session, 32, XPMU_STATUS_ESTIMATED);
	ck_assert_uint_eq(perf_count(event), 32);
	ck_assert_uint_eq(raw_request("sim_0", "first").counter, 1);
}
END_TEST

START_TEST(an_idle_device_is_left_alone)
{
	struct raw_session session;
	uint64_t calls;

	sim_set("gpu/level", "kind=gauge");
	make_device("refresh_ns=1000000");
	ck_assert_uint_eq(sim_get("gpu/calls"), 0);
	session = raw_open_one("sim_0", "level");
	ck_assert_str_eq(read_line(SIM0 "state"), "active");
	raw_close(&session);
	await_line("/sys/kernel/config/xpmu_sim/gpu/started", "0");
	calls = sim_get("gpu/calls");
	usleep(200 * MS);
	ck_assert_uint_eq(sim_get("gpu/calls"), calls);
	ck_assert_str_eq(read_line(SIM0 "state"), "idle");
}
END_TEST

START_TEST(sysfs_counts_from_its_first_read)
{
	make_device("refresh_ns=10000000000");
	ck_assert_str_eq(read_line(SIM0 "counters/n/value"), "0 exact");
	sim_set("gpu/n", "add=6");
	ck_assert_str_eq(read_line(SIM0 "counters/n/value"), "6 exact");
	await_line(SIM0 "state", "idle");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("safe mode");
	TCase *tcase = sim_tcase("safe_mode");

	tcase_add_test(tcase, an_unlisted_device_is_never_touched);
	tcase_add_loop_test(tcase, the_administrator_can_unblock_a_device, 0,
			    XPMU_COUNT(overrides));
	tcase_add_test(tcase, a_bad_allowlist_edit_changes_nothing);
	tcase_add_test(tcase, the_allowlist_takes_4000_bytes_of_additions);
	tcase_add_test(tcase, a_session_forces_only_while_it_is_open);
	tcase_add_loop_test(tcase, switches_act_at_once_on_perf_and_ioctl, 0, XPMU_COUNT(switches));
	tcase_add_test(tcase, a_toggle_pauses_a_cpu_counter);
	tcase_add_test(tcase, a_task_counter_that_opens_disabled_counts_once_enabled);
	tcase_add_loop_test(tcase, a_forced_device_that_misbehaves_is_quarantined_alone, 0,
			    XPMU_COUNT(misbehaviours));
	tcase_add_test(tcase, a_hung_source_is_stale_before_it_is_quarantined);
	tcase_add_test(tcase, one_failed_read_loses_nothing);
	tcase_add_test(tcase, the_next_reader_retries_a_source_that_did_not_start);
	tcase_add_test(tcase, a_provider_can_vanish_and_return_under_its_readers);
	tcase_add_test(tcase, an_idle_device_is_left_alone);
	tcase_add_test(tcase, sysfs_counts_from_its_first_read);
	suite_add_tcase(suite, tcase);
	return suite;
}
