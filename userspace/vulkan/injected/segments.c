// SPDX-License-Identifier: LGPL-2.1-or-later
/* The buffers that the player records into, and a render pass that spans them. */
#include "playing.h"

void enter_pass(struct player *player, enum part part)
{
	const struct open_pass *pass = &player->pass;

	if (pass->rendering) {
		player->next->CmdBeginRendering(player->buffer,
						pass->is_cut ? pass->parts[part] : pass->rendering);
	} else if (pass->begin) {
		VkRenderPassBeginInfo begin = *pass->begin;

		if (pass->is_cut)
			begin.renderPass = render_pass_part(pass->object, part);
		player->next->CmdBeginRenderPass(player->buffer, &begin,
						 VK_SUBPASS_CONTENTS_INLINE);
		for (uint32_t i = 0; i < pass->subpass; i++)
			player->next->CmdNextSubpass(player->buffer, VK_SUBPASS_CONTENTS_INLINE);
	}
}

void leave_pass(struct player *player)
{
	const struct open_pass *pass = &player->pass;

	if (pass->rendering) {
		player->next->CmdEndRendering(player->buffer);
		return;
	}
	for (uint32_t i = pass->subpass + 1; pass->is_cut && i < pass->object->nr_subpasses; i++)
		player->next->CmdNextSubpass(player->buffer, VK_SUBPASS_CONTENTS_INLINE);
	player->next->CmdEndRenderPass(player->buffer);
}

bool open_segment(struct player *player, enum part part)
{
	struct batch *batch = player->batch;
	struct segment *segment;

	if (player->buffer || batch->error)
		return !batch->error;
	player->buffer = batch_begin_buffer(batch);
	segment = player->buffer ? vector_add(&batch->segments) : NULL;
	if (!segment) {
		batch_fail(batch, VK_ERROR_OUT_OF_HOST_MEMORY);
		return false;
	}
	*segment = (struct segment){ .buffer = player->buffer, .stamps = { NO_QUERY, NO_QUERY } };
	/* It stands in for the semaphores of the first time. */
	if (player->frame->is_repeat)
		record_full_barrier(player->device, player->buffer);
	if (player->is_isolating)
		segment->stamps.begin = batch_stamp(batch, player->buffer, 1);
	if (is_in_pass(player))
		enter_pass(player, part);
	return true;
}

void close_segment(struct player *player)
{
	struct batch *batch = player->batch;

	if (!player->buffer || batch->error)
		return;
	if (is_in_pass(player))
		leave_pass(player);
	if (player->is_isolating)
		batch->segments.items[batch->segments.count - 1].stamps.end =
			batch_stamp(batch, player->buffer, 1);
	batch_end_buffer(batch, player->buffer);
	player->buffer = NULL;
	player->state.buffer = NULL;
}
