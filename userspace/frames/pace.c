// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis.h"
#include "userspace/stat/stat.h"

const double frames_percentiles[] = { 50, 90, 95, 99, 99.9, 100 };

static size_t count_marks(const struct frames_capture *capture, __u32 stream)
{
	size_t count = 0;

	for (size_t i = 0; i < capture->nr_marks; i++)
		count += capture->marks[i].stream == stream ? capture->marks[i].marks.count : 0;
	return count;
}

void frames_keep_slowest(const struct frames_capture *capture, bool *is_shown, size_t count)
{
	memset(is_shown, 0, capture->nr_frames);
	while (count--) {
		const struct frames_pass_row *slowest = NULL;

		for (size_t i = 0; i < capture->nr_passes; i++) {
			const struct frames_pass_row *pass = &capture->passes[i];

			if (!is_shown[pass->frame] &&
			    (!slowest || pass->time_ns > slowest->time_ns))
				slowest = pass;
		}
		if (slowest)
			is_shown[slowest->frame] = true;
	}
}

/* @cpu_ns gets each interval's CPU time, or NaN. */
static void list_intervals(struct frames_pace *pace, const struct frames_capture *capture,
			   __u32 stream, double *cpu_ns)
{
	const __u64 *before = NULL;

	for (const struct frames_mark_row *row = capture->marks;
	     row < capture->marks + capture->nr_marks; row++) {
		for (size_t i = 0; row->stream == stream && i < row->marks.count; i++) {
			const __u64 *mark = row->marks.words + i * FRAMES_MARK_WORDS;

			if (!before) {
				pace->first = row->first + 1;
				pace->start_ns = mark[FRAMES_MARK_TIME];
			} else {
				cpu_ns[pace->count] = (double)mark[FRAMES_MARK_CPU] ?: NAN;
				pace->intervals_ns[pace->count++] =
					(double)(mark[FRAMES_MARK_TIME] - before[FRAMES_MARK_TIME]);
			}
			before = mark;
		}
	}
}

static void summarise(struct frames_pace *pace, const struct frames_ranges *chosen,
		      const double *cpu_ns, const bool *is_left_out)
{
	struct stat_moments times = {}, cpu = {};

	pace->nr_chosen = 0;
	for (size_t i = 0; i < pace->count; i++) {
		if (chosen && !frames_are_chosen(chosen, pace->first + i))
			continue;
		pace->nr_chosen++;
		if (is_left_out && is_left_out[i])
			continue;
		pace->counted_ns[pace->nr_counted++] = pace->intervals_ns[i];
		stat_moments_add(&times, pace->intervals_ns[i]);
		stat_moments_add(&cpu, cpu_ns[i]);
	}
	memcpy(pace->sorted_ns, pace->counted_ns, pace->nr_counted * sizeof(double));
	qsort(pace->sorted_ns, pace->nr_counted, sizeof(double), frames_compare_numbers);
	pace->mean_ns = stat_moments_mean(&times);
	pace->stddev_ns = stat_moments_stddev(&times);
	pace->cpu_ns = stat_moments_mean(&cpu);
}

int frames_find_pace(struct frames_pace *pace, const struct frames_capture *capture, __u32 stream,
		     const struct frames_ranges *chosen)
{
	size_t room = count_marks(capture, stream) + 1;
	double *cpu_ns;
	bool *is_timed;

	*pace = (struct frames_pace){};
	pace->intervals_ns = arena_array(&pace->arena, room, sizeof(double));
	pace->counted_ns = arena_array(&pace->arena, room, sizeof(double));
	pace->sorted_ns = arena_array(&pace->arena, room, sizeof(double));
	cpu_ns = arena_array(&pace->arena, room, sizeof(double));
	is_timed = arena_array(&pace->arena, room, sizeof(bool));
	if (pace->arena.failed)
		return -ENOMEM;
	list_intervals(pace, capture, stream, cpu_ns);
	for (size_t i = 0; i < capture->nr_frames; i++) {
		__u32 index = capture->frames[i].number - pace->first;

		if (capture->frames[i].stream == stream && index < pace->count)
			is_timed[index] = true;
	}
	summarise(pace, chosen, cpu_ns, is_timed);
	if (!pace->nr_counted)
		summarise(pace, chosen, cpu_ns, NULL);
	return 0;
}

double frames_percentile(const struct frames_pace *pace, double percent)
{
	/* The tolerance keeps 99.9% of 1000 from coming out as 999.0000001. */
	double rank = ceil(percent * (double)pace->nr_counted / 100 - 1e-6);

	return pace->nr_counted ? pace->sorted_ns[(size_t)fmax(rank, 1) - 1] : NAN;
}
