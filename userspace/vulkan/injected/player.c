// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A submission's buffers, with their secondaries, become one buffer, and a suspended render pass is
 * joined to its resumption. To isolate a draw the buffer is cut before and after it; each piece
 * begins the render pass again, and has the state given again.
 */
#include "counters.h"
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

static bool is_in_pass(const struct player *player)
{
	return player->pass.begin || player->pass.rendering;
}

static uint32_t count_views(const struct player *player)
{
	const struct open_pass *pass = &player->pass;
	uint32_t mask = pass->rendering ? pass->rendering->viewMask : 0;

	if (pass->object && pass->subpass < pass->object->nr_subpasses)
		mask = pass->object->subpasses[pass->subpass].view_mask;
	return __builtin_popcount(mask ?: 1);
}

static void enter_pass(struct player *player, enum part part)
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

static void leave_pass(struct player *player)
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

/* Returns whether there is a buffer to record into. An open pass goes on in it as @part. */
static bool open_segment(struct player *player, enum part part)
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

static void close_segment(struct player *player)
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

static bool can_cut(const struct player *player)
{
	return player->is_isolating && !player->is_capturing &&
	       (!is_in_pass(player) || player->pass.is_cut);
}

static __u32 label_text(struct player *player)
{
	const char *outer = player->submission->label, *inner = player->frame->labels.text;
	char text[2 * FRAMES_MAX_TEXT + 4];

	if (!player->label && (*outer || *inner)) {
		snprintf(text, sizeof(text), "%s%s%s", outer, *outer && *inner ? " / " : "", inner);
		player->label = frames_client_text(text);
	}
	return player->label;
}

/* Adds a row if the order wants it, and starts its time. */
static uint32_t begin_row(struct player *player, const struct command *command,
			  enum frames_kind kind)
{
	const struct frame *frame = player->frame;
	struct batch *batch = player->batch;
	struct row *row;

	if (!order_wants_rows(frame->order) || frame->nr_draws >= FRAMES_MAX_DRAWS)
		return NO_ROW;
	row = vector_add(&batch->rows);
	if (!row) {
		batch_fail(batch, VK_ERROR_OUT_OF_HOST_MEMORY);
		return NO_ROW;
	}
	*row = (struct row){
		.draw = { .kind = kind,
			  .render_pass = frame->nr_render_passes,
			  .name = frames_client_text(registry_command_names[command->id]),
			  .label = label_text(player) },
		.number = frame->nr_draws,
		.stamps = { NO_QUERY, NO_QUERY },
		.first_segment = batch->segments.count - 1,
		.statistics = NO_QUERY,
		.nr_views = count_views(player),
		.counters = NO_QUERY,
	};
	if (frame->order->timing != FRAMES_TIME_FRAME && !player->is_isolating) {
		row->stamps.begin = batch_stamp(batch, player->buffer, row->nr_views);
		if (row->stamps.begin == NO_QUERY)
			row->draw.flags |= FRAMES_DRAW_UNTIMED;
	}
	return batch->rows.count - 1;
}

static void end_row(struct player *player, uint32_t index)
{
	struct batch *batch = player->batch;
	struct row *row;

	if (index == NO_ROW)
		return;
	row = &batch->rows.items[index];
	if (can_cut(player))
		row->end_segment = batch->segments.count;
	else if (player->is_isolating)
		row->draw.flags |= FRAMES_DRAW_UNTIMED;
	else if (row->stamps.begin != NO_QUERY)
		row->stamps.end = batch_stamp(batch, player->buffer, row->nr_views);
}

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

static uint32_t begin_query(struct player *player, enum query_kind kind, uint32_t nr_views,
			    const char *why_not)
{
	uint32_t query = NO_QUERY;

	if (player->own_queries & 1U << kind)
		why_not = "the program has queries of the same kind open around some draws";
	if (!why_not)
		query = batch_begin_query(player->batch, player->buffer, kind, nr_views);
	if (query == NO_QUERY && !player->frame->why_no_counters)
		player->frame->why_no_counters = why_not ?:
							   "the driver could not make a query pool";
	return query;
}

static void begin_counting(struct player *player, const struct command *command, struct row *row)
{
	__u32 wants = player->frame->order->wants;
	const char *why_not = NULL;

	if (!player->device->has_statistics)
		why_not = "the driver has no pipeline statistics";
	else if (strstr(registry_command_names[command->id], "Mesh"))
		why_not = "mesh shaders have none of these statistics";
	if (wants & FRAMES_WANT_STATISTICS)
		row->statistics = begin_query(player, QUERY_STATISTICS, row->nr_views, why_not);
	if (wants & FRAMES_WANT_COUNTERS && player->batch->is_counting)
		row->counters =
			begin_query(player, QUERY_COUNTERS, 1,
				    row->nr_views > 1 ? "multiview draws are not counted" : NULL);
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
	struct labels *labels = &player->frame->labels;

	switch (command->id) {
	case COMMAND_BeginDebugUtilsLabelEXT:
		labels_push(labels,
			    ARGUMENTS(BeginDebugUtilsLabelEXT, command)->pLabelInfo->pLabelName);
		break;
	case COMMAND_DebugMarkerBeginEXT:
		labels_push(labels,
			    ARGUMENTS(DebugMarkerBeginEXT, command)->pMarkerInfo->pMarkerName);
		break;
	case COMMAND_EndDebugUtilsLabelEXT:
	case COMMAND_DebugMarkerEndEXT:
		labels_pop(labels);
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
