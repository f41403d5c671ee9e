// SPDX-License-Identifier: LGPL-2.1-or-later
#include <utlist.h>

#include "descriptors.h"
#include "resources.h"
#include "textures.h"

struct descriptor_pool {
	struct object object;
	struct descriptor_set *sets;
};

struct update_template {
	struct object object;
	VkPipelineBindPoint bind_point;
	uint32_t nr_entries;
	const VkDescriptorUpdateTemplateEntry *entries;
};

static int compare_bindings(const void *a, const void *b)
{
	const struct binding *first = a, *second = b;

	return (first->number > second->number) - (first->number < second->number);
}

static void describe_layout(struct set_layout *layout, const VkDescriptorSetLayoutCreateInfo *info)
{
	const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
		chain_find(info->pNext,
			   VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);

	layout->flags = info->flags;
	layout->bindings =
		arena_alloc(&layout->object.arena, info->bindingCount * sizeof(*layout->bindings));
	if (!layout->bindings)
		return;
	for (uint32_t i = 0; i < info->bindingCount; i++) {
		const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];

		if (!given->descriptorCount)
			continue;
		layout->bindings[layout->nr_bindings++] = (struct binding){
			.number = given->binding,
			.count = given->descriptorCount,
			.type = given->descriptorType,
			.is_immutable = descriptor_is_sampler(given->descriptorType) &&
					given->pImmutableSamplers,
			.is_variable = flags && flags->bindingCount &&
				       flags->pBindingFlags[i] &
					       VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT,
		};
	}
	qsort(layout->bindings, layout->nr_bindings, sizeof(*layout->bindings), compare_bindings);
	for (uint32_t i = 0; i < layout->nr_bindings; i++) {
		struct binding *binding = &layout->bindings[i];

		binding->first = layout->nr_descriptors;
		if (binding->type != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK &&
		    !binding->is_variable)
			layout->nr_descriptors += binding->count;
	}
}

static VkResult VKAPI_CALL create_layout(VkDevice handle,
					 const VkDescriptorSetLayoutCreateInfo *info,
					 const VkAllocationCallbacks *allocator,
					 VkDescriptorSetLayout *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateDescriptorSetLayout(handle, info, allocator, made);
	struct set_layout *layout;

	LOCKED;
	layout = result ? NULL : OBJECT_ADD(device, DESCRIPTOR_SET_LAYOUT, *made, set_layout);
	if (layout)
		describe_layout(layout, info);
	return result;
}

static void release_set(struct object *object)
{
	struct descriptor_set *set = (struct descriptor_set *)object;

	DL_DELETE(set->pool->sets, set);
}

static void empty_pool(struct object *object)
{
	struct descriptor_pool *pool = (struct descriptor_pool *)object;

	while (pool->sets)
		object_put(&pool->sets->object);
}

static void add_set(struct descriptor_pool *pool, VkDescriptorSet handle,
		    VkDescriptorSetLayout layout_handle, uint32_t variable_count)
{
	struct device *device = pool->object.arena.device;
	struct set_layout *layout = OBJECT_FIND(device, DESCRIPTOR_SET_LAYOUT, layout_handle);
	struct descriptor_set *set =
		layout ? OBJECT_ADD(device, DESCRIPTOR_SET, handle, descriptor_set) : NULL;

	if (!set)
		return;
	set->object.release = release_set;
	set->pool = pool;
	DL_APPEND(pool->sets, set);
	set->layout = layout;
	arena_keep(&set->object.arena, &layout->object);
	if (layout->nr_bindings && layout->bindings[layout->nr_bindings - 1].is_variable)
		set->variable_count = variable_count;
	set->nr_descriptors = layout->nr_descriptors + set->variable_count;
	set->descriptors =
		arena_alloc(&set->object.arena, set->nr_descriptors * sizeof(*set->descriptors));
	if (set->object.arena.incomplete || layout->object.arena.incomplete)
		object_put(&set->object);
}

