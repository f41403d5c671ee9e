// SPDX-License-Identifier: GPL-2.0-or-later
/* Sessions on devices that run in process. */
#include <glob.h>
#include <poll.h>
#include <pthread.h>

#include "tests/support/fake_gpu.h"
#include "tests/support/reader.h"

#define MS XPMU_NS_PER_MS
#define SHORTEST_NS (10 * XPMU_NS_PER_US)
#define DAY_NS (86400 * XPMU_NS_PER_S)
#define LONGEST_RING (1U << 24)

static struct fake_gpu *const gpu = &fake_gpus[0];
static struct xpmu_context *context;
static struct reader reader;

static void setup(void)
{
	context = fake_context(XPMU_CONTEXT_NO_MODULE);
}

static size_t count_threads(void)
{
	glob_t tasks;
	size_t count;

	ck_assert_int_eq(glob("/proc/self/task/*", 0, NULL, &tasks), 0);
	count = tasks.gl_pathc;
	globfree(&tasks);
	return count;
}

START_TEST(readers_share_a_device_and_leave_nothing_running)
{
	struct reader second;

	gpu->raw[FAKE_JOBS] = 1000;
	reader_open(&reader, context, "sim_0.jobs,sim_0.energy,sim_0.absent");
	gpu->raw[FAKE_JOBS] += 5;
	gpu->raw[FAKE_ENERGY] += 1500;
	reader_open(&second, context, "sim_0.jobs");
	gpu->raw[FAKE_JOBS] += 7;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 12);
	ck_assert_double_eq(reader.total[0].counted, 1);
	ck_assert_double_eq(reader.total[1].value, 1.5);
	assert_missing(reader.total[2], UNSUPPORTED);
	xpmu_session_close(reader.session);

	reader_step(&second);
	assert_value(second.total[0], EXACT, 7);
	ck_assert_int_eq(gpu->stops, 0);
	xpmu_session_close(second.session);
	ck_assert_int_eq(gpu->starts, 1);
	ck_assert_int_eq(gpu->stops, 1);
	ck_assert_int_eq(fake_gpus[1].starts, 0);
	ck_assert(!gpu->saw_open_signal);
	eventually(count_threads() == 1);

	gpu->raw[FAKE_JOBS] = 3;
	reader_open(&reader, context, "sim_0.jobs");
	gpu->raw[FAKE_JOBS]++;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 1);
	xpmu_session_close(reader.session);
	xpmu_context_close(context);
	eventually(gpu->releases == 1);
}
END_TEST

/* The refresh period is a minute, so only polling against wraps can get this right. */
START_TEST(wraps_between_reads_are_counted)
{
	__u64 start_ns;

	reader_open(&reader, context, "sim_0.narrow");
	reader_step(&reader);
	start_ns = reader.previous.sample.time_ns;
	usleep(3100000);
	reader_step(&reader);
	ck_assert_int_eq(reader.last[0].status, XPMU_STATUS_EXACT);
	ck_assert_double_eq_tol(reader.last[0].value,
				(double)(reader.previous.sample.time_ns - start_ns) / 1000, 300000);
}
END_TEST

START_TEST(a_gauge_gives_its_mean)
{
	double low_ns, high_ns;
	__u64 start_ns;

	gpu->raw[FAKE_CLOCK] = 1000;
	reader_open(&reader, context, "sim_0.clock");
	reader_step(&reader);
	start_ns = reader.previous.sample.time_ns;
	usleep(600000);
	reader_step(&reader);
	ck_assert_double_eq(reader.last[0].value, 1000);

	gpu->raw[FAKE_CLOCK] = 2000;
	reader_step(&reader);
	low_ns = (double)(reader.previous.sample.time_ns - start_ns);
	usleep(200000);
	reader_step(&reader);
	high_ns = (double)(reader.previous.sample.time_ns - start_ns) - low_ns;
	assert_value(reader.last[0], EXACT, 2000);
	ck_assert_uint_eq(reader.previous.sample.values[0], 2000);
	ck_assert_double_eq_tol(reader.total[0].value, 1000 + 1000 * high_ns / (low_ns + high_ns),
				100);
}
END_TEST

