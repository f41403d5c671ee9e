// SPDX-License-Identifier: GPL-2.0-or-later
/* Contexts, discovery, names and selections. */
#include <stdlib.h>

#include "tests/support/fake_gpu.h"
#include "tests/support/reader.h"
#include "userspace/lib/lookup.h"
#include "userspace/lib/selection.h"

static struct xpmu_context *context;
static struct xpmu_selection *selection;

static void setup(void)
{
	context = fake_context(XPMU_CONTEXT_NO_MODULE);
	ck_assert_int_eq(xpmu_selection_new(context, &selection), 0);
}

static void teardown(void)
{
	xpmu_selection_free(selection);
	xpmu_context_close(context);
}

/* As "name name@group". */
static const char *selected(void)
{
	static char text[1024];
	char *end = text;

	for (size_t i = 0; i < selection->count; i++) {
		end += sprintf(end, "%s%s", i ? " " : "",
			       xpmu_counter_name(xpmu_selection_counter(selection, i)));
		if (selection->choices[i].group)
			end += sprintf(end, "@%u", selection->choices[i].group);
	}
	return text;
}

static const struct {
	const char *text;
	const char *names;
	int discoveries;
} lists[] = {
	{ "sim_0.jobs", "sim_0.jobs", 1 },
	{ "xpmu_sim_1/jobs/", "sim_1.jobs", 1 },
	{ "XPMU_Sim_1/Jobs/,SIM_0.JOBS", "sim_1.jobs sim_0.jobs", 1 },
	{ "task-clock", "cpu.task_clock", 0 },
	{ "cycles,cpu.cycles,cpu/cycles/,xpmu_cpu/cycles/,CPU-CYCLES", "cpu.cycles", 0 },
	{ "cpu/cycles/u,cycles:u", "cpu.cycles:u", 0 },
	{ "cpu.m*_faults", "cpu.minor_faults cpu.major_faults", 0 },
	{ "*.jobs", "sim_0.jobs sim_1.jobs sim_2.jobs", 1 },
	{ "xpmu_sim_[01]/e*/", "sim_0.energy sim_1.energy", 1 },
	{ "own_*", "sim_0.own_jobs sim_1.own_jobs sim_2.own_jobs", 1 },
	{ "sim_1", "sim_1.jobs sim_1.narrow sim_1.clock sim_1.energy sim_1.absent sim_1.own_jobs",
	  1 },
	{ " cs , ,\tsim_0.jobs,\r\n", "cpu.context_switches sim_0.jobs", 1 },
	{ "{cycles,branches},cycles,{cs}",
	  "cpu.cycles@1 cpu.branches@1 cpu.cycles cpu.context_switches@2", 0 },
};

START_TEST(lists_resolve_and_search_only_what_they_name)
{
	ck_assert_msg(!xpmu_selection_parse(selection, lists[_i].text), "%s", xpmu_error());
	ck_assert_str_eq(selected(), lists[_i].names);
	ck_assert_int_eq(fake_discoveries, lists[_i].discoveries);
	ck_assert_int_eq(fake_gpus[0].starts + fake_gpus[0].reads, 0);
}
END_TEST

static const struct {
	const char *text;
	int error;
	const char *message;
} mistakes[] = {
	{ "sim_0.jbos", ENOENT, "did you mean 'sim_0.jobs'?" },
	{ "cs,xpmu_sim_1/enrgy/", ENOENT, "did you mean 'sim_1.energy'?" },
	{ "smi_1.clock", ENOENT, "did you mean 'sim_1.clock'?" },
	{ "instrucions", ENOENT, "did you mean 'cpu.instructions'?" },
	{ "cpu.task-clok", ENOENT, "did you mean 'cpu.task_clock'?" },
	{ "voodoo_0.texels", ENOENT, "there is no device 'voodoo_0'" },
	{ "zzzzzzzz", ENOENT, "see `xpmu list`" },
	{ "sim_*.x*", ENOENT, "no counter matches" },
	{ "jobs", ENOTUNIQ, "could be sim_0.jobs or sim_1.jobs" },
	{ "cycles:q", EINVAL, "modifier" },
	{ "{cs,{cycles}}", EINVAL, "a group inside a group at column 5" },
	{ "{cs", EINVAL, "a missing '}'" },
	{ "cs}", EINVAL, "without a '{'" },
	{ "{cs}:u", EINVAL, "a modifier on a group" },
	{ ",{}", EINVAL, "names no counter" },
};

