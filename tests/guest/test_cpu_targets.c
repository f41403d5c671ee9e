// SPDX-License-Identifier: GPL-2.0-or-later
/* Whose work a CPU counter counts, through the module and in process. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/counting.h"

#define NR_THREADS 3

static struct counting counting;
static sem_t go, done;

static void *fault_when_told(void *unused)
{
	sem_wait(&go);
	take_faults();
	sem_post(&done);
	return unused;
}

static void start_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < NR_THREADS; i++)
		ck_assert_int_eq(pthread_create(&thread, NULL, fault_when_told, NULL), 0);
}

static void fault_in_all_threads(void)
{
	for (int i = 0; i < NR_THREADS; i++)
		sem_post(&go);
	take_faults();
	for (int i = 0; i < NR_THREADS; i++)
		sem_wait(&done);
}

static void fault_in_child(void)
{
	struct worker child = worker_start(take_faults, NULL);

	worker_stop(&child);
}

START_TEST(a_task_counts_its_own_work_only)
{
	struct worker target = worker_start(NULL, take_faults);

	counting_open(&counting, _i, "page_faults task_clock context_switches", target.pid, 0);
	take_faults();
	worker_run(&target);
	worker_run(&target);
	assert_faults(&counting, 2);
	for (unsigned int i = 0; i < counting.count; i++) {
		ck_assert_int_eq(counting.statuses[i], XPMU_STATUS_EXACT);
		ck_assert_uint_gt(counting.values[i], 0);
		ck_assert_uint_gt(counting.details[i].running_ns, 0);
	}
}

START_TEST(a_process_is_all_its_threads)
{
	struct worker target = worker_start(start_threads, fault_in_all_threads);
	struct counting thread;

	counting_open(&counting, _i, "page_faults", target.pid, 0);
	counting_open(&thread, _i, "page_faults", target.pid, XPMU_OPEN_THREAD);
	worker_run(&target);
	assert_faults(&counting, NR_THREADS + 1);
	assert_faults(&thread, 1);
}

START_TEST(inherit_counts_each_thread_and_child_once)
{
	struct counting plain;

	start_threads();
	counting_open(&counting, _i, "page_faults task_clock", 0, XPMU_OPEN_INHERIT);
	counting_open(&plain, _i, "page_faults", 0, 0);
	fault_in_all_threads();
	start_threads();
	fault_in_all_threads();
	fault_in_child();
	assert_faults(&counting, 2 * (NR_THREADS + 1) + 1);
	assert_faults(&plain, NR_THREADS + 2);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_EXACT);
}

static void *start_threads_slowly(void *unused)
{
	pthread_t thread;

	for (int i = 0; i < 2 * NR_THREADS; i++) {
		usleep(500 << i);
		if (pthread_create(&thread, NULL, fault_when_told, NULL))
			abort();
	}
	return unused;
}

START_TEST(threads_that_start_while_attaching_count_once)
{
	pthread_t starter;

	ck_assert_int_eq(pthread_create(&starter, NULL, start_threads_slowly, NULL), 0);
	counting_open(&counting, _i, "page_faults task_clock cs", 0, XPMU_OPEN_INHERIT);
	pthread_join(starter, NULL);
	fault_in_all_threads();
	fault_in_all_threads();
	assert_faults(&counting, 2 * (NR_THREADS + 1));
}

static void *fork_for_ever(void *unused)
{
	for (;;) {
		if (!fork())
			_exit(0);
		wait(NULL);
	}
	return unused;
}

static void start_forking(void)
{
	pthread_t thread;

	ck_assert_int_eq(pthread_create(&thread, NULL, fork_for_ever, NULL), 0);
}

START_TEST(a_target_that_keeps_forking_can_be_read)
{
	struct worker target = worker_start(start_forking, NULL);
	__u64 first, last = 0;

	counting_open(&counting, _i, "page_faults task_clock cs", target.pid, XPMU_OPEN_INHERIT);
	first = counting_read(&counting);
	while (last < first + FAULTS) {
		ck_assert_uint_ge(counting_read(&counting), last);
		ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_EXACT);
		last = counting.values[0];
		usleep(100);
	}
	counting_close(&counting);
}

static void fault_then_exec_next_time(void)
{
	static bool faulted;

	if (faulted)
		execlp("true", "true", NULL);
	take_faults();
	faulted = true;
}

START_TEST(on_exec_leaves_out_what_came_before)
{
	struct worker target = worker_start(NULL, fault_then_exec_next_time);

	counting_open(&counting, _i, "page_faults task_clock", target.pid,
		      XPMU_OPEN_ON_EXEC | XPMU_OPEN_INHERIT);
	worker_run(&target);
	ck_assert_uint_eq(counting_read(&counting), 0);
	worker_run(&target);
	worker_stop(&target);
	assert_faults(&counting, 0);
	ck_assert_uint_gt(counting.values[0], 0);
	ck_assert_uint_gt(counting.values[1], 0);
}

START_TEST(a_target_that_exits_keeps_its_count)
{
	struct worker target = worker_start(NULL, take_faults);

	counting_open(&counting, _i, "task_clock page_faults", target.pid, 0);
	worker_run(&target);
	worker_stop(&target);
	counting_read(&counting);
	ck_assert_uint_ge(counting.values[1], FAULTS);
	ck_assert_int_eq(counting.statuses[1], XPMU_STATUS_EXACT);
	ck_assert_int_eq(counting_try(&counting, _i, "page_faults", target.pid, 0), -ESRCH);
}

START_TEST(a_zombie_cannot_be_counted)
{
	siginfo_t info;
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	ck_assert_int_eq(waitid(P_PID, pid, &info, WEXITED | WNOWAIT), 0);
	ck_assert_int_eq(counting_try(&counting, _i, "page_faults", pid, 0), -ESRCH);
}

/* The namespace's first process keeps the outer /proc, as after `unshare -pf`. */
START_TEST(pids_are_those_of_the_callers_namespace)
{
	pid_t outer = getpid(), inner;

	ck_assert_int_eq(unshare(CLONE_NEWPID), 0);
	inner = check_fork();
	if (!inner) {
		ck_assert_int_eq(counting_try(&counting, _i, "page_faults", outer, 0), -ESRCH);
		start_threads();
		counting_open(&counting, _i, "page_faults", 1, 0);
		fault_in_all_threads();
		counting_read(&counting);
		/* In process, other threads can be found only through /proc. */
		assert_faults(&counting, _i == ROUTE_IOCTL ? NR_THREADS + 1 : 1);
		ck_assert_int_eq(counting.statuses[0],
				 _i == ROUTE_IOCTL ? XPMU_STATUS_EXACT : XPMU_STATUS_ESTIMATED);
	}
	check_waitpid_and_exit(inner);
}

