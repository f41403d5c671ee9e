// SPDX-License-Identifier: GPL-2.0-or-later
/* The gx provider against the model of its registers and FIFO. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/gx_metrics.h"
#include "tests/support/perf.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"
#include "uapi/xpmu_gx.h"

#define MODE "/sys/class/xpmu/gx_0/mode"
#define MS XPMU_NS_PER_MS
#define NOBODY 65534

static int model;
/* In counts per millisecond, by metric. */
static uint64_t planted[NR_METRICS];

/* Every selection, and each counter under it, gets a rate 6% above the one before. */
static void plant_rates(void)
{
	struct gx_model_signal signal = {};
	unsigned int rate = 1000;
	uint64_t requests = 0;

	ck_assert_int_eq(raw_ioctl(model, GX_MODEL_UPROOT, NULL), 0);
	for (size_t i = 0; i < NR_METRICS; i++) {
		const struct metric *metric = &metrics[i];

		if (metric->unit == MMIO_06 && metric->code == 5) {
			planted[i] = requests;
			continue;
		}
		if (metric->unit != signal.unit || metric->code != signal.code) {
			rate += rate * 6 / 100;
			signal = (struct gx_model_signal){ metric->unit,
							   metric->code,
							   { 1000 * rate, 3000 * rate } };
			ck_assert_int_eq(raw_ioctl(model, GX_MODEL_PLANT, &signal), 0);
		}
		planted[i] = (uint64_t)rate * (metric->weights[0] + 3 * metric->weights[1]);
		requests += metric->unit == MMIO_06 ? planted[i] : 0;
	}
}

static uint64_t per_ms(const char *name)
{
	size_t i = 0;

	while (strcmp(metrics[i].name, name) != 0)
		i++;
	return planted[i];
}

static struct gx_model_state model_state(void)
{
	struct gx_model_state state;

	ck_assert_int_eq(raw_ioctl(model, GX_MODEL_GET, &state), 0);
	return state;
}

#define model_set(member, value)                                             \
	do {                                                                 \
		struct gx_model_state state = model_state();                 \
		state.member = (value);                                      \
		ck_assert_int_eq(raw_ioctl(model, GX_MODEL_SET, &state), 0); \
	} while (0)

static void work_for_ms(unsigned long ms)
{
	ck_assert_int_eq(ioctl(model, GX_MODEL_RUN, ms * MS), 0);
}

static int become_owner(void)
{
	int owner = open("/dev/xpmu_gx", O_RDWR | O_CLOEXEC);

	return owner < 0 ? -errno : owner;
}

static struct xpmu_gx_fetch fetch_and_emit(int owner, struct xpmu_gx_fetch fetch)
{
	ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_FETCH, &fetch), 0);
	/* The rest of the bytes are zero, and flush the pipe. */
	ck_assert_uint_le(fetch.size, sizeof(fetch.bytes) - 32);
	ck_assert_int_eq(write(model, fetch.bytes, fetch.size + 32), fetch.size + 32);
	ck_assert_int_eq(fsync(model), 0);
	return fetch;
}

static void end_frame(int owner)
{
	if (fetch_and_emit(owner, (struct xpmu_gx_fetch){}).size)
		ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_CONFIRM, NULL), 0);
}

static void sign_off(int owner)
{
	if (fetch_and_emit(owner, (struct xpmu_gx_fetch){ .flags = XPMU_GX_FETCH_LAST }).size)
		ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_CONFIRM, NULL), 0);
	close(owner);
}

static void setup(void)
{
	struct gx_model_state fresh = {};
	cpu_set_t one_cpu;

	/* Emulated CPUs share a clock, so a busy one would delay the other in mid-read. */
	CPU_ZERO(&one_cpu);
	CPU_SET(0, &one_cpu);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), 0);

	if (access(GX_MODEL_PATH, F_OK))
		load_module("xpmu_gx_model");
	model = open(GX_MODEL_PATH, O_RDWR | O_CLOEXEC);
	ck_assert_int_ge(model, 0);
	sign_off(become_owner());
	/* This also waits for the source to stop after the last test. */
	write_text(MODE, "force");
	ck_assert_int_eq(raw_ioctl(model, GX_MODEL_SET, &fresh), 0);
	plant_rates();
}