START_TEST(a_mistake_is_named_and_adds_nothing)
{
	ck_assert_int_eq(xpmu_selection_parse(selection, mistakes[_i].text), -mistakes[_i].error);
	assert_says(xpmu_error(), mistakes[_i].message);
	ck_assert_uint_eq(xpmu_selection_count(selection), 0);
}
END_TEST

START_TEST(any_text_is_taken_or_refused)
{
	static const char *const pieces[] = { "sim_0", "cpu", "xpmu_", "jobs", "cs",
					      ".",     "/",   ",",     "{",    "}",
					      "*",     "[",   ":",     " ",    "\xff" };
	unsigned int seed = 1;
	char text[4096];

	for (int round = 0; round < 500; round++) {
		size_t before = xpmu_selection_count(selection);
		char *end = text;

		for (int i = rand_r(&seed) % 6; i >= 0; i--)
			end = stpcpy(end, pieces[rand_r(&seed) % XPMU_COUNT(pieces)]);
		if (xpmu_selection_parse(selection, text))
			ck_assert_uint_eq(xpmu_selection_count(selection), before);
		else
			ck_assert_uint_gt(xpmu_selection_count(selection), 0);
	}
	memset(text, 'a', sizeof(text));
	text[sizeof(text) - 1] = '\0';
	ck_assert_int_eq(xpmu_selection_parse(selection, text), -EINVAL);
	assert_says(xpmu_error(), "longer than 255");
}
END_TEST

START_TEST(edit_distances)
{
	ck_assert_uint_eq(xpmu_edit_distance("kitten", "sitting"), 3);
	ck_assert_uint_eq(xpmu_edit_distance("jbos", "jobs"), 1);
	ck_assert_uint_eq(xpmu_edit_distance("Busy-NS", "busy_ns"), 0);
	ck_assert_uint_eq(xpmu_edit_distance("", "abc"), 3);
}
END_TEST

static int read_nothing(void *priv, struct xpmu_batch *batch)
{
	(void)priv;
	(void)batch;
	return -EIO;
}

static void discover_other(struct xpmu_discovery *discovery)
{
	static const struct xpmu_source_ops ops = { .read = read_nothing };
	static const struct xpmu_counter_desc good = { .name = "heat" }, bad = { .name = "Heat!" };
	struct xpmu_user_device device = { .source = { .id = { .gpu = "a" },
						       .ops = &ops,
						       .counters = &good,
						       .nr_counters = 1,
						       .refresh_ns = XPMU_NS_PER_S } };

	xpmu_discovery_add(discovery, &device);
	device.source.id.gpu[0] = 'b';
	xpmu_discovery_add(discovery, &device);
	device.source.counters = &bad;
	xpmu_discovery_add(discovery, &device);
}

static void discover_nothing(struct xpmu_discovery *discovery)
{
	xpmu_discovery_note(discovery, "c", "load it", "no driver for %s in %s",
			    discovery->gpu_model, discovery->catalog);
}

