// SPDX-License-Identifier: GPL-2.0-or-later
/* The drm provider on the real scheduler, with jobs from tests/modules/xpmu_sched_test.c. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/sim.h"
#include "xpmu.h"

#define GPU "xpmu_sched_test"
#define RING_DEPTH 4
#define MAX_JOBS 8192
#define MAX_RINGS 128
#define HOLD_NS (100 * XPMU_NS_PER_MS)

struct reader {
	struct xpmu_context *context;
	struct xpmu_session *session;
	struct xpmu_sample *sample;
};

#define assert_count(reader, name, expected)                                          \
	do {                                                                          \
		ck_assert_str_eq(xpmu_status_name(status_of(reader, name)), "exact"); \
		ck_assert_uint_eq(value_of(reader, name), expected);                  \
	} while (0)

#define assert_status(reader, name, expected) \
	ck_assert_str_eq(xpmu_status_name(status_of(reader, name)), expected)

__attribute__((format(printf, 2, 3))) static void command(int gpu, const char *format, ...)
{
	char path[128], text[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	snprintf(path, sizeof(path), "/sys/devices/platform/" GPU ".%d/command", gpu);
	write_text(path, text);
}

static void hold(void)
{
	usleep(HOLD_NS / XPMU_NS_PER_US);
}

/* A ring's counters follow its first job by a moment. */
static void await_counter(const char *name)
{
	for (int tries = 0;; tries++) {
		struct xpmu_context *context;
		struct xpmu_counter *counter;
		bool present;

		ck_assert_int_eq(xpmu_context_open(NULL, &context), 0);
		present = !xpmu_counter_find(context, name, &counter) &&
			  xpmu_counter_status(counter) == XPMU_STATUS_EXACT;
		xpmu_context_close(context);
		if (present)
			return;
		ck_assert_msg(tries < 300, "%s did not appear", name);
		hold();
	}
}

static struct reader open_reader(const char *counters)
{
	struct xpmu_session_options options = { .size = sizeof(options),
						.flags = XPMU_SESSION_INHERIT };
	struct xpmu_selection *selection;
	struct reader reader;

	ck_assert_msg(!xpmu_context_open(NULL, &reader.context) &&
			      !xpmu_selection_new(reader.context, &selection) &&
			      !xpmu_selection_parse(selection, counters) &&
			      !xpmu_session_open(selection, &options, &reader.session),
		      "%s", xpmu_error());
	xpmu_selection_free(selection);
	reader.sample = malloc(xpmu_session_sample_size(reader.session));
	ck_assert_int_eq(xpmu_session_read(reader.session, reader.sample, XPMU_READ_FRESH), 0);
	return reader;
}

static void close_reader(struct reader reader)
{
	free(reader.sample);
	xpmu_session_close(reader.session);
	xpmu_context_close(reader.context);
}

/* Takes a sample, and returns the counter's place in it. */
static size_t sample(struct reader reader, const char *name)
{
	ck_assert_int_eq(xpmu_session_read(reader.session, reader.sample, XPMU_READ_FRESH), 0);
	for (size_t i = 0; i < xpmu_session_count(reader.session); i++) {
		if (!strcmp(xpmu_counter_name(xpmu_session_counter(reader.session, i)), name))
			return i;
	}
	ck_abort_msg("%s is not being read", name);
}

static __u64 value_of(struct reader reader, const char *name)
{
	size_t index = sample(reader, name);

	return reader.sample->values[index];
}

static enum xpmu_status status_of(struct reader reader, const char *name)
{
	return xpmu_sample_status(reader.session, reader.sample, sample(reader, name));
}

static void assert_between(struct reader reader, const char *name, __u64 low, __u64 high)
{
	__u64 value = value_of(reader, name);

	ck_assert_msg(value >= low && value <= high, "%s is %llu, not from %llu to %llu", name,
		      value, low, high);
}

static void assert_idle(struct reader reader)
{
	__u64 busy_ns = value_of(reader, "drm_0.busy_ns");

	hold();
	ck_assert_uint_eq(value_of(reader, "drm_0.busy_ns"), busy_ns);
	assert_count(reader, "drm_0.jobs_in_flight", 0);
}

