// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "frame_contents.h"

/* Frames times groups, which take 64 MiB. */
#define MAX_SHARES (4 << 20)

static int add_share(const struct bracket *bracket, void *data)
{
	const struct frame_contents *contents = data;
	const struct frame_series *series;
	size_t column = 0;

	while (column < contents->nr_groups && contents->groups[column]->id != bracket->name)
		column++;
	if (column == contents->nr_groups)
		return 0;
	series = frame_index_series(&contents->brackets->frames, bracket, false);
	for (; series; series = series->next) {
		long frame = frame_series_find(series, bracket->start_ns);
		struct frame_share *share;

		if (frame < 0)
			continue;
		share = &contents->shares[(series->first + frame) * contents->nr_groups + column];
		share->count++;
		if (!bracket_is_in_figures(contents->groups[column], bracket))
			share->length_ns = NAN;
		else if (!recursion_is_inner(&contents->brackets->recursion, bracket))
			share->length_ns += (double)bracket->length_ns;
	}
	return 0;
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
