/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What registry.awk writes: struct device_calls, enum command_id, a struct cmd_* for each, and these. */
#ifndef XPMU_VULKAN_GENERATED_H
#define XPMU_VULKAN_GENERATED_H

#include <stddef.h>

#include "chains.h"

struct arena;
struct device;

/* Heads the arguments of a recorded vkCmd*. @id is an &enum command_id. */
struct command {
	struct command *next;
	unsigned int id;
};

#include <registry.h>

/*
 * One name of a device call. Aliases share @offset, which is into struct device_calls. @hook puts
 * a vkCmd* on the tape, or hands a vkDestroy* to object_destroy(); other calls have none.
 */
struct registry_call {
	const char *name;
	size_t offset;
	PFN_vkVoidFunction hook;
};

/* Ends with zeros. */
extern const struct registry_call registry_calls[];
extern const char *const registry_command_names[];

void registry_play(const struct device_calls *next, VkCommandBuffer buffer,
		   const struct command *command);
void registry_destroy(struct device *device, VkObjectType type, uint64_t handle,
		      const VkAllocationCallbacks *allocator);

/* 0 for a structure that is newer than the layer. */
size_t registry_size(VkStructureType type);

/* Replaces all that @structure points to by copies. False if it is of a type that is never copied. */
bool registry_deepen(struct arena *arena, VkBaseOutStructure *structure);

#endif
