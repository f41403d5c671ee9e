/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each descriptor set holds. All but template_expand() need the layer's lock. */
#ifndef XPMU_VULKAN_DESCRIPTORS_H
#define XPMU_VULKAN_DESCRIPTORS_H

#include "objects.h"

/* @first is the index of its first descriptor in a set. Inline blocks have none. */
struct binding {
	uint32_t number, count, first;
	VkDescriptorType type;
	bool is_immutable, is_variable;
};

/* @bindings are in the order of their numbers, and none is empty. */
struct set_layout {
	struct object object;
	VkDescriptorSetLayoutCreateFlags flags;
	uint32_t nr_bindings, nr_descriptors;
	struct binding *bindings;
};

/* @written is object_now() at the time, and 0 if it never was. */
struct descriptor {
	uint64_t written;
	VkDescriptorType type;
	union {
		VkDescriptorImageInfo image;
		VkDescriptorBufferInfo buffer;
	};
};

/* What the texture effects found in some descriptors. */
#define FOUND_SAMPLER (1U << 0)
#define FOUND_IMMUTABLE (1U << 1)
#define FOUND_MIPS (1U << 2)
#define FOUND_CHANGE (1U << 3)

/* @twin and @found are textures.c's, and hold for the batch whose serial is @twin_batch. */
struct descriptor_set {
	struct object object;
	struct descriptor_pool *pool;
	struct descriptor_set *prev, *next;
	const struct set_layout *layout;
	uint32_t variable_count, nr_descriptors;
	struct descriptor *descriptors;
	uint64_t twin_batch;
	VkDescriptorSet twin;
	unsigned int found;
	bool is_saved;
};

/* A descriptor may outlive what it names, and the handle may have come again: then NULL. */
void *descriptor_target(struct device *device, const struct descriptor *descriptor,
			VkObjectType type, uint64_t handle);

/* Descriptor @index of @write. */
struct descriptor descriptor_from_write(const VkWriteDescriptorSet *write, uint32_t index);

/* Sets the bind point and the writes of @push. */
void template_expand(struct arena *arena, VkDescriptorUpdateTemplate handle, const void *data,
		     struct cmd_PushDescriptorSetKHR *push);

static inline uint32_t binding_count(const struct descriptor_set *set,
				     const struct binding *binding)
{
	return binding->is_variable ? set->variable_count : binding->count;
}

static inline bool descriptor_is_sampler(VkDescriptorType type)
{
	return type == VK_DESCRIPTOR_TYPE_SAMPLER ||
	       type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

static inline bool descriptor_is_image(VkDescriptorType type)
{
	return type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
	       type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
}

static inline bool descriptor_is_texels(VkDescriptorType type)
{
	return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
	       type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

static inline bool descriptor_is_buffer(VkDescriptorType type)
{
	return type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
	       type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

#endif
