/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a capture's passes say about one frame. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_ANALYSIS_H
#define XPMU_FRAMES_ANALYSIS_H

#include "settings.h"

enum frames_change {
	FRAMES_UNKNOWN,
	FRAMES_SAME,
	FRAMES_FASTER,
	FRAMES_SLOWER,
};

extern const char *const frames_change_names[];
extern const char *const frames_kind_names[];
extern const char *const frames_source_names[];

/**
 * struct frames_cell - a draw, or the frame, under a variant. A figure that is missing is NaN.
 * @mean_ns: over the repeats.
 * @stddev_ns: the same.
 * @percent: of the baseline that ran beside it.
 * @p: of Welch's test, after the correction.
 * @repeats: that it has.
 * @change: against the baseline.
 * @why_not: if that is unknown, the reason; else empty.
 */
struct frames_cell {
	double mean_ns;
	double stddev_ns;
	double percent;
	double p;
	__u32 repeats;
	enum frames_change change;
	const char *why_not;
};

/* Its draws are @first to @last. */
struct frames_render_pass {
	__u32 number;
	__u32 first;
	__u32 last;
	bool is_estimated;
	double mean_ns;
};

/**
 * struct frames_analysis
 * @capture: that it is of.
 * @frame: its row.
 * @nr_draws: of that.
 * @cells: for frames_cell_at().
 * @is_hot: for each draw.
 * @draws_ns: the sum of the draws under the baseline.
 * @trials: for each variant, or NULL if the run did not get to it.
 * @series: for each variant.
 * @submit_ns: for each variant, the time that making the calls took.
 * @wall_ns: that the baseline took.
 * @nr_passes: that were kept.
 * @nr_void: that were not.
 * @render_passes: that have draws.
 * @nr_render_passes: how many.
 * @values: the frame's counters.
 * @nr_values: how many.
 * @verdict: what bounds the frame, or NULL.
 * @sentence: says so, or why there is no verdict. Empty for a live frame.
 * @advice: what to try, or empty.
 * @shares: for each of the settings' rules; NaN if it could not be judged.
 * @arena: holds it all.
 */
struct frames_analysis {
	const struct frames_capture *capture;
	const struct frames_frame_row *frame;
	size_t nr_draws;
	struct frames_cell *cells;
	bool *is_hot;
	double draws_ns;
	const struct frames_trial_row *trials[FRAMES_MAX_VARIANTS];
	__u32 series[FRAMES_MAX_VARIANTS];
	double submit_ns[FRAMES_MAX_VARIANTS];
	double wall_ns;
	size_t nr_passes;
	size_t nr_void;
	struct frames_render_pass *render_passes;
	size_t nr_render_passes;
	const struct frames_value_row *values;
	size_t nr_values;
	const struct frames_rule *verdict;
	const char *sentence;
	const char *advice;
	double *shares;
	struct arena arena;
};

/* A @draw of @nr_draws is the whole frame. */
static inline struct frames_cell *frames_cell_at(const struct frames_analysis *analysis,
						 size_t draw, size_t variant)
{
	return &analysis->cells[variant * (analysis->nr_draws + 1) + draw];
}

static inline bool frames_draws_are_estimated(const struct frames_frame_row *frame)
{
	return frame->timing == FRAMES_TIME_ISOLATED || frame->is_doubtful;
}

static inline enum frames_clock frames_draw_clock(const struct frames_frame_row *frame)
{
	bool is_isolated = frame->timing == FRAMES_TIME_ISOLATED;

	return is_isolated && frame->clock == FRAMES_CLOCK_GPU ? FRAMES_CLOCK_WALL : frame->clock;
}

/* False if the next row replaces it. */
bool frames_is_current(const struct frames_capture *capture, size_t frame);

/* Free @analysis even after a failure. @settings have the verdicts. */
int frames_analyse(struct frames_analysis *analysis, const struct frames_capture *capture,
		   size_t frame, const struct frames_settings *settings);
void frames_analysis_free(struct frames_analysis *analysis);

/* Those of @frame, which may be FRAMES_NO_FRAME. */
const struct frames_value_row *frames_values_of(const struct frames_capture *capture, __u32 frame,
						size_t *count);

/* The draws from the slowest under the baseline on, for the caller to free; or NULL. */
__u32 *frames_rank_draws(const struct frames_analysis *analysis);

/* Calls @say with each thing that a reader should know of how the frame was measured. */
void frames_explain(const struct frames_analysis *analysis,
		    void (*say)(void *data, const char *text), void *data);

/* For frames_analyse(). */
int frames_judge(struct frames_analysis *analysis, const struct frames_settings *settings);

/* Whether every formula of @settings can be worked out. */
int frames_check_rules(const struct frames_settings *settings);

/* For qsort(), of doubles. */
int frames_compare_numbers(const void *left, const void *right);

/* What noise has touched least of one repeat's passes, which it sorts. NaN if there are none. */
double frames_summarise(double *passes, size_t count);

/**
 * struct frames_pace - how long the frames of a live run's process took
 * @count: of intervals, which is one less than that of the frames.
 * @first: the number of the frame that the first interval is.
 * @intervals_ns: from the end of each frame to that of the next.
 * @nr_chosen: of those, how many were asked for.
 * @nr_counted: how many of these count. Timing a frame's draws slows it, so such a frame does only
 *	if there is no other.
 * @counted_ns: their intervals.
 * @sorted_ns: the same, ascending.
 * @start_ns: when the first interval began.
 * @mean_ns: of those that count.
 * @stddev_ns: the same.
 * @cpu_ns: the mean CPU time of the thread that presents; NaN if unknown.
 * @arena: holds the arrays.
 */
struct frames_pace {
	size_t count;
	__u32 first;
	double *intervals_ns;
	size_t nr_chosen;
	size_t nr_counted;
	double *counted_ns;
	double *sorted_ns;
	__u64 start_ns;
	double mean_ns;
	double stddev_ns;
	double cpu_ns;
	struct arena arena;
};

/* Free @pace->arena even after a failure. A NULL @chosen is all frames. */
int frames_find_pace(struct frames_pace *pace, const struct frames_capture *capture, __u32 stream,
		     const struct frames_ranges *chosen);

/* By the nearest rank. */
double frames_percentile(const struct frames_pace *pace, double percent);

/* Those that reports show. */
#define FRAMES_NR_PERCENTILES 6
extern const double frames_percentiles[FRAMES_NR_PERCENTILES];

/* Of a live run's measured frames, leaves only the @count slowest in @is_shown. */
void frames_keep_slowest(const struct frames_capture *capture, bool *is_shown, size_t count);

#define FRAMES_LIVE_PAGE_FRAMES 20

/* @is_shown is for each of the capture's frames. */
int frames_write_html(const struct frames_capture *capture, const struct frames_settings *settings,
		      const bool *is_shown, FILE *out);

#endif
