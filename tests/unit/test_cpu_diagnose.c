// SPDX-License-Identifier: GPL-2.0-or-later
/* Each way in which perf_event_open() fails gets its own cause and fix. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/support/test.h"
#include "userspace/lib/cpu/diagnose.h"

#define AT(level) .has_paranoid = true, .paranoid = (level)

static char reason[XPMU_TEXT_SIZE];

static const struct {
	struct xpmu_perf_failure failure;
	struct xpmu_perf_facts facts;
	const char *cause;
	const char *fix;
} cases[] = {
	{ { .error = -EACCES }, { AT(3) }, "paranoid is 3", "paranoid=2`" },
	{ { .error = -EACCES, .pid = -1 }, { AT(3) }, "paranoid is 3", "paranoid=0`" },
	{ { .error = -EACCES, .with_kernel = true },
	  { AT(4), .perfmon = true },
	  "CAP_PERFMON is not enough",
	  "paranoid=2`" },
	{ { .error = -EACCES, .pid = -1 },
	  { AT(3), .in_user_namespace = true, .filtered = true },
	  "user namespace does not count",
	  "on the host" },
	{ { .error = -EACCES, .with_kernel = true },
	  { AT(2), .may_open = true },
	  "in the kernel needs CAP_PERFMON",
	  "paranoid=1`" },
	{ { .error = -EACCES, .with_kernel = true },
	  { AT(3), .may_open = true },
	  "in the kernel needs CAP_PERFMON",
	  "paranoid=1`" },
	{ { .error = -EACCES, .pid = -1 },
	  { AT(1), .may_open = true, .filtered = true },
	  "all tasks needs CAP_PERFMON",
	  "paranoid=0`" },
	{ { .error = -EACCES, .pid = 7 },
	  { AT(2), .may_open = true },
	  "may not trace task 7",
	  "CAP_PERFMON" },
	{ { .error = -EACCES },
	  { AT(3), .perfmon = true, .sys_admin = true },
	  "security module",
	  "audit log" },
	{ { .error = -EPERM }, { AT(3), .filtered = true }, "seccomp", "--cap-add PERFMON" },
	{ { .error = -EPERM }, { AT(2) }, "security module", "audit log" },
	{ { .error = -ENOSYS }, { AT(2), .filtered = true }, "ENOSYS", "is needed" },
	{ { .error = -ENOSYS }, { .filtered = true }, "no perf_event_open", "CONFIG_PERF_EVENTS" },
	{ { .error = -ENOENT, .hardware = true }, { .lacks_pmu = true }, "no PMU", "pmu=on" },
	{ { .error = -ENOENT, .hardware = true }, { AT(2) }, "this CPU has no", "such event" },
	{ { .error = -EMFILE }, { AT(2) }, "file descriptors", "ulimit -n" },
	{ { .error = -EBUSY }, { AT(2) }, "another profiler", "stop" },
};

START_TEST(the_circumstances_pick_the_cause)
{
	xpmu_perf_explain(&cases[_i].failure, &cases[_i].facts, reason);
	ck_assert_msg(strstr(reason, cases[_i].cause) && strstr(reason, cases[_i].fix), "%s",
		      reason);
}

/* Check runs each test in a process of its own, so the filter ends with it. */
static void make_perf_event_open_fail(int error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { XPMU_COUNT(code), code };

	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		test_skip("this kernel has no seccomp filters");
}

static const struct {
	int error;
	enum xpmu_status status;
	const char *says;
} filtered[] = {
	{ EPERM, XPMU_STATUS_BLOCKED, "seccomp filter answers perf_event_open with EPERM" },
	{ ENOSYS, XPMU_STATUS_BLOCKED, "seccomp filter answers perf_event_open with ENOSYS" },
	{ EACCES, XPMU_STATUS_BLOCKED, "seccomp filter answers perf_event_open with EACCES" },
	{ ENOENT, XPMU_STATUS_UNSUPPORTED, "no PMU" },
};

START_TEST(a_refused_counter_opens_and_says_why)
{
	struct xpmu_perf_request request = {};
	const char *says = filtered[_i].says;
	struct xpmu_cpu_counter cycles;
	struct xpmu_perf_facts facts;
	struct xpmu_perf_set *set;
	__u64 value;
	__u8 status;

	make_perf_event_open_fail(filtered[_i].error);
	/* On such a host, the level would give EACCES even without the filter. */
	xpmu_perf_gather_facts(&facts);
	if (filtered[_i].error == EACCES && facts.paranoid > 2 && !facts.sys_admin)
		says = "perf_event_paranoid";

	ck_assert_int_eq(xpmu_cpu_resolve("cycles", &cycles, reason), 0);
	request.event = cycles.event;
	ck_assert_int_eq(xpmu_perf_open(&set, &request, 1, 0, 0, reason), 0);
	ck_assert_int_eq(xpmu_perf_read(set, &value, &status, NULL), 0);
	ck_assert_int_eq(status, filtered[_i].status);
	ck_assert_msg(strstr(xpmu_perf_reason(set, 0), says), "%s", xpmu_perf_reason(set, 0));
	xpmu_perf_close(set);

	ck_assert_int_eq(xpmu_perf_probe(&cycles.event, reason), filtered[_i].status);
	ck_assert_msg(strstr(reason, says), "%s", reason);
	ck_assert_int_eq(xpmu_cpu_check(XPMU_CPU_HARDWARE, reason), -filtered[_i].error);
	ck_assert_msg(strstr(reason, says), "%s", reason);
}

START_TEST(running_out_of_descriptors_fails_the_whole_set)
{
	struct xpmu_perf_request request = { .event.nr_parts = 1 };
	struct xpmu_perf_set *set;

	make_perf_event_open_fail(EMFILE);
	ck_assert_int_eq(xpmu_perf_open(&set, &request, 1, 0, 0, reason), -EMFILE);
	ck_assert_msg(strstr(reason, "ulimit -n"), "%s", reason);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu_diagnose");
	TCase *tcase = tcase_create("cpu_diagnose");

	tcase_add_loop_test(tcase, the_circumstances_pick_the_cause, 0, XPMU_COUNT(cases));
	tcase_add_loop_test(tcase, a_refused_counter_opens_and_says_why, 0, XPMU_COUNT(filtered));
	tcase_add_test(tcase, running_out_of_descriptors_fails_the_whole_set);
	suite_add_tcase(suite, tcase);
	return suite;
}
