// SPDX-License-Identifier: LGPL-2.1-or-later
/* Devices and their queues, and the choice of the calls that the layer takes. */
#include <pthread.h>
#include <utlist.h>

#include "counters.h"
#include "queues.h"
#include "textures.h"

/* Finding a device must not wait for the layer's lock, which is held while pipelines compile. */
static pthread_rwlock_t devices_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct device *devices;
static const struct device *announced;

struct device *device_of(const void *handle)
{
	struct device *device;

	pthread_rwlock_rdlock(&devices_lock);
	LL_SEARCH_SCALAR2(devices, device, key, key_of(handle), next_device);
	pthread_rwlock_unlock(&devices_lock);
	return device;
}

struct queue *queue_of(VkQueue handle)
{
	struct device *device = device_of(handle);
	struct queue *queue;

	LOCKED;
	LL_SEARCH_SCALAR(device->queues, queue, handle, handle);
	return queue;
}

void device_announce(const struct device *device)
{
	LOCKED;
	if (device != announced)
		frames_client_describe(&device->description);
	announced = device;
}

bool device_is_announced(const struct device *device)
{
	return device == announced;
}

static void add_queue(struct device *device, VkQueue handle, uint32_t family)
{
	VkQueueFamilyProperties families[MAX_FAMILIES];
	uint32_t count = MAX_FAMILIES;
	struct queue *queue;

	LOCKED;
	LL_SEARCH_SCALAR(device->queues, queue, handle, handle);
	if (queue || !handle)
		return;
	device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count,
								      families);
	queue = family < count ? calloc(1, sizeof(*queue)) : NULL;
	if (!queue)
		return;
	*queue = (struct queue){
		.device = device, .handle = handle, .family = family, .properties = families[family]
	};
	LL_PREPEND(device->queues, queue);
}

static void VKAPI_CALL get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
	struct device *device = device_of(handle);

	device->next.GetDeviceQueue(handle, family, index, queue);
	add_queue(device, *queue, family);
}

static void VKAPI_CALL get_queue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
	struct device *device = device_of(handle);

	device->next.GetDeviceQueue2(handle, info, queue);
	add_queue(device, *queue, info->queueFamilyIndex);
}

static unsigned int current_needs(void)
{
	const struct frames_schedule *schedule = frames_client_schedule();
	const struct frames_order *order = &schedule->order;
	unsigned int needs = NEEDS_FRAMES;

	if (layer_role == FRAMES_REPLAY)
		return needs | NEEDS_SUBMISSIONS | NEEDS_TAPES | NEEDS_PIPELINES |
		       NEEDS_DESCRIPTORS;
	if (layer_role != FRAMES_LIVE)
		return needs;
	if (schedule->every || order->effects)
		needs |= NEEDS_SUBMISSIONS;
	if (order->effects || (schedule->every && frames_order_wants_rows(order)))
		needs |= NEEDS_TAPES;
	if (order->effects & ~FRAMES_BIT(FRAMES_NO_DRAWS))
		needs |= NEEDS_PIPELINES;
	if (order->effects & TEXTURE_EFFECTS)
		needs |= NEEDS_DESCRIPTORS;
	return needs;
}

/* The features that @info asks for, in a copy that can be changed; or NULL. */
static VkPhysicalDeviceFeatures *own_features(struct arena *arena, VkDeviceCreateInfo *info)
{
	VkBaseOutStructure *link = (VkBaseOutStructure *)info;

	if (!chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
		VkPhysicalDeviceFeatures *features = arena_alloc(arena, sizeof(*features));

		if (features && info->pEnabledFeatures)
			*features = *info->pEnabledFeatures;
		info->pEnabledFeatures = features ?: info->pEnabledFeatures;
		return features;
	}
	while (link->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2) {
		VkStructureType type = link->pNext->sType;
		VkBaseOutStructure *copy =
			arena_copy(arena, link->pNext,
				   type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ?
					   sizeof(VkLayerDeviceCreateInfo) :
					   registry_size(type));

		if (!copy)
			return NULL;
		link->pNext = copy;
		link = copy;
	}
	return &((VkPhysicalDeviceFeatures2 *)link)->features;
}

