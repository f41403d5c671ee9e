// SPDX-License-Identifier: GPL-2.0-or-later
/* Which frames of a trace are analysed. */
#include <sys/param.h>

#include "experiment.h"

__u32 frames_last_wanted(const struct frames_settings *settings)
{
	const struct frames_ranges *frames = &settings->frames;

	return frames->count ? frames->items[frames->count - 1].last : FRAMES_DEFAULT_FRAME;
}

static int count_frames(const struct frames_study *study, __u32 enough, __u32 *count)
{
	int error = 0;

	*count = enough;
	if (study->backend->count_frames)
		error = study->backend->count_frames(study->trace, enough, count);
	else if (study->tracer)
		*count = study->tracer->nr_frames;
	*count = MIN(*count, enough);
	if (!error && study->tracer && *count < MIN(study->tracer->nr_frames, enough)) {
		error = xpmu_fail(
			-ENODATA,
			"the program drew %u frames, but its trace has %u; it may have ended without flushing that, as by _exit() or SIGKILL",
			study->tracer->nr_frames, *count);
		if (!*count)
			return error;
		frames_store_note(study->store, "The last frames are missing: %s.", xpmu_error());
		return 0;
	}
	if (!error && !*count)
		return xpmu_fail(-ENODATA, "%s has no whole frame", study->trace);
	return error;
}

/* A trace may have been trimmed to later frames than the usual one. */
static int study_default(struct frames_study *study, __u32 count)
{
	int error = frames_study_frame(study, MIN(count - 1, FRAMES_DEFAULT_FRAME));

	if (error != -ERANGE || study->tracer || !study->backend->count_frames)
		return error;
	return count_frames(study, ~0U, &count) ?: frames_study_frame(study, count - 1);
}

int frames_study_trace(struct frames_study *study)
{
	const struct frames_ranges *frames = &study->settings->frames;
	const struct frames_range *end = frames->items + frames->count;
	__u32 last = frames_last_wanted(study->settings), count;
	int error = count_frames(study, last + 1, &count);

	study->nr_frames = !frames->count;
	if (error || !frames->count)
		return error ?: study_default(study, count);
	if (frames->items[0].first >= count)
		return xpmu_fail(-ERANGE, "there is no frame %u; the last is %u",
				 frames->items[0].first, count - 1);
	if (last >= count)
		frames_store_note(study->store, "There are no frames after %u.", count - 1);
	for (const struct frames_range *range = frames->items; range < end && range->first < count;
	     range++)
		study->nr_frames += MIN(range->last, count - 1) - range->first + 1;
	for (const struct frames_range *range = frames->items; range < end; range++) {
		for (__u32 i = range->first; !error && i <= range->last && i < count; i++) {
			error = frames_study_frame(study, i);
			study->nr_done++;
		}
	}
	return error;
}
