// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMU, as programs other than perf use it. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "read_event.skel.h"
#include "tests/support/perf.h"
#include "tests/support/sim.h"
#include "uapi/xpmu.h"

#define CPUS 2

static struct perf_event_attr attr;

static void make_device(void)
{
	sim_set("gpu/n", "add=1000");
	sim_set("gpu/mine", "scope=task");
	sim_set("gpu/a", "bank=1");
	sim_set("gpu/b", "bank=1");
	sim_set("gpu", "slots=1 live=1");
	attr = perf_attr("sim_0", "n");
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(set), &set), 0);
}

START_TEST(a_disabled_event_skips_what_happens_meanwhile)
{
	int event;

	attr.disabled = 1;
	event = _i ? perf_open(attr, -1, 1, -1) : perf_open(attr, 0, -1, -1);
	for (uint64_t round = 1; round <= 20; round++) {
		sim_set("gpu/n", "add=1000");
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
		sim_set("gpu/n", "add=1");
		usleep(1000);
		sim_set("gpu/n", "add=1");
		ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
		sim_set("gpu/n", "add=1000");
		ck_assert_uint_eq(perf_count(event), 2 * round);
	}
	ioctl(event, PERF_EVENT_IOC_RESET, 0);
	ck_assert_uint_eq(perf_count(event), 0);
}
END_TEST

/* The gaps are shorter than the period in which the module looks at a sleeper's event. */
START_TEST(a_sleeper_is_not_given_what_happened_while_it_was_disabled)
{
	int orders[2], answers[2], event;
	char byte = 0;
	pid_t child;

	ck_assert(!pipe(orders) && !pipe(answers));
	child = fork();
	if (!child) {
		close(orders[1]);
		while (read(orders[0], &byte, 1) == 1 && write(answers[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	event = perf_open(attr, child, -1, -1);
	for (int round = 0; round < 20; round++) {
		ck_assert(write(orders[1], &byte, 1) == 1 && read(answers[0], &byte, 1) == 1);
		ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
		ck_assert(write(orders[1], &byte, 1) == 1 && read(answers[0], &byte, 1) == 1);
		sim_set("gpu/n", "add=1000");
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
		usleep(40000);
	}
	ck_assert_uint_eq(perf_count(event), 0);
	/* It counts again, with the child still asleep. */
	for (int i = 0; i < 1000 && !perf_count(event); i++) {
		sim_set("gpu/n", "add=1");
		usleep(10000);
	}
	ck_assert_uint_gt(perf_count(event), 0);
	close(orders[1]);
	waitpid(child, NULL, 0);
}
END_TEST

START_TEST(the_same_event_twice_counts_twice)
{
	int events[2][CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++) {
		events[0][cpu] = perf_open(attr, -1, cpu, -1);
		events[1][cpu] = perf_open(attr, -1, cpu, -1);
	}
	sim_set("gpu/n", "add=5");
	for (int i = 0; i < 2; i++)
		ck_assert_uint_eq(perf_count(events[i][0]) + perf_count(events[i][1]), 5);
}
END_TEST

START_TEST(a_task_counter_leaves_out_other_tasks)
{
	struct perf_event_attr mine = perf_attr("sim_0", "mine");
	int alone = perf_open(mine, 0, -1, -1), family;
	pid_t child;

	mine.inherit = 1;
	family = perf_open(mine, 0, -1, -1);
	child = fork();
	if (!child) {
		sim_set("gpu/mine", "add=20");
		_exit(0);
	}
	waitpid(child, NULL, 0);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		move_to(cpu);
		sim_set("gpu/mine", "add=1");
	}
	ck_assert_uint_eq(perf_count(alone), CPUS);
	ck_assert_uint_eq(perf_count(family), CPUS + 20);
}
END_TEST

/* More events than the module reads at once, among those that it must read by themselves. */
START_TEST(a_group_is_read_in_few_calls_and_each_event_gets_its_own)
{
	enum {
		SHARED = 20,
		OTHERS = 4
	};
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(dummy),
					 .config = PERF_COUNT_SW_DUMMY };
	uint64_t values[1 + SHARED + OTHERS], calls;
	struct perf_event_attr disabled;
	int leader;

	sim_set("other/n", "add=1");
	sim_set("other/m", "add=1");
	sim_set("other/mine", "scope=task");
	sim_set("other", "live=1");
	attr = perf_attr("sim_1", "n");
	attr.read_format = PERF_FORMAT_GROUP;
	leader = perf_open(attr, 0, -1, -1);
	perf_open(perf_attr("sim_0", "n"), 0, -1, leader);
	perf_open(perf_attr("sim_1", "mine"), 0, -1, leader);
	perf_open(dummy, 0, -1, leader);
	disabled = perf_attr("sim_1", "m");
	disabled.disabled = 1;
	perf_open(disabled, 0, -1, leader);
	for (int i = 1; i < SHARED; i++)
		perf_open(perf_attr("sim_1", i % 2 ? "m" : "n"), 0, -1, leader);

	sim_set("other/n", "add=2");
	sim_set("other/m", "add=3");
	sim_set("gpu/n", "add=5");
	sim_set("other/mine", "add=7");
	ck_assert_int_eq(read(leader, values, sizeof(values)), sizeof(values));
	ck_assert_mem_eq(values, ((uint64_t[]){ SHARED + OTHERS, 2, 5, 7, 0, 0 }),
			 (2 + OTHERS) * sizeof(*values));
	for (int i = 1; i < SHARED; i++)
		ck_assert_uint_eq(values[1 + OTHERS + i], i % 2 ? 3 : 2);

	/* A switch of tasks reads each event too, so take the best of several tries. */
	calls = UINT64_MAX;
	for (int i = 0; i < 20; i++) {
		uint64_t before = sim_get("other/calls"), after;

		ck_assert_int_eq(read(leader, values, sizeof(values)), sizeof(values));
		after = sim_get("other/calls");
		calls = MIN(calls, after - before);
	}
	ck_assert_uint_eq(calls, 2);
}
END_TEST

START_TEST(bpf_reads_the_whole_total_on_each_cpu)
{
	struct read_event_bpf *bpf = read_event_bpf__open_and_load();

	ck_assert_ptr_nonnull(bpf);
	attr.config |= XPMU_PERF_UNSHARED;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		int event = perf_open(attr, -1, cpu, -1);

		ck_assert_int_eq(bpf_map_update_elem(bpf_map__fd(bpf->maps.events), &cpu, &event,
						     BPF_ANY),
				 0);
	}
	for (int cpu = 0; cpu < CPUS; cpu++) {
		LIBBPF_OPTS(bpf_test_run_opts, run);

		sim_set("gpu/n", "add=7");
		move_to(cpu);
		ck_assert_int_eq(bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.read_event),
							&run),
				 0);
		ck_assert_int_eq((int)run.retval, 7L * (cpu + 1));
	}
	read_event_bpf__destroy(bpf);
}
END_TEST

