// SPDX-License-Identifier: GPL-2.0-or-later
/* Who may count what on the CPU. */
#include <grp.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/counting.h"
#include "userspace/lib/sysfs.h"

#define USER 1234
#define USER_TEXT "1234"
#define GROUP_PARAMETER "/sys/module/xpmu/parameters/group"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define SETUID_PROGRAM "/tmp/xpmu-setuid/dd"
#define CAP(name) (1ULL << CAP_##name)

static struct counting counting;
static char reason[XPMU_TEXT_SIZE];
static long long usual_paranoid;

static void become_user_with(__u64 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[] = {
		{ .effective = capabilities, .permitted = capabilities },
		{ .effective = capabilities >> 32, .permitted = capabilities >> 32 },
	};

	ck_assert_int_eq(prctl(PR_SET_KEEPCAPS, 1), 0);
	ck_assert_int_eq(setgroups(0, NULL), 0);
	ck_assert_int_eq(setresgid(USER, USER, USER), 0);
	ck_assert_int_eq(setresuid(USER, USER, USER), 0);
	ck_assert_int_eq(syscall(SYS_capset, &header, data), 0);
	/* A change of user clears this, where a login's exec would set it again. */
	ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 1), 0);
}

static void become_user(void)
{
	become_user_with(0);
}

static void become_undumpable_user(void)
{
	become_user();
	ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 0), 0);
}

static void become_stronger_user(void)
{
	become_user_with(CAP(NET_ADMIN));
}

static void save_settings(void)
{
	ck_assert(!xpmu_sysfs_read_number("", PARANOID, &usual_paranoid));
}

static void restore_settings(void)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", usual_paranoid);
	write_text(PARANOID, text);
	write_text(GROUP_PARAMETER, "none");
}

static void assert_reason(unsigned int index, const char *says)
{
	const char *text = xpmu_perf_reason(counting.set, index);

	ck_assert_msg(strstr(text, says), "'%s' lacks '%s'", text, says);
}

START_TEST(the_group_does_not_grant_cpu_counters)
{
	write_text(GROUP_PARAMETER, USER_TEXT);
	become_user();
	ck_assert_int_ge(raw_device_fd(), 0);
	ck_assert_int_eq(counting_try(&counting, ROUTE_IOCTL, "page_faults", 0, 0), -EACCES);
}

static const struct {
	void (*become)(void);
	__u64 capabilities;
	int result;
} targets[] = {
	{ become_user, CAP(PERFMON), 0 },
	{ NULL, CAP(PERFMON), -EACCES },
	{ become_undumpable_user, CAP(PERFMON), -EACCES },
	{ become_stronger_user, CAP(PERFMON), -EACCES },
	{ NULL, CAP(PERFMON) | CAP(SYS_PTRACE), 0 },
	{ become_undumpable_user, CAP(PERFMON) | CAP(SYS_PTRACE), 0 },
};

START_TEST(the_capability_needs_the_right_to_trace)
{
	struct worker target = worker_start(targets[_i].become, NULL);

	become_user_with(targets[_i].capabilities);
	counting_open(&counting, ROUTE_IOCTL, "page_faults", 0, 0);
	ck_assert_int_eq(counting_try(&counting, ROUTE_IOCTL, "page_faults", target.pid, 0),
			 targets[_i].result);
}

/* Filling the buffer takes 2,048 faults. */
static void exec_dd(const char *path)
{
	execlp(path, "dd", "if=/dev/zero", "of=/dev/null", "bs=8M", "count=1", "status=none", NULL);
	/* A failed exec must not look like one that ended the counting. */
	take_faults();
}

static void exec_plain_dd(void)
{
	exec_dd("dd");
}

static void exec_setuid_dd(void)
{
	exec_dd(SETUID_PROGRAM);
}

static __u64 faults_of(const struct worker *target)
{
	counting_open(&counting, ROUTE_IOCTL, "page_faults", target->pid, 0);
	worker_run(target);
	worker_stop(target);
	return counting_read(&counting);
}

