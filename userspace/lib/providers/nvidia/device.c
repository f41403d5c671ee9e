// SPDX-License-Identifier: LGPL-2.1-or-later
/* A GPU or MIG device as a source. Nothing reaches NVML while the GPU sleeps. */
#include <stdlib.h>

#include "nvidia.h"
#include "userspace/lib/error.h"

/**
 * struct nvidia_device
 * @gpu: where it is. Its instance is the UUID.
 * @is_mig: it is part of a GPU.
 * @link: made at the first read that finds the GPU awake.
 * @held: the counters whose @values can be given again.
 * @held_ns: when those were asked for.
 * @values: the last readings, by index in nvidia_counters.
 * @indices: of each row of @table in nvidia_counters.
 * @table: this device's counters.
 */
struct nvidia_device {
	struct xpmu_gpu gpu;
	bool is_mig;
	struct nvidia_link link;
	__u64 held;
	__u64 held_ns;
	struct xpmu_reading values[NVIDIA_MAX_COUNTERS];
	unsigned char indices[NVIDIA_MAX_COUNTERS];
	struct xpmu_counter_desc table[NVIDIA_MAX_COUNTERS];
};

static bool is_own_mig(const struct nvidia_device *device)
{
	char uuid[XPMU_NAME_SIZE];

	return !nvidia_uuid(&device->link, uuid) && !strcmp(uuid, device->gpu.id.instance);
}

/* NVML reuses the handle of a MIG device that was destroyed, so this is asked at every read. */
static int find_mig(struct nvidia_device *device, char *reason)
{
	if (is_own_mig(device))
		return 0;
	for (unsigned int place = nvidia_mig_places(&device->link); place--;) {
		if (nvidia_enter_mig(&device->link, place) && is_own_mig(device))
			return 0;
	}
	xpmu_set_reason(reason, "the MIG device no longer exists");
	return -ENODEV;
}

static int reach(struct nvidia_device *device, char *reason)
{
	int error = device->link.gpu ? 0 :
				       nvidia_connect(&device->link, device->gpu.id.gpu, reason);

	return error || !device->is_mig ? error : find_mig(device, reason);
}

static void forget_values(struct nvidia_device *device)
{
	device->held = 0;
	device->link.sampled_ns = 0;
}

/* Letting go of a GPU would wake it too, and the link evidently does not keep it awake. */
static void nvidia_stop(void *priv)
{
	struct nvidia_device *device = priv;

	forget_values(device);
	if (device->link.gpu && !xpmu_gpu_is_asleep(device->gpu.dir))
		nvidia_disconnect(&device->link);
}

static int nvidia_start(void *priv, char *reason)
{
	struct nvidia_device *device = priv;
	int error = xpmu_gpu_is_asleep(device->gpu.dir) ? 0 : reach(device, reason);

	if (error)
		nvidia_stop(device);
	return error;
}

/* Returns the counters to ask NVML for. */
static __u64 choose(struct nvidia_device *device, const struct xpmu_batch *batch)
{
	__u64 wanted = 0, narrow = 0;
	bool uses_gpm = false;

	for (unsigned int i = 0; i < batch->count; i++) {
		unsigned int index = device->indices[batch->readings[i].counter];

		wanted |= 1ULL << index;
		narrow |= (__u64)(nvidia_counters[index].desc.max != 0) << index;
		uses_gpm |= nvidia_counters[index].gpm != 0;
	}
	/* Or the next level would be a mean over the whole time in which nobody asked. */
	if (!uses_gpm)
		device->link.sampled_ns = 0;

	/* Narrow counters make the core read every few milliseconds. The rest keep their pace. */
	if (narrow && !(wanted & ~device->held) &&
	    batch->now_ns - device->held_ns < NVIDIA_REFRESH_NS)
		return narrow;
	device->held = wanted;
	device->held_ns = batch->now_ns;
	return wanted;
}

static int nvidia_read(void *priv, struct xpmu_batch *batch)
{
	struct nvidia_device *device = priv;
	int error;

	if (xpmu_gpu_is_asleep(device->gpu.dir)) {
		forget_values(device);
		xpmu_batch_set_status(batch, XPMU_STATUS_ASLEEP);
		return 0;
	}
	if (xpmu_gpu_is_gone(device->gpu.dir)) {
		xpmu_set_reason(batch->reason, "it was removed, or its driver was unbound");
		return -ENODEV;
	}
	error = reach(device, batch->reason);
	if (!error)
		error = nvidia_query(&device->link, choose(device, batch), device->values,
				     batch->reason);
	if (error) {
		forget_values(device);
		return error;
	}
	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];
		const struct xpmu_reading *value =
			&device->values[device->indices[reading->counter]];

		reading->raw = value->raw;
		reading->status = value->status;
	}
	return 0;
}

static void nvidia_release(void *priv)
{
	struct nvidia_device *device = priv;

	nvidia_stop(device);
	free(device->link.request);
	free(device);
}

void nvidia_add_device(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu, bool is_mig,
		       bool may_have_gpm)
{
	static const struct xpmu_source_ops ops = {
		.start = nvidia_start,
		.stop = nvidia_stop,
		.read = nvidia_read,
	};
	struct nvidia_device *device = calloc(1, sizeof(*device));
	struct xpmu_user_device added = {
		.source = { .id = gpu->id, .ops = &ops, .refresh_ns = NVIDIA_REFRESH_NS },
		.priv = device,
		.release = nvidia_release,
	};

	if (!device) {
		xpmu_discovery_note(discovery, gpu->id.gpu, NULL, "out of memory");
		return;
	}
	device->gpu = *gpu;
	device->is_mig = is_mig;
	for (unsigned int i = 0; i < nvidia_nr_counters; i++) {
		enum nvidia_query query = nvidia_counters[i].query;
		bool needs_gpm = query == NVIDIA_GPM || query == NVIDIA_GPM_TOTALS;
		unsigned int row = added.source.nr_counters;

		/* The rest belongs to the whole GPU, which has a device of its own. */
		if (is_mig && !needs_gpm && query != NVIDIA_MEMORY)
			continue;
		device->indices[row] = i;
		device->table[row] = nvidia_counters[i].desc;
		device->table[row].unsupported = needs_gpm && !may_have_gpm;
		added.source.nr_counters++;
	}
	added.source.counters = device->table;
	xpmu_discovery_add(discovery, &added);
}
