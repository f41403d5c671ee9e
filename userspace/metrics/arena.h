/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory that is freed all at once, and an index of named things that live in it. */
#ifndef XPMU_METRICS_ARENA_H
#define XPMU_METRICS_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* Zero it first. A function that gives NULL for lack of memory has set the message and @failed. */
struct arena {
	struct arena_block *blocks;
	bool failed;
};

/* Zeroed. */
void *arena_array(struct arena *arena, size_t count, size_t size);
#define arena_new(arena, type) ((type *)arena_array(arena, 1, sizeof(type)))

char *arena_printf(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A copy with each run of white space as one blank. NULL stands for an empty text. */
char *arena_line(struct arena *arena, const char *text);

void arena_free(struct arena *arena);

/* An item starts with its name, a `const char *`, which is matched in any letter case. */
struct index {
	void *tree;
};

void *index_find(const struct index *index, const char *name);

/* Finds an item, or else adds a zeroed one with a copy of the name. */
void *index_get(struct index *index, struct arena *arena, const char *name, size_t size);

/* Leaves the items to their arena. */
void index_free(struct index *index);

#endif
