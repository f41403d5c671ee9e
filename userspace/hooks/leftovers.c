// SPDX-License-Identifier: GPL-2.0-or-later
/* What an earlier xpmu has left in a process: idle mappings and, if it was killed, patches. */
#include "internal.h"

#define LEDGER_PATH "/memfd:" REMOTE_NAME

int leftovers_find_arenas(struct space *space)
{
	int error = space_read_maps(space);

	for (size_t i = 0; !error && i < space->maps.count; i++) {
		const struct mapping *mapping = &space->maps.items[i];
		struct arena arena, *added;

		if (!mapping->is_code || mapping->inode || *mapping->path)
			continue;
		/* Neighbours merge into one mapping. */
		for (__u64 at = mapping->start;
		     at < mapping->end && arena_recognise(space->memory, at, &arena) &&
		     arena.size <= mapping->end - at;
		     at += arena.size) {
			added = xpmu_append(space->arenas, space->nr_arenas);
			if (!added)
				return xpmu_no_memory();
			*added = arena;
		}
	}
	return error;
}

static bool is_in_arena(__u64 pc, const void *arena)
{
	return arena_holds(arena, pc);
}

static void adopt_free_ledger(struct space *space, const struct arena *busy, size_t nr_busy)
{
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct mapping *mapping = &space->maps.items[i];
		__u64 room = mapping->end - mapping->start;
		bool is_free = !strcmp(mapping->path, LEDGER_PATH) && !mapping->offset &&
			       room >= LEDGER_FIRST_ROOM && room <= LEDGER_SIZE;

		for (size_t j = 0; j < nr_busy; j++)
			is_free &= busy[j].ledger != mapping->start;
		if (is_free) {
			space->ledger_address = mapping->start;
			space->ledger_room = room;
		}
	}
}

int leftovers_take_over(struct space *space)
{
	int result = leftovers_find_arenas(space);
	size_t nr_free = 0;

	if (!result && space->nr_arenas)
		result = placements_revert(space) ?: space_vacate(space, space_has_arena_at, space);
	if (result < 0)
		return result;
	for (size_t i = 0; i < space->nr_arenas; i++) {
		struct arena arena = space->arenas[i];

		if ((!result && !space_is_vacant(space, is_in_arena, &arena)) ||
		    fibres_may_be_at(space, is_in_arena, &arena))
			continue;
		space->arenas[i] = space->arenas[nr_free];
		space->arenas[nr_free++] = arena;
	}
	adopt_free_ledger(space, space->arenas + nr_free, space->nr_arenas - nr_free);
	space->nr_arenas = nr_free;
	return 0;
}
