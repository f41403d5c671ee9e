/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing a capture of counters: create, describe, keep, add samples and end blocks, and finish.
 * After a failure, only finishing and closing are left. Errors are as in libxpmu.
 */
#ifndef XPMU_CAPTURE_WRITER_H
#define XPMU_CAPTURE_WRITER_H

#include "capture.h"

/* How often a block is ended. A recorder that is killed loses the one under way. */
#define CAPTURE_BLOCK_NS 500000000ULL

struct capture_writer;
struct metrics_set;

/* As capture_file_create() and capture_file_keep(). */
int capture_writer_create(const char *path, bool overwrite, struct capture_writer **created);
int capture_writer_keep(struct capture_writer *writer);
void capture_writer_close(struct capture_writer *writer);

/* For the optional tables. */
struct capture_file *capture_writer_file(const struct capture_writer *writer);

/*
 * Sets @run's number of metrics. @metrics are those that it names, bound to
 * @counters, or NULL. Both must last as long as samples are added.
 */
int capture_writer_describe(struct capture_writer *writer, struct capture_run *run,
			    const struct xpmu_device_info *devices,
			    const struct capture_counter *counters, struct metrics_set *metrics);

int capture_writer_add_reason(struct capture_writer *writer, size_t counter, const char *reason);

/* @end_ns is past the last one. Returns whether the block is full, and has to be ended now. */
bool capture_writer_add_sample(struct capture_writer *writer, __u64 end_ns, __u64 lost,
			       const struct xpmu_value *values);

/* Puts the samples into the file, with the @values of the block and the @totals of the run. */
int capture_writer_end_block(struct capture_writer *writer, const struct xpmu_value *values,
			     const struct xpmu_value *totals);

/* It fills in the number of blocks, and takes no new space on the disk. */
int capture_writer_finish(struct capture_writer *writer, struct capture_ending ending);

#endif
