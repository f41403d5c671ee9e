// SPDX-License-Identifier: GPL-2.0-or-later
/* The checks of the CPU's counters and of each GPU. */
#include <stdarg.h>

#include "doctor.h"
#include "userspace/lib/cpu/diagnose.h"
#include "userspace/lib/note.h"
#include "userspace/lib/context.h"

void doctor_find(struct doctor *doctor, enum doctor_level level, const char *check,
		 const char *format, ...)
{
	char finding[4 * XPMU_TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(finding, sizeof(finding), format, args);
	va_end(args);
	doctor->has_problem |= level == DOCTOR_PROBLEM;
	doctor->report(doctor->argument, level, check, finding);
}

/* Returns whether this user can count their own tasks with perf_event_open(). */
static bool check_perf(struct doctor *doctor, bool module_counts_cpu)
{
	static const struct {
		enum xpmu_cpu_ability ability;
		enum doctor_level lack;
		const char *check;
		const char *success;
	} checks[] = {
		{ XPMU_CPU_OWN_TASKS, DOCTOR_PROBLEM, "perf", "you can count your own tasks" },
		{ XPMU_CPU_KERNEL_TIME, DOCTOR_NOTE, "perf-kernel",
		  "also their time in the kernel" },
		{ XPMU_CPU_ALL_TASKS, DOCTOR_NOTE, "perf-all", "you can count all tasks" },
		{ XPMU_CPU_HARDWARE, DOCTOR_PROBLEM, "pmu", "the CPU has hardware counters" },
	};
	char reason[XPMU_TEXT_SIZE];

	for (size_t i = 0; i < XPMU_COUNT(checks); i++) {
		if (!xpmu_cpu_check(checks[i].ability, reason)) {
			doctor_find(doctor, DOCTOR_OK, checks[i].check, "%s", checks[i].success);
		} else if (checks[i].ability != XPMU_CPU_OWN_TASKS) {
			doctor_find(doctor, checks[i].lack, checks[i].check, "%s", reason);
		} else {
			doctor_find(doctor, module_counts_cpu ? DOCTOR_NOTE : DOCTOR_PROBLEM,
				    checks[i].check, "%s%s", reason,
				    module_counts_cpu ? ". The module counts the CPU meanwhile" :
							"");
			return false;
		}
	}
	return true;
}

static void check_confinement(struct doctor *doctor)
{
	struct xpmu_perf_facts facts;

	xpmu_perf_gather_facts(&facts);
	if (doctor_in_container())
		doctor_find(doctor, DOCTOR_NOTE, "container",
			    "this is a container, which sees only the devices that it was given");
	if (facts.filtered && facts.may_open)
		doctor_find(doctor, DOCTOR_OK, "seccomp", "the filter allows perf_event_open");
}

static bool check_device(struct doctor *doctor, struct xpmu_device *device)
{
	const struct xpmu_device_info *info = xpmu_device_describe(device);
	bool works = info->state <= XPMU_STATE_ACTIVE;

	if (works && info->reason[0])
		doctor_find(doctor, DOCTOR_PROBLEM, info->name, "%s on %s, when last tried: %s",
			    info->id.driver, info->id.gpu, info->reason);
	else if (works)
		doctor_find(doctor, DOCTOR_OK, info->name,
			    "%s on %s has %u %scounters; evidence: %s", info->id.driver,
			    info->id.gpu, info->nr_counters,
			    info->flags & XPMU_DEVICE_SIMULATED ? "simulated " : "",
			    xpmu_evidence_name(info->evidence));
	else
		doctor_find(doctor, DOCTOR_PROBLEM, info->name, "%s on %s is %s: %s",
			    info->id.driver, info->id.gpu, xpmu_state_name(info->state),
			    info->reason);
	return works;
}

static bool is_for_daemon(const struct xpmu_context *context, const struct xpmu_device_info *info)
{
	for (const struct xpmu_provider *const *it = context->providers; *it; it++) {
		if (!strcmp((*it)->name, info->id.provider))
			return !(*it)->in_process_only;
	}
	return false;
}

static void check_daemon(struct doctor *doctor, struct xpmu_context *context)
{
	struct xpmu_device *device;

	for (size_t i = 0; context->module_fd >= 0 && (device = xpmu_context_device(context, i));
	     i++) {
		const struct xpmu_device_info *info = xpmu_device_describe(device);

		if (!xpmu_device_in_module(device) && is_for_daemon(context, info))
			doctor_find(
				doctor, DOCTOR_NOTE, "daemon",
				"no daemon feeds %s, so perf and sysfs cannot count it; run "
				"`sudo systemctl reload-or-restart xpmu`, or `sudo xpmu daemon`",
				info->name);
	}
}

/* Returns whether the module counts it. */
static bool check_cpu_device(struct doctor *doctor, struct xpmu_device *cpu)
{
	return xpmu_device_in_module(cpu) &&
	       (xpmu_device_describe(cpu)->state <= XPMU_STATE_ACTIVE || check_device(doctor, cpu));
}

static void check_notes(struct doctor *doctor, struct xpmu_context *context)
{
	const struct xpmu_note *note;

	for (size_t i = 0; (note = xpmu_context_note(context, i)); i++)
		doctor_find(doctor, DOCTOR_PROBLEM, note->provider, "%s", xpmu_note_text(note));
}

enum doctor_verdict doctor_examine(struct doctor *doctor, struct xpmu_context *context)
{
	bool counts = false, module_counts_cpu;
	size_t nr_gpu_devices = 0;

	doctor_check_module(doctor);
	check_confinement(doctor);
	/* The last device is the CPU. */
	while (xpmu_context_device(context, nr_gpu_devices + 1))
		counts |= check_device(doctor, xpmu_context_device(context, nr_gpu_devices++));
	check_daemon(doctor, context);
	check_notes(doctor, context);
	if (!nr_gpu_devices && !xpmu_context_note(context, 0))
		doctor_find(doctor, DOCTOR_PROBLEM, "gpu",
			    "no provider found a GPU; check that its driver is loaded, and that "
			    "/dev/dri or its own device node is here");

	module_counts_cpu = check_cpu_device(doctor, xpmu_context_device(context, nr_gpu_devices));
	counts |= check_perf(doctor, module_counts_cpu) || module_counts_cpu;
	if (!counts)
		return DOCTOR_NOTHING_COUNTS;
	return doctor->has_problem ? DOCTOR_SOME_MISSING : DOCTOR_ALL_WORKS;
}
