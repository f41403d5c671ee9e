/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The Vulkan layer. When draws are to be timed or changed it keeps a tape of each command buffer
 * (tape.h), and plays the tapes into buffers of its own at each submission (player.h). Only then
 * are the order and the draws' numbers known, and so it does not matter when, where or how often
 * the program has recorded, nested or submitted a buffer. live.c puts those buffers in the place of
 * the program's; replay.c submits a whole frame of them again for each order.
 */
#ifndef XPMU_VULKAN_LAYER_H
#define XPMU_VULKAN_LAYER_H

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "generated.h"
#include "userspace/frames/injected/labels.h"
#include "userspace/lib/array.h"

#define MAX_FAMILIES 32
#define MAX_NEWER_COMMANDS 128

#define INSTANCE_CALLS(CALL)                                                \
	CALL(DestroyInstance)                                               \
	CALL(EnumerateDeviceExtensionProperties)                            \
	CALL(EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR) \
	CALL(GetPhysicalDeviceFeatures)                                     \
	CALL(GetPhysicalDeviceFormatProperties)                             \
	CALL(GetPhysicalDeviceMemoryProperties)                             \
	CALL(GetPhysicalDeviceProperties)                                   \
	CALL(GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR)         \
	CALL(GetPhysicalDeviceQueueFamilyProperties)

/* @key is the loader's, and is shared with the instance's physical devices. */
struct instance {
	struct instance *next_instance;
	void *key;
	VkInstance handle;
	PFN_vkGetInstanceProcAddr get_address;
	PFN_vkGetPhysicalDeviceProperties2 get_properties2;
	struct {
#define INSTANCE_MEMBER(name) PFN_vk##name name;
		INSTANCE_CALLS(INSTANCE_MEMBER)
#undef INSTANCE_MEMBER
	} next;
};

/* What a device's orders can ask for, and so which calls the layer takes. */
#define NEEDS_FRAMES (1U << 0)
#define NEEDS_SUBMISSIONS (1U << 1)
#define NEEDS_TAPES (1U << 2)
#define NEEDS_PIPELINES (1U << 3)
#define NEEDS_DESCRIPTORS (1U << 4)

/* @spare lists batches that can be used again. */
struct queue {
	struct queue *next;
	struct device *device;
	VkQueue handle;
	uint32_t family;
	VkQueueFamilyProperties properties;
	struct frames_labels labels;
	struct batch *spare;
	struct counter_set *counters;
};

/**
 * struct device - the layer's side of a VkDevice
 * @next_device: in the list of all.
 * @key: the loader's, shared with the device's queues and command buffers.
 * @handle: the device.
 * @physical: and what it was made from.
 * @instance: likewise.
 * @get_address: of the next layer.
 * @adopt: makes a dispatchable object that the layer has made known to the loader.
 * @needs: NEEDS_* bits.
 * @description: as xpmu gets it.
 * @max_anisotropy: 0 if it is not enabled.
 * @has_statistics: pipeline statistics are enabled.
 * @has_counters: VK_KHR_performance_query is, by the layer.
 * @nr_counting: batches that need its profiling lock.
 * @has_unfilterable: a view that cannot be filtered has been written as a lone sampled image.
 * @may_be_imageless: framebuffers may state the usage of their images.
 * @keeps_objects: nothing is destroyed any more, since a frame is to be repeated.
 * @newer: the commands that the layer's headers lack.
 * @has_unwatched: there are more of those than fit, so no tape can be trusted.
 * @queues: those that the program has asked for.
 * @pending: live.c's batches and ends of frames, oldest first.
 * @objects: see objects.h.
 * @next: the next layer's calls.
 */
struct device {
	struct device *next_device;
	void *key;
	VkDevice handle;
	VkPhysicalDevice physical;
	struct instance *instance;
	PFN_vkGetDeviceProcAddr get_address;
	VkResult(VKAPI_PTR *adopt)(VkDevice device, void *object);
	unsigned int needs;
	struct frames_device description;
	float max_anisotropy;
	bool has_statistics;
	bool has_counters;
	unsigned int nr_counting;
	bool has_unfilterable;
	bool may_be_imageless;
	bool keeps_objects;
	struct newer_command {
		char name[96];
		PFN_vkVoidFunction next;
	} newer[MAX_NEWER_COMMANDS];
	bool has_unwatched;
	struct queue *queues;
	struct pending *pending;
	struct object *objects;
	struct device_calls next;
};

/* Takes the call, and its aliases, on devices that have any of @needs. Lists end with zeros. */
struct hook {
	size_t offset;
	PFN_vkVoidFunction function;
	unsigned int needs;
};

// NOLINTBEGIN(bugprone-macro-parentheses): they take names to declare or paste
#define HOOK(name, function, needs)                                          \
	{                                                                    \
		offsetof(struct device_calls, name),                         \
			(PFN_vkVoidFunction) _Generic(function, PFN_vk##name \
						      : function),           \
			needs                                                \
	}

extern const struct hook descriptor_hooks[], pipeline_hooks[], render_pass_hooks[], queue_hooks[],
	resource_hooks[], tape_hooks[];

/* An &enum frames_role, from the first instance on. */
extern __u32 layer_role;

/* One recursive lock covers all but the tapes that are being recorded. */
int layer_lock(void);
void layer_unlock(const int *unused);
#define LOCKED int layer_locked __attribute__((cleanup(layer_unlock), unused)) = layer_lock()

/* Of any dispatchable handle that belongs to one. */
struct instance *instance_of(const void *handle);
struct device *device_of(const void *handle);
struct queue *queue_of(VkQueue handle);

VkResult VKAPI_CALL device_create(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkDevice *handle);
PFN_vkVoidFunction VKAPI_CALL device_get_address(VkDevice handle, const char *name);

/* For vkGetInstanceProcAddr(); NULL unless @name is of a debug label that the layer needs. */
PFN_vkVoidFunction device_label_hook(const char *name);

/* What to give out for a vkCmd* that the layer's headers lack, and that @next carries out. */
PFN_vkVoidFunction newer_hook(struct device *device, const char *name, PFN_vkVoidFunction next);

/* Fills in its description. */
void device_describe(struct device *device);

/* Tells xpmu that it is this device that draws. */
void device_announce(const struct device *device);
bool device_is_announced(const struct device *device);

static inline void *key_of(const void *handle)
{
	return *(void *const *)handle;
}

#define VECTOR(type)          \
	struct {              \
		type *items;  \
		size_t count; \
	}
#define vector_add(vector) xpmu_append((vector)->items, (vector)->count)
#define vector_for_each(item, vector)                          \
	for (typeof(&*(vector)->items) item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