static void teardown(void)
{
	ck_assert_uint_eq(model_state().violations, 0);
}

static struct raw_session open_named(const char *const *names, size_t count)
{
	struct xpmu_request requests[NR_METRICS];

	for (size_t i = 0; i < count; i++)
		requests[i] = raw_request("gx_0", names[i]);
	return raw_open(requests, count, (struct xpmu_open){ .flags = XPMU_OPEN_DETAILS });
}

#define open_metrics(...) \
	open_named((const char *[]){ __VA_ARGS__ }, XPMU_COUNT(((const char *[]){ __VA_ARGS__ })))

static void await_running(struct raw_session *session, size_t count, uint64_t ms)
{
	for (size_t i = 0; i < count; i++) {
		for (raw_read(session); raw_detail(session, i).running_ns < ms * MS;
		     raw_read(session))
			usleep(50000);
	}
}

/* Returns the error in per cent. */
static double assert_near(const char *name, double value, double expected)
{
	double error = 100 * (value > expected ? value - expected : expected - value) / expected;

	ck_assert_msg(error <= 2, "%s is %.0f, not within 2%% of %.0f", name, value, expected);
	return error;
}

static double assert_planted(const struct raw_session *session, size_t index, const char *name)
{
	ck_assert_int_eq(raw_status(session, index), XPMU_STATUS_ESTIMATED);
	return assert_near(name, (double)raw_value(session, index),
			   (double)per_ms(name) * (double)raw_detail(session, index).enabled_ns /
				   MS);
}

START_TEST(nothing_is_touched_by_default)
{
	struct raw_session session;
	int owner = become_owner();

	write_text(MODE, "default");
	session = raw_open_one("gx_0", "fifo_req");
	raw_assert_reads(&session, 0, XPMU_STATUS_BLOCKED);
	raw_open_one("gx_0", "tc_miss");
	ck_assert_uint_eq(fetch_and_emit(owner, (struct xpmu_gx_fetch){}).size, 0);
	ck_assert_uint_eq(model_state().accesses, 0);
	ck_assert(raw_device("gx_0").flags & XPMU_DEVICE_SIMULATED);
}
END_TEST

START_TEST(perf1_metrics_keep_their_numbers)
{
	ck_assert_uint_eq(raw_device("gx_0").nr_counters, NR_METRICS);
	for (unsigned int i = 0; i <= 21; i++)
		ck_assert_uint_eq(raw_request("gx_0", metrics[i].name).counter, i);
}
END_TEST

START_TEST(a_request_metric_needs_no_owner_and_none_resets)
{
	struct raw_session session = open_metrics("call_req", "tc_miss", "triangles");
	int event = perf_open(perf_attr("gx_0", "call_req"), -1, 0, -1);

	work_for_ms(10);
	raw_assert_reads(&session, 10 * per_ms("call_req"), XPMU_STATUS_EXACT);
	ck_assert_uint_eq(perf_count(event), 10 * per_ms("call_req"));
	ck_assert_int_eq(raw_status(&session, 1), XPMU_STATUS_NOT_COUNTED);
	ck_assert_int_eq(raw_status(&session, 2), XPMU_STATUS_NOT_COUNTED);
	ck_assert_int_eq(perf_try_open(perf_attr("gx_0", "tc_miss"), -1, 0, -1), -EOPNOTSUPP);

	close(event);
	raw_close(&session);
	while (!model_state().clears)
		usleep(1000);
	ck_assert_uint_eq(model_state().selectors[MMIO_06], 0);
	ck_assert_uint_eq(model_state().counters[2], 0);
}
END_TEST

