// SPDX-License-Identifier: LGPL-2.1-or-later
/* Busy time and memory of any DRM driver's GPU, summed over the clients that /proc shows. */
#include <stdlib.h>

#include "counter_list.h"
#include "fdinfo_clients.h"
#include "userspace/lib/error.h"

#define ALL (-1)

/* @index is that of an engine or a region, or ALL for their sum. */
struct counter {
	bool is_memory;
	int index;
};

/**
 * struct device - a GPU, or one target's share of it
 * @list: a target's is borrowed from its GPU's, as is the search.
 * @clients: they have the names in @list from the start.
 * @engines: as discovery left them. Only this copy may be read by another thread.
 * @regions: likewise.
 * @gpu_index: in the search.
 */
struct device {
	struct xpmu_counter_list list;
	struct xpmu_clients clients;
	struct xpmu_fdinfo_names engines;
	struct xpmu_fdinfo_names regions;
	size_t gpu_index;
};

static bool lacks_profiling(const struct xpmu_gpu *gpu)
{
	unsigned int bit = xpmu_fdinfo_driver(gpu)->profiling_bit;
	long long setting = 0;

	if (!bit)
		return false;
	xpmu_sysfs_read_number(gpu->dir, "profiling", &setting);
	return !(setting & bit);
}

/* Whether the driver gives this value. With no client to ask, there is nothing for it to give. */
static enum xpmu_status support_of(const struct xpmu_clients *clients,
				   const struct counter *counter)
{
	const struct xpmu_fdinfo_driver *driver = xpmu_fdinfo_driver(&clients->gpu);
	__u32 shown = counter->is_memory ? clients->shown_regions : clients->shown_engines;

	if (!clients->has_evidence && !clients->engines.count && !clients->regions.count)
		return XPMU_STATUS_NOT_COUNTED;
	if (!clients->has_evidence)
		shown = counter->is_memory || !lacks_profiling(&clients->gpu) ? ~0U : 0;
	else if (clients->has_stats && driver->omits_idle && !counter->is_memory)
		shown = ~0U;
	if (counter->index != ALL)
		shown &= 1U << counter->index;
	return shown ? XPMU_STATUS_EXACT : XPMU_STATUS_UNSUPPORTED;
}

static void report(const struct xpmu_clients *clients, const struct counter *counter,
		   struct xpmu_reading *reading)
{
	const __u64 *values = counter->is_memory ? clients->use.bytes : clients->use.busy_ns;

	reading->raw = 0;
	for (int i = 0; i < XPMU_FDINFO_MAX_NAMES; i++) {
		if (counter->index == i || counter->index == ALL)
			reading->raw += values[i];
	}
	if (counter->is_memory)
		reading->raw /= 1024;
	reading->status = support_of(clients, counter);
	if (!reading->status &&
	    (clients->is_partial || (clients->lost_work && !counter->is_memory)))
		reading->status = XPMU_STATUS_ESTIMATED;
}

static int device_read(void *priv, struct xpmu_batch *batch)
{
	struct device *device = priv;
	struct xpmu_clients *clients = &device->clients;
	const struct counter *counters = device->list.details;
	int error;

	/* The threads of a process share its descriptors. */
	if (clients->target.flags & XPMU_SESSION_THREAD) {
		xpmu_batch_set_status(batch, XPMU_STATUS_UNSUPPORTED);
		return 0;
	}
	if (!xpmu_sysfs_has(clients->gpu.dir, "drm"))
		return -ENODEV;
	error = xpmu_clients_update(clients);
	if (error) {
		xpmu_set_reason(batch->reason, "cannot search /proc: %s", strerror(-error));
		return error;
	}
	for (unsigned int i = 0; i < batch->count; i++)
		report(clients, &counters[batch->readings[i].counter], &batch->readings[i]);
	if (clients->is_asleep)
		xpmu_batch_set_status(batch, XPMU_STATUS_ASLEEP);
	return 0;
}

static void device_stop(void *priv)
{
	xpmu_clients_reset(&((struct device *)priv)->clients);
}

static const struct xpmu_source_ops device_ops = { .stop = device_stop, .read = device_read };

static int open_task(void *priv, const struct xpmu_target *target, void **task_priv, char *reason)
{
	const struct device *device = priv;
	struct device *task;

	if (target->pid && xpmu_process_is_private(target->pid)) {
		xpmu_set_reason(
			reason,
			"you may not read the descriptors of process %d; run as its owner, or as root",
			target->pid);
		return -EACCES;
	}
	task = calloc(1, sizeof(*task));
	if (!task)
		return -ENOMEM;
	task->list = device->list;
	xpmu_clients_init(&task->clients, device->clients.search, &device->clients.gpu,
			  device->gpu_index, target);
	task->clients.engines = device->engines;
	task->clients.regions = device->regions;
	*task_priv = task;
	return 0;
}

static void add_names(struct xpmu_fdinfo_names *names, const char *list)
{
	char copy[XPMU_TEXT_SIZE], *rest;

	snprintf(copy, sizeof(copy), "%s", list);
	for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
		xpmu_fdinfo_name_index(names, name);
}

/* Opening a node would tell the names, but also wake the GPU. Other programs' clients tell too. */
static void learn_names(struct device *device)
{
	struct xpmu_clients *clients = &device->clients;
	const struct xpmu_fdinfo_driver *driver = xpmu_fdinfo_driver(&clients->gpu);

	if (driver->name) {
		add_names(&clients->engines, driver->engines);
		add_names(&clients->regions, driver->regions);
	} else {
		xpmu_clients_update(clients);
		xpmu_clients_reset(clients);
	}
	device->engines = clients->engines;
	device->regions = clients->regions;
}

