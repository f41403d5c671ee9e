/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a capture (docs/capture-format.md). Errors are as in libxpmu. */
#ifndef XPMU_CAPTURE_H
#define XPMU_CAPTURE_H

#include <stdbool.h>
#include <xpmu.h>

#define CAPTURE_MAX_COUNTERS 4096
#define CAPTURE_MAX_METRICS 16384

/**
 * struct capture_run - what was recorded, where and when
 * @kind: "counters".
 * @writer: such as "xpmu 0.1.0".
 * @started_s: in seconds since 1970.
 * @start_ns: the same moment in CLOCK_MONOTONIC. Every other time counts from it.
 * @host: the machine's name.
 * @kernel: its release.
 * @architecture: such as "x86_64".
 * @cpus: how many were online.
 * @command: as a shell would take it, or empty.
 * @target: whom task counters counted, in words.
 * @mode: an &enum xpmu_mode.
 * @period_ns: between samples.
 * @nr_devices: how many.
 * @nr_counters: how many; at least one.
 * @nr_metrics: how many of @metric_names.
 * @metric_names: the recorded metrics, as a request to metrics_bind(); may be empty.
 * @metrics: their definitions, from metrics_save().
 */
struct capture_run {
	char kind[XPMU_NAME_SIZE];
	char writer[XPMU_NAME_SIZE];
	__u64 started_s;
	__u64 start_ns;
	char host[XPMU_TEXT_SIZE];
	char kernel[XPMU_TEXT_SIZE];
	char architecture[XPMU_TEXT_SIZE];
	__u32 cpus;
	char *command;
	char target[XPMU_NAME_SIZE];
	__u32 mode;
	__u64 period_ns;
	__u32 nr_devices;
	__u32 nr_counters;
	__u32 nr_metrics;
	char *metric_names;
	char *metrics;
};

/**
 * struct capture_counter
 * @name: such as "drm_0.jobs".
 * @device: its index in the capture's devices.
 * @spec: what it is. @max, @max_rate, @bank and @flags are not kept.
 * @group: its group in the selection, or 0.
 * @user_only: as xpmu_session_is_user_only() said.
 * @simulated: its values are made up.
 * @reason: the last that xpmu_session_reason() gave, or empty.
 */
struct capture_counter {
	char name[XPMU_DEVICE_NAME_SIZE + XPMU_NAME_SIZE];
	__u32 device;
	struct xpmu_counter_spec spec;
	__u32 group;
	bool user_only;
	bool simulated;
	char reason[XPMU_TEXT_SIZE];
};

/**
 * struct capture_ending
 * @nr_blocks: of samples.
 * @exit_status: the command's, or 0.
 * @failure: why the recording ended early, or empty if it is complete.
 * @was_stopped: a signal or the duration ended the command.
 */
struct capture_ending {
	__u64 nr_blocks;
	__u32 exit_status;
	char failure[XPMU_TEXT_SIZE];
	bool was_stopped;
};

/**
 * struct capture - all but the samples, which stay in the file
 * @run: its description.
 * @devices: as they were at the start. @device, @nr_counters and @mode are not kept.
 * @counters: in the order of every array of values.
 * @totals: each counter over the whole recording, as `xpmu stat` would give it.
 * @elapsed_ns: the time that those cover.
 * @nr_samples: how many intervals it is divided into.
 * @lost: periods with no sample of their own. Their counts are in the next sample.
 * @simulated: some counter is.
 * @ending: how it ended.
 * @from_ns: walks leave out the spans that end by this time. It is 0 until the caller changes it.
 * @to_ns: and those that start from this one on, which is @elapsed_ns at first.
 * @file: private.
 *
 * Text other than @run.metrics is valid UTF-8 without control characters.
 */
struct capture {
	struct capture_run run;
	struct xpmu_device_info *devices;
	struct capture_counter *counters;
	struct xpmu_value *totals;
	__u64 elapsed_ns;
	__u64 nr_samples;
	__u64 lost;
	bool simulated;
	struct capture_ending ending;
	__u64 from_ns;
	__u64 to_ns;
	struct capture_file *file;
};

/* Whether a regular file starts as an SQLite database does, so that it is no CSV file. */
bool capture_is_database(const char *path);

/* Checks the whole file, and never writes to it. Messages start with @path. */
int capture_open(const char *path, struct capture **opened);
void capture_close(struct capture *capture);

/**
 * struct capture_range - the samples of one counter or metric within a span
 * @low: the least of their levels or, for a count, of their rates per second. NaN if none has a
 *	value.
 * @high: the greatest.
 * @statuses: a bit for each &enum xpmu_status that they have; 0 for a metric.
 */
struct capture_range {
	double low;
	double high;
	__u32 statuses;
};

/**
 * struct capture_span - one sample, or a block of them
 * @start_ns: the end of the span before.
 * @end_ns: later than that.
 * @nr_samples: in it.
 * @lost: periods in it with no sample of their own.
 * @values: what each counter did in it.
 * @ranges: one for each counter, then for each recorded metric; NULL if the span is a sample.
 */
struct capture_span {
	__u64 start_ns;
	__u64 end_ns;
	__u64 nr_samples;
	__u64 lost;
	const struct xpmu_value *values;
	const struct capture_range *ranges;
};

enum capture_grain {
	CAPTURE_SAMPLES,
	/* About half a second each, or one sample if that is longer. No sample is decoded. */
	CAPTURE_BLOCKS,
};

typedef int capture_visitor(const struct capture_span *span, void *data);

/* Visits the spans in order. A result of @visit other than 0 ends the walk, and is returned. */
int capture_walk(const struct capture *capture, enum capture_grain grain, capture_visitor *visit,
		 void *data);

/* The same by samples, but faster: a span has the values of only the counters that are @wanted. */
int capture_walk_counters(const struct capture *capture, const bool *wanted, capture_visitor *visit,
			  void *data);

#endif
