// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A layer that gives lavapipe a second queue, and VK_KHR_performance_query with counters of its own
 * making. It serves one instance and one device. MODEL_FAULT=device, lock or crash makes it fail.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/model/env.h"
#include "userspace/vulkan/injected/chains.h"

#define MAX_QUERIES 256

#define CALLS(CALL)                                             \
	CALL(instance, EnumerateDeviceExtensionProperties)      \
	CALL(instance, GetPhysicalDeviceQueueFamilyProperties)  \
	CALL(instance, GetPhysicalDeviceQueueFamilyProperties2) \
	CALL(device, GetDeviceQueue)                            \
	CALL(device, QueueSubmit)                               \
	CALL(device, QueueSubmit2)                              \
	CALL(device, QueueWaitIdle)                             \
	CALL(device, QueuePresentKHR)                           \
	CALL(device, CreateQueryPool)                           \
	CALL(device, DestroyQueryPool)                          \
	CALL(device, GetQueryPoolResults)                       \
	CALL(device, CmdBeginQuery)                             \
	CALL(device, CmdEndQuery)                               \
	CALL(device, CmdDraw)

enum {
	VERTICES,
	SHARE,
	WHOLE_BUFFER,
	SECOND_PASS,
	NR_COUNTERS
};

static const char *const names[NR_COUNTERS] = { "model vertices", "model share", "model buffer",
						"model second pass" };

/* Each stands on a pool of timestamps. It counts as commands are recorded. */
static struct pool {
	VkQueryPool handle;
	uint32_t nr_counters, counters[NR_COUNTERS];
	uint64_t vertices[MAX_QUERIES];
} pools[16];

static struct {
#define MEMBER(level, name) PFN_vk##name name;
	CALLS(MEMBER)
} next;

static VkInstance instance;
static PFN_vkGetInstanceProcAddr instance_address;
static PFN_vkGetDeviceProcAddr device_address;
static VkQueue first_queue;
static void *second_queue;
static uint64_t *counting;
static bool is_enabled, is_locked;

static bool has_fault(const char *name)
{
	return !strcmp(getenv("MODEL_FAULT") ?: "", name);
}

static struct pool *find_pool(VkQueryPool handle)
{
	for (size_t i = 0; i < XPMU_COUNT(pools); i++) {
		if (pools[i].handle == handle)
			return &pools[i];
	}
	return NULL;
}

static VkQueue real(VkQueue queue)
{
	return queue == (VkQueue)&second_queue ? first_queue : queue;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
						   uint32_t *count, VkExtensionProperties *all)
{
	uint32_t room = *count;
	VkResult result = next.EnumerateDeviceExtensionProperties(physical, layer, count, all);

	if (layer || (all && *count == room))
		return result;
	if (all)
		all[*count] = (VkExtensionProperties){ VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME, 1 };
	++*count;
	return result;
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
						   VkQueueFamilyProperties *all)
{
	next.GetPhysicalDeviceQueueFamilyProperties(physical, count, all);
	if (all)
		all->queueCount = 2;
}

static void GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical, uint32_t *count,
						    VkQueueFamilyProperties2 *all)
{
	next.GetPhysicalDeviceQueueFamilyProperties2(physical, count, all);
	if (all)
		all->queueFamilyProperties.queueCount = 2;
}

static VkResult list_counters(VkPhysicalDevice physical, uint32_t family, uint32_t *count,
			      VkPerformanceCounterKHR *all,
			      VkPerformanceCounterDescriptionKHR *words)
{
	*count = physical && !family ? NR_COUNTERS : 0;
	for (uint32_t i = 0; all && i < *count; i++) {
		all[i].unit = i == SHARE ? VK_PERFORMANCE_COUNTER_UNIT_PERCENTAGE_KHR : 0;
		all[i].scope = i == WHOLE_BUFFER ? VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR :
						   VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR;
		all[i].storage = i == SHARE ? VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR :
					      VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR;
		if (words)
			snprintf(words[i].name, sizeof(words[i].name), "%s", names[i]);
	}
	return VK_SUCCESS;
}

static void count_passes(VkPhysicalDevice physical __attribute__((unused)),
			 const VkQueryPoolPerformanceCreateInfoKHR *info, uint32_t *count)
{
	*count = 1;
	for (uint32_t i = 0; i < info->counterIndexCount; i++)
		*count += info->pCounterIndices[i] == SECOND_PASS;
}

static VkResult acquire_lock(VkDevice device __attribute__((unused)),
			     const VkAcquireProfilingLockInfoKHR *info __attribute__((unused)))
{
	if (has_fault("crash"))
		abort();
	if (is_locked || !is_enabled)
		errx(1, "the model's lock is taken twice, or without the extension");
	is_locked = !has_fault("lock");
	return is_locked ? VK_SUCCESS : VK_TIMEOUT;
}

static void release_lock(VkDevice device __attribute__((unused)))
{
	is_locked = false;
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
	next.GetDeviceQueue(device, family, 0, &first_queue);
	second_queue = *(void **)device;
	*queue = index ? (VkQueue)&second_queue : first_queue;
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
	return next.QueueSubmit(real(queue), count, infos, fence);
}

static VkResult QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
			     VkFence fence)
{
	return next.QueueSubmit2(real(queue), count, infos, fence);
}

static VkResult QueueWaitIdle(VkQueue queue)
{
	return next.QueueWaitIdle(real(queue));
}

static VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
	return next.QueuePresentKHR(real(queue), info);
}

