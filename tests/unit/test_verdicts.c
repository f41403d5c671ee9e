// SPDX-License-Identifier: GPL-2.0-or-later
/* CPU-, GPU- and memory-bound loads, through the real nvidia and amdgpu providers on their models. */
#include <stdlib.h>

#include "tests/support/amdgpu_tables.h"
#include "tests/support/fake_sysfs.h"
#include "tests/support/nvml_model.h"
#include "userspace/stat/stat.h"

#define SPAN_NS (200 * XPMU_NS_PER_MS)

extern const struct xpmu_provider xpmu_amdgpu_provider, xpmu_nvidia_provider;

/* Each is at a threshold, or just short of one. */
static const struct load {
	unsigned int gpu_busy;
	unsigned int memory_busy;
	bool spins;
	const char *verdict;
} loads[] = {
	{ 69, 10, true, "cpu_bound" },
	{ 69, 10, false, "" },
	{ 70, 10, true, "" },
	{ 89, 95, false, "" },
	{ 90, 69, false, "gpu_bound" },
	{ 90, 69, true, "gpu_bound" },
	{ 90, 70, false, "memory_bound" },
};

static __u64 cpu_time_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * XPMU_NS_PER_S + time.tv_nsec;
}

static void work(const struct load *load)
{
	__u64 end_ns = cpu_time_ns() + SPAN_NS;

	if (!load->spins)
		usleep(SPAN_NS / XPMU_NS_PER_US);
	while (load->spins && cpu_time_ns() < end_ns)
		;
}

static void assert_verdict(struct xpmu_context *context, const struct load *load)
{
	const struct xpmu_session_options options = { .size = sizeof(options),
						      .flags = XPMU_SESSION_THREAD };
	const char *request = "gpu", *verdict = "";
	const struct xpmu_value *results;
	struct xpmu_selection *selection;
	struct metrics_library *library;
	struct metrics_set *set;
	struct stat_tally tally;

	ck_assert(!metrics_library_open(&(struct metrics_options){ .flags = METRICS_NO_CONFIG },
					&library));
	ck_assert(!xpmu_selection_new(context, &selection));
	ck_assert(!metrics_select(library, context, selection, XPMU_MODE_DEFAULT, &request, 1));
	ck_assert_uint_eq(xpmu_selection_count(selection), 3);
	ck_assert(!metrics_bind_selection(library, selection, &request, 1, &set));
	ck_assert_uint_eq(metrics_count(set), 5);
	ck_assert(!stat_tally_init(&tally, selection));
	ck_assert(!stat_begin_run(&tally, selection, &options));
	work(load);
	ck_assert(!stat_take_span(&tally));
	if (tally.rows[2].status)
		test_skip("task_clock cannot be counted here");

	/* Not the wall clock: on a busy host a spinning thread gets less than a core. */
	results = metrics_evaluate(set, tally.values, (double)SPAN_NS / XPMU_NS_PER_S);
	ck_assert_double_eq_tol(results[0].value, load->gpu_busy, 1e-3);
	ck_assert_double_eq_tol(results[1].value, load->memory_busy, 1e-3);
	for (size_t i = 2; i < metrics_count(set); i++) {
		ck_assert_int_eq(metrics_judge(set, i).level,
				 results[i].value ? METRICS_WARNING : METRICS_SILENT);
		if (results[i].value) {
			ck_assert_str_eq(verdict, "");
			verdict = metrics_get(set, i)->info->name;
		}
	}
	ck_assert_str_eq(verdict, load->verdict);
}

START_TEST(nvidia)
{
	struct model *model = nvml_model_start("nvml", 1);

	model->gpus[0].busy = loads[_i].gpu_busy;
	model->gpus[0].memory_busy = loads[_i].memory_busy;
	assert_verdict(fake_machine_context(&xpmu_nvidia_provider), &loads[_i]);
}
END_TEST

START_TEST(amdgpu)
{
	struct v1_3 table = { .header = { sizeof(table), 1, 3 },
			      .gfx_busy = loads[_i].gpu_busy,
			      .umc_busy = loads[_i].memory_busy };
	struct fake_card card;

	fake_machine_enter();
	card = fake_card_add("0000:03:00.0", "amdgpu", "1002:73bf");
	fake_write(card.dir, "gpu_metrics", &table, sizeof(table));
	assert_verdict(fake_machine_context(&xpmu_amdgpu_provider), &loads[_i]);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("verdicts");
	TCase *tcase = tcase_create("verdicts");

	tcase_set_timeout(tcase, 60);
	tcase_add_loop_test(tcase, nvidia, 0, XPMU_COUNT(loads));
	tcase_add_loop_test(tcase, amdgpu, 0, XPMU_COUNT(loads));
	suite_add_tcase(suite, tcase);
	return suite;
}
