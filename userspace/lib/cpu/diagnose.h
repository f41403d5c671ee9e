/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Why perf_event_open() failed. Its errno alone does not say: each has several causes. */
#ifndef XPMU_LIB_CPU_DIAGNOSE_H
#define XPMU_LIB_CPU_DIAGNOSE_H

#include "cpu.h"

/**
 * struct xpmu_perf_failure - a call that failed
 * @error: its negative errno.
 * @pid: its target; -1 for all tasks, and 0 for the caller.
 * @with_kernel: it asked to count in the kernel.
 * @hardware: it asked for a core's PMU.
 */
struct xpmu_perf_failure {
	int error;
	pid_t pid;
	bool with_kernel;
	bool hardware;
};

/**
 * struct xpmu_perf_facts - the caller's circumstances
 * @paranoid: kernel.perf_event_paranoid.
 * @has_paranoid: that setting exists, so the kernel has perf events.
 * @perfmon: it has CAP_PERFMON or CAP_SYS_ADMIN where they count.
 * @sys_admin: it has CAP_SYS_ADMIN where that counts.
 * @in_user_namespace: it is outside the initial one.
 * @filtered: it runs under a seccomp filter.
 * @may_open: the most modest event opens.
 * @lacks_pmu: the kernel knows no way to count cycles.
 */
struct xpmu_perf_facts {
	long paranoid;
	bool has_paranoid;
	bool perfmon;
	bool sys_admin;
	bool in_user_namespace;
	bool filtered;
	bool may_open;
	bool lacks_pmu;
};

void xpmu_perf_gather_facts(struct xpmu_perf_facts *facts);

/* Writes the cause and the smallest fix. */
void xpmu_perf_explain(const struct xpmu_perf_failure *failure, const struct xpmu_perf_facts *facts,
		       char *reason);

#endif
