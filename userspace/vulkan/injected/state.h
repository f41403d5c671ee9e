/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The state of a command buffer that is being played into, kept as the commands that still count.
 * Giving them again, in their order, restores it in another buffer, or turns effects on or off.
 */
#ifndef XPMU_VULKAN_STATE_H
#define XPMU_VULKAN_STATE_H

#include "batch.h"
#include "pipelines.h"

/* @command counts until later ones with its id and @key have covered all of @slots. */
struct setting {
	const struct command *command;
	uint64_t key, slots;
	unsigned int found;
};

/**
 * struct state - zero it, and set the first two
 * @batch: that is being recorded.
 * @is_kept: without it, commands are only passed on.
 * @buffer: has all of @settings, with the effects @active. NULL if none has.
 * @pipeline: the graphics pipeline, if it is known.
 * @blending: a bit for each attachment that has blending turned on by a command.
 */
struct state {
	struct batch *batch;
	bool is_kept;
	VkCommandBuffer buffer;
	__u32 active;
	struct pipeline *pipeline;
	uint64_t blending;
	VECTOR(struct setting) settings;
};

void state_take(struct state *state, const struct command *command);

/* Makes @buffer have the state, with @effects. */
void state_apply(struct state *state, VkCommandBuffer buffer, __u32 effects);

/* Why none of the active effects would change a draw now, or NULL. */
const char *state_why_not(const struct state *state);

#endif