START_TEST(an_interval_has_its_own_status)
{
	union reader_sample now;

	gpu->raw[FAKE_JOBS] = 1000;
	reader_open(&reader, context, "sim_0.jobs");
	gpu->raw[FAKE_JOBS] = 4;
	reader_step(&reader);
	assert_value(reader.last[0], ESTIMATED, 4);
	gpu->raw[FAKE_JOBS] += 2;
	reader_step(&reader);
	assert_value(reader.last[0], EXACT, 2);
	assert_value(reader.total[0], ESTIMATED, 6);

	ck_assert_int_eq(xpmu_session_read(reader.session, &now.sample, 0), 0);
	xpmu_session_interval(reader.session, &reader.previous.sample, &now.sample, reader.last);
	assert_value(reader.last[0], STALE, 0);

	gpu->status = XPMU_STATUS_ASLEEP;
	reader_step(&reader);
	reader_step(&reader);
	assert_missing(reader.last[0], ASLEEP);
	assert_value(reader.total[0], ASLEEP, 6);

	gpu->raw[FAKE_JOBS] += 1000000;
	gpu->status = XPMU_STATUS_EXACT;
	reader_step(&reader);
	gpu->raw[FAKE_JOBS]++;
	reader_step(&reader);
	assert_value(reader.last[0], EXACT, 1);
	assert_value(reader.total[0], ESTIMATED, 7);
	ck_assert_double_lt(reader.total[0].counted, 1);
}
END_TEST

START_TEST(safe_mode_decides_what_is_touched)
{
	reader_open(&reader, context, "sim_2.jobs");
	reader_step(&reader);
	assert_missing(reader.total[0], BLOCKED);
	assert_says(reader_reason(&reader, 0), "sim/sim/unlisted/ is not on the allowlist");
	ck_assert_int_eq(xpmu_counter_status(xpmu_session_counter(reader.session, 0)),
			 XPMU_STATUS_BLOCKED);

	reader_open(&reader, context, "sim_0.jobs,task-clock", .mode = XPMU_MODE_OFF);
	reader_step(&reader);
	assert_missing(reader.total[0], DISABLED);
	assert_missing(reader.total[1], DISABLED);
	ck_assert_int_eq(gpu->starts + gpu->reads + fake_gpus[2].starts + fake_gpus[2].reads, 0);

	reader_open(&reader, context, "sim_2.jobs", .mode = XPMU_MODE_FORCE);
	fake_gpus[2].raw[FAKE_JOBS] = 9;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 9);
}
END_TEST

static const struct {
	int start_error, read_error;
	__u64 raw;
	bool hangs;
	enum xpmu_status status;
	const char *reason;
} faults[] = {
	{ -EBUSY, 0, 1000, false, XPMU_STATUS_BLOCKED, "did not start: somebody else owns it" },
	{ 0, -EIO, 1000, false, XPMU_STATUS_BLOCKED, "quarantined: Input/output error" },
	{ 0, -ENODEV, 1000, false, XPMU_STATUS_GONE, "the device is gone" },
	{ 0, 0, 999, false, XPMU_STATUS_BLOCKED, "quarantined: jobs ran backwards" },
	{ 0, 0, ~0ULL, false, XPMU_STATUS_BLOCKED, "quarantined: jobs counted impossibly fast" },
	{ 0, 0, 1000, true, XPMU_STATUS_BLOCKED, "quarantined: the source hung" },
};

START_TEST(a_bad_source_is_left_alone_while_others_count)
{
	int reads;

	gpu->raw[FAKE_JOBS] = 1000;
	gpu->start_error = faults[_i].start_error;
	reader_open(&reader, context, "sim_0.jobs,sim_1.jobs");
	gpu->raw[FAKE_JOBS] = faults[_i].raw;
	gpu->read_error = faults[_i].read_error;
	gpu->hangs = faults[_i].hangs;
	eventually(reader_step(&reader) == faults[_i].status);
	assert_says(reader_reason(&reader, 0), faults[_i].reason);

	reads = gpu->reads;
	fake_gpus[1].raw[FAKE_JOBS] = 8;
	reader_step(&reader);
	ck_assert_double_nan(reader.last[0].value);
	assert_value(reader.last[1], EXACT, 8);
	ck_assert_int_eq(gpu->reads, reads);

	xpmu_session_close(reader.session);
	xpmu_context_close(context);
	eventually(fake_gpus[1].releases == 1);
	ck_assert_int_eq(gpu->releases, !faults[_i].hangs);
	gpu->hangs = false;
	eventually(gpu->releases == 1);
	ck_assert_int_eq(gpu->stops, !faults[_i].start_error);
}
END_TEST