/* A step that is prime to 2^16 puts the carry between each pair of accesses in turn. */
START_TEST(halves_do_not_tear)
{
	struct raw_session session = raw_open_one("gx_0", "fifo_req");

	model_set(step_per_read, 0x2fff);
	for (int i = 0; i < 200; i++) {
		uint32_t before = model_state().counters[2];

		raw_read(&session);
		ck_assert_int_eq(raw_status(&session, 0), XPMU_STATUS_EXACT);
		ck_assert_uint_ge(raw_value(&session, 0), before);
		ck_assert_uint_le(raw_value(&session, 0), model_state().counters[2]);
	}
}
END_TEST

START_TEST(a_foreign_clear_gives_an_estimate)
{
	struct raw_session session = raw_open_one("gx_0", "fifo_req");

	work_for_ms(10);
	raw_read(&session);
	model_set(counters[2], 0);
	work_for_ms(1);
	raw_assert_reads(&session, 11 * per_ms("fifo_req"), XPMU_STATUS_ESTIMATED);
}
END_TEST

START_TEST(there_is_one_owner_with_the_right_to_count)
{
	int owner = become_owner();

	ck_assert_int_ge(owner, 0);
	ck_assert_int_eq(become_owner(), -EBUSY);
	close(owner);
	ck_assert_int_eq(seteuid(NOBODY), 0);
	ck_assert_int_eq(become_owner(), -EACCES);
	ck_assert_int_eq(seteuid(0), 0);
	ck_assert_int_ge(become_owner(), 0);
}
END_TEST

START_TEST(bad_calls_are_refused)
{
	struct xpmu_gx_fetch bad[] = { { .flags = 2 }, { .vcache_attribute = 16 }, { .pad = 1 } };
	struct xpmu_gx_fetch good = {};
	int owner = become_owner();

	for (size_t i = 0; i < XPMU_COUNT(bad); i++)
		ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_FETCH, &bad[i]), -EINVAL);
	ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_FETCH, NULL), -EFAULT);
	ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_CONFIRM, NULL), -ESRCH);
	ck_assert_int_eq(raw_ioctl(owner, XPMU_IOC_INFO, &good), -ENOTTY);

	write_text("/sys/bus/platform/drivers/xpmu_gx_model/unbind", "xpmu_gx_model.0");
	ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_FETCH, &good), -ENODEV);
	write_text("/sys/bus/platform/drivers/xpmu_gx_model/bind", "xpmu_gx_model.0");
	ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_FETCH, &good), 0);
}
END_TEST

START_TEST(multiplexed_requests_add_up)
{
	static const char *const names[] = { "fifo_req", "call_req", "vc_miss_req", "cp_all_req",
					     "tc_miss" };
	struct raw_session session;
	uint64_t sum = 0;

	model_set(steady, 1);
	session = open_named(names, XPMU_COUNT(names));
	await_running(&session, 4, 100);
	for (size_t i = 0; i < 4; i++) {
		assert_planted(&session, i, names[i]);
		sum += i < 3 ? raw_value(&session, i) : 0;
	}
	ck_assert_int_eq(raw_status(&session, 4), XPMU_STATUS_NOT_COUNTED);
	printf("# cp_all_req is %.3f%% off the sum\n",
	       assert_near("cp_all_req", (double)raw_value(&session, 3), (double)sum));
}
END_TEST

