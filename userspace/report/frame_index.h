/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the frame that a process was in at some time. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_FRAME_INDEX_H
#define XPMU_REPORT_FRAME_INDEX_H

#include "userspace/capture/brackets.h"

struct frame_times {
	__u64 start_ns;
	__u64 end_ns;
};

/**
 * struct frame_series - one process's frames of one name
 * @next: of that process; the first is the one with the most frames.
 * @name: as in &struct bracket.
 * @frames: in order.
 * @count: how many.
 * @first: the frames of all series are numbered one after another; this one's start here.
 */
struct frame_series {
	struct frame_series *next;
	__u64 name;
	struct frame_times *frames;
	size_t count;
	size_t first;
};

/* Zero it, add the frames, and finish. */
struct frame_index {
	struct frame_process *processes;
	size_t count;
};

int frame_index_add(struct frame_index *index, const struct bracket *frame);
void frame_index_finish(struct frame_index *index);
void frame_index_free(struct frame_index *index);

/* The first series of @bracket's process, or that of @bracket if it @is_frame; or NULL. */
const struct frame_series *frame_index_series(const struct frame_index *index,
					      const struct bracket *bracket, bool is_frame);

/* Counts from 0. Returns -1 outside of all frames, and for a NULL @series. */
long frame_series_find(const struct frame_series *series, __u64 time_ns);

#endif