static void ask_for_features(struct device *device, struct arena *arena, VkDeviceCreateInfo *info)
{
	const struct frames_order *order = &frames_client_schedule()->order;
	bool is_replay = layer_role == FRAMES_REPLAY;
	VkPhysicalDeviceFeatures *features =
		device->needs & NEEDS_TAPES ? own_features(arena, info) : NULL;

	device->has_statistics = features && (is_replay || order->wants & FRAMES_WANT_STATISTICS) &&
				 device->description.flags & FRAMES_DEVICE_HAS_STATISTICS;
	if (device->has_statistics)
		features->pipelineStatisticsQuery = true;
	if (!features || !(is_replay || order->effects & FRAMES_BIT(FRAMES_FILTER_ANISOTROPIC)))
		device->max_anisotropy = 0;
	else if (device->max_anisotropy)
		features->samplerAnisotropy = true;
}

static bool ask_for_counters(struct device *device, struct arena *arena, VkDeviceCreateInfo *info)
{
	const char *const name = VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME;
	VkPhysicalDevicePerformanceQueryFeaturesKHR *feature = arena_alloc(arena, sizeof(*feature));
	uint32_t count = info->enabledExtensionCount;
	const char **names = arena_alloc(arena, (count + 1) * sizeof(*names));

	if (!feature || !names || !(frames_client_schedule()->order.wants & FRAMES_WANT_COUNTERS) ||
	    !(device->description.flags & FRAMES_DEVICE_HAS_COUNTERS) ||
	    has_name(info->ppEnabledExtensionNames, count, name))
		return false;
	for (uint32_t i = 0; i < count; i++)
		names[i] = info->ppEnabledExtensionNames[i];
	names[info->enabledExtensionCount++] = name;
	info->ppEnabledExtensionNames = names;
	feature->sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR;
	feature->pNext = (void *)info->pNext;
	feature->performanceCounterQueryPools = true;
	info->pNext = feature;
	return true;
}

static bool may_be_imageless(const VkDeviceCreateInfo *info)
{
	const VkPhysicalDeviceVulkan12Features *core =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);

	return (core && core->imagelessFramebuffer) ||
	       chain_find(info->pNext,
			  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGELESS_FRAMEBUFFER_FEATURES);
}

static VkResult create_below(struct device *device, const VkDeviceCreateInfo *given,
			     const VkAllocationCallbacks *allocator, VkDevice *handle)
{
	struct arena arena = { .device = device };
	VkDeviceCreateInfo info = *given, counting;
	VkLayerDeviceCreateInfo *link;
	VkLayerDeviceLink *ours;
	PFN_vkCreateDevice create;
	VkResult result;

	ask_for_features(device, &arena, &info);
	link = loader_find(info.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
			   VK_LAYER_LINK_INFO);
	ours = link->u.pLayerInfo;
	device->get_address = ours->pfnNextGetDeviceProcAddr;
	create = (PFN_vkCreateDevice)ours->pfnNextGetInstanceProcAddr(device->instance->handle,
								      "vkCreateDevice");
	counting = info;
	link->u.pLayerInfo = ours->pNext;
	device->has_counters = ask_for_counters(device, &arena, &counting) &&
			       !create(device->physical, &counting, allocator, handle);
	/* The layers below have moved it on. */
	link->u.pLayerInfo = ours->pNext;
	result = device->has_counters ? VK_SUCCESS :
					create(device->physical, &info, allocator, handle);
	arena_clear(&arena);
	return result;
}

/* They are of an instance extension, so the loader asks the instance for them. */
static bool is_label_call(const char *name)
{
	return strstr(name, "DebugUtilsLabel");
}