/* With the events on this CPU, and on another. */
START_TEST(a_latch_reads_its_group_and_nothing_else_does)
{
	int latch, member, foreign;
	uint64_t calls;

	sim_set("other/n", "add=1");
	sim_set("other/m", "add=1");
	sim_set("other", "live=1");
	move_to(0);
	attr = perf_attr("sim_1", "n");
	attr.config |= XPMU_PERF_LATCH;
	latch = perf_open(attr, -1, _i, -1);
	/* In 6.12, a member starts at once only if it has the leader's PMU, so such a one goes last. */
	foreign = perf_open(perf_attr("sim_0", "n"), -1, _i, latch);
	member = perf_open(perf_attr("sim_1", "m"), -1, _i, latch);
	ck_assert_int_eq(perf_try_open(attr, -1, _i, latch), -EINVAL);

	sim_set("other/n", "add=2");
	sim_set("other/m", "add=3");
	sim_set("gpu/n", "add=5");
	calls = sim_get("other/calls");
	ck_assert_uint_eq(perf_count(foreign), 5);
	ck_assert_uint_eq(perf_count(member), 0);
	ck_assert_uint_eq(perf_count(latch), 2);
	sim_set("other/m", "add=10");
	ck_assert_uint_eq(perf_count(member), 3);
	ck_assert_uint_eq(sim_get("other/calls") - calls, 1);
}
END_TEST

START_TEST(a_latched_group_need_not_fit_the_selectors)
{
	attr = perf_attr("sim_0", "a");
	attr.config |= XPMU_PERF_LATCH;
	ck_assert_int_ge(perf_try_open(perf_attr("sim_0", "b"), 0, -1, perf_open(attr, 0, -1, -1)),
			 0);
}
END_TEST

START_TEST(what_the_pmu_cannot_do_is_refused)
{
	struct perf_event_attr bad = attr;
	int leader = perf_open(perf_attr("sim_0", "a"), 0, -1, -1);

	bad.sample_period = 1000;
	ck_assert_int_eq(perf_try_open(bad, 0, -1, -1), -EOPNOTSUPP);
	bad = attr;
	bad.config = 4;
	ck_assert_int_eq(perf_try_open(bad, 0, -1, -1), -EINVAL);
	bad.config = 1ULL << 19;
	ck_assert_int_eq(perf_try_open(bad, 0, -1, -1), -EINVAL);
	ck_assert_int_eq(perf_try_open(perf_attr("sim_0", "b"), 0, -1, leader), -EINVAL);
	ck_assert_int_ge(perf_try_open(perf_attr("sim_0", "b"), 0, -1, -1), 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("perf events");
	TCase *tcase = sim_tcase("perf_events");

	tcase_add_checked_fixture(tcase, make_device, NULL);
	tcase_add_loop_test(tcase, a_disabled_event_skips_what_happens_meanwhile, 0, 2);
	tcase_add_test(tcase, a_sleeper_is_not_given_what_happened_while_it_was_disabled);
	tcase_add_test(tcase, the_same_event_twice_counts_twice);
	tcase_add_test(tcase, a_task_counter_leaves_out_other_tasks);
	tcase_add_test(tcase, a_group_is_read_in_few_calls_and_each_event_gets_its_own);
	tcase_add_test(tcase, bpf_reads_the_whole_total_on_each_cpu);
	tcase_add_loop_test(tcase, a_latch_reads_its_group_and_nothing_else_does, 0, CPUS);
	tcase_add_test(tcase, a_latched_group_need_not_fit_the_selectors);
	tcase_add_test(tcase, what_the_pmu_cannot_do_is_refused);
	suite_add_tcase(suite, tcase);
	return suite;
}
