/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves a timed session's samples into a capture. Errors are as in libxpmu. */
#ifndef XPMU_CAPTURE_RECORDER_H
#define XPMU_CAPTURE_RECORDER_H

#include "writer.h"

/**
 * struct capture_recorder - zero it, and set @writer
 * @writer: newly created; the recorder closes it.
 * @run: the caller may set its metrics, which the recorder frees.
 * @metrics: those bound to the selection, or NULL. The caller sets and frees them.
 * @devices: of the counters.
 * @counters: with their last reasons.
 * @session: counts them.
 * @values: room for each counter's.
 * @totals: each counter's up to the last block.
 * @batch: room for drained samples.
 * @last: the last sample, if @end_ns is not 0.
 * @block_start: the one at which the block began, if @block_start_ns is not 0.
 * @end_ns: the time of @last, since the start.
 * @block_start_ns: the same of @block_start.
 * @nr_samples: so far.
 * @lost: periods so far.
 * @due_ns: call capture_recorder_update() at this time of CLOCK_MONOTONIC, or as soon as the
 *	session's descriptor is readable.
 */
struct capture_recorder {
	struct capture_writer *writer;
	struct capture_run run;
	struct metrics_set *metrics;
	struct xpmu_device_info *devices;
	struct capture_counter *counters;
	struct xpmu_session *session;
	struct xpmu_value *values;
	struct xpmu_value *totals;
	char *batch;
	struct xpmu_sample *last;
	struct xpmu_sample *block_start;
	__u64 end_ns;
	__u64 block_start_ns;
	__u64 nr_samples;
	__u64 lost;
	__u64 due_ns;
};

/* Starts counting. @options give the target, mode and period; @argv may be NULL. */
int capture_recorder_start(struct capture_recorder *recorder,
			   const struct xpmu_selection *selection,
			   struct xpmu_session_options options, char *const *argv);
int capture_recorder_update(struct capture_recorder *recorder);

/* Takes the last samples, down to the part of a period that has passed. */
int capture_recorder_stop(struct capture_recorder *recorder);

void capture_recorder_close(struct capture_recorder *recorder);

#endif
