// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A submission's buffers, with their secondaries, become one buffer, and a suspended render pass is
 * joined to its resumption. To isolate a draw the buffer is cut before and after it; each piece
 * begins the render pass again, and has the state given again.
 */
#include "counters.h"
#include "playing.h"

static bool prepare_parts(struct player *player, struct open_pass *pass)
{
	for (int part = 0; part < NR_PARTS; part++) {
		if (pass->rendering)
			pass->parts[part] =
				rendering_part(&player->batch->arena, pass->rendering, part);
		if (!pass->parts[part] && !(pass->object && render_pass_part(pass->object, part)))
			return false;
	}
	return true;
}

static void begin_pass(struct player *player, const struct command *command, struct open_pass pass)
{
	if (pass.begin)
		pass.object = OBJECT_FIND(player->device, RENDER_PASS, pass.begin->renderPass);
	pass.is_cut = player->is_isolating && prepare_parts(player, &pass);
	if (player->is_isolating)
		close_segment(player);
	if (!open_segment(player, PART_FIRST))
		return;
	pass.row = begin_row(player, command, FRAMES_RENDER_PASS);
	player->pass = pass;
	enter_pass(player, PART_FIRST);
}

static void begin_rendering(struct player *player, const struct command *command)
{
	const VkRenderingInfo *given = ARGUMENTS(BeginRendering, command)->pRenderingInfo;
	VkRenderingInfo *info = arena_copy(&player->batch->arena, given, sizeof(*info));

	if (!info) {
		batch_fail(player->batch, VK_ERROR_OUT_OF_HOST_MEMORY);
		return;
	}
	info->flags &= ~(VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT |
			 VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT);
	if (!is_in_pass(player))
		begin_pass(player, command, (struct open_pass){ .rendering = info });
	player->pass.is_suspending = given->flags & VK_RENDERING_SUSPENDING_BIT;
}

static void next_subpass(struct player *player)
{
	if (player->pass.is_cut)
		close_segment(player);
	else
		player->next->CmdNextSubpass(player->buffer, VK_SUBPASS_CONTENTS_INLINE);
	player->pass.subpass++;
}

static void end_pass(struct player *player)
{
	uint32_t row = player->pass.row;

	if (player->pass.is_suspending)
		return;
	if (player->pass.is_cut)
		close_segment(player);
	if (!open_segment(player, PART_LAST))
		return;
	leave_pass(player);
	player->pass = (struct open_pass){};
	end_row(player, row);
	player->frame->nr_render_passes++;
	if (player->is_isolating)
		close_segment(player);
}

static const char *why_unchanged(const struct player *player, enum command_kind kind, __u32 effects)
{
	if (!effects || (effects & FRAMES_BIT(FRAMES_NO_DRAWS) && kind <= KIND_DISPATCH))
		return NULL;
	if (kind != KIND_DRAW)
		return kind == KIND_DISPATCH ? "it is a dispatch, not a draw" :
					       "it is a clear or a copy, not a draw";
	if (player->is_capturing && !player->state.active)
		return "the draw is in the middle of transform feedback";
	return state_why_not(&player->state);
}

static void play_action(struct player *player, const struct command *command,
			enum command_kind kind)
{
	__u32 effects = frames_order_effects(player->frame->order, player->frame->nr_draws);
	bool is_dropped = effects & FRAMES_BIT(FRAMES_NO_DRAWS) && kind <= KIND_DISPATCH;
	struct state *state = &player->state;
	struct row *row = NULL;
	uint32_t index;

	if (can_cut(player))
		close_segment(player);
	if (!open_segment(player, PART_MIDDLE))
		return;
	if (kind <= KIND_DISPATCH && !player->is_capturing)
		state_apply(state, player->buffer, kind == KIND_DRAW ? effects : state->active);
	index = begin_row(player, command, (enum frames_kind)kind);
	if (index != NO_ROW) {
		row = &player->batch->rows.items[index];
		row->draw.why_not = frames_client_text(why_unchanged(player, kind, effects));
		if (kind <= KIND_DISPATCH)
			begin_counting(player, command, row);
	}
	if (player->condition)
		registry_play(player->next, player->buffer, player->condition);
	if (!is_dropped)
		registry_play(player->next, player->buffer, command);
	if (player->condition)
		player->next->CmdEndConditionalRenderingEXT(player->buffer);
	if (row) {
		batch_end_query(player->batch, player->buffer, QUERY_COUNTERS, row->counters);
		batch_end_query(player->batch, player->buffer, QUERY_STATISTICS, row->statistics);
	}
	end_row(player, index);
	player->frame->nr_draws++;
	if (can_cut(player))
		close_segment(player);
}

