/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A copy of all that the program has recorded into a command buffer. */
#ifndef XPMU_VULKAN_TAPE_H
#define XPMU_VULKAN_TAPE_H

#include "objects.h"

/*
 * It never changes once the buffer has ended. It is unfit to be played if its arena is incomplete,
 * or if @foreign names a command in it: one of KIND_FOREIGN or, if @is_newer, one that it lacks.
 */
struct tape {
	struct object object;
	struct command *first, **end;
	uint32_t nr_draws;
	const char *foreign;
	bool is_newer;
};

struct command_buffer {
	struct object object;
	struct device *device;
	struct command_pool *pool;
	struct command_buffer *prev, *next;
	struct tape *tape;
};

/* The first four are those of &enum frames_kind, and get a row each. */
enum command_kind {
	KIND_DRAW = FRAMES_DRAW,
	KIND_DISPATCH = FRAMES_DISPATCH,
	KIND_CLEAR = FRAMES_CLEAR,
	KIND_BLIT = FRAMES_BLIT,
	KIND_STATE,
	KIND_OTHER,
	/* Of newer headers: it sets a part of the state, or shapes a pass, as the player cannot follow. */
	KIND_FOREIGN,
};

#define ARGUMENTS(name, command) ((const struct cmd_##name *)(command))

/* Never NULL. Like the buffer, the record is for one thread at a time. */
struct command_buffer *command_buffer_of(VkCommandBuffer handle);

/* Room for a command's arguments, or NULL. */
void *tape_append(struct command_buffer *buffer, enum command_id id, size_t size);

/* NULL if the buffer cannot be played from a tape; @why_not lasts until the thread's next call. */
struct tape *tape_of(VkCommandBuffer handle, const char **why_not);

/* Visits every command, with those of secondary buffers in the place of vkCmdExecuteCommands. */
void tape_walk(const struct tape *tape, void (*visit)(void *context, const struct command *command),
	       void *context);

enum command_kind command_kind(const struct command *command);

#endif
