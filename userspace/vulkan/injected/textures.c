// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resources.h"
#include "textures.h"

/* A pool for twins has room for this many sets, or for this many descriptors if that is fewer. */
#define POOL_SETS 256
#define POOL_DESCRIPTORS 16384

struct sampler_twin {
	struct sampler_twin *next;
	__u32 effects;
	VkSampler handle;
};

struct sampler {
	struct object object;
	const VkSamplerCreateInfo *info;
	struct sampler_twin *twins;
};

static void release_sampler(struct object *object)
{
	struct device *device = object->arena.device;

	for (struct sampler_twin *twin = ((struct sampler *)object)->twins; twin; twin = twin->next)
		device->next.DestroySampler(device->handle, twin->handle, NULL);
}

/* The other kinds have rules for their filters and levels, or compute something with them. */
static bool is_plain(const VkSamplerCreateInfo *info)
{
	const VkSamplerReductionModeCreateInfo *reduction =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);

	return !(info->flags & ~VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) &&
	       !info->unnormalizedCoordinates && !(reduction && reduction->reductionMode) &&
	       !chain_find(info->pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO);
}

VkResult VKAPI_CALL textures_create_sampler(VkDevice handle, const VkSamplerCreateInfo *info,
					    const VkAllocationCallbacks *allocator, VkSampler *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateSampler(handle, info, allocator, made);
	struct sampler *sampler;

	LOCKED;
	sampler = result || !is_plain(info) ? NULL : OBJECT_ADD(device, SAMPLER, *made, sampler);
	if (sampler) {
		sampler->object.release = release_sampler;
		sampler->info = registry_copy(&sampler->object.arena, info);
	}
	return result;
}

static const struct view *view_in(struct device *device, const struct descriptor *descriptor)
{
	return descriptor_target(device, descriptor, VK_OBJECT_TYPE_IMAGE_VIEW,
				 (uint64_t)descriptor->image.imageView);
}

void textures_note(struct device *device, const struct descriptor *descriptor)
{
	const struct view *view = descriptor->type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ?
					  view_in(device, descriptor) :
					  NULL;

	if (view && !view->is_filterable)
		device->has_unfilterable = true;
}

static void apply(VkSamplerCreateInfo *info, __u32 effects, float max_anisotropy)
{
	if (effects & FRAMES_FILTER_EFFECTS) {
		bool is_point = effects & FRAMES_BIT(FRAMES_FILTER_POINT);

		info->magFilter = is_point ? VK_FILTER_NEAREST : VK_FILTER_LINEAR;
		info->minFilter = info->magFilter;
		info->mipmapMode = is_point || effects & FRAMES_BIT(FRAMES_FILTER_BILINEAR) ?
					   VK_SAMPLER_MIPMAP_MODE_NEAREST :
					   VK_SAMPLER_MIPMAP_MODE_LINEAR;
		info->anisotropyEnable = max_anisotropy &&
					 effects & FRAMES_BIT(FRAMES_FILTER_ANISOTROPIC);
		if (info->anisotropyEnable)
			info->maxAnisotropy = MIN(max_anisotropy, 16);
	}
	/* Levels beyond the sampler's last may never have been filled. */
	if (effects & FRAMES_SIZE_EFFECTS && info->maxLod >= MAX(info->minLod, 0) + 1) {
		float dropped = effects & FRAMES_BIT(FRAMES_TEXTURE_HALF)    ? 1 :
				effects & FRAMES_BIT(FRAMES_TEXTURE_QUARTER) ? 2 :
									       15;

		info->minLod = MIN(MAX(info->minLod, 0) + dropped, info->maxLod);
	}
}

/* VK_NULL_HANDLE if the effects change nothing. */
static VkSampler twin_of(struct sampler *sampler, __u32 effects)
{
	struct device *device = sampler->object.arena.device;
	const VkSamplerCreateInfo *old = sampler->info;
	struct sampler_twin *twin = sampler->twins;
	VkSamplerCreateInfo info = *old;

	while (twin && twin->effects != effects)
		twin = twin->next;
	if (twin)
		return twin->handle;
	twin = arena_alloc(&sampler->object.arena, sizeof(*twin));
	if (!twin)
		return VK_NULL_HANDLE;
	*twin = (struct sampler_twin){ .next = sampler->twins, .effects = effects };
	sampler->twins = twin;
	apply(&info, effects, device->max_anisotropy);
	if (info.magFilter == old->magFilter && info.minFilter == old->minFilter &&
	    info.mipmapMode == old->mipmapMode && info.anisotropyEnable == old->anisotropyEnable &&
	    info.maxAnisotropy == old->maxAnisotropy && info.minLod == old->minLod)
		return VK_NULL_HANDLE;
	if (device->next.CreateSampler(device->handle, &info, NULL, &twin->handle))
		twin->handle = VK_NULL_HANDLE;
	return twin->handle;
}

