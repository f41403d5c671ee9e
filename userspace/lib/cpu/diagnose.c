// SPDX-License-Identifier: LGPL-2.1-or-later
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "diagnose.h"
#include "system.h"
#include "userspace/lib/sysfs.h"

/* The kernel gives the initial user namespace this fixed inode number. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU

/* The highest perf_event_paranoid that lets an ordinary user count each of these. */
#define LEVEL_ALL_TASKS 0
#define LEVEL_KERNEL 1
#define LEVEL_OWN_TASKS 2

#define SAY(reason, ...) snprintf(reason, XPMU_TEXT_SIZE, __VA_ARGS__)

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, data) &&
	       (data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

void xpmu_perf_gather_facts(struct xpmu_perf_facts *facts)
{
	long long paranoid = 0;
	struct stat namespace;

	*facts = (struct xpmu_perf_facts){};
	facts->has_paranoid =
		!xpmu_sysfs_read_number("/proc/sys/kernel", "perf_event_paranoid", &paranoid);
	facts->paranoid = paranoid;
	facts->in_user_namespace = !stat("/proc/self/ns/user", &namespace) &&
				   namespace.st_ino != INITIAL_USER_NAMESPACE;
	if (!facts->in_user_namespace) {
		facts->sys_admin = has_capability(CAP_SYS_ADMIN);
		facts->perfmon = facts->sys_admin || has_capability(CAP_PERFMON);
	}
	facts->filtered = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
	facts->may_open =
		!xpmu_perf_event_try(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false, 0, -1);
	facts->lacks_pmu = xpmu_perf_event_try(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false,
					       0, -1) == -ENOENT;
}

static void explain_filter(int error, char *reason)
{
	SAY(reason,
	    "a seccomp filter answers perf_event_open with %s, as in most containers; allow that one call (Docker: --cap-add PERFMON; systemd: SystemCallFilter=perf_event_open). No privileged container is needed",
	    strerrorname_np(-error));
}

static void explain_level(const struct xpmu_perf_facts *facts, const char *what,
			  const char *capability, int level, char *reason)
{
	SAY(reason,
	    "kernel.perf_event_paranoid is %ld, so %s needs %s%s; run `sudo sysctl kernel.perf_event_paranoid=%d`%s",
	    facts->paranoid, what, capability,
	    facts->in_user_namespace ? ", and that of a user namespace does not count" : "", level,
	    facts->in_user_namespace ? " on the host" : "");
}

/* In the order of the kernel's checks, except that the fix must get past all of them. */
static void explain_denial(const struct xpmu_perf_failure *failure,
			   const struct xpmu_perf_facts *facts, char *reason)
{
	bool ordinary = failure->error == -EACCES && facts->may_open && !facts->perfmon;
	int level = LEVEL_OWN_TASKS;

	if (failure->pid < 0 && !facts->perfmon)
		level = LEVEL_ALL_TASKS;
	else if (failure->with_kernel && !facts->perfmon)
		level = LEVEL_KERNEL;

	/* Debian and Ubuntu patch in the levels above 2; other kernels take them as 2. */
	if (failure->error == -EACCES && !facts->may_open && !facts->sys_admin &&
	    facts->paranoid > LEVEL_OWN_TASKS)
		explain_level(facts, "any counting", "CAP_SYS_ADMIN (CAP_PERFMON is not enough)",
			      level, reason);
	else if (!facts->may_open && facts->filtered)
		explain_filter(failure->error, reason);
	else if (ordinary && level < LEVEL_OWN_TASKS && facts->paranoid > level)
		explain_level(facts,
			      failure->pid < 0 ? "counting all tasks" : "counting in the kernel",
			      "CAP_PERFMON", level, reason);
	else if (ordinary && failure->pid > 0)
		SAY(reason,
		    "you may not trace task %d, which is another user's or has more privileges; run as its owner, or with CAP_PERFMON",
		    failure->pid);
	else
		SAY(reason,
		    "a security module (SELinux, AppArmor or BPF) answers perf_event_open with %s; the audit log names the rule to change",
		    strerrorname_np(-failure->error));
}

static void explain_lack(const struct xpmu_perf_failure *failure,
			 const struct xpmu_perf_facts *facts, char *reason)
{
	if (failure->hardware && facts->lacks_pmu)
		SAY(reason,
		    "the kernel found no PMU, as in most virtual machines; give the machine one (QEMU: -cpu host,pmu=on) or use software counters such as task_clock");
	else if (failure->error == -EINVAL || failure->error == -EOPNOTSUPP)
		SAY(reason, "the PMU cannot count this event, or not with this modifier or target");
	else
		SAY(reason, "this %s has no such event", failure->hardware ? "CPU" : "kernel");
}

void xpmu_perf_explain(const struct xpmu_perf_failure *failure, const struct xpmu_perf_facts *facts,
		       char *reason)
{
	switch (-failure->error) {
	case EACCES:
	case EPERM:
		explain_denial(failure, facts, reason);
		break;
	case ENOSYS:
		if (facts->has_paranoid && facts->filtered)
			explain_filter(failure->error, reason);
		else
			SAY(reason,
			    "this kernel or emulator has no perf_event_open; use a kernel built with CONFIG_PERF_EVENTS");
		break;
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EINVAL:
	case EOPNOTSUPP:
		explain_lack(failure, facts, reason);
		break;
	case EMFILE:
		SAY(reason,
		    "out of file descriptors, of which each counter takes one for each thread or CPU; raise `ulimit -n`");
		break;
	case ENFILE:
		SAY(reason, "the system is out of open files; raise the sysctl fs.file-max");
		break;
	case EBUSY:
		SAY(reason, "another profiler has the PMU to itself; stop that one first");
		break;
	case ENOSPC:
		SAY(reason, "a group has more counters than the PMU can count at once; split it");
		break;
	case ESRCH:
		SAY(reason, "there is no task %d, or it has exited", failure->pid);
		break;
	default:
		SAY(reason, "cannot open a perf event: %s", strerror(-failure->error));
	}
}

int xpmu_cpu_check(enum xpmu_cpu_ability ability, char *reason)
{
	struct xpmu_perf_failure failure = {
		.pid = ability == XPMU_CPU_ALL_TASKS ? -1 : 0,
		.with_kernel = ability == XPMU_CPU_KERNEL_TIME || ability == XPMU_CPU_ALL_TASKS,
		.hardware = ability == XPMU_CPU_HARDWARE,
	};
	__u32 type = failure.hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
	__u64 config = failure.hardware ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_DUMMY;
	struct xpmu_perf_facts facts;

	reason[0] = '\0';
	failure.error = xpmu_perf_event_try(type, config, failure.with_kernel, failure.pid,
					    failure.pid < 0 ? sched_getcpu() : -1);
	if (failure.error) {
		xpmu_perf_gather_facts(&facts);
		xpmu_perf_explain(&failure, &facts, reason);
	}
	return failure.error;
}
