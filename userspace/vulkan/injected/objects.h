/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the layer remembers of the program's objects, and the memory that it does so in. */
#ifndef XPMU_VULKAN_OBJECTS_H
#define XPMU_VULKAN_OBJECTS_H

#include "layer.h"
#include "userspace/lib/hash.h"

/* Memory and references that are given up together. @incomplete: something could not be copied. */
struct arena {
	struct device *device;
	struct block *blocks;
	size_t left;
	struct hold *holds;
	bool incomplete;
};

/**
 * struct object - is the first member of every record
 * @hh: in the device's table, unless the object is the layer's own.
 * @key: in that table.
 * @serial: counts creations, and so tells an object from an earlier one with its handle.
 * @references: the program has one until it destroys the object. The driver's object goes with
 *	the last.
 * @duplicates: how often the driver has given this handle out again.
 * @is_given_up: the program has destroyed it.
 * @allocator: that the program destroyed it with, or NULL.
 * @release: frees what is not in @arena. May be NULL.
 * @arena: lasts as long as the object.
 */
struct object {
	UT_hash_handle hh;
	struct object_key {
		uint64_t handle;
		uint64_t type;
	} key;
	uint64_t serial;
	unsigned int references;
	unsigned int duplicates;
	bool is_given_up;
	const VkAllocationCallbacks *allocator;
	void (*release)(struct object *object);
	struct arena arena;
};

/* Both return NULL, and make the arena incomplete, if memory runs out. A copy of NULL is NULL. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);

/* A deep copy of a structure that has an sType, and of its chain. */
void *registry_copy(struct arena *arena, const void *structure);

/* Keeps an object alive for as long as the arena. */
void arena_keep(struct arena *arena, struct object *object);
void arena_hold(struct arena *arena, VkObjectType type, uint64_t handle);

/* Leaves it empty, and fit for use. */
void arena_clear(struct arena *arena);

/* The rest need the layer's lock, but for object_destroy(). */

/* A record of zeros that is in no table. */
void *object_new(struct device *device, size_t size);

/* The same, for an object that the program has just made. NULL also if there is one already. */
void *object_add(struct device *device, VkObjectType type, uint64_t handle, size_t size);
void *object_find(struct device *device, VkObjectType type, uint64_t handle);
void object_put(struct object *object);

/* The serial of the newest object. */
uint64_t object_now(void);

void object_destroy(VkDevice handle, VkObjectType type, uint64_t object,
		    const VkAllocationCallbacks *allocator);

/* Before the device is destroyed. */
void objects_forget(struct device *device);

#define OBJECT_ADD(device, TYPE, handle, record)                                        \
	((struct record *)object_add(device, VK_OBJECT_TYPE_##TYPE, (uint64_t)(handle), \
				     sizeof(struct record)))
#define OBJECT_FIND(device, TYPE, handle) \
	object_find(device, VK_OBJECT_TYPE_##TYPE, (uint64_t)(handle))

#endif
