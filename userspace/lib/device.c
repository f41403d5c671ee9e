// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a device and its counters are, and whether they can count now. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "array.h"
#include "catalog/catalog.h"
#include "context.h"
#include "driver/model/policy.h"
#include "engine.h"
#include "error.h"

struct xpmu_counter *xpmu_device_add_spec(struct xpmu_device *device,
					  const struct xpmu_counter_spec *spec)
{
	struct xpmu_counter *counter = malloc(sizeof(*counter));

	if (!counter || !xpmu_append(device->counters, device->nr_counters)) {
		free(counter);
		return NULL;
	}
	*counter = (struct xpmu_counter){
		.device = device,
		.in_module = -1,
		.in_source = -1,
		.spec = *spec,
	};
	snprintf(counter->name, sizeof(counter->name), "%s.%s", device->info.name, spec->name);
	device->counters[device->nr_counters - 1] = counter;
	if (device != device->context->cpu || device->nr_counters <= XPMU_NR_CPU_ROWS)
		device->info.nr_counters++;
	return counter;
}

void xpmu_device_clear_counters(struct xpmu_device *device)
{
	while (device->nr_counters)
		free(device->counters[--device->nr_counters]);
	free(device->counters);
	xpmu_catalog_free(device->catalog);
	device->counters = NULL;
	device->catalog = NULL;
	device->info.nr_counters = 0;
}

struct xpmu_counter *xpmu_device_find_counter(const struct xpmu_device *device, const char *name)
{
	for (size_t i = 0; i < device->nr_counters; i++) {
		if (!strcasecmp(device->counters[i]->spec.name, name))
			return device->counters[i];
	}
	return NULL;
}

struct xpmu_counter *xpmu_device_counter(const struct xpmu_device *device, size_t index)
{
	return index < device->info.nr_counters ? device->counters[index] : NULL;
}

int xpmu_device_in_module(const struct xpmu_device *device)
{
	return device->in_module || (!device->engine && device != device->context->cpu);
}

enum xpmu_state xpmu_device_policy(const struct xpmu_device *device, enum xpmu_mode mode,
				   char *reason)
{
	const struct xpmu_identity *id = &device->info.id;
	enum xpmu_state state = xpmu_policy_state(mode, device->info.evidence);

	if (state == XPMU_STATE_OFF)
		xpmu_set_reason(reason, "the mode is off, so nothing is collected");
	else if (state == XPMU_STATE_BLOCKED)
		xpmu_set_reason(reason,
				"%s/%s/%s/%s is not on the allowlist; try it with --mode force",
				id->provider, id->driver, id->model, id->version);
	return state;
}

const struct xpmu_device_info *xpmu_device_describe(struct xpmu_device *device)
{
	struct xpmu_device_info *info = &device->info;

	if (device->in_module) {
		struct xpmu_device_info now = { .device = info->device };

		if (!ioctl(device->context->module_fd, XPMU_IOC_DEVICE, &now)) {
			now.nr_counters = info->nr_counters;
			*info = now;
		}
	} else if (device->engine) {
		info->state = xpmu_engine_state(device->engine, info->reason);
		if (info->state == XPMU_STATE_IDLE)
			info->state = xpmu_device_policy(device, XPMU_MODE_DEFAULT, info->reason);
	} else if (device == device->context->cpu) {
		info->reason[0] = '\0';
		info->state = xpmu_cpu_check(XPMU_CPU_OWN_TASKS, info->reason) ?
				      XPMU_STATE_BLOCKED :
				      XPMU_STATE_IDLE;
	}
	return info;
}

const char *xpmu_counter_name(const struct xpmu_counter *counter)
{
	return counter->name;
}

const struct xpmu_counter_spec *xpmu_counter_describe(const struct xpmu_counter *counter)
{
	return &counter->spec;
}

struct xpmu_device *xpmu_counter_device(const struct xpmu_counter *counter)
{
	return counter->device;
}

int xpmu_counter_is_simulated(const struct xpmu_counter *counter)
{
	return !!(counter->device->info.flags & XPMU_DEVICE_SIMULATED);
}

enum xpmu_status xpmu_counter_module_status(const struct xpmu_counter *counter)
{
	struct xpmu_counter_info info = {
		.device = counter->device->info.device,
		.counter = counter->in_module,
	};

	if (ioctl(counter->device->context->module_fd, XPMU_IOC_COUNTER, &info))
		return XPMU_STATUS_GONE;
	return info.status;
}

bool xpmu_counter_uses_module(const struct xpmu_counter *counter)
{
	enum xpmu_status status;

	if (counter->in_module < 0 || counter->device != counter->device->context->cpu)
		return counter->in_module >= 0;
	/* The administrator's switch holds. For anything else, perf_event_open() has the last word. */
	status = xpmu_counter_module_status(counter);
	return status == XPMU_STATUS_EXACT || status == XPMU_STATUS_DISABLED;
}

enum xpmu_status xpmu_counter_status(const struct xpmu_counter *counter)
{
	struct xpmu_device *device = counter->device;
	char reason[XPMU_TEXT_SIZE];

	if (xpmu_counter_uses_module(counter))
		return xpmu_counter_module_status(counter);
	if (device == device->context->cpu)
		return xpmu_perf_probe(&counter->event, reason);
	if (counter->unsupported)
		return XPMU_STATUS_UNSUPPORTED;
	return xpmu_state_status(xpmu_device_describe(device)->state);
}
