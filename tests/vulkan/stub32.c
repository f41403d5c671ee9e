// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A 32-bit program that is its own loader and driver, for machines with neither. It shows four
 * frames of three draws through the layer named, and prints the vertices of the draws that run.
 * A second argument names a command to record before them. The driver has one that is in no headers,
 * which draws the sum of its arguments, and which the program always asks for, as a loader would.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "userspace/vulkan/injected/chains.h"

#define CALL(name, ...) ((PFN_vk##name)layer.pfnGetDeviceProcAddr(device, "vk" #name))(__VA_ARGS__)

/* Any dispatchable object. */
struct thing {
	void *key;
	uint32_t nr_draws, draws[4];
};

static struct thing things[32], *last_thing = things;
static uint64_t last_handle = 1ULL << 40;

static void *new_thing(void)
{
	if (++last_thing == things + XPMU_COUNT(things))
		errx(1, "too many objects");
	last_thing->key = things;
	return last_thing;
}

/* It stands for calls of any type, which is sound where callers pop the arguments. */
static VkResult succeed(void)
{
	return VK_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static VkResult make_instance(const void *info, const void *allocator, void **made)
{
	*made = new_thing();
	return VK_SUCCESS;
}

static VkResult make_device(void *physical, const void *info, const void *allocator, void **made)
{
	return make_instance(info, allocator, made);
}

static VkResult allocate_buffer(void *device, const void *info, void **made)
{
	return make_instance(info, NULL, made);
}

static void get_queue(void *device, uint32_t family, uint32_t index, void **made)
{
	*made = new_thing();
}

static VkResult create_object(void *device, const void *info, const void *allocator, uint64_t *made)
{
	*made = ++last_handle;
	return VK_SUCCESS;
}

static void get_properties(void *physical, VkPhysicalDeviceProperties *properties)
{
	*properties =
		(VkPhysicalDeviceProperties){ .deviceName = "stub", .limits.timestampPeriod = 1 };
}

static void get_features(void *physical, VkPhysicalDeviceFeatures *features)
{
	*features = (VkPhysicalDeviceFeatures){};
}

static void get_families(void *physical, uint32_t *count, VkQueueFamilyProperties *family)
{
	*count = 1;
	*family = (VkQueueFamilyProperties){ .queueFlags = VK_QUEUE_GRAPHICS_BIT,
					     .timestampValidBits = 64 };
}

/* The layer takes the stamps of a submission's two ends last. */
static VkResult get_results(void *device, VkQueryPool pool, uint32_t first, uint32_t count,
			    size_t size, uint64_t *results)
{
	for (uint32_t i = 0; i < count; i++) {
		results[2 * i] = (1ULL << 40) + (i == count - 2 ? 0 : 1000 * (i + 1));
		results[2 * i + 1] = true;
	}
	return VK_SUCCESS;
}

static VkResult begin(struct thing *buffer)
{
	buffer->nr_draws = 0;
	return VK_SUCCESS;
}

static void draw(struct thing *buffer, uint32_t vertices)
{
	buffer->draws[buffer->nr_draws++ % XPMU_COUNT(buffer->draws)] = vertices;
}

static void draw_sum(struct thing *buffer, uint64_t a, float b, uint32_t c)
{
	draw(buffer, (a >> 32) + (uint32_t)b + c);
}

static VkResult submit(void *queue, uint32_t count, const VkSubmitInfo *info)
{
	for (uint32_t i = 0; count && i < info->commandBufferCount; i++) {
		const struct thing *buffer = (const void *)info->pCommandBuffers[i];

		for (uint32_t j = 0; j < buffer->nr_draws; j++)
			printf("%u\n", buffer->draws[j]);
	}
	return VK_SUCCESS;
}

static void *get_address(void *handle, const char *name)
{
	static const struct {
		const char *name;
		void *function;
	} calls[] = {
		{ "vkCreateInstance", make_instance },
		{ "vkCreateDevice", make_device },
		{ "vkCreateCommandPool", create_object },
		{ "vkCreateFence", create_object },
		{ "vkCreateQueryPool", create_object },
		{ "vkAllocateCommandBuffers", allocate_buffer },
		{ "vkGetDeviceQueue", get_queue },
		{ "vkGetPhysicalDeviceProperties", get_properties },
		{ "vkGetPhysicalDeviceFeatures", get_features },
		{ "vkGetPhysicalDeviceQueueFamilyProperties", get_families },
		{ "vkGetQueryPoolResults", get_results },
		{ "vkBeginCommandBuffer", begin },
		{ "vkCmdDraw", draw },
		{ "vkCmdOfTheFuture", draw_sum },
		{ "vkQueueSubmit", submit },
	};
	void *function = succeed;

	for (size_t i = 0; i < XPMU_COUNT(calls); i++)
		function = strcmp(name, calls[i].name) ? function : calls[i].function;
	return function;
}

static VkNegotiateLayerInterface layer = { .loaderLayerInterfaceVersion = 2 };

static VkDevice open_device(void)
{
	void *below = get_address, *adopt = succeed;
	VkLayerInstanceCreateInfo instance_link = {
		.sType = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
		.u.pLayerInfo = &(VkLayerInstanceLink){ .pfnNextGetInstanceProcAddr = below },
	};
	VkLayerDeviceCreateInfo links[2] = {
		{ VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
		  &links[1],
		  VK_LAYER_LINK_INFO,
		  { &(VkLayerDeviceLink){ NULL, below, below } } },
		{ VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
		  NULL,
		  VK_LOADER_DATA_CALLBACK,
		  { .pfnSetDeviceLoaderData = adopt } },
	};
	PFN_vkCreateInstance create_instance =
		(PFN_vkCreateInstance)layer.pfnGetInstanceProcAddr(NULL, "vkCreateInstance");
	PFN_vkCreateDevice create_device;
	VkInstance instance;
	VkDevice device;

	if (!create_instance ||
	    create_instance(&(VkInstanceCreateInfo){ .pNext = &instance_link }, NULL, &instance))
		errx(1, "the layer has made no instance");
	create_device =
		(PFN_vkCreateDevice)layer.pfnGetInstanceProcAddr(instance, "vkCreateDevice");
	if (!create_device ||
	    create_device(new_thing(), &(VkDeviceCreateInfo){ .pNext = links }, NULL, &device))
		errx(1, "the layer has made no device");
	return device;
}

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	PFN_vkNegotiateLoaderLayerInterfaceVersion negotiate =
		library ? dlsym(library, "vkNegotiateLoaderLayerInterfaceVersion") : NULL;
	__typeof__(draw_sum) *future;
	VkCommandBuffer buffer;
	VkDevice device;
	VkQueue queue;

	if (!negotiate || negotiate(&layer) || !layer.pfnGetInstanceProcAddr)
		errx(1, "usage: vk_stub32 LAYER [COMMAND]");
	device = open_device();
	CALL(GetDeviceQueue, device, 0, 0, &queue);
	CALL(AllocateCommandBuffers, device,
	     &(VkCommandBufferAllocateInfo){ .commandPool = (VkCommandPool)++last_handle,
					     .commandBufferCount = 1 },
	     &buffer);
	CALL(BeginCommandBuffer, buffer, &(VkCommandBufferBeginInfo){});
	future = (void *)layer.pfnGetDeviceProcAddr(device, "vkCmdOfTheFuture");
	if (argc > 2 && !strcmp(argv[2], "vkCmdOfTheFuture"))
		future((void *)buffer, 100ULL << 32, 20, 3);
	else if (argc > 2)
		((PFN_vkCmdDraw)layer.pfnGetDeviceProcAddr(device, argv[2]))(buffer, 0, 0, 0, 0);
	for (uint32_t i = 1; i <= 3; i++)
		CALL(CmdDraw, buffer, 3 * i, 1, 0, 0);
	for (int frame = 0; frame < 4; frame++) {
		CALL(QueueSubmit, queue, 1,
		     &(VkSubmitInfo){ .commandBufferCount = 1, .pCommandBuffers = &buffer },
		     VK_NULL_HANDLE);
		CALL(QueuePresentKHR, queue, &(VkPresentInfoKHR){});
	}
	CALL(DestroyDevice, device, NULL);
	return 0;
}