START_TEST(the_next_reader_retries_a_source_that_did_not_start)
{
	struct xpmu_counter *counter;

	gpu->start_error = -EBUSY;
	reader_open(&reader, context, "sim_0.jobs");
	eventually(reader_step(&reader) == XPMU_STATUS_BLOCKED);
	counter = xpmu_session_counter(reader.session, 0);
	xpmu_session_close(reader.session);
	ck_assert_int_eq(xpmu_counter_status(counter), XPMU_STATUS_EXACT);

	gpu->start_error = 0;
	reader_open(&reader, context, "sim_0.jobs");
	gpu->raw[FAKE_JOBS] = 5;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 5);
	ck_assert_str_eq(reader_reason(&reader, 0), "");
}
END_TEST

START_TEST(one_failure_is_stale_and_loses_nothing)
{
	reader_open(&reader, context, "sim_0.jobs");
	gpu->raw[FAKE_JOBS] = 5;
	gpu->read_error = -EIO;
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_STALE);
	assert_says(reader_reason(&reader, 0), "the last read failed");
	gpu->read_error = 0;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 5);
	assert_value(reader.last[0], ESTIMATED, 5);
	ck_assert_str_eq(reader_reason(&reader, 0), "");
}
END_TEST

START_TEST(a_hung_release_does_not_stall_closing)
{
	ck_assert_ptr_nonnull(xpmu_context_device(context, 0));
	gpu->release_hangs = true;
	xpmu_context_close(context);
	ck_assert_int_eq(gpu->releases, 0);
}
END_TEST

START_TEST(task_counters_are_told_their_target)
{
	reader_open(&reader, context, "sim_0.own_jobs", .pid = getppid());
	ck_assert_int_eq(gpu->target, getppid());
	xpmu_session_close(reader.session);
	ck_assert_int_eq(gpu->open_tasks, 0);

	reader_open(&reader, context, "sim_0.own_jobs,sim_0.jobs");
	ck_assert_int_eq(gpu->target, getpid());
	ck_assert_int_eq(gpu->open_tasks, 1);
	gpu->raw[FAKE_OWN_JOBS] = 2;
	gpu->raw[FAKE_JOBS] = 3;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 2);
	assert_value(reader.total[1], EXACT, 3);

	reader_open(&reader, context, "sim_0.own_jobs", .flags = XPMU_SESSION_ALL_TASKS);
	ck_assert_int_eq(gpu->target, 0);
}
END_TEST

START_TEST(every_period_is_in_the_ring_or_counted_lost)
{
	union reader_sample samples[20], latest;

	reader_open(&reader, context, "sim_0.jobs", .period_ns = MS, .ring_samples = 7);
	eventually(xpmu_session_lost(reader.session) > 20);
	reader_drain(&reader, samples, XPMU_COUNT(samples));
	ck_assert_uint_gt(samples[8].sample.tick, 8 + 20);
	ck_assert_uint_ge(xpmu_session_lost(reader.session) + 20, samples[19].sample.tick);

	ck_assert_int_eq(xpmu_session_latest(reader.session, &latest.sample), 0);
	ck_assert_uint_ge(latest.sample.tick, samples[19].sample.tick);
	ck_assert_uint_lt(xpmu_sample_age_ns(&latest.sample),
			  xpmu_sample_age_ns(&samples[0].sample));
	xpmu_session_close(reader.session);
	eventually(count_threads() == 1);
}
END_TEST

START_TEST(the_descriptor_waits_for_enough_samples)
{
	struct pollfd ring = { .events = POLLIN };
	union reader_sample samples[64];

	reader_open(&reader, context, "sim_0.jobs", .period_ns = 20 * MS, .ring_samples = 64,
		    .wakeup_samples = 10);
	ring.fd = xpmu_session_fd(reader.session);
	for (int round = 0; round < 2; round++) {
		ck_assert_int_eq(poll(&ring, 1, 30000), 1);
		ck_assert_int_ge(xpmu_session_drain(reader.session, samples, 64), 10);
	}
}
END_TEST

/* The source sets both counters at once, so a torn sample would show them apart. */
static void *watch_latest(void *argument)
{
	union reader_sample latest;

	do {
		if (xpmu_session_latest(reader.session, &latest.sample) ||
		    latest.sample.values[0] != latest.sample.values[1])
			return argument;
	} while (latest.sample.tick < 5000 || !latest.sample.values[0]);
	return NULL;
}