START_TEST(the_example_owner_gives_every_metric_its_rate)
{
	char *argv[] = { "gx_owner", GX_MODEL_PATH, "100", NULL };
	struct xpmu_counter_info info = { .status = XPMU_STATUS_NOT_COUNTED };
	const char *names[NR_METRICS];
	struct raw_session session;
	double error, worst = 0;
	int status;
	pid_t pid;

	model_set(steady, 1);
	ck_assert_int_eq(posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ), 0);
	for (info.device = raw_device("gx_0").device; info.status; usleep(10000)) {
		info = (struct xpmu_counter_info){ .device = info.device };
		ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_COUNTER, &info), 0);
	}

	for (size_t i = 0; i < NR_METRICS; i++)
		names[i] = metrics[i].name;
	session = open_named(names, NR_METRICS);
	await_running(&session, NR_METRICS, 35);
	for (size_t i = 0; i < NR_METRICS; i++) {
		error = assert_planted(&session, i, names[i]);
		worst = error > worst ? error : worst;
	}
	printf("# the worst of %zu metrics is %.3f%% off\n", NR_METRICS, worst);
	raw_close(&session);

	kill(pid, SIGTERM);
	ck_assert_int_eq(waitpid(pid, &status, 0), pid);
	ck_assert_int_eq(status, 0);
	for (int unit = 0; unit < MMIO_06; unit++)
		ck_assert_uint_eq(model_state().selectors[unit], 0);
}
END_TEST

START_TEST(a_metric_counts_from_its_confirmation)
{
	int owner = become_owner();
	struct raw_session session = raw_open_one("gx_0", "vertices");

	fetch_and_emit(owner, (struct xpmu_gx_fetch){ .vcache_attribute = 0xb });
	ck_assert_uint_eq(model_state().selectors[CP_20], 0x8b);
	work_for_ms(5);
	raw_assert_reads(&session, 0, XPMU_STATUS_NOT_COUNTED);

	ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_CONFIRM, NULL), 0);
	work_for_ms(3);
	raw_assert_reads(&session, 3 * per_ms("vertices"), XPMU_STATUS_ESTIMATED);
	ck_assert_uint_eq(fetch_and_emit(owner, (struct xpmu_gx_fetch){}).size, 0);
}
END_TEST

START_TEST(weighted_counters_wrap_one_at_a_time)
{
	int owner = become_owner();
	struct raw_session session;

	model_set(counters[2], UINT32_MAX - 4000);
	model_set(counters[3], UINT32_MAX - 30000);
	raw_open_one("gx_0", "tc_check7_8");
	end_frame(owner);
	session = raw_open_one("gx_0", "tc_check7_8");
	for (uint64_t ms = 1; ms <= 10; ms++) {
		work_for_ms(1);
		raw_assert_reads(&session, ms * per_ms("tc_check7_8"), XPMU_STATUS_EXACT);
	}
	ck_assert_uint_lt(model_state().counters[3], 30000);
}
END_TEST

START_TEST(clearing_a_stuck_counter_spares_the_other_set)
{
	int owner = become_owner();
	struct raw_session stuck, other;

	model_set(sticks, 1);
	model_set(counters[2], UINT32_MAX - 100);
	open_metrics("fifo_req", "triangles");
	end_frame(owner);
	stuck = raw_open_one("gx_0", "fifo_req");
	other = raw_open_one("gx_0", "triangles");

	work_for_ms(2);
	raw_assert_reads(&stuck, 100, XPMU_STATUS_SATURATED);
	work_for_ms(1);
	raw_assert_reads(&stuck, 100 + per_ms("fifo_req"), XPMU_STATUS_SATURATED);
	raw_assert_reads(&other, 3 * per_ms("triangles"), XPMU_STATUS_EXACT);
	ck_assert_uint_eq(model_state().clears, 1);
}
END_TEST

START_TEST(turns_are_whole_frames)
{
	int owner = become_owner();
	struct raw_session session = open_metrics("fifo_req", "call_req");

	for (int frame = 0; frame < 4; frame++) {
		unsigned int selected = model_state().selectors[MMIO_06];

		for (int i = 0; i < 10; i++) {
			usleep(4000);
			ck_assert_uint_eq(model_state().selectors[MMIO_06], selected);
		}
		end_frame(owner);
		ck_assert_uint_eq(model_state().selectors[MMIO_06], 2 + 3 - selected);
	}
	raw_close(&session);
}
END_TEST

