/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the player share: player.c follows the commands, into segments.c and rows.c. */
#ifndef XPMU_VULKAN_PLAYING_H
#define XPMU_VULKAN_PLAYING_H

#include "player.h"
#include "resources.h"
#include "state.h"

#define NO_ROW UINT32_MAX

/* The open render pass has @begin and, if it is known, @object; or else it has @rendering. */
struct open_pass {
	const VkRenderPassBeginInfo *begin;
	struct render_pass *object;
	const VkRenderingInfo *rendering, *parts[NR_PARTS];
	uint32_t subpass, row;
	bool is_cut, is_suspending;
};

/**
 * struct player - while it plays one submission
 * @buffer: that of the open segment, or NULL.
 * @is_isolating: draws are cut out wherever they can be.
 * @condition: begins the conditional rendering that is in force, if draws are isolated.
 * @is_capturing: transform feedback is active, which forbids cuts and binds.
 * @own_queries: a bit for each &enum query_kind of which the program has a query active.
 * @label: the text of the labels, once it is known.
 */
struct player {
	struct batch *batch;
	struct frame *frame;
	const struct submission *submission;
	struct device *device;
	const struct device_calls *next;
	VkCommandBuffer buffer;
	struct state state;
	struct open_pass pass;
	bool is_isolating;
	const struct command *condition;
	bool is_capturing;
	unsigned int own_queries;
	__u32 label;
};

static inline bool is_in_pass(const struct player *player)
{
	return player->pass.begin || player->pass.rendering;
}

static inline bool can_cut(const struct player *player)
{
	return player->is_isolating && !player->is_capturing &&
	       (!is_in_pass(player) || player->pass.is_cut);
}

void enter_pass(struct player *player, enum part part);
void leave_pass(struct player *player);

/* Returns whether there is a buffer to record into. An open pass goes on in it as @part. */
bool open_segment(struct player *player, enum part part);
void close_segment(struct player *player);

/* Adds a row if the order wants it, and starts its time. Returns its index, or NO_ROW. */
uint32_t begin_row(struct player *player, const struct command *command, enum frames_kind kind);
void end_row(struct player *player, uint32_t index);

/* Begins the queries that the order wants around a draw. */
void begin_counting(struct player *player, const struct command *command, struct row *row);

#endif