static void assert_jobs(struct reader reader, __u64 submitted, __u64 done, __u64 failed)
{
	assert_count(reader, "drm_0.jobs", submitted);
	assert_count(reader, "drm_0.jobs_done", done);
	assert_count(reader, "drm_0.jobs_failed", failed);
}

START_TEST(counts_each_gpu_apart)
{
	struct reader reader = open_reader("drm_0,drm_1");

	command(0, "submit gfx 10");
	command(1, "submit gfx 3");
	assert_jobs(reader, 10, 0, 0);
	assert_count(reader, "drm_0.jobs_in_flight", RING_DEPTH);
	assert_count(reader, "drm_1.jobs_in_flight", 3);
	command(0, "finish gfx 10");
	assert_jobs(reader, 10, 10, 0);
	assert_idle(reader);
	assert_count(reader, "drm_1.jobs", 3);
	assert_count(reader, "drm_1.jobs_done", 0);
	close_reader(reader);
}
END_TEST

START_TEST(busy_time_is_a_union_and_latency_a_sum)
{
	struct reader reader = open_reader("drm_0");
	__u64 start_ns, elapsed_ns;

	hold();
	start_ns = xpmu_clock_ns();
	/* Two of these only wait, which is latency all the same. */
	command(0, "submit gfx 6");
	command(0, "submit dma 2");
	hold();
	assert_between(reader, "drm_0.busy_ns", HOLD_NS, XPMU_U64_MAX);
	assert_count(reader, "drm_0.latency_ns", 0);
	command(0, "finish gfx 6");
	command(0, "finish dma 2");
	elapsed_ns = xpmu_clock_ns() - start_ns;

	assert_idle(reader);
	assert_between(reader, "drm_0.busy_ns", HOLD_NS, elapsed_ns);
	assert_between(reader, "drm_0.latency_ns", 8 * HOLD_NS, 8 * elapsed_ns);
	assert_status(reader, "drm_0.busy_ns", "exact");
	assert_status(reader, "drm_0.latency_ns", "exact");
	close_reader(reader);
}
END_TEST

START_TEST(rings_are_counted_by_name)
{
	static const char *const rings[] = { "gfx_0.0.0", "GFX-0-0-0", "pan_js#0", "pan_js#1" };
	struct reader reader = open_reader("drm_0.jobs");

	for (size_t i = 0; i < XPMU_COUNT(rings); i++) {
		command(0, "submit %s 1", rings[i]);
		command(0, "finish %s 1", rings[i]);
	}
	assert_count(reader, "drm_0.jobs", XPMU_COUNT(rings));
	close_reader(reader);
	await_counter("drm_0.ring_pan_js_latency_ns");

	reader = open_reader("drm_0");
	for (size_t i = 0; i < XPMU_COUNT(rings); i++)
		command(0, "submit %s %zu", rings[i], i + 1);
	command(0, "finish gfx_0.0.0 1");
	assert_count(reader, "drm_0.ring_gfx_0_0_0_jobs", 1);
	assert_count(reader, "drm_0.ring_gfx_0_0_0_2_jobs", 2);
	assert_count(reader, "drm_0.ring_pan_js_jobs", 3 + 4);
	assert_count(reader, "drm_0.ring_pan_js_jobs_in_flight", 3 + 4);
	assert_count(reader, "drm_0.ring_gfx_0_0_0_jobs_done", 1);
	assert_jobs(reader, 10, 1, 0);

	__u64 busy_ns = value_of(reader, "drm_0.ring_gfx_0_0_0_busy_ns");

	hold();
	assert_count(reader, "drm_0.ring_gfx_0_0_0_busy_ns", busy_ns);
	assert_between(reader, "drm_0.ring_pan_js_busy_ns", HOLD_NS, XPMU_U64_MAX);
	close_reader(reader);
}
END_TEST