/* The sampler to put into @descriptor, or VK_NULL_HANDLE to leave it. */
static VkSampler replacement(struct device *device, const struct descriptor *descriptor,
			     __u32 effects, unsigned int *found)
{
	bool is_lone = descriptor->type == VK_DESCRIPTOR_TYPE_SAMPLER;
	const struct view *view = NULL;
	struct sampler *sampler;
	VkSampler twin;

	if (!descriptor->written || descriptor->type > VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE)
		return VK_NULL_HANDLE;
	if (!is_lone) {
		view = view_in(device, descriptor);
		if (!view)
			return VK_NULL_HANDLE;
		if (view->range.levelCount > 1)
			*found |= FOUND_MIPS;
		else
			effects &= ~FRAMES_SIZE_EFFECTS;
	}
	if (!descriptor_is_sampler(descriptor->type))
		return VK_NULL_HANDLE;
	*found |= FOUND_SAMPLER;
	sampler = descriptor_target(device, descriptor, VK_OBJECT_TYPE_SAMPLER,
				    (uint64_t)descriptor->image.sampler);
	if (!sampler || sampler->object.arena.incomplete)
		return VK_NULL_HANDLE;

	/* Only the shader knows which images a lone sampler meets. */
	if ((is_lone ? device->has_unfilterable : !view->is_filterable) &&
	    !sampler->info->magFilter && !sampler->info->minFilter)
		effects &= ~FRAMES_FILTER_EFFECTS;
	twin = twin_of(sampler, effects & TEXTURE_EFFECTS);
	if (twin)
		*found |= FOUND_CHANGE;
	return twin;
}

static uint32_t sets_per_pool(const struct descriptor_set *set)
{
	return MIN(POOL_SETS, MAX(POOL_DESCRIPTORS / set->nr_descriptors, 1));
}

static VkDescriptorPool create_pool(struct batch *batch, const struct descriptor_set *set)
{
	const struct set_layout *layout = set->layout;
	uint32_t nr_sets = sets_per_pool(set);
	VkDescriptorPoolSize *sizes =
		arena_alloc(&batch->arena, layout->nr_bindings * sizeof(*sizes));
	VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO,
	};
	VkDescriptorPoolCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
		.maxSets = nr_sets,
		.pPoolSizes = sizes,
	};
	struct device *device = batch->queue->device;
	VkDescriptorPool pool;

	if (!sizes)
		return VK_NULL_HANDLE;
	if (layout->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT)
		info.flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT;
	for (uint32_t i = 0; i < layout->nr_bindings; i++) {
		const struct binding *binding = &layout->bindings[i];

		sizes[info.poolSizeCount++] =
			(VkDescriptorPoolSize){ binding->type,
						(binding_count(set, binding) ?: 4) * nr_sets };
		if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
			blocks.maxInlineUniformBlockBindings += nr_sets;
			info.pNext = &blocks;
		}
	}
	if (device->next.CreateDescriptorPool(device->handle, &info, NULL, &pool))
		return VK_NULL_HANDLE;
	return pool;
}

/* Each pool serves one layout, so that its room is known without asking the driver to fail. */
static VkDescriptorSet allocate_twin(struct batch *batch, const struct descriptor_set *set)
{
	VkDescriptorSetLayout layout = (VkDescriptorSetLayout)set->layout->object.key.handle;
	const VkDescriptorSetVariableDescriptorCountAllocateInfo counts = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO,
		.descriptorSetCount = 1,
		.pDescriptorCounts = &set->variable_count,
	};
	VkDescriptorSetAllocateInfo info = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
		.pNext = set->variable_count ? &counts : NULL,
		.descriptorSetCount = 1,
		.pSetLayouts = &layout,
	};
	struct device *device = batch->queue->device;
	struct set_pool *pool = NULL;
	VkDescriptorSet twin;

	vector_for_each(old, &batch->set_pools) {
		if (old->layout == layout && old->variable_count == set->variable_count &&
		    old->room)
			pool = old;
	}
	if (!pool) {
		pool = vector_add(&batch->set_pools);
		if (!pool)
			return VK_NULL_HANDLE;
		*pool = (struct set_pool){ create_pool(batch, set), layout, set->variable_count,
					   sets_per_pool(set) };
	}
	pool->room--;
	info.descriptorPool = pool->handle;
	if (!pool->handle || device->next.AllocateDescriptorSets(device->handle, &info, &twin))
		return VK_NULL_HANDLE;
	return twin;
}

