// SPDX-License-Identifier: LGPL-2.1-or-later
#include "objects.h"

#define FIRST_BLOCK 256
#define LARGEST_BLOCK 65536
/* How far back a hold is looked for, so that a layout in every command is held about once. */
#define RECENT_HOLDS 8

struct block {
	struct block *next;
	size_t size;
	uint64_t data[];
};

struct hold {
	struct hold *next;
	struct object *object;
};

static uint64_t last_serial;

void *arena_alloc(struct arena *arena, size_t size)
{
	size = roundup(size ?: 1, sizeof(uint64_t));
	if (size > arena->left) {
		size_t usual = arena->blocks ? 2 * arena->blocks->size : FIRST_BLOCK;
		size_t room = MAX(size, MIN(usual, LARGEST_BLOCK));
		struct block *block = calloc(1, sizeof(*block) + room);

		if (!block) {
			arena->incomplete = true;
			return NULL;
		}
		block->next = arena->blocks;
		block->size = room;
		arena->blocks = block;
		arena->left = room;
	}
	arena->left -= size;
	return (char *)arena->blocks->data + (arena->blocks->size - arena->left - size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = data && size ? arena_alloc(arena, size) : NULL;

	return copy ? memcpy(copy, data, size) : NULL;
}

void *registry_copy(struct arena *arena, const void *structure)
{
	const VkBaseInStructure *head = structure;
	VkBaseOutStructure *copy;

	if (!head)
		return NULL;
	copy = arena_copy(arena, head, registry_size(head->sType));
	if (copy && registry_deepen(arena, copy))
		return copy;
	arena->incomplete = true;
	return NULL;
}

void arena_keep(struct arena *arena, struct object *object)
{
	struct hold *hold = arena_alloc(arena, sizeof(*hold));

	LOCKED;
	if (!hold)
		return;
	*hold = (struct hold){ arena->holds, object };
	arena->holds = hold;
	object->references++;
}

static void hold_anew(struct arena *arena, VkObjectType type, uint64_t handle)
{
	struct object *object;

	LOCKED;
	object = object_find(arena->device, type, handle);
	if (object)
		arena_keep(arena, object);
}

void arena_hold(struct arena *arena, VkObjectType type, uint64_t handle)
{
	const struct hold *hold = arena->holds;

	for (int i = 0; hold && i < RECENT_HOLDS; i++, hold = hold->next) {
		if (hold->object->key.handle == handle && hold->object->key.type == type)
			return;
	}
	if (handle)
		hold_anew(arena, type, handle);
}

void arena_clear(struct arena *arena)
{
	LOCKED;
	for (struct hold *hold = arena->holds; hold; hold = hold->next)
		object_put(hold->object);
	while (arena->blocks) {
		struct block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){ .device = arena->device };
}

void *object_new(struct device *device, size_t size)
{
	struct object *object = calloc(1, size);

	if (!object)
		return NULL;
	object->serial = ++last_serial;
	object->references = 1;
	object->arena.device = device;
	return object;
}

uint64_t object_now(void)
{
	return last_serial;
}

void *object_find(struct device *device, VkObjectType type, uint64_t handle)
{
	struct object_key key;
	struct object *object;

	/* The hash reads it as bytes. */
	memset(&key, 0, sizeof(key));
	key.handle = handle;
	key.type = type;
	HASH_FIND(hh, device->objects, &key, sizeof(key), object);
	return object;
}

void *object_add(struct device *device, VkObjectType type, uint64_t handle, size_t size)
{
	struct object *object = object_find(device, type, handle);

	if (object) {
		object->duplicates++;
		return NULL;
	}
	object = object_new(device, size);
	if (!object)
		return NULL;
	object->key = (struct object_key){ handle, type };
	if (xpmu_hash_add(device->objects, object, &object->key, sizeof(object->key)))
		return object;
	free(object);
	return NULL;
}

void object_put(struct object *object)
{
	struct device *device = object->arena.device;

	if (--object->references)
		return;
	if (object->hh.tbl)
		HASH_DEL(device->objects, object);
	if (object->release)
		object->release(object);
	registry_destroy(device, object->key.type, object->key.handle, object->allocator);
	arena_clear(&object->arena);
	free(object);
}

/* Returns whether that settles it. */
static bool give_up(struct device *device, VkObjectType type, uint64_t handle,
		    const VkAllocationCallbacks *allocator)
{
	struct object *object;

	LOCKED;
	if (device->keeps_objects)
		return true;
	object = object_find(device, type, handle);
	if (!object)
		return false;
	if (object->duplicates) {
		object->duplicates--;
		return false;
	}
	object->allocator = arena_copy(&object->arena, allocator, sizeof(*allocator));
	object->is_given_up = true;
	object_put(object);
	return true;
}

void object_destroy(VkDevice handle, VkObjectType type, uint64_t object,
		    const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	if (!give_up(device, type, object, allocator))
		registry_destroy(device, type, object, allocator);
}

/* What the program has leaked stays its own; only the layer's records and twins go. */
void objects_forget(struct device *device)
{
	while (device->objects) {
		/* The newest first, so that what a pool owns goes before the pool. */
		UT_hash_table *table = device->objects->hh.tbl;
		struct object *object = ELMT_FROM_HH(table, table->tail);

		HASH_DEL(device->objects, object);
		object->hh.tbl = NULL;
		if (!object->is_given_up) {
			object->key.type = VK_OBJECT_TYPE_UNKNOWN;
			object_put(object);
		}
	}
}