START_TEST(attaching_mid_job)
{
	struct reader reader;
	__u64 start_ns;

	command(0, "submit gfx 6");
	start_ns = xpmu_clock_ns();
	reader = open_reader("drm_0");
	hold();
	command(0, "finish gfx 6");

	assert_jobs(reader, 0, 6, 0);
	assert_idle(reader);
	assert_between(reader, "drm_0.busy_ns", HOLD_NS, xpmu_clock_ns() - start_ns);
	assert_between(reader, "drm_0.latency_ns", 6 * HOLD_NS, 6 * (xpmu_clock_ns() - start_ns));
	assert_status(reader, "drm_0.latency_ns", "estimated");
	close_reader(reader);
}
END_TEST

START_TEST(busy_time_that_was_read_as_idle_is_estimated)
{
	struct reader reader;

	command(0, "submit gfx 1");
	reader = open_reader("drm_0.busy_ns");
	hold();
	sample(reader, "drm_0.busy_ns");
	command(0, "finish gfx 1");
	assert_status(reader, "drm_0.busy_ns", "estimated");
	close_reader(reader);
}
END_TEST

START_TEST(leaving_mid_job_leaves_nothing_behind)
{
	struct reader reader = open_reader("drm_0");

	command(0, "submit gfx 6");
	close_reader(reader);
	command(0, "finish gfx 6");
	reader = open_reader("drm_0");
	assert_idle(reader);
	assert_count(reader, "drm_0.busy_ns", 0);
	assert_jobs(reader, 0, 0, 0);
	close_reader(reader);
}
END_TEST

static const struct {
	const char *command;
	__u64 submitted, done, failed;
} endings[] = {
	{ "kill gfx", 10, RING_DEPTH, 10 - RING_DEPTH },
	{ "fail gfx 10", 10, 0, 10 },
	{ "drop gfx", 3, 0, 3 },
};

START_TEST(jobs_that_end_badly)
{
	struct reader reader = open_reader("drm_0");

	command(0, "submit gfx %llu", endings[_i].submitted);
	command(0, "%s", endings[_i].command);
	assert_jobs(reader, endings[_i].submitted, endings[_i].done, endings[_i].failed);
	assert_idle(reader);
	if (!endings[_i].done)
		assert_count(reader, "drm_0.latency_ns", 0);
	close_reader(reader);
}
END_TEST

START_TEST(a_resubmitted_job_counts_once)
{
	struct reader reader = open_reader("drm_0");

	command(0, "submit gfx 6");
	command(0, "reset gfx");
	assert_jobs(reader, 6, 0, 0);
	assert_count(reader, "drm_0.jobs_in_flight", RING_DEPTH);
	command(0, "finish gfx 6");
	assert_jobs(reader, 6, 6, 0);
	assert_idle(reader);
	close_reader(reader);
}
END_TEST

START_TEST(too_many_jobs_are_reported)
{
	struct reader reader = open_reader("drm_0"), later;

	command(0, "submit gfx %d", MAX_JOBS);
	assert_jobs(reader, MAX_JOBS, 0, 0);
	command(0, "submit dma 10");
	assert_count(reader, "drm_0.jobs", MAX_JOBS + 10);
	assert_status(reader, "drm_0.jobs_in_flight", "saturated");
	assert_status(reader, "drm_0.busy_ns", "saturated");
	command(0, "finish dma 10");
	command(0, "kill gfx");
	ck_assert_uint_eq(value_of(reader, "drm_0.jobs_done"), RING_DEPTH + 10);
	assert_status(reader, "drm_0.latency_ns", "saturated");
	assert_idle(reader);

	later = open_reader("drm_0");
	command(0, "submit dma 2");
	command(0, "finish dma 2");
	assert_jobs(later, 2, 2, 0);
	assert_status(later, "drm_0.busy_ns", "exact");
	close_reader(later);
	close_reader(reader);
}
END_TEST

