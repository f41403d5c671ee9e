// SPDX-License-Identifier: GPL-2.0-or-later
/* libxpmu on the module. */
#include <grp.h>

#include "tests/support/counting.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/reader.h"
#include "tests/support/sim.h"

#define MS XPMU_NS_PER_MS
#define NOBODY 65534

static struct reader reader;

static void make_device(const char *gpu, const char *settings)
{
	char path[64];

	sim_set(gpu, "%s", settings);
	snprintf(path, sizeof(path), "%s/jobs", gpu);
	sim_set(path, "kind=wrapping");
	sim_set(gpu, "live=1");
}

static struct xpmu_device *device_of(size_t index)
{
	return xpmu_counter_device(xpmu_session_counter(reader.session, index));
}

START_TEST(one_session_mixes_all_three_routes)
{
	make_device("card", "model=listed");
	reader_open(&reader, fake_context(0), "sim_0.jobs,sim_1.jobs,task-clock,{page-faults}");
	ck_assert(xpmu_device_in_module(device_of(0)));
	ck_assert_str_eq(xpmu_device_describe(device_of(1))->id.gpu, "gpu0");

	sim_set("card/jobs", "add=11");
	fake_gpus[0].raw[FAKE_JOBS] = 22;
	take_faults();
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 11);
	assert_value(reader.total[1], EXACT, 22);
	for (size_t i = 2; i < 4; i++) {
		ck_assert_int_eq(reader.total[i].status, XPMU_STATUS_EXACT);
		ck_assert_uint_ge(reader.total[i].count, FAULTS);
	}
}
END_TEST

START_TEST(the_modules_device_wins_until_it_is_gone)
{
	struct xpmu_context *context;

	make_device("gpu1", "model=listed");
	context = fake_context(0);
	reader_open(&reader, context, "sim_0.jobs");
	ck_assert_int_eq(fake_discoveries, 0);

	reader_open(&reader, context, "sim_0.jobs,sim_0.own_jobs,sim_1.jobs");
	ck_assert_str_eq(xpmu_device_describe(device_of(2))->id.gpu, "gpu0");
	sim_set("gpu1/jobs", "add=3");
	fake_gpus[1].raw[FAKE_JOBS] = 100;
	fake_gpus[1].raw[FAKE_OWN_JOBS] = 2;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 3);
	assert_value(reader.total[1], EXACT, 2);

	sim_set("gpu1", "live=0");
	reader_step(&reader);
	reader_step(&reader);
	assert_missing(reader.last[0], GONE);
	assert_value(reader.total[0], GONE, 3);
	assert_says(reader_reason(&reader, 0), "removed");

	reader_open(&reader, fake_context(0), "sim_0.jobs");
	fake_gpus[1].raw[FAKE_JOBS] += 5;
	reader_step(&reader);
	assert_value(reader.total[0], EXACT, 5);
	ck_assert(!xpmu_device_in_module(device_of(0)));
}
END_TEST

START_TEST(a_counter_that_was_handed_out_is_not_replaced)
{
	struct xpmu_context *context;

	make_device("gpu1", "model=listed");
	context = fake_context(0);
	reader_open(&reader, context, "sim_0.jobs");
	sim_set("gpu1", "live=0");
	ck_assert_int_eq(xpmu_device_describe(device_of(0))->state, XPMU_STATE_GONE);
	ck_assert_ptr_eq(xpmu_context_device(context, 0), device_of(0));
	ck_assert(xpmu_device_in_module(device_of(0)));
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_GONE);
}
END_TEST