static void add_counter(struct device *device, enum xpmu_scope scope, bool is_memory, int index)
{
	const struct xpmu_fdinfo_names *names = is_memory ? &device->regions : &device->engines;
	const char *part = index == ALL ? "" : names->names[index];
	char name[XPMU_NAME_SIZE], description[XPMU_TEXT_SIZE];
	struct xpmu_counter_desc memory = XPMU_GAUGE(name, "KiB", 0, description);
	struct xpmu_counter_desc desc = XPMU_TOTAL(name, "ns", 0, description);
	const char *prefix = scope == XPMU_SCOPE_TASK ? "task_" : "";
	const char *whose = scope == XPMU_SCOPE_TASK ? "the target" : "all clients";
	struct counter counter = { is_memory, index };

	if (is_memory) {
		desc = memory;
		snprintf(name, sizeof(name), "%smemory_%s", prefix,
			 index == ALL ? "resident" : part);
		snprintf(description, sizeof(description), "Memory of %s in %s", whose,
			 index == ALL ? "any region" : part);
	} else {
		snprintf(name, sizeof(name), "%sengine_%s%sns", prefix, part,
			 index == ALL ? "" : "_");
		snprintf(description, sizeof(description), "Time that %s kept %s busy", whose,
			 index == ALL ? "each engine" : part);
	}
	desc.scope = scope;
	xpmu_counter_list_add(&device->list, &desc, &counter, sizeof(counter));
}

static void add_counters(struct device *device)
{
	static const enum xpmu_scope scopes[] = { XPMU_SCOPE_DEVICE, XPMU_SCOPE_TASK };

	for (size_t i = 0; i < XPMU_COUNT(scopes); i++) {
		add_counter(device, scopes[i], false, ALL);
		add_counter(device, scopes[i], true, ALL);
	}
	for (size_t i = 0; i < XPMU_COUNT(scopes); i++) {
		for (unsigned int engine = 0; engine < device->engines.count; engine++)
			add_counter(device, scopes[i], false, engine);
		for (unsigned int region = 0; region < device->regions.count; region++)
			add_counter(device, scopes[i], true, region);
	}
}

static void leave_notes(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu,
			struct xpmu_user_device *found)
{
	char remedy[XPMU_TEXT_SIZE];

	if (xpmu_processes_are_hidden()) {
		xpmu_discovery_note(
			discovery, gpu->id.gpu,
			"run as root outside any container, or start `xpmu daemon` there",
			"some processes cannot be read, so the GPU's totals leave them out and are marked as estimated");
		found->own_rights_note = discovery->nr_notes;
	}
	if (!lacks_profiling(gpu))
		return;
	if (xpmu_sysfs_has(gpu->dir, "profiling"))
		xpmu_set_reason(remedy, "run `echo %u | sudo tee %s/profiling`",
				xpmu_fdinfo_driver(gpu)->profiling_bit, gpu->dir);
	else
		xpmu_set_reason(remedy, "use a kernel whose driver has the sysfs file `profiling`");
	xpmu_discovery_note(discovery, gpu->id.gpu, remedy,
			    "%s measures busy time only while profiling is on", gpu->id.driver);
}

static void release(void *priv)
{
	struct device *device = priv;

	xpmu_holders_put(device->clients.search);
	xpmu_counter_list_free(&device->list);
	free(device);
}

static int add_gpu(struct xpmu_discovery *discovery, struct xpmu_holders *search,
		   const struct xpmu_gpu *gpu, size_t index)
{
	struct device *device = calloc(1, sizeof(*device));
	struct xpmu_user_device found = {
		.source = { .id = gpu->id,
			    .ops = &device_ops,
			    .refresh_ns = XPMU_FDINFO_REFRESH_NS },
		.priv = device,
		.release = release,
		.open_task = open_task,
		.close_task = free,
	};

	if (!device)
		return -ENOMEM;
	device->gpu_index = index;
	xpmu_clients_init(&device->clients, xpmu_holders_get(search), gpu, index, NULL);
	learn_names(device);
	add_counters(device);
	leave_notes(discovery, gpu, &found);
	xpmu_counter_list_publish(&device->list, discovery, &found);
	return 0;
}

static void discover(struct xpmu_discovery *discovery)
{
	struct xpmu_holders *search = NULL;
	struct xpmu_holder_view warm = {};
	struct xpmu_gpu *gpus;
	int count = xpmu_gpu_list(&gpus), error = count < 0 ? count : 0;

	if (count > 0) {
		search = xpmu_holders_new(gpus, count);
		error = search ? 0 : -ENOMEM;
	}
	for (int i = 0; !error && i < count; i++) {
		/* While the search has a user, /proc is searched once for all unknown drivers. */
		if (!warm.step && !xpmu_fdinfo_driver(&gpus[i])->name)
			xpmu_holders_update(search, &warm);
		error = add_gpu(discovery, search, &gpus[i], i);
	}
	if (error)
		xpmu_discovery_note(discovery, NULL, NULL, "cannot list the GPUs: %s",
				    strerror(-error));
	if (search)
		xpmu_holders_leave(search, &warm);
	xpmu_holders_put(search);
	free(gpus);
}

const struct xpmu_provider xpmu_fdinfo_provider = { .name = "fdinfo", .discover = discover };