START_TEST(rings_past_the_limit_count_for_the_gpu)
{
	struct reader reader = open_reader("drm_0.jobs,drm_0.jobs_in_flight");

	for (int i = 0; i < MAX_RINGS + 1; i++)
		command(0, "submit r%d 1", i);
	assert_count(reader, "drm_0.jobs", MAX_RINGS + 1);
	assert_count(reader, "drm_0.jobs_in_flight", MAX_RINGS + 1);
	await_counter("drm_0.ring_r127_latency_ns");
	ck_assert_int_ne(access("/sys/class/xpmu/drm_0/counters/ring_r128_jobs", F_OK), 0);
	close_reader(reader);
}
END_TEST

static void reap(pid_t pid)
{
	int status;

	ck_assert_int_eq(waitpid(pid, &status, 0), pid);
	ck_assert_int_eq(status, 0);
}

START_TEST(task_jobs_are_the_targets_and_its_childrens)
{
	struct reader reader;
	pid_t stranger, child;
	int go[2];
	char byte;

	ck_assert_int_eq(pipe(go), 0);
	stranger = fork();
	if (!stranger) {
		if (read(go[0], &byte, 1) == 1)
			command(0, "submit gfx 100");
		_exit(0);
	}
	reader = open_reader("drm_0.jobs,drm_0.task_jobs,drm_1.task_jobs");
	command(0, "submit gfx 1");
	child = fork();
	if (!child) {
		command(0, "submit gfx 10");
		_exit(0);
	}
	ck_assert_int_eq(write(go[1], "", 1), 1);
	reap(child);
	reap(stranger);

	assert_count(reader, "drm_0.jobs", 111);
	assert_count(reader, "drm_0.task_jobs", 11);
	assert_count(reader, "drm_1.task_jobs", 0);
	close_reader(reader);
}
END_TEST

static void set_bound(const char *gpu, bool bound)
{
	write_text(bound ? "/sys/bus/platform/drivers/" GPU "/bind" :
			   "/sys/bus/platform/drivers/" GPU "/unbind",
		   gpu);
}

START_TEST(a_gpu_goes_and_comes_back)
{
	struct reader reader = open_reader("drm_0,drm_1.jobs");

	command(0, "submit gfx 6");
	set_bound(GPU ".0", false);
	assert_status(reader, "drm_0.jobs", "gone");
	command(1, "submit gfx 1");
	set_bound(GPU ".0", true);
	assert_idle(reader);
	command(0, "submit gfx 2");
	ck_assert_uint_eq(value_of(reader, "drm_0.jobs"), 6 + 2);
	assert_status(reader, "drm_0.jobs", "estimated");
	assert_count(reader, "drm_1.jobs", 1);
	close_reader(reader);
}
END_TEST

static void load(void)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	ck_assert_int_eq(system("modprobe " GPU), 0);
	write_text("/sys/class/xpmu/drm_0/mode", "force");
	write_text("/sys/class/xpmu/drm_1/mode", "force");
}

static void forget_rings(void)
{
	set_bound(GPU ".0", false);
	set_bound(GPU ".0", true);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("drm");
	TCase *tcase = tcase_create("scheduler");

	tcase_set_timeout(tcase, 120);
	tcase_add_unchecked_fixture(tcase, load, NULL);
	tcase_add_checked_fixture(tcase, forget_rings, NULL);
	tcase_add_test(tcase, counts_each_gpu_apart);
	tcase_add_test(tcase, busy_time_is_a_union_and_latency_a_sum);
	tcase_add_test(tcase, rings_are_counted_by_name);
	tcase_add_test(tcase, attaching_mid_job);
	tcase_add_test(tcase, busy_time_that_was_read_as_idle_is_estimated);
	tcase_add_test(tcase, leaving_mid_job_leaves_nothing_behind);
	tcase_add_loop_test(tcase, jobs_that_end_badly, 0, XPMU_COUNT(endings));
	tcase_add_test(tcase, a_resubmitted_job_counts_once);
	tcase_add_test(tcase, too_many_jobs_are_reported);
	tcase_add_test(tcase, task_jobs_are_the_targets_and_its_childrens);
	tcase_add_test(tcase, a_gpu_goes_and_comes_back);
	tcase_add_test(tcase, rings_past_the_limit_count_for_the_gpu);
	suite_add_tcase(suite, tcase);
	return suite;
}