static void note_query(struct player *player, VkQueryPool handle, bool is_active)
{
	const struct query_pool *pool = OBJECT_FIND(player->device, QUERY_POOL, handle);

	if (pool && pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS)
		player->own_queries = is_active << QUERY_STATISTICS;
}

/* A later pass would find the event as the frame left it, so it gets only the barriers. */
static void wait_without_events(struct player *player, const struct command *command)
{
	const struct cmd_WaitEvents2 *newer = ARGUMENTS(WaitEvents2, command);
	const struct cmd_WaitEvents *wait = ARGUMENTS(WaitEvents, command);

	if (command->id == COMMAND_WaitEvents2) {
		for (uint32_t i = 0; i < newer->eventCount; i++)
			player->next->CmdPipelineBarrier2(player->buffer,
							  &newer->pDependencyInfos[i]);
		return;
	}
	player->next->CmdPipelineBarrier(player->buffer, wait->srcStageMask, wait->dstStageMask, 0,
					 wait->memoryBarrierCount, wait->pMemoryBarriers,
					 wait->bufferMemoryBarrierCount,
					 wait->pBufferMemoryBarriers, wait->imageMemoryBarrierCount,
					 wait->pImageMemoryBarriers);
}

/* Follows what the program does for its own ends, and returns whether the command is of that sort. */
static bool is_programs_own(struct player *player, const struct command *command)
{
	struct frames_labels *labels = &player->frame->labels;

	switch (command->id) {
	case COMMAND_BeginDebugUtilsLabelEXT:
		frames_labels_push(labels,
				   ARGUMENTS(BeginDebugUtilsLabelEXT, command)
					   ->pLabelInfo->pLabelName,
				   -1);
		break;
	case COMMAND_DebugMarkerBeginEXT:
		frames_labels_push(labels,
				   ARGUMENTS(DebugMarkerBeginEXT, command)
					   ->pMarkerInfo->pMarkerName,
				   -1);
		break;
	case COMMAND_EndDebugUtilsLabelEXT:
	case COMMAND_DebugMarkerEndEXT:
		frames_labels_pop(labels);
		break;
	case COMMAND_BeginQuery:
	case COMMAND_BeginQueryIndexedEXT:
	case COMMAND_EndQuery:
	case COMMAND_EndQueryIndexedEXT:
		/* All four take the pool first. */
		if (!player->frame->is_repeat)
			note_query(player, ARGUMENTS(EndQuery, command)->queryPool,
				   command->id == COMMAND_BeginQuery ||
					   command->id == COMMAND_BeginQueryIndexedEXT);
		return true;
	case COMMAND_InsertDebugUtilsLabelEXT:
	case COMMAND_DebugMarkerInsertEXT:
	case COMMAND_ResetQueryPool:
	case COMMAND_CopyQueryPoolResults:
	case COMMAND_WriteTimestamp:
	case COMMAND_WriteTimestamp2:
	case COMMAND_WriteAccelerationStructuresPropertiesKHR:
	case COMMAND_SetEvent:
	case COMMAND_SetEvent2:
	case COMMAND_ResetEvent:
	case COMMAND_ResetEvent2:
		return true;
	default:
		return false;
	}
	player->label = 0;
	return true;
}

