// SPDX-License-Identifier: GPL-2.0-or-later
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>

#include "arena.h"
#include "driver/model/env.h"
#include "userspace/lib/catalog/reader.h"
#include "userspace/lib/error.h"

struct arena_block {
	struct arena_block *next;
	void *memory;
};

static void *fail(struct arena *arena)
{
	arena->failed = xpmu_no_memory();
	return NULL;
}

static void *adopt(struct arena *arena, void *memory)
{
	struct arena_block *block = memory ? malloc(sizeof(*block)) : NULL;

	if (!block) {
		free(memory);
		return fail(arena);
	}
	*block = (struct arena_block){ arena->blocks, memory };
	arena->blocks = block;
	return memory;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
	return adopt(arena, calloc(count, size));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return adopt(arena, length < 0 ? NULL : text);
}

char *arena_line(struct arena *arena, const char *text)
{
	return adopt(arena, xpmu_catalog_copy_line(text));
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block->memory);
		free(block);
	}
}

static int compare_items(const void *left, const void *right)
{
	return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

void *index_find(const struct index *index, const char *name)
{
	void **found = tfind(&name, &index->tree, compare_items);

	return found ? *found : NULL;
}

void *index_get(struct index *index, struct arena *arena, const char *name, size_t size)
{
	const char **item = index_find(index, name);

	if (item)
		return item;
	item = arena_array(arena, 1, size);
	if (item)
		*item = arena_printf(arena, "%s", name);
	return item && *item && tsearch(item, &index->tree, compare_items) ? item : fail(arena);
}

static void leave_item(void *item)
{
	(void)item;
}

void index_free(struct index *index)
{
	tdestroy(index->tree, leave_item);
}
