// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "frame_contents.h"

/* Frames times groups, which take 64 MiB. */
#define MAX_SHARES (4 << 20)

struct column {
	const struct frame_contents *contents;
	size_t index;
};

static struct frame_share *share_at(const struct column *column, const struct frame_series *series,
				    __u64 time_ns)
{
	const struct frame_contents *contents = column->contents;
	long frame = frame_series_find(series, time_ns);

	if (frame < 0)
		return NULL;
	return &contents->shares[(series->first + frame) * contents->nr_groups + column->index];
}

static const struct frame_series *series_of(const struct column *column,
					    const struct bracket *bracket)
{
	return frame_index_series(&column->contents->brackets->frames, bracket, false);
}

/* Its time is part of its parent's, unless that began in an earlier frame. */
static void take_child_out(const struct bracket *parent, __u64 start_ns, __u64 length_ns,
			   void *data)
{
	const struct column *column = data;

	for (const struct frame_series *it = series_of(column, parent); it; it = it->next) {
		struct frame_share *share = share_at(column, it, start_ns);

		if (share && share == share_at(column, it, parent->start_ns))
			share->length_ns -= (double)length_ns;
	}
}

static int add_share(const struct bracket *bracket, void *data)
{
	const struct frame_contents *contents = data;
	struct column column = { contents, 0 };
	bool is_in_figures;

	while (column.index < contents->nr_groups &&
	       contents->groups[column.index]->id != bracket->name)
		column.index++;
	if (column.index == contents->nr_groups)
		return 0;
	is_in_figures = bracket_is_in_figures(contents->groups[column.index], bracket);
	for (const struct frame_series *it = series_of(&column, bracket); it; it = it->next) {
		struct frame_share *share = share_at(&column, it, bracket->start_ns);

		if (!share)
			continue;
		share->count++;
		share->length_ns += is_in_figures ? (double)bracket->length_ns : NAN;
	}
	return recursion_take_children(&contents->brackets->recursion, bracket, take_child_out,
				       &column);
}

int report_frame_contents(const struct report_brackets *brackets, struct frame_contents *contents)
{
	size_t nr_frames = brackets->frames.count;
	size_t max = MIN(XPMU_COUNT(contents->groups), MAX_SHARES / MAX(nr_frames, 1));

	*contents = (struct frame_contents){ .brackets = brackets };
	for (size_t i = 0; i < brackets->nr_groups && contents->nr_groups < max; i++) {
		if (!bracket_is_series(brackets->groups[i]))
			contents->groups[contents->nr_groups++] = brackets->groups[i];
	}
	/* A frame is shown whole, with what it has outside the window. */
	for (size_t i = 0; i < brackets->stored.nr_names && contents->nr_groups < max; i++) {
		const struct bracket_group *group = &brackets->by_id[i];

		if (group->is_wanted && !bracket_is_series(group) && !group->all_lengths.count)
			contents->groups[contents->nr_groups++] = group;
	}
	if (!nr_frames || !contents->nr_groups)
		return 0;
	contents->shares = calloc(nr_frames * contents->nr_groups, sizeof(*contents->shares));
	return contents->shares ? capture_brackets_walk(&brackets->stored, add_share, contents) :
				  xpmu_no_memory();
}

const struct frame_share *report_frame_shares(const struct frame_contents *contents,
					      const struct bracket_instance *frame)
{
	const struct frame_series *series =
		frame_index_series(&contents->brackets->frames, frame->bracket, true);

	if (!contents->shares || frame->frame < 0)
		return NULL;
	return &contents->shares[(series->first + frame->frame) * contents->nr_groups];
}