static void play_other(struct player *player, const struct command *command)
{
	const struct frame *frame = player->frame;
	unsigned int id = command->id;

	if (is_programs_own(player, command) && frame->is_repeat)
		return;
	if (player->is_isolating && (id == COMMAND_BeginConditionalRenderingEXT ||
				     id == COMMAND_EndConditionalRenderingEXT)) {
		player->condition = id == COMMAND_BeginConditionalRenderingEXT ? command : NULL;
		return;
	}
	if (!open_segment(player, PART_MIDDLE))
		return;
	if (id == COMMAND_BeginTransformFeedbackEXT)
		state_apply(&player->state, player->buffer,
			    frames_order_effects(frame->order, frame->nr_draws));
	if (id == COMMAND_BeginTransformFeedbackEXT || id == COMMAND_EndTransformFeedbackEXT)
		player->is_capturing = id == COMMAND_BeginTransformFeedbackEXT;
	if (frame->is_repeat && (id == COMMAND_WaitEvents || id == COMMAND_WaitEvents2))
		wait_without_events(player, command);
	else
		registry_play(player->next, player->buffer, command);
}

static void play(void *context, const struct command *command)
{
	enum command_kind kind = command_kind(command);
	struct player *player = context;

	if (player->batch->error)
		return;
	switch (command->id) {
	case COMMAND_BeginRenderPass:
	case COMMAND_BeginRenderPass2:
		/* Both take the same structure first. */
		begin_pass(player, command,
			   (struct open_pass){
				   .begin =
					   ARGUMENTS(BeginRenderPass, command)->pRenderPassBegin });
		break;
	case COMMAND_BeginRendering:
		begin_rendering(player, command);
		break;
	case COMMAND_NextSubpass:
	case COMMAND_NextSubpass2:
		next_subpass(player);
		break;
	case COMMAND_EndRenderPass:
	case COMMAND_EndRenderPass2:
	case COMMAND_EndRendering:
		end_pass(player);
		break;
	default:
		if (kind == KIND_STATE)
			state_take(&player->state, command);
		else if (kind == KIND_OTHER)
			play_other(player, command);
		else
			play_action(player, command, kind);
	}
}

void player_play(struct batch *batch, struct frame *frame, const struct submission *submission)
{
	const struct frames_order *order = frame->order;
	struct player player = {
		.batch = batch,
		.frame = frame,
		.submission = submission,
		.device = batch->queue->device,
		.next = &batch->queue->device->next,
		.state.batch = batch,
		.is_isolating = frame->is_repeat && order->timing == FRAMES_TIME_ISOLATED,
	};

	if (order->wants & FRAMES_WANT_COUNTERS && batch->nr_draws)
		frame->why_no_counters = counters_start(batch) ?: frame->why_no_counters;
	player.state.is_kept = player.is_isolating || order->effects & ~FRAMES_BIT(FRAMES_NO_DRAWS);
	if (!player.is_isolating && open_segment(&player, PART_FIRST))
		state_apply(&player.state, player.buffer,
			    frames_order_effects(order, frame->nr_draws));
	for (uint32_t i = 0; i < submission->nr_tapes; i++) {
		/* No state passes from one command buffer to the next. */
		player.state.settings.count = 0;
		tape_walk(submission->tapes[i], play, &player);
	}
	close_segment(&player);
	free(player.state.settings.items);
	if (batch->arena.incomplete)
		batch_fail(batch, VK_ERROR_OUT_OF_HOST_MEMORY);
}

const char *submission_init(struct submission *submission, struct arena *arena, struct queue *queue,
			    const VkCommandBuffer *buffers, uint32_t count)
{
	const char *why_not = NULL;

	*submission = (struct submission){
		.queue = queue,
		.label = arena_copy(arena, queue->labels.text, strlen(queue->labels.text) + 1),
		.tapes = arena_alloc(arena, count * sizeof(*submission->tapes)),
	};
	for (uint32_t i = 0; submission->tapes && i < count; i++) {
		struct tape *tape = tape_of(buffers[i], &why_not);

		if (!tape)
			return why_not;
		arena_keep(arena, &tape->object);
		submission->tapes[submission->nr_tapes++] = tape;
	}
	return arena->incomplete ? "xpmu's layer ran out of memory" : NULL;
}

uint32_t submission_count_draws(const struct submission *submission)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < submission->nr_tapes; i++)
		count += submission->tapes[i]->nr_draws;
	return count;
}