START_TEST(counting_ends_when_the_target_gains_privileges)
{
	struct worker plain, privileged;

	ck_assert_int_eq(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);
	ck_assert_int_eq(system("install -D -m 4755 $(command -v dd) " SETUID_PROGRAM), 0);
	plain = worker_start(become_user, exec_plain_dd);
	privileged = worker_start(become_user, exec_setuid_dd);
	become_user_with(CAP(PERFMON));
	ck_assert_uint_gt(faults_of(&plain), 2048);
	ck_assert_uint_lt(faults_of(&privileged), STRAY_FAULTS);
}

START_TEST(a_user_who_may_count_only_user_space_is_told_so)
{
	write_text(PARANOID, "2");
	become_user();
	counting_open(&counting, ROUTE_IN_PROCESS,
		      "page_faults task_clock cs migrations faults:u faults:k", 0, 0);
	take_faults();
	assert_faults(&counting, 1);
	ck_assert(xpmu_perf_is_user_only(counting.set, 0));
	assert_reason(0, "only user space is counted: kernel.perf_event_paranoid is 2");

	ck_assert_int_eq(counting.statuses[1], XPMU_STATUS_EXACT);
	ck_assert(!xpmu_perf_is_user_only(counting.set, 1));
	ck_assert_int_eq(counting.statuses[2], XPMU_STATUS_BLOCKED);
	assert_reason(2, "perf_event_paranoid=1");
	ck_assert_int_eq(counting.statuses[3], XPMU_STATUS_BLOCKED);
	ck_assert_str_eq(xpmu_perf_reason(counting.set, 4), "");
	ck_assert_int_eq(counting.statuses[5], XPMU_STATUS_BLOCKED);
}

START_TEST(in_process_each_refusal_names_its_own_cause)
{
	struct worker roots = worker_start(NULL, NULL);

	write_text(PARANOID, "1");
	become_user();
	ck_assert_int_eq(xpmu_cpu_check(XPMU_CPU_KERNEL_TIME, reason), 0);
	ck_assert_int_eq(xpmu_cpu_check(XPMU_CPU_ALL_TASKS, reason), -EACCES);

	counting_open(&counting, ROUTE_IN_PROCESS, "page_faults", roots.pid, 0);
	counting_read(&counting);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_BLOCKED);
	assert_reason(0, "may not trace");

	counting_open(&counting, ROUTE_IN_PROCESS, "page_faults", 0, XPMU_OPEN_ALL_TASKS);
	counting_read(&counting);
	ck_assert_int_eq(counting.statuses[0], XPMU_STATUS_BLOCKED);
	assert_reason(0, "perf_event_paranoid=0");
}

/* All the guests' kernels are built from Debian's source. */
START_TEST(debians_level_3_refuses_even_the_capability)
{
	write_text(PARANOID, "3");
	become_user_with(CAP(PERFMON));
	ck_assert_int_eq(xpmu_cpu_check(XPMU_CPU_OWN_TASKS, reason), -EACCES);
	ck_assert_msg(strstr(reason, "CAP_PERFMON is not enough"), "%s", reason);
	counting_open(&counting, ROUTE_IOCTL, "page_faults", 0, XPMU_OPEN_ALL_TASKS);
	take_faults();
	assert_faults(&counting, 1);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu_rights");
	TCase *tcase = tcase_create("cpu_rights");

	tcase_add_unchecked_fixture(tcase, save_settings, restore_settings);
	tcase_add_loop_test(tcase, the_capability_needs_the_right_to_trace, 0, XPMU_COUNT(targets));
	tcase_add_test(tcase, the_group_does_not_grant_cpu_counters);
	tcase_add_test(tcase, counting_ends_when_the_target_gains_privileges);
	tcase_add_test(tcase, a_user_who_may_count_only_user_space_is_told_so);
	tcase_add_test(tcase, in_process_each_refusal_names_its_own_cause);
	tcase_add_test(tcase, debians_level_3_refuses_even_the_capability);
	suite_add_tcase(suite, tcase);
	return suite;
}
