/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The filtering and texture size effects. Both change only samplers: a smaller texture is the same
 * one without its largest levels, so shaders that ask for sizes or fetch texels are not misled.
 */
#ifndef XPMU_VULKAN_TEXTURES_H
#define XPMU_VULKAN_TEXTURES_H

#include "batch.h"
#include "descriptors.h"

#define TEXTURE_EFFECTS (FRAMES_FILTER_EFFECTS | FRAMES_SIZE_EFFECTS)

VkResult VKAPI_CALL textures_create_sampler(VkDevice handle, const VkSamplerCreateInfo *info,
					    const VkAllocationCallbacks *allocator,
					    VkSampler *made);

/* For every descriptor that the program writes. */
void textures_note(struct device *device, const struct descriptor *descriptor);

/*
 * What to bind in the place of a set: itself, or a twin that lasts as long as @batch. A batch has
 * one set of @effects. The second changes a copy of some writes. Both add FOUND_* bits to @found.
 */
VkDescriptorSet textures_set(struct batch *batch, VkDescriptorSet handle, __u32 effects,
			     unsigned int *found);
void textures_writes(struct batch *batch, const struct cmd_PushDescriptorSetKHR *push,
		     __u32 effects, unsigned int *found);

/* For a draw whose shaders sample, and whose descriptors gave @found. NULL if the effects apply. */
const char *textures_why_not(__u32 effects, unsigned int found);

#endif
