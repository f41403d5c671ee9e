// SPDX-License-Identifier: LGPL-2.1-or-later
/* The timestamps and queries that the player puts around draws and render passes. */
#include "playing.h"

static uint32_t count_views(const struct player *player)
{
	const struct open_pass *pass = &player->pass;
	uint32_t mask = pass->rendering ? pass->rendering->viewMask : 0;

	if (pass->object && pass->subpass < pass->object->nr_subpasses)
		mask = pass->object->subpasses[pass->subpass].view_mask;
	return __builtin_popcount(mask ?: 1);
}

static __u32 label_text(struct player *player)
{
	if (!player->label)
		player->label =
			frames_labels_join(player->submission->label, player->frame->labels.text);
	return player->label;
}

uint32_t begin_row(struct player *player, const struct command *command, enum frames_kind kind)
{
	const struct frame *frame = player->frame;
	struct batch *batch = player->batch;
	struct row *row;

	if (!frames_order_wants_rows(frame->order))
		return NO_ROW;
	if (frame->nr_draws == FRAMES_MAX_DRAWS && kind != FRAMES_RENDER_PASS)
		frames_client_note(FRAMES_TOO_MANY_DRAWS);
	if (frame->nr_draws >= FRAMES_MAX_DRAWS || frame->nr_render_passes >= FRAMES_MAX_DRAWS)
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

void end_row(struct player *player, uint32_t index)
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

void begin_counting(struct player *player, const struct command *command, struct row *row)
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