/* The owner dies, or stalls, with a selection fetched and not confirmed. */
START_TEST(a_lost_owner_stops_only_its_own_metrics)
{
	struct raw_session session = open_metrics("tc_miss", "tx_idle", "fifo_req", "call_req");
	struct xpmu_gx_fetch fetch = {};
	int owner = become_owner();
	uint64_t values[2], running_ns;

	model_set(steady, 1);
	for (int frame = 0; frame < 8 || !fetch.size; frame++) {
		end_frame(owner);
		usleep(10000);
		ck_assert_int_eq(raw_ioctl(owner, XPMU_GX_IOC_FETCH, &fetch), 0);
	}
	if (_i)
		close(owner);
	raw_read(&session);
	running_ns = raw_detail(&session, 3).running_ns;
	while (raw_detail(&session, 3).running_ns < running_ns + 30 * MS) {
		usleep(50000);
		raw_read(&session);
	}

	memcpy(values, session.sample->values, sizeof(values));
	usleep(50000);
	raw_read(&session);
	for (size_t i = 0; i < 2; i++) {
		ck_assert_uint_gt(values[i], 0);
		ck_assert_uint_eq(raw_value(&session, i), values[i]);
		ck_assert_int_eq(raw_status(&session, i), XPMU_STATUS_ESTIMATED);
	}
	raw_close(&session);

	session = raw_open_one("gx_0", "tc_miss");
	raw_assert_reads(&session, 0, XPMU_STATUS_NOT_COUNTED);
	end_frame(_i ? become_owner() : owner);
	raw_await_status(&session, 0, XPMU_STATUS_ESTIMATED);
	ck_assert_uint_eq(model_state().selectors[BP_67], 0x252);
}
END_TEST

START_TEST(requests_are_estimates_until_a_dead_owners_selection_is_undone)
{
	int owner = become_owner();
	struct raw_session session = raw_open_one("gx_0", "tc_miss");

	end_frame(owner);
	close(owner);
	session = raw_open_one("gx_0", "fifo_req");
	raw_assert_reads(&session, 0, XPMU_STATUS_ESTIMATED);

	sign_off(become_owner());
	session = raw_open_one("gx_0", "fifo_req");
	work_for_ms(1);
	raw_assert_reads(&session, per_ms("fifo_req"), XPMU_STATUS_EXACT);
}
END_TEST

static TCase *add_tcase(Suite *suite, const char *name)
{
	TCase *tcase = tcase_create(name);

	tcase_add_checked_fixture(tcase, setup, teardown);
	tcase_set_timeout(tcase, 120);
	suite_add_tcase(suite, tcase);
	return tcase;
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("gx");
	TCase *tcase = add_tcase(suite, "interface");

	tcase_add_test(tcase, a_request_metric_needs_no_owner_and_none_resets);
	tcase_add_test(tcase, there_is_one_owner_with_the_right_to_count);
	tcase_add_test(tcase, bad_calls_are_refused);

	if (!guest_clock_is_steady())
		return suite;
	tcase = add_tcase(suite, "counting");
	tcase_add_test(tcase, nothing_is_touched_by_default);
	tcase_add_test(tcase, perf1_metrics_keep_their_numbers);
	tcase_add_test(tcase, halves_do_not_tear);
	tcase_add_test(tcase, a_foreign_clear_gives_an_estimate);
	tcase_add_test(tcase, multiplexed_requests_add_up);
	tcase_add_test(tcase, the_example_owner_gives_every_metric_its_rate);
	tcase_add_test(tcase, a_metric_counts_from_its_confirmation);
	tcase_add_test(tcase, weighted_counters_wrap_one_at_a_time);
	tcase_add_test(tcase, clearing_a_stuck_counter_spares_the_other_set);
	tcase_add_test(tcase, turns_are_whole_frames);
	tcase_add_loop_test(tcase, a_lost_owner_stops_only_its_own_metrics, 0, 2);
	tcase_add_test(tcase, requests_are_estimates_until_a_dead_owners_selection_is_undone);
	return suite;
}