VkResult VKAPI_CALL device_create(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
	const VkLayerDeviceCreateInfo *callback =
		loader_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
			    VK_LOADER_DATA_CALLBACK);
	struct device *device = callback ? calloc(1, sizeof(*device)) : NULL;
	VkResult result;

	if (!device)
		return VK_ERROR_INITIALIZATION_FAILED;
	device->physical = physical;
	device->instance = instance_of(physical);
	device->may_be_imageless = may_be_imageless(info);
	device->adopt = callback->u.pfnSetDeviceLoaderData;
	if (layer_role != FRAMES_IDLE) {
		device_describe(device);
		device_announce(device);
	}
	device->needs = current_needs();
	result = create_below(device, info, allocator, handle);
	if (result) {
		LOCKED;
		announced = NULL;
		free(device);
		return result;
	}
	device->handle = *handle;
	device->key = key_of(*handle);
	for (const struct registry_call *call = registry_calls; call->name; call++) {
		PFN_vkVoidFunction function =
			is_label_call(call->name) ?
				device->instance->get_address(device->instance->handle,
							      call->name) :
				device->get_address(*handle, call->name);

		if (function)
			memcpy((char *)&device->next + call->offset, &function, sizeof(function));
	}
	pthread_rwlock_wrlock(&devices_lock);
	LL_PREPEND2(devices, device, next_device);
	pthread_rwlock_unlock(&devices_lock);
	return VK_SUCCESS;
}

static void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	struct device *device = handle ? device_of(handle) : NULL;
	struct queue *queue, *next;

	LOCKED;
	if (!device)
		return;
	live_finish(device);
	LL_FOREACH_SAFE(device->queues, queue, next) {
		batches_free(queue);
		counters_free(queue->counters);
		free(queue);
	}
	objects_forget(device);
	pthread_rwlock_wrlock(&devices_lock);
	LL_DELETE2(devices, device, next_device);
	pthread_rwlock_unlock(&devices_lock);
	if (announced == device)
		announced = NULL;
	device->next.DestroyDevice(handle, allocator);
	free(device);
}

static const struct hook device_hooks[] = {
	HOOK(GetDeviceProcAddr, device_get_address, NEEDS_FRAMES),
	HOOK(DestroyDevice, destroy_device, NEEDS_FRAMES),
	HOOK(GetDeviceQueue, get_queue, NEEDS_SUBMISSIONS),
	HOOK(GetDeviceQueue2, get_queue2, NEEDS_SUBMISSIONS),
	{},
};

static PFN_vkVoidFunction hook_of(const struct registry_call *call, unsigned int needs)
{
	static const struct hook *const lists[] = { descriptor_hooks,  device_hooks,
						    pipeline_hooks,    queue_hooks,
						    render_pass_hooks, resource_hooks,
						    tape_hooks };

	for (size_t i = 0; i < XPMU_COUNT(lists); i++) {
		for (const struct hook *hook = lists[i]; hook->function; hook++) {
			if (hook->offset == call->offset && hook->needs & needs)
				return hook->function;
		}
	}
	return needs & NEEDS_TAPES ? call->hook : NULL;
}

static const struct registry_call *find_call(const char *name)
{
	const struct registry_call *call = registry_calls;

	while (call->name && strcmp(call->name, name))
		call++;
	return call->name ? call : NULL;
}

PFN_vkVoidFunction device_label_hook(const char *name)
{
	const struct registry_call *call = is_label_call(name) ? find_call(name) : NULL;

	return call ? hook_of(call, current_needs()) : NULL;
}

PFN_vkVoidFunction VKAPI_CALL device_get_address(VkDevice handle, const char *name)
{
	struct device *device = device_of(handle);
	PFN_vkVoidFunction next = device->get_address(handle, name);
	const struct registry_call *call = next ? find_call(name) : NULL;

	if (call)
		return hook_of(call, device->needs) ?: next;
	if (next && device->needs & NEEDS_TAPES && !strncmp(name, "vkCmd", strlen("vkCmd")))
		return newer_hook(device, name, next);
	return next;
}
