// SPDX-License-Identifier: GPL-2.0-or-later
/* The perf provider, against the PMUs of tests/modules/xpmu_fake_intel.c. */
#include <fcntl.h>
#include <stdlib.h>

#include "tests/support/fake_sysfs.h"
#include "userspace/lib/providers/perf_sysfs.h"

extern const struct xpmu_provider xpmu_perf_provider;

#define PMUS "/sys/bus/event_source/devices"
#define PARAMETERS "/sys/module/xpmu_fake_intel/parameters"
#define NOBODY 65534

static struct fake_card card;
static struct xpmu_context *context;
static struct reader reader;
static char pmu[128];
static int work_fd, events_fd;

static void load_module(void)
{
	ck_assert_int_eq(system("modprobe xpmu_fake_intel"), 0);
}

static void set_work(int work)
{
	ck_assert_int_gt(dprintf(work_fd, "%d\n", work), 0);
}

static long open_xe_events(void)
{
	char text[16] = "";

	ck_assert_int_gt(pread(events_fd, text, sizeof(text) - 1, 0), 0);
	return strtol(text, NULL, 10);
}

static void add_gpu(const char *address, const char *driver, const char *name)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	char real[64];
	long long type;

	snprintf(real, sizeof(real), "fake_%s/type", driver);
	ck_assert_int_eq(xpmu_sysfs_read_number(PMUS, real, &type), 0);
	work_fd = open(PARAMETERS "/work", O_WRONLY | O_CLOEXEC);
	events_fd = open(PARAMETERS "/xe_events", O_RDONLY | O_CLOEXEC);
	set_work(5);
	fake_machine_enter();
	card = fake_card_add(address, driver, "8086:56a0");
	snprintf(pmu, sizeof(pmu), PMUS "/%s", name);
	fake_printf(pmu, "type", "%lld\n", type);
	fake_printf(pmu, "cpumask", "%ld\n", cpus - 1);
	context = fake_machine_context(&xpmu_perf_provider);
}

static void add_event(const char *name, const char *terms, const char *unit)
{
	char file[64];

	snprintf(file, sizeof(file), "events/%s", name);
	fake_printf(pmu, file, "%s\n", terms);
	snprintf(file, sizeof(file), "events/%s.unit", name);
	if (unit)
		fake_printf(pmu, file, "%s\n", unit);
}

static void add_i915(bool is_integrated)
{
	if (is_integrated)
		add_gpu("0000:00:02.0", "i915", "i915");
	else
		add_gpu("0000:03:00.0", "i915", "i915_0000_03_00.0");
	fake_printf(pmu, "format/i915_eventid", "config:0-20\n");
	add_event("rcs0-busy", "config=0x0", "ns");
	add_event("rcs0-wait", "config=0x1", "ns");
	add_event("vcs1-busy", "config=0x2010", "ns");
	add_event("actual-frequency-gt0", "config=0x100000", "M");
	add_event("interrupts", "config=0x100002", NULL);
	add_event("rc6-residency-gt1", "config=0x1000000000100003", "ns");
}

static void add_xe(void)
{
	add_gpu("0000:00:02.0", "xe", "xe_0000_00_02.0");
	fake_printf(card.dir, "tile0/gt0/engines/rcs/job_timeout_ms", "5000\n");
	fake_printf(card.dir, "tile0/gt1/engines/vcs/job_timeout_ms", "5000\n");
	fake_printf(pmu, "format/gt", "config:60-63\n");
	fake_printf(pmu, "format/engine_class", "config:20-27\n");
	fake_printf(pmu, "format/engine_instance", "config:12-19\n");
	fake_printf(pmu, "format/event", "config:0-11\n");
	add_event("gt-c6-residency", "event=0x01", "ms");
	add_event("engine-active-ticks", "event=0x02", NULL);
	add_event("engine-total-ticks", "event=0x03", NULL);
	add_event("gt-actual-frequency", "event=0x04", "MHz");
}

START_TEST(i915_events_get_xpmus_names)
{
	add_i915(_i);
	fake_card_set_status(&card, "suspended");
	ck_assert_str_eq(fake_counter_names(context, 0),
			 "rcs0_busy_ns actual_cycles_gt0 rc6_residency_ns_gt1 vcs1_busy_ns "
			 "interrupts rcs0_wait_ns");
	reader_open(&reader, context, "rcs0_busy_ns,vcs1_busy_ns,actual_cycles_gt0");
	set_work(8);
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 3);
	assert_value(reader.total[1], EXACT, 3 * 0x2011);
	assert_level(reader.total[2], 3e6 * 0x100001);

	fake_remove(card.dir, "driver");
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_GONE);
}
END_TEST