START_TEST(a_refused_user_keeps_the_names_and_what_runs_in_process)
{
	const struct xpmu_counter_spec *spec;

	sim_set("card", "model=listed");
	sim_set("card/power", "kind=gauge unit=W scale=-3");
	sim_set("card", "live=1");
	make_device("gpu1", "model=listed");
	ck_assert(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));

	reader_open(&reader, fake_context(0), "sim_0.power,sim_1.jobs");
	fake_gpus[1].raw[FAKE_JOBS] = 4;
	reader_step(&reader);
	assert_missing(reader.total[0], BLOCKED);
	assert_says(reader_reason(&reader, 0), "CAP_PERFMON");
	assert_value(reader.total[1], EXACT, 4);

	spec = xpmu_counter_describe(xpmu_session_counter(reader.session, 0));
	ck_assert_str_eq(spec->unit, "W");
	ck_assert_int_eq(spec->scale, -3);
	ck_assert_int_eq(spec->kind, XPMU_KIND_GAUGE);
	ck_assert(xpmu_counter_is_simulated(xpmu_session_counter(reader.session, 0)));
}
END_TEST

START_TEST(gauges_and_multiplexed_counts_have_intervals)
{
	struct xpmu_context *context;

	sim_set("card", "slots=1");
	sim_set("card/power", "kind=gauge unit=W scale=-3 add=2500");
	sim_set("card/a", "bank=1 rate=1000000");
	sim_set("card/b", "bank=1 rate=1000000");
	sim_set("card", "live=1");
	context = fake_context(0);
	ck_assert_int_eq(reader_try(&reader, context, "{sim_0.a,sim_0.b}",
				    (struct xpmu_session_options){}),
			 -ENOSPC);
	assert_says(xpmu_error(), "split the group");

	reader_open(&reader, context, "sim_0.a,sim_0.b,sim_0.power");
	eventually(reader_step(&reader) == XPMU_STATUS_ESTIMATED &&
		   reader.total[1].status == XPMU_STATUS_ESTIMATED);
	usleep(500000);
	reader_step(&reader);
	ck_assert_int_eq(reader.last[0].status, XPMU_STATUS_ESTIMATED);
	ck_assert_double_lt(reader.last[0].counted, 1);
	ck_assert_double_eq_tol(reader.last[0].value / reader.last[1].value, 1, 0.3);
	assert_value(reader.last[2], EXACT, 2500);
	ck_assert_double_eq(reader.last[2].value, 2.5);
}
END_TEST

/* The kernel's ring, and then the library's, which a device in process calls for. */
START_TEST(rings_survive_removal)
{
	union reader_sample samples[24], latest;

	sim_set("card", "model=listed");
	sim_set("card/jobs", "step=1");
	sim_set("card", "live=1");
	reader_open(&reader, fake_context(0), _i ? "sim_0.jobs,sim_1.jobs" : "sim_0.jobs",
		    .period_ns = 5 * MS, .ring_samples = 8);
	eventually(xpmu_session_lost(reader.session) > 8);
	reader_drain(&reader, samples, XPMU_COUNT(samples));
	for (size_t i = 1; i < XPMU_COUNT(samples); i++) {
		xpmu_session_interval(reader.session, &samples[i - 1].sample, &samples[i].sample,
				      reader.last);
		ck_assert_int_eq(reader.last[0].status, XPMU_STATUS_EXACT);
		ck_assert_uint_ge(reader.last[0].count, 1);
	}

	sim_set("card", "live=0");
	eventually(!xpmu_session_latest(reader.session, &latest.sample) &&
		   xpmu_sample_status(reader.session, &latest.sample, 0) == XPMU_STATUS_GONE);
	ck_assert_uint_ge(latest.sample.values[0], samples[23].sample.values[0]);
	xpmu_session_close(reader.session);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("library");
	TCase *tcase = sim_tcase("library");

	tcase_add_test(tcase, one_session_mixes_all_three_routes);
	tcase_add_test(tcase, the_modules_device_wins_until_it_is_gone);
	tcase_add_test(tcase, a_counter_that_was_handed_out_is_not_replaced);
	tcase_add_test(tcase, a_refused_user_keeps_the_names_and_what_runs_in_process);
	tcase_add_test(tcase, gauges_and_multiplexed_counts_have_intervals);
	tcase_add_loop_test(tcase, rings_survive_removal, 0, 2);
	suite_add_tcase(suite, tcase);
	return suite;
}
