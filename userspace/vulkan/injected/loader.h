/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What creating an instance and creating a device have in common. */
#ifndef XPMU_VULKAN_LOADER_H
#define XPMU_VULKAN_LOADER_H

#include "layer.h"

#include <vulkan/vk_layer.h>

#define MAX_FAMILIES 32

/* The loader's structures for instances and for devices start alike. */
static inline void *loader_find(const void *chain, VkStructureType type, VkLayerFunction function)
{
	VkLayerDeviceCreateInfo *link = chain_find(chain, type);

	while (link && link->function != function)
		link = chain_find(link->pNext, type);
	return link;
}

static inline bool has_name(const char *const *names, uint32_t count, const char *name)
{
	while (count && strcmp(names[count - 1], name))
		count--;
	return count;
}

/* Fills in @device's description. */
void device_describe(struct device *device);

#endif
