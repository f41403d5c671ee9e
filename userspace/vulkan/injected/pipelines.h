/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Graphics pipelines, and twins of them with effects. All of it needs the layer's lock. */
#ifndef XPMU_VULKAN_PIPELINES_H
#define XPMU_VULKAN_PIPELINES_H

#include "objects.h"

#define PIPELINE_EFFECTS                                                    \
	(FRAMES_BIT(FRAMES_VIEWPORT_1X1) | FRAMES_BIT(FRAMES_SCISSOR_1X1) | \
	 FRAMES_BIT(FRAMES_SIMPLE_SHADER) | FRAMES_BIT(FRAMES_NO_BLENDING))

/**
 * struct pipeline - with what it has from its libraries
 * @object: holds all that a twin is made from.
 * @info: with no pointer that the driver would ignore.
 * @fixed: the effects that need a twin.
 * @dynamic: those whose state is set by commands.
 * @samples: a shader of it reads textures through samplers.
 * @discards: it rasterizes nothing.
 * @twins: made when first wanted.
 */
struct pipeline {
	struct object object;
	const VkGraphicsPipelineCreateInfo *info;
	__u32 fixed, dynamic;
	bool samples, discards;
	struct pipeline_twin *twins;
};

/* The pipeline itself if no effect needs a twin; VK_NULL_HANDLE if that cannot be made. */
VkPipeline pipeline_with(struct pipeline *pipeline, __u32 effects);

/* Change copies in place. */
void shrink_viewports(const VkViewport *viewports, uint32_t count);
void shrink_scissors(const VkRect2D *scissors, uint32_t count);

#endif
