/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vulkan's chains of structures, and what the loader asks of any layer. */
#ifndef XPMU_VULKAN_CHAINS_H
#define XPMU_VULKAN_CHAINS_H

#include <stdbool.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

static inline void *chain_find(const void *chain, VkStructureType type)
{
	const VkBaseInStructure *link = chain;

	while (link && link->sType != type)
		link = link->pNext;
	return (void *)link;
}

static inline bool has_name(const char *const *names, uint32_t count, const char *name)
{
	while (count && strcmp(names[count - 1], name))
		count--;
	return count;
}

/* The loader's structures for instances and for devices start alike. */
static inline void *loader_find(const void *chain, VkStructureType type, VkLayerFunction function)
{
	VkLayerDeviceCreateInfo *link = chain_find(chain, type);

	while (link && link->function != function)
		link = chain_find(link->pNext, type);
	return link;
}

/* Makes @info ready for the next layer, and returns that layer's entry. */
static inline PFN_vkGetInstanceProcAddr loader_step_down(const VkInstanceCreateInfo *info)
{
	VkLayerInstanceCreateInfo *link = loader_find(info->pNext,
						      VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
						      VK_LAYER_LINK_INFO);
	PFN_vkGetInstanceProcAddr next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;

	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	return next;
}

static inline VkResult loader_agree(VkNegotiateLayerInterface *interface,
				    PFN_vkGetInstanceProcAddr for_instances,
				    PFN_vkGetDeviceProcAddr for_devices)
{
	if (interface->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = for_instances;
	interface->pfnGetDeviceProcAddr = for_devices;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}

#endif