START_TEST(devices_come_by_gpu_and_notes_are_kept)
{
	static const struct xpmu_provider one = { "one", discover_other, false };
	static const struct xpmu_provider two = { "two", discover_other, false };
	static const struct xpmu_provider none = { "none", discover_nothing, false };
	static const struct xpmu_provider *const providers[] = { &none, &one, &two, NULL };
	static const char *const order[] = { "one_0", "two_0", "one_1", "two_1", "cpu" };
	struct xpmu_context_options options = { sizeof(options), XPMU_CONTEXT_NO_MODULE, "dir",
						"G1" };
	struct xpmu_counter *counter;
	struct xpmu_context *own;

	ck_assert_int_eq(xpmu_context_open(&options, &own), 0);
	xpmu_context_set_providers(own, providers);
	for (size_t i = 0; i < XPMU_COUNT(order); i++)
		ck_assert_str_eq(xpmu_device_describe(xpmu_context_device(own, i))->name, order[i]);
	ck_assert_ptr_null(xpmu_context_device(own, XPMU_COUNT(order)));

	ck_assert_str_eq(xpmu_context_note(own, 0)->cause, "no driver for G1 in dir");
	assert_says(xpmu_context_note(own, 1)->cause, "is malformed");
	ck_assert_ptr_null(xpmu_context_note(own, 3));
	ck_assert_int_eq(xpmu_counter_find(own, "none_0.heat", &counter), -ENOENT);
	assert_says(xpmu_error(), "no driver for G1 in dir; load it");

	ck_assert_int_eq(xpmu_counter_find(own, "one_0.heat", &counter), 0);
	ck_assert_int_eq(xpmu_selection_add(selection, counter, 0), -EINVAL);
	xpmu_context_close(own);
}
END_TEST

static void discover_forever(struct xpmu_discovery *discovery)
{
	(void)discovery;
	pause();
}

START_TEST(a_hung_search_is_left_behind)
{
	static const struct xpmu_provider stuck = { "stuck", discover_forever, false };
	static const struct xpmu_provider one = { "one", discover_other, false };
	static const struct xpmu_provider *const providers[] = { &stuck, &one, NULL };

	xpmu_context_set_providers(context, providers);
	ck_assert_int_eq(xpmu_selection_parse(selection, "*.heat"), 0);
	ck_assert_str_eq(selected(), "one_0.heat one_1.heat");
	assert_says(xpmu_context_note(context, 0)->cause, "hung");
}
END_TEST

START_TEST(options_may_be_older_or_newer)
{
	struct {
		struct xpmu_context_options known;
		__u64 future;
	} options = { { .size = sizeof(options) }, 0 };
	struct xpmu_context *own;

	ck_assert_int_eq(xpmu_context_open(&options.known, &own), 0);
	xpmu_context_close(own);
	options.future = 1;
	ck_assert_int_eq(xpmu_context_open(&options.known, &own), -E2BIG);

	options.known.size = offsetof(struct xpmu_context_options, flags);
	options.known.flags = ~0ULL;
	ck_assert_int_eq(xpmu_context_open(&options.known, &own), 0);
	xpmu_context_close(own);
	options.known.size = sizeof(options.known);
	ck_assert_int_eq(xpmu_context_open(&options.known, &own), -EINVAL);
	options.known = (struct xpmu_context_options){};
	ck_assert_int_eq(xpmu_context_open(&options.known, &own), -EINVAL);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("lib_names");
	TCase *tcase = tcase_create("names");

	tcase_add_checked_fixture(tcase, setup, teardown);
	tcase_add_loop_test(tcase, lists_resolve_and_search_only_what_they_name, 0,
			    XPMU_COUNT(lists));
	tcase_add_loop_test(tcase, a_mistake_is_named_and_adds_nothing, 0, XPMU_COUNT(mistakes));
	tcase_add_test(tcase, any_text_is_taken_or_refused);
	tcase_add_test(tcase, edit_distances);
	tcase_add_test(tcase, devices_come_by_gpu_and_notes_are_kept);
	tcase_add_test(tcase, a_hung_search_is_left_behind);
	tcase_add_test(tcase, options_may_be_older_or_newer);
	suite_add_tcase(suite, tcase);
	return suite;
}
