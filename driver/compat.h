/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Supplies the newest kernel API on older kernels. Stable kernels take backports, so the
 * XPMU_HAVE_* macros come from compiling the files in probes/, and never from a version number.
 *
 * Other interfaces that changed after 6.1 need nothing here, because the driver keeps off them:
 * class_create() and class attributes, timer_list, no_llseek, vm_flags, symbol namespaces,
 * pmu.scope and the PERF_PMU_CAP_* bits. PMUs are unregistered only when the module unloads, with
 * no event open, so it does not matter whether perf_pmu_unregister() revokes events.
 */
#ifndef XPMU_COMPAT_H
#define XPMU_COMPAT_H

#include <linux/hrtimer.h>

#include "xpmu_probes.h"

/* Linux 6.13 */
#ifndef XPMU_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Linux 6.16 made the attribute that its read operation gets constant. */
#ifdef XPMU_HAVE_CONST_BIN_ATTRIBUTE
#define XPMU_BIN_ATTRIBUTE const struct bin_attribute
#else
#define XPMU_BIN_ATTRIBUTE struct bin_attribute
#endif

/* Linux 6.4 dropped the second parameter of a class interface's calls. */
#ifdef XPMU_HAVE_PLAIN_CLASS_INTERFACE
#define XPMU_CLASS_INTERFACE_REST
#else
#define XPMU_CLASS_INTERFACE_REST , struct class_interface *unused
#endif

/* The clock of a perf context has moved into a structure. */
#ifdef XPMU_HAVE_PERF_TIME_CTX
#define xpmu_perf_context_ns(context) READ_ONCE((context)->time.time)
#else
#define xpmu_perf_context_ns(context) READ_ONCE((context)->time)
#endif

/* For the tests' DRM driver. The second argument of drm_sched_start() has left and come back. */
#ifdef XPMU_HAVE_DRM_SCHED_CREDITS
#define xpmu_sched_set_run_queues(args) ((args)->num_rqs = DRM_SCHED_PRIORITY_COUNT)
#define xpmu_sched_job_init(job, entity) drm_sched_job_init(job, entity, 1, NULL, 0)
#ifdef XPMU_HAVE_PLAIN_DRM_SCHED_START
#define xpmu_sched_start(sched) drm_sched_start(sched)
#else
#define xpmu_sched_start(sched) drm_sched_start(sched, 0)
#endif
#else
#define xpmu_sched_set_run_queues(args) ((void)(args))
#define xpmu_sched_job_init(job, entity) drm_sched_job_init(job, entity, NULL)
#define xpmu_sched_start(sched) drm_sched_start(sched, true)
#endif

/* Dumpability has moved from the mm to a structure of its own. */
#ifdef XPMU_HAVE_TASK_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool xpmu_task_is_dumpable(struct task_struct *task)
{
	struct task_exec_state *state;
	bool dumpable;

	rcu_read_lock();
	state = rcu_dereference(task->exec_state);
	dumpable = state && READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER;
	rcu_read_unlock();
	return dumpable;
}
#else
#include <linux/sched/coredump.h>
#include <linux/sched/task.h>

static inline bool xpmu_task_is_dumpable(struct task_struct *task)
{
	bool dumpable;

	task_lock(task);
	dumpable = task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
	task_unlock(task);
	return dumpable;
}
#endif

#endif
