// SPDX-License-Identifier: LGPL-2.1-or-later
#include "counters.h"

#define LOCK_PATIENCE_NS 1000000000

static const char *const units[] = {
	[VK_PERFORMANCE_COUNTER_UNIT_PERCENTAGE_KHR] = "%",
	[VK_PERFORMANCE_COUNTER_UNIT_NANOSECONDS_KHR] = "ns",
	[VK_PERFORMANCE_COUNTER_UNIT_BYTES_KHR] = "B",
	[VK_PERFORMANCE_COUNTER_UNIT_BYTES_PER_SECOND_KHR] = "B/s",
	[VK_PERFORMANCE_COUNTER_UNIT_KELVIN_KHR] = "K",
	[VK_PERFORMANCE_COUNTER_UNIT_WATTS_KHR] = "W",
	[VK_PERFORMANCE_COUNTER_UNIT_VOLTS_KHR] = "V",
	[VK_PERFORMANCE_COUNTER_UNIT_AMPS_KHR] = "A",
	[VK_PERFORMANCE_COUNTER_UNIT_HERTZ_KHR] = "Hz",
	[VK_PERFORMANCE_COUNTER_UNIT_CYCLES_KHR] = "cycles",
};

/* Takes them in the driver's order, for as long as they fit. */
static void choose(struct counter_set *set, const struct queue *queue)
{
	const struct device *device = queue->device;
	typeof(device->instance->next) *next = &device->instance->next;
	VkPerformanceCounterDescriptionKHR *words;
	VkPerformanceCounterKHR *all;
	uint32_t count = 0, *indices;
	char note[FRAMES_MAX_TEXT];

	next->EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR(device->physical,
									    queue->family, &count,
									    NULL, NULL);
	all = arena_alloc(&set->arena, count * sizeof(*all));
	words = arena_alloc(&set->arena, count * sizeof(*words));
	indices = arena_alloc(&set->arena, count * sizeof(*indices));
	set->counters = arena_alloc(&set->arena, count * sizeof(*set->counters));
	if (!all || !words || !indices || !set->counters)
		return;
	for (uint32_t i = 0; i < count; i++) {
		all[i].sType = VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_KHR;
		words[i].sType = VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_DESCRIPTION_KHR;
	}
	if (next->EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR(device->physical,
										queue->family,
										&count, all,
										words) < 0)
		return;

	set->info.pCounterIndices = indices;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t slot = set->info.counterIndexCount, nr_passes = 0;

		if (all[i].scope != VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR)
			continue;
		indices[set->info.counterIndexCount++] = i;
		next->GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR(device->physical,
									    &set->info, &nr_passes);
		if (nr_passes != 1) {
			set->info.counterIndexCount--;
			continue;
		}
		set->counters[slot] = (struct counter){
			frames_client_text(words[i].name),
			all[i].unit < XPMU_COUNT(units) ? frames_client_text(units[all[i].unit]) :
							  0,
			all[i].storage,
		};
	}
	if (set->info.counterIndexCount < count) {
		snprintf(
			note, sizeof(note),
			"%u of the driver's %u counters are shown; the others cannot be put around one draw in the same pass",
			set->info.counterIndexCount, count);
		frames_client_note(note);
	}
}

const char *counters_start(struct batch *batch)
{
	const VkAcquireProfilingLockInfoKHR lock = {
		.sType = VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR,
		.timeout = LOCK_PATIENCE_NS,
	};
	struct queue *queue = batch->queue;
	struct device *device = queue->device;

	if (batch->is_counting)
		return NULL;
	if (!device->has_counters)
		return "VK_KHR_performance_query is missing, could not be enabled, or is in the program's own use";
	if (!queue->counters && (queue->counters = calloc(1, sizeof(*queue->counters)))) {
		queue->counters->info.sType =
			VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR;
		queue->counters->info.queueFamilyIndex = queue->family;
		choose(queue->counters, queue);
	}
	if (!queue->counters || !queue->counters->info.counterIndexCount)
		return "the driver has no counter that can be put around one draw";
	if (!device->nr_counting && device->next.AcquireProfilingLockKHR(device->handle, &lock))
		return "the driver did not grant its profiling lock; another profiler may hold it, or it may need more rights";
	device->nr_counting++;
	batch->is_counting = true;
	/* Validation holds it against a buffer for good that it has seen the lock released. */
	if (batch->buffers.count > batch->nr_buffers)
		device->next.FreeCommandBuffers(device->handle, batch->pool,
						batch->buffers.count - batch->nr_buffers,
						batch->buffers.items + batch->nr_buffers);
	batch->buffers.count = batch->nr_buffers;
	return NULL;
}

void counters_stop(struct batch *batch)
{
	struct device *device = batch->queue->device;

	if (batch->is_counting && !--device->nr_counting)
		device->next.ReleaseProfilingLockKHR(device->handle);
	batch->is_counting = false;
}

static double value_of(const VkPerformanceCounterResultKHR *result,
		       VkPerformanceCounterStorageKHR storage)
{
	switch (storage) {
	case VK_PERFORMANCE_COUNTER_STORAGE_INT32_KHR:
		return result->int32;
	case VK_PERFORMANCE_COUNTER_STORAGE_INT64_KHR:
		return (double)result->int64;
	case VK_PERFORMANCE_COUNTER_STORAGE_UINT32_KHR:
		return result->uint32;
	case VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR:
		return (double)result->uint64;
	case VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR:
		return result->float32;
	default:
		return result->float64;
	}
}

void counters_report(const struct counter_set *set, uint32_t draw, const void *results)
{
	const VkPerformanceCounterResultKHR *result = results;

	for (uint32_t i = 0; i < set->info.counterIndexCount; i++) {
		const struct counter *counter = &set->counters[i];

		frames_client_value(&(struct frames_value){ value_of(&result[i], counter->storage),
							    draw, counter->name, counter->unit,
							    true });
	}
}

void counters_free(struct counter_set *set)
{
	if (set)
		arena_clear(&set->arena);
	free(set);
}