static VkDescriptorSet copy_set(struct batch *batch, const struct descriptor_set *set)
{
	VkDescriptorSet twin = allocate_twin(batch, set);
	struct device *device = batch->queue->device;

	for (uint32_t i = 0; twin && i < set->layout->nr_bindings; i++) {
		const struct binding *binding = &set->layout->bindings[i];
		const VkCopyDescriptorSet copy = {
			.sType = VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET,
			.srcSet = (VkDescriptorSet)set->object.key.handle,
			.srcBinding = binding->number,
			.dstSet = twin,
			.dstBinding = binding->number,
			.descriptorCount = binding_count(set, binding),
		};

		if (copy.descriptorCount &&
		    !(binding->is_immutable && binding->type == VK_DESCRIPTOR_TYPE_SAMPLER))
			device->next.UpdateDescriptorSets(device->handle, 0, NULL, 1, &copy);
	}
	return twin;
}

static void replace_binding(struct batch *batch, struct descriptor_set *set,
			    const struct binding *binding, __u32 effects)
{
	struct device *device = batch->queue->device;

	for (uint32_t i = 0; i < binding_count(set, binding); i++) {
		const struct descriptor *descriptor = &set->descriptors[binding->first + i];
		VkDescriptorImageInfo image = descriptor->image;
		VkWriteDescriptorSet write = {
			.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
			.dstBinding = binding->number,
			.dstArrayElement = i,
			.descriptorCount = 1,
			.descriptorType = descriptor->type,
			.pImageInfo = &image,
		};

		image.sampler = replacement(device, descriptor, effects, &set->found);
		if (!image.sampler)
			continue;
		set->twin = set->twin ?: copy_set(batch, set);
		if (!set->twin) {
			batch_fail(batch, VK_ERROR_OUT_OF_POOL_MEMORY);
			return;
		}
		write.dstSet = set->twin;
		device->next.UpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
	}
}

VkDescriptorSet textures_set(struct batch *batch, VkDescriptorSet handle, __u32 effects,
			     unsigned int *found)
{
	struct descriptor_set *set = OBJECT_FIND(batch->queue->device, DESCRIPTOR_SET, handle);

	if (!set)
		return handle;
	if (set->twin_batch != batch->serial) {
		set->twin_batch = batch->serial;
		set->twin = VK_NULL_HANDLE;
		set->found = 0;
		for (uint32_t i = 0; i < set->layout->nr_bindings; i++) {
			const struct binding *binding = &set->layout->bindings[i];

			if (binding->is_immutable)
				set->found |= FOUND_IMMUTABLE;
			else if (binding->type != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
				replace_binding(batch, set, binding, effects);
		}
	}
	*found |= set->found;
	return set->twin ?: handle;
}

static bool pushes_immutable(struct device *device, const struct cmd_PushDescriptorSetKHR *push,
			     uint32_t number)
{
	const struct pipeline_layout *pipeline = OBJECT_FIND(device, PIPELINE_LAYOUT, push->layout);
	const struct set_layout *layout =
		pipeline && pipeline->sets ?
			OBJECT_FIND(device, DESCRIPTOR_SET_LAYOUT, pipeline->sets[push->set]) :
			NULL;

	for (uint32_t i = 0; layout && i < layout->nr_bindings; i++) {
		if (layout->bindings[i].number == number)
			return layout->bindings[i].is_immutable;
	}
	return false;
}

void textures_writes(struct batch *batch, const struct cmd_PushDescriptorSetKHR *push,
		     __u32 effects, unsigned int *found)
{
	struct device *device = batch->queue->device;

	for (uint32_t i = 0; i < push->descriptorWriteCount; i++) {
		VkWriteDescriptorSet *write = (VkWriteDescriptorSet *)&push->pDescriptorWrites[i];
		VkDescriptorImageInfo *images =
			arena_copy(&batch->arena, write->pImageInfo,
				   write->descriptorCount * sizeof(*images));

		if (!images)
			continue;
		if (pushes_immutable(device, push, write->dstBinding)) {
			*found |= FOUND_IMMUTABLE;
			continue;
		}
		for (uint32_t j = 0; j < write->descriptorCount; j++) {
			const struct descriptor descriptor = descriptor_from_write(write, j);

			textures_note(device, &descriptor);
			images[j].sampler = replacement(device, &descriptor, effects, found) ?:
						    images[j].sampler;
		}
		write->pImageInfo = images;
	}
}

const char *textures_why_not(__u32 effects, unsigned int found)
{
	if (found & FOUND_CHANGE && (effects & FRAMES_FILTER_EFFECTS || found & FOUND_MIPS))
		return NULL;
	if (!(found & FOUND_SAMPLER))
		return found & FOUND_IMMUTABLE ?
			       "the draw's samplers are immutable parts of its pipeline layout" :
			       "the draw has no samplers in descriptor sets";
	if (effects & FRAMES_FILTER_EFFECTS)
		return "the draw's textures are filtered so already, or cannot be";
	return "the draw's textures have no smaller mip levels in use";
}
