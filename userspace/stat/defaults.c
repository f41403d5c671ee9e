// SPDX-License-Identifier: GPL-2.0-or-later
/* What is counted when the user names nothing. */
#include "driver/model/cpu_events.h"
#include "stat.h"
#include "userspace/lib/provider.h"

static const char *const cpu_defaults[] = {
	"task_clock", "context_switches", "cpu_migrations", "page_faults",
	"cycles",     "instructions",	  "branches",	    "branch_misses",
};

/* A device that cannot count keeps one counter, so that the user learns why. */
static size_t quota_of(const struct xpmu_device_info *info, enum xpmu_mode mode)
{
	if (info->state == XPMU_STATE_GONE || !strcmp(info->name, XPMU_CPU_PROVIDER))
		return 0;
	if (info->state <= XPMU_STATE_ACTIVE ||
	    (info->state == XPMU_STATE_BLOCKED && mode == XPMU_MODE_FORCE))
		return XPMU_MAIN_COUNTERS;
	return 1;
}

static int add_device(struct xpmu_selection *selection, struct xpmu_device *device,
		      enum xpmu_mode mode)
{
	size_t quota = quota_of(xpmu_device_describe(device), mode);
	struct xpmu_counter *counter;
	int result = 0;

	for (size_t i = 0; quota && result >= 0 && (counter = xpmu_device_counter(device, i));
	     i++) {
		if (xpmu_counter_status(counter) == XPMU_STATUS_UNSUPPORTED)
			continue;
		result = xpmu_selection_add(selection, counter, 0);
		quota--;
	}
	return result < 0 ? result : 0;
}

int stat_select_gpus(struct xpmu_context *context, struct xpmu_selection *selection,
		     enum xpmu_mode mode)
{
	struct xpmu_device *device;
	int error = 0;

	for (size_t i = 0; !error && (device = xpmu_context_device(context, i)); i++)
		error = add_device(selection, device, mode);
	return error;
}

int stat_select_defaults(struct xpmu_context *context, struct xpmu_selection *selection,
			 enum xpmu_mode mode)
{
	int error = stat_select_gpus(context, selection, mode);

	for (size_t i = 0; !error && i < XPMU_COUNT(cpu_defaults); i++)
		error = xpmu_selection_parse(selection, cpu_defaults[i]);
	return error;
}