START_TEST(xe_events_get_their_terms)
{
	add_xe();
	ck_assert_str_eq(
		fake_counter_names(context, 0),
		"graphics_clock_gt0 graphics_clock_gt1 rc6_residency_ns_gt0 rc6_residency_ns_gt1 "
		"rcs_active_ticks_gt0 vcs_active_ticks_gt1 rcs_total_ticks_gt0 "
		"vcs_total_ticks_gt1");
	reader_open(
		&reader, context,
		"graphics_clock_gt1,rc6_residency_ns_gt0,rcs_active_ticks_gt0,vcs_total_ticks_gt1",
		LEVELS);
	set_work(8);
	reader_step(&reader);
	reader_step(&reader);
	assert_level(reader.total[0], 8 * 104);
	assert_level(reader.total[1], 3e6);
	assert_value(reader.total[2], EXACT, 3 * 2);
	assert_value(reader.total[3], EXACT, 3 * (103 + 113));
}
END_TEST

START_TEST(xe_is_held_awake_only_for_a_reader_that_found_it_so)
{
	struct reader second;

	add_xe();
	fake_card_set_status(&card, "suspended");
	reader_open(&reader, context, "graphics_clock_gt0");
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_ASLEEP);
	ck_assert_int_eq(open_xe_events(), 0);
	fake_card_set_status(&card, "active");
	reader_open(&second, context, "vcs_active_ticks_gt1");
	reader_step(&second);
	ck_assert_int_eq(open_xe_events(), 3);
	xpmu_session_close(second.session);
	eventually(open_xe_events() == 1);
	xpmu_session_close(reader.session);
	eventually(open_xe_events() == 0);
}
END_TEST

START_TEST(scales_and_odd_events_come_from_sysfs)
{
	add_xe();
	fake_remove(card.dir, "tile0/gt1");
	add_event("milli", "event=1", "Joules");
	fake_printf(pmu, "events/milli.scale", "1e-3\n");
	add_event("binary", "event=1", "MiB");
	fake_printf(pmu, "events/binary.scale", "0.25\n");
	add_event("refused", "event=0x99", NULL);
	add_event("wide", "event=0x1000", NULL);
	add_event("open", "event=1,port=?", NULL);
	reader_open(&reader, context, "milli,binary,refused,wide,open");
	set_work(1005);
	reader_step(&reader);
	assert_level(reader.total[0], 1);
	assert_level(reader.total[1], 250);
	for (int i = 2; i < 5; i++)
		assert_missing(reader.total[i], UNSUPPORTED);
}
END_TEST

START_TEST(a_format_may_have_gaps)
{
	struct xpmu_perf_part part = { .config1 = 0xf0 };

	add_xe();
	fake_printf(pmu, "format/split", "config1:1,4-5,63\n");
	ck_assert_int_eq(xpmu_pmu_set_term(pmu, "split", 0xd, &part), 0);
	ck_assert_uint_eq(part.config1, 0x80000000000000e2);
	fake_printf(pmu, "format/split", "config:60-64\n");
	ck_assert_int_eq(xpmu_pmu_set_term(pmu, "split", 1, &part), -EINVAL);
}
END_TEST

START_TEST(an_ordinary_user_is_told_what_to_change)
{
	add_i915(true);
	ck_assert_int_eq(setuid(NOBODY), 0);
	assert_says(xpmu_context_note(context, 0)->cause, "perf_event_paranoid");
	reader_open(&reader, context, "rcs0_busy_ns");
	reader_step(&reader);
	assert_missing(reader.total[0], BLOCKED);
	assert_says(reader_reason(&reader, 0), "perf_event_paranoid=0");
}
END_TEST

START_TEST(a_driver_without_a_pmu_gets_a_note)
{
	add_gpu("0000:03:00.0", "xe", "xe_0000_04_00.0");
	assert_says(xpmu_context_note(context, 0)->cause, "has no PMU");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("perf provider");
	TCase *tcase = tcase_create("intel");

	tcase_add_unchecked_fixture(tcase, load_module, NULL);
	tcase_add_loop_test(tcase, i915_events_get_xpmus_names, 0, 2);
	tcase_add_test(tcase, xe_events_get_their_terms);
	tcase_add_test(tcase, xe_is_held_awake_only_for_a_reader_that_found_it_so);
	tcase_add_test(tcase, scales_and_odd_events_come_from_sysfs);
	tcase_add_test(tcase, a_format_may_have_gaps);
	tcase_add_test(tcase, an_ordinary_user_is_told_what_to_change);
	tcase_add_test(tcase, a_driver_without_a_pmu_gets_a_note);
	suite_add_tcase(suite, tcase);
	return suite;
}