static void fault_on_cpu_1(void)
{
	run_on_cpu(1);
	take_faults();
}

START_TEST(all_tasks_is_every_cpu_once)
{
	struct worker other = worker_start(NULL, fault_on_cpu_1);

	run_on_cpu(0);
	counting_open(&counting, _i, "page_faults", 0, XPMU_OPEN_ALL_TASKS);
	take_faults();
	worker_run(&other);
	assert_faults(&counting, 2);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_EXACT);
}

/* What a CPU does between coming online and being noticed is lost, and the detail shows it. */
static void bring_cpu_1_online(void)
{
	__u32 estimates = counting.details[0].estimates;

	set_cpu_online(1, true);
	for (counting_read(&counting); counting.details[0].estimates == estimates; usleep(1000))
		counting_read(&counting);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_ESTIMATED);
}

START_TEST(all_tasks_follows_cpus_that_come_and_go)
{
	set_cpu_online(1, false);
	counting_open(&counting, _i, "page_faults minor_faults", 0, XPMU_OPEN_ALL_TASKS);
	take_faults();
	assert_faults(&counting, 1);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_EXACT);

	bring_cpu_1_online();
	fault_on_cpu_1();
	/* There is no read while it is offline. */
	set_cpu_online(1, false);
	bring_cpu_1_online();
	fault_on_cpu_1();
	assert_faults(&counting, 3);

	fault_on_cpu_1();
	set_cpu_online(1, false);
	assert_faults(&counting, 4);
	ck_assert_uint_ge(counting.values[1], 4 * FAULTS);
	set_cpu_online(1, true);
	counting_close(&counting);
}

START_TEST(a_counter_that_the_machine_lacks_leaves_the_others_counting)
{
	counting_open(&counting, _i, "page_faults node_prefetch_misses", 0, 0);
	take_faults();
	assert_faults(&counting, 1);
	ck_assert_int_eq(counting.statuses[1], XPMU_STATUS_UNSUPPORTED);
}

START_TEST(a_counter_that_is_switched_off_drops_its_counts)
{
	static const char enable[] = "/sys/class/xpmu/cpu/counters/page_faults/enable";

	counting_open(&counting, ROUTE_IOCTL, "page_faults", 0, 0);
	take_faults();
	write_text(enable, "0");
	take_faults();
	counting_read(&counting);
	write_text(enable, "1");
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_DISABLED);
	take_faults();
	assert_faults(&counting, 2);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_ESTIMATED);
}

START_TEST(a_device_wide_event_ignores_the_target)
{
	struct worker target = worker_start(NULL, NULL);
	struct xpmu_perf_request requests[2] = {};
	struct xpmu_cpu_counter counter;
	char reason[XPMU_TEXT_SIZE];

	ck_assert_int_eq(xpmu_cpu_resolve("page_faults", &counter, reason), 0);
	requests[0].event = requests[1].event = counter.event;
	requests[0].event.device_wide = true;
	requests[0].event.cpu = 1;
	ck_assert_int_eq(xpmu_perf_open(&counting.set, requests, 2, target.pid, 0, reason), 0);
	fault_on_cpu_1();
	assert_faults(&counting, 1);
	ck_assert_uint_lt(counting.values[1], STRAY_FAULTS);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu_targets");
	TCase *tcase = tcase_create("cpu_targets");

	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	tcase_add_test(tcase, a_counter_that_is_switched_off_drops_its_counts);
	tcase_add_test(tcase, a_device_wide_event_ignores_the_target);
	tcase_add_loop_test(tcase, a_task_counts_its_own_work_only, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_process_is_all_its_threads, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, inherit_counts_each_thread_and_child_once, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, threads_that_start_while_attaching_count_once, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_target_that_keeps_forking_can_be_read, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, on_exec_leaves_out_what_came_before, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_target_that_exits_keeps_its_count, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_zombie_cannot_be_counted, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, pids_are_those_of_the_callers_namespace, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, all_tasks_is_every_cpu_once, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, all_tasks_follows_cpus_that_come_and_go, 0, NR_ROUTES);
	tcase_add_loop_test(tcase, a_counter_that_the_machine_lacks_leaves_the_others_counting, 0,
			    NR_ROUTES);
	suite_add_tcase(suite, tcase);
	return suite;
}