static VkResult VKAPI_CALL allocate_sets(VkDevice handle, const VkDescriptorSetAllocateInfo *info,
					 VkDescriptorSet *made)
{
	const VkDescriptorSetVariableDescriptorCountAllocateInfo *counts = chain_find(
		info->pNext,
		VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
	struct device *device = device_of(handle);
	VkResult result = device->next.AllocateDescriptorSets(handle, info, made);
	struct descriptor_pool *pool;

	LOCKED;
	pool = OBJECT_FIND(device, DESCRIPTOR_POOL, info->descriptorPool) ?:
		       OBJECT_ADD(device, DESCRIPTOR_POOL, info->descriptorPool, descriptor_pool);
	if (result || !pool)
		return result;
	pool->object.release = empty_pool;
	for (uint32_t i = 0; i < info->descriptorSetCount; i++)
		add_set(pool, made[i], info->pSetLayouts[i],
			counts && counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0);
	return result;
}

static VkResult VKAPI_CALL free_sets(VkDevice handle, VkDescriptorPool pool, uint32_t count,
				     const VkDescriptorSet *sets)
{
	struct device *device = device_of(handle);

	LOCKED;
	for (uint32_t i = 0; i < count; i++) {
		struct object *set = OBJECT_FIND(device, DESCRIPTOR_SET, sets[i]);

		if (set)
			object_put(set);
	}
	return device->next.FreeDescriptorSets(handle, pool, count, sets);
}

static VkResult VKAPI_CALL reset_pool(VkDevice handle, VkDescriptorPool pool_handle,
				      VkDescriptorPoolResetFlags flags)
{
	struct device *device = device_of(handle);
	struct object *pool;

	LOCKED;
	pool = OBJECT_FIND(device, DESCRIPTOR_POOL, pool_handle);
	if (pool)
		empty_pool(pool);
	return device->next.ResetDescriptorPool(handle, pool_handle, flags);
}

void *descriptor_target(struct device *device, const struct descriptor *descriptor,
			VkObjectType type, uint64_t handle)
{
	struct object *object = object_find(device, type, handle);

	return object && object->serial <= descriptor->written ? object : NULL;
}

struct descriptor descriptor_from_write(const VkWriteDescriptorSet *write, uint32_t index)
{
	struct descriptor descriptor = { .written = object_now(), .type = write->descriptorType };

	if (descriptor_is_image(descriptor.type))
		descriptor.image = write->pImageInfo[index];
	else if (descriptor_is_buffer(descriptor.type))
		descriptor.buffer = write->pBufferInfo[index];
	return descriptor;
}

/* An update that is too long for its binding goes on in the next, as the descriptors here do. */
static struct descriptor *locate(struct device *device, VkDescriptorSet handle, uint32_t number,
				 uint32_t element, uint32_t count)
{
	const struct descriptor_set *set = OBJECT_FIND(device, DESCRIPTOR_SET, handle);
	const struct binding key = { .number = number }, *binding;

	if (!set)
		return NULL;
	binding = bsearch(&key, set->layout->bindings, set->layout->nr_bindings, sizeof(key),
			  compare_bindings);
	if (!binding || binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ||
	    (uint64_t)binding->first + element + count > set->nr_descriptors)
		return NULL;
	return set->descriptors + binding->first + element;
}

static void note_write(struct device *device, VkDescriptorSet set,
		       const VkWriteDescriptorSet *write)
{
	struct descriptor *to = locate(device, set, write->dstBinding, write->dstArrayElement,
				       write->descriptorCount);

	for (uint32_t i = 0; to && i < write->descriptorCount; i++) {
		to[i] = descriptor_from_write(write, i);
		textures_note(device, &to[i]);
	}
}

static void VKAPI_CALL update_sets(VkDevice handle, uint32_t nr_writes,
				   const VkWriteDescriptorSet *writes, uint32_t nr_copies,
				   const VkCopyDescriptorSet *copies)
{
	struct device *device = device_of(handle);

	LOCKED;
	for (uint32_t i = 0; i < nr_writes; i++)
		note_write(device, writes[i].dstSet, &writes[i]);
	for (uint32_t i = 0; i < nr_copies; i++) {
		const VkCopyDescriptorSet *copy = &copies[i];
		const struct descriptor *from = locate(device, copy->srcSet, copy->srcBinding,
						       copy->srcArrayElement,
						       copy->descriptorCount);
		struct descriptor *to = locate(device, copy->dstSet, copy->dstBinding,
					       copy->dstArrayElement, copy->descriptorCount);

		if (from && to)
			memmove(to, from, copy->descriptorCount * sizeof(*to));
	}
	device->next.UpdateDescriptorSets(handle, nr_writes, writes, nr_copies, copies);
}

static VkResult VKAPI_CALL create_template(VkDevice handle,
					   const VkDescriptorUpdateTemplateCreateInfo *info,
					   const VkAllocationCallbacks *allocator,
					   VkDescriptorUpdateTemplate *made)
{
	struct device *device = device_of(handle);
	VkResult result =
		device->next.CreateDescriptorUpdateTemplate(handle, info, allocator, made);
	struct update_template *template;

	LOCKED;
	template = result ? NULL :
			    OBJECT_ADD(device, DESCRIPTOR_UPDATE_TEMPLATE, *made, update_template);
	if (template) {
		template->bind_point = info->pipelineBindPoint;
		template->nr_entries = info->descriptorUpdateEntryCount;
		template->entries = arena_copy(&template->object.arena,
					       info->pDescriptorUpdateEntries,
					       template->nr_entries * sizeof(*template->entries));
	}
	return result;
}

static void *gather(struct arena *arena, const VkDescriptorUpdateTemplateEntry *entry,
		    const char *data, size_t size)
{
	char *items = arena_alloc(arena, entry->descriptorCount * size);

	for (size_t i = 0; items && i < entry->descriptorCount; i++)
		memcpy(items + i * size, data + entry->offset + i * entry->stride, size);
	return items;
}

static void expand_entry(struct arena *arena, const VkDescriptorUpdateTemplateEntry *entry,
			 const void *data, VkWriteDescriptorSet *write)
{
	*write = (VkWriteDescriptorSet){
		.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
		.dstBinding = entry->dstBinding,
		.dstArrayElement = entry->dstArrayElement,
		.descriptorCount = entry->descriptorCount,
		.descriptorType = entry->descriptorType,
	};
	if (descriptor_is_image(entry->descriptorType)) {
		write->pImageInfo = gather(arena, entry, data, sizeof(VkDescriptorImageInfo));
	} else if (descriptor_is_buffer(entry->descriptorType)) {
		write->pBufferInfo = gather(arena, entry, data, sizeof(VkDescriptorBufferInfo));
	} else if (descriptor_is_texels(entry->descriptorType)) {
		write->pTexelBufferView = gather(arena, entry, data, sizeof(VkBufferView));
	} else if (entry->descriptorType == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
		const VkWriteDescriptorSetAccelerationStructureKHR more = {
			.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR,
			.accelerationStructureCount = entry->descriptorCount,
			.pAccelerationStructures =
				gather(arena, entry, data, sizeof(VkAccelerationStructureKHR)),
		};

		write->pNext = arena_copy(arena, &more, sizeof(more));
	}
}

static const struct update_template *find_template(struct device *device,
						   VkDescriptorUpdateTemplate handle)
{
	LOCKED;
	return OBJECT_FIND(device, DESCRIPTOR_UPDATE_TEMPLATE, handle);
}

void template_expand(struct arena *arena, VkDescriptorUpdateTemplate handle, const void *data,
		     struct cmd_PushDescriptorSetKHR *push)
{
	const struct update_template *template = find_template(arena->device, handle);
	VkWriteDescriptorSet *writes = NULL;

	if (template && template->entries)
		writes = arena_alloc(arena, template->nr_entries * sizeof(*writes));
	if (!writes) {
		arena->incomplete = true;
		return;
	}
	for (uint32_t i = 0; i < template->nr_entries; i++)
		expand_entry(arena, &template->entries[i], data, &writes[i]);
	push->pipelineBindPoint = template->bind_point;
	push->descriptorWriteCount = template->nr_entries;
	push->pDescriptorWrites = writes;
}

static void VKAPI_CALL update_with_template(VkDevice handle, VkDescriptorSet set,
					    VkDescriptorUpdateTemplate template, const void *data)
{
	struct device *device = device_of(handle);
	struct cmd_PushDescriptorSetKHR expanded = {};
	struct arena arena = { .device = device };

	LOCKED;
	template_expand(&arena, template, data, &expanded);
	for (uint32_t i = 0; !arena.incomplete && i < expanded.descriptorWriteCount; i++)
		note_write(device, set, &expanded.pDescriptorWrites[i]);
	arena_clear(&arena);
	device->next.UpdateDescriptorSetWithTemplate(handle, set, template, data);
}

const struct hook descriptor_hooks[] = {
	HOOK(CreateDescriptorSetLayout, create_layout, NEEDS_TAPES),
	HOOK(CreateDescriptorUpdateTemplate, create_template, NEEDS_TAPES),
	HOOK(AllocateDescriptorSets, allocate_sets, NEEDS_DESCRIPTORS),
	HOOK(FreeDescriptorSets, free_sets, NEEDS_DESCRIPTORS),
	HOOK(ResetDescriptorPool, reset_pool, NEEDS_DESCRIPTORS),
	HOOK(UpdateDescriptorSets, update_sets, NEEDS_DESCRIPTORS),
	HOOK(UpdateDescriptorSetWithTemplate, update_with_template, NEEDS_DESCRIPTORS),
	HOOK(CreateSampler, textures_create_sampler, NEEDS_DESCRIPTORS),
	{},
};
