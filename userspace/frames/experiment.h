/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plan of a frame's analysis, carried out on a replay. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_EXPERIMENT_H
#define XPMU_FRAMES_EXPERIMENT_H

#include "watch.h"

/* Past what a program does only as it starts. */
#define FRAMES_DEFAULT_FRAME 60

/**
 * struct frames_study - what the frames of one trace share; zero the members after @data
 * @settings: the user's.
 * @store: takes the results.
 * @backend: of the trace.
 * @trace: its path.
 * @folder: for temporary files.
 * @tracer: that made the trace, or NULL.
 * @counters: to read for each frame, or NULL.
 * @read_clocks: gives the GPUs' clocks, or is NULL.
 * @progress: is told after each pass how much of the study is done, from 0 to 1; and how long the
 *	rest will take, which is NaN until that can be told. May be NULL.
 * @data: for those two.
 * @has_stream: the replayer has its row.
 * @stream: that row.
 * @nr_frames: to analyse.
 * @nr_done: of those.
 */
struct frames_study {
	const struct frames_settings *settings;
	struct frames_store *store;
	const struct frames_backend *backend;
	const char *trace;
	const char *folder;
	const struct frames_tracer *tracer;
	const struct xpmu_selection *counters;
	void (*read_clocks)(void *data, double levels[FRAMES_MAX_CLOCKS]);
	void (*progress)(void *data, __u32 frame, double done, double left_ns);
	void *data;

	bool has_stream;
	__u32 stream;
	__u32 nr_frames;
	__u32 nr_done;
};

/* The last frame that a trace must have. */
__u32 frames_last_wanted(const struct frames_settings *settings);

/*
 * Analyses the frames of the settings. The store keeps the finished passes even after a failure.
 * EINTR: it was interrupted. ERANGE: the trace has no such frame.
 */
int frames_study_trace(struct frames_study *study);
int frames_study_frame(struct frames_study *study, __u32 number);

#endif