static VkResult CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *given,
				const VkAllocationCallbacks *allocator, VkQueryPool *made)
{
	const VkQueryPoolPerformanceCreateInfoKHR *wanted = given->pNext;
	struct pool *pool = find_pool(VK_NULL_HANDLE);
	VkQueryPoolCreateInfo info = *given;
	VkResult result;

	if (info.queryType != VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR)
		return next.CreateQueryPool(device, given, allocator, made);
	if (!pool || info.queryCount > MAX_QUERIES)
		return VK_ERROR_OUT_OF_DEVICE_MEMORY;
	info.pNext = NULL;
	info.queryType = VK_QUERY_TYPE_TIMESTAMP;
	result = next.CreateQueryPool(device, &info, allocator, made);
	*pool = (struct pool){ .handle = *made, .nr_counters = wanted->counterIndexCount };
	memcpy(pool->counters, wanted->pCounterIndices, pool->nr_counters * sizeof(uint32_t));
	return result;
}

static void DestroyQueryPool(VkDevice device, VkQueryPool handle,
			     const VkAllocationCallbacks *allocator)
{
	struct pool *pool = find_pool(handle);

	if (pool)
		pool->handle = VK_NULL_HANDLE;
	next.DestroyQueryPool(device, handle, allocator);
}

static VkResult GetQueryPoolResults(VkDevice device, VkQueryPool handle, uint32_t first,
				    uint32_t count, size_t size, void *data, VkDeviceSize stride,
				    VkQueryResultFlags flags)
{
	const struct pool *pool = find_pool(handle);

	if (!pool)
		return next.GetQueryPoolResults(device, handle, first, count, size, data, stride,
						flags);
	for (uint32_t i = 0; i < count; i++) {
		VkPerformanceCounterResultKHR *results = (void *)((char *)data + i * stride);

		for (uint32_t j = 0; j < pool->nr_counters; j++) {
			if (pool->counters[j] == SHARE)
				results[j].float32 = 12.5f;
			else
				results[j].uint64 = pool->vertices[first + i];
		}
	}
	return VK_SUCCESS;
}

static void CmdBeginQuery(VkCommandBuffer buffer, VkQueryPool handle, uint32_t query,
			  VkQueryControlFlags flags)
{
	struct pool *pool = find_pool(handle);

	if (!pool)
		next.CmdBeginQuery(buffer, handle, query, flags);
	else if (is_locked)
		counting = &pool->vertices[query];
	else
		errx(1, "the model counts without its lock");
}

static void CmdEndQuery(VkCommandBuffer buffer, VkQueryPool handle, uint32_t query)
{
	if (find_pool(handle))
		counting = NULL;
	else
		next.CmdEndQuery(buffer, handle, query);
}

static void CmdDraw(VkCommandBuffer buffer, uint32_t vertices, uint32_t instances, uint32_t first,
		    uint32_t first_instance)
{
	if (counting)
		*counting += vertices;
	next.CmdDraw(buffer, vertices, instances, first, first_instance);
}

#define LOAD(level, name)            \
	if (!strcmp(#level, wanted)) \
		next.name = (PFN_vk##name)level##_address(handle, "vk" #name);

static void load(const char *wanted, void *handle)
{
	CALLS(LOAD)
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *made)
{
	VkResult result;

	instance_address = loader_step_down(info);
	result = ((PFN_vkCreateInstance)instance_address(NULL, "vkCreateInstance"))(info, allocator,
										    made);
	instance = *made;
	if (!result)
		load("instance", instance);
	return result;
}

/* The loader keeps from the driver the extensions that it does not have. */
static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *given,
			      const VkAllocationCallbacks *allocator, VkDevice *made)
{
	VkLayerDeviceCreateInfo *link = loader_find(given->pNext,
						    VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
						    VK_LAYER_LINK_INFO);
	VkDeviceQueueCreateInfo queues = *given->pQueueCreateInfos;
	VkDeviceCreateInfo info = *given;
	VkResult result;

	device_address = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	is_enabled = has_name(info.ppEnabledExtensionNames, info.enabledExtensionCount,
			      VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME);
	if (is_enabled && has_fault("device"))
		return VK_ERROR_INITIALIZATION_FAILED;
	/* xpmu's layer puts the extension's features first. */
	if (is_enabled)
		info.pNext = ((const VkBaseInStructure *)info.pNext)->pNext;
	queues.queueCount = 1;
	info.pQueueCreateInfos = &queues;
	result = ((PFN_vkCreateDevice)instance_address(instance, "vkCreateDevice"))(physical, &info,
										    allocator,
										    made);
	if (!result)
		load("device", *made);
	return result;
}

static PFN_vkVoidFunction get_instance_address(VkInstance handle, const char *name);
static PFN_vkVoidFunction get_device_address(VkDevice handle, const char *name);

static PFN_vkVoidFunction find_own(const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} own[] = {
#define ENTRY(level, name) { "vk" #name, name },
		CALLS(ENTRY){ "vkGetInstanceProcAddr", get_instance_address },
		{ "vkGetDeviceProcAddr", get_device_address },
		{ "vkCreateInstance", create_instance },
		{ "vkCreateDevice", create_device },
		{ "vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR",
		  list_counters },
		{ "vkGetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR", count_passes },
		{ "vkAcquireProfilingLockKHR", acquire_lock },
		{ "vkReleaseProfilingLockKHR", release_lock },
	};
	size_t i = XPMU_COUNT(own);

	while (i && strcmp(name, own[i - 1].name))
		i--;
	return i ? own[i - 1].function : NULL;
}

static PFN_vkVoidFunction get_instance_address(VkInstance handle, const char *name)
{
	return find_own(name) ?: instance_address ? instance_address(handle, name) : NULL;
}

static PFN_vkVoidFunction get_device_address(VkDevice handle, const char *name)
{
	return find_own(name) ?: device_address(handle, name);
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
	return loader_agree(pVersionStruct, get_instance_address, get_device_address);
}