START_TEST(the_latest_sample_advances_whole)
{
	pthread_t thread;
	void *torn;

	gpu->refresh_ns = MS;
	reader_open(&reader, context, "sim_0.narrow,{sim_0.narrow}", .period_ns = MS / 20,
		    .flags = XPMU_SESSION_VALUES_ONLY);
	ck_assert_uint_eq(xpmu_session_sample_size(reader.session), 40);
	ck_assert_int_eq(pthread_create(&thread, NULL, watch_latest, &reader), 0);
	ck_assert_ptr_null(watch_latest(&reader));
	pthread_join(thread, &torn);
	ck_assert_ptr_null(torn);
	ck_assert_int_eq(xpmu_session_fd(reader.session), -EINVAL);
}
END_TEST

static const struct {
	struct xpmu_session_options options;
	int error;
} bad_options[] = {
	{ { .flags = 1U << 31 }, EINVAL },
	{ { .mode = XPMU_MODE_OFF + 1 }, EINVAL },
	{ { .flags = XPMU_SESSION_ALL_TASKS, .pid = 1 }, EINVAL },
	{ { .pid = 0x7fffffff }, ESRCH },
	{ { .ring_samples = 8 }, EINVAL },
	{ { .period_ns = 1 }, ERANGE },
	{ { .period_ns = SHORTEST_NS - 1 }, ERANGE },
	{ { .period_ns = DAY_NS + 1 }, ERANGE },
	{ { .period_ns = MS, .ring_samples = LONGEST_RING + 1 }, E2BIG },
	{ { .period_ns = MS, .ring_samples = ~0U }, E2BIG },
	{ { .period_ns = MS, .ring_samples = 8, .wakeup_samples = 9 }, EINVAL },
};

START_TEST(bad_options_are_refused)
{
	ck_assert_int_eq(reader_try(&reader, context, "sim_0.jobs", bad_options[_i].options),
			 -bad_options[_i].error);
	ck_assert_int_eq(gpu->starts, gpu->stops);
}
END_TEST

START_TEST(the_timer_reaches_its_limits)
{
	struct xpmu_session_options longest = { .flags = XPMU_SESSION_VALUES_ONLY,
						.period_ns = DAY_NS,
						.ring_samples = LONGEST_RING };

	reader_open(&reader, context, "sim_0.jobs", .period_ns = SHORTEST_NS);
	xpmu_session_close(reader.session);
	ck_assert_int_eq(reader_try(&reader, context, "sim_0.jobs", longest), 0);
	xpmu_session_close(reader.session);
	/* With details, two counters make that ring over 1 GiB. */
	longest.flags = 0;
	ck_assert_int_eq(reader_try(&reader, context, "sim_0.jobs,sim_0.energy", longest), -EDQUOT);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("lib_sessions");
	TCase *tcase = tcase_create("sessions");

	tcase_add_checked_fixture(tcase, setup, NULL);
	tcase_add_test(tcase, readers_share_a_device_and_leave_nothing_running);
	tcase_add_test(tcase, wraps_between_reads_are_counted);
	tcase_add_test(tcase, a_gauge_gives_its_mean);
	tcase_add_test(tcase, an_interval_has_its_own_status);
	tcase_add_test(tcase, safe_mode_decides_what_is_touched);
	tcase_add_loop_test(tcase, a_bad_source_is_left_alone_while_others_count, 0,
			    XPMU_COUNT(faults));
	tcase_add_test(tcase, the_next_reader_retries_a_source_that_did_not_start);
	tcase_add_test(tcase, one_failure_is_stale_and_loses_nothing);
	tcase_add_test(tcase, a_hung_release_does_not_stall_closing);
	tcase_add_test(tcase, task_counters_are_told_their_target);
	tcase_add_test(tcase, every_period_is_in_the_ring_or_counted_lost);
	tcase_add_test(tcase, the_descriptor_waits_for_enough_samples);
	tcase_add_test(tcase, the_latest_sample_advances_whole);
	tcase_add_test(tcase, the_timer_reaches_its_limits);
	tcase_add_loop_test(tcase, bad_options_are_refused, 0, XPMU_COUNT(bad_options));
	suite_add_tcase(suite, tcase);
	return suite;
}
