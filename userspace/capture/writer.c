// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "driver/model/env.h"
#include "level.h"
#include "matrix.h"
#include "run.h"
#include "userspace/metrics/metrics.h"
#include "writer.h"

/**
 * struct capture_writer
 * @file: the database.
 * @counters: the caller's.
 * @nr_counters: how many.
 * @metrics: the caller's, or NULL.
 * @inputs: room for theirs.
 * @period_ns: between samples.
 * @nr_reasons: that are safely in the file.
 * @nr_blocks: the same.
 * @block: the one under way.
 * @samples: of that block.
 * @summary: room for its summary.
 * @ranges: each counter's and metric's in that block.
 * @pending: for each counter.
 */
struct capture_writer {
	struct capture_file *file;
	const struct capture_counter *counters;
	size_t nr_counters;
	struct metrics_set *metrics;
	struct xpmu_value *inputs;
	__u64 period_ns;
	__u64 nr_reasons;
	__u64 nr_blocks;
	struct capture_block block;
	struct capture_matrix samples;
	struct capture_matrix summary;
	struct capture_range *ranges;
	struct capture_pending *pending;
};

static const struct capture_table *const tables[] = {
	&capture_device_table,
	&capture_counter_table,
	&capture_reason_table,
	&capture_block_table,
	NULL,
};

int capture_writer_create(const char *path, bool overwrite, struct capture_writer **created)
{
	struct capture_writer *writer = calloc(1, sizeof(*writer));
	int error;

	if (!writer)
		return xpmu_no_memory();
	error = capture_file_create(path, overwrite, &writer->file) ?:
			capture_create_tables(writer->file, tables);
	if (error)
		capture_writer_close(writer);
	*created = error ? NULL : writer;
	return error;
}

int capture_writer_keep(struct capture_writer *writer)
{
	return capture_file_keep(writer->file);
}

struct capture_file *capture_writer_file(const struct capture_writer *writer)
{
	return writer->file;
}

void capture_writer_close(struct capture_writer *writer)
{
	if (!writer)
		return;
	capture_file_close(writer->file);
	capture_matrix_free(&writer->samples);
	capture_matrix_free(&writer->summary);
	free(writer->inputs);
	free(writer->ranges);
	free(writer->pending);
	free(writer);
}

static int make_room(struct capture_writer *writer, size_t nr_rows)
{
	size_t count = writer->nr_counters;

	writer->summary.nr_rows = nr_rows;
	writer->inputs = calloc(count, sizeof(*writer->inputs));
	writer->ranges = calloc(nr_rows, sizeof(*writer->ranges));
	writer->pending = calloc(count, sizeof(*writer->pending));
	if (!writer->inputs || !writer->ranges || !writer->pending)
		return xpmu_no_memory();
	for (size_t i = 0; i < nr_rows; i++)
		writer->ranges[i] = CAPTURE_NO_RANGE;
	if (capture_matrix_init(&writer->summary, nr_rows, SUMMARY_WORDS))
		return xpmu_no_memory();
	return capture_matrix_init(&writer->samples, 2 * CAPTURE_BLOCK_NS / writer->period_ns + 2,
				   SAMPLE_VALUES + count * VALUE_WORDS);
}

int capture_writer_describe(struct capture_writer *writer, struct capture_run *run,
			    const struct xpmu_device_info *devices,
			    const struct capture_counter *counters, struct metrics_set *metrics)
{
	struct capture_file *file = writer->file;
	int error;

	if (!run->nr_counters || run->nr_counters > CAPTURE_MAX_COUNTERS)
		return xpmu_fail(-E2BIG, "a capture holds from 1 to %d counters",
				 CAPTURE_MAX_COUNTERS);
	run->nr_metrics = metrics ? metrics_count(metrics) : 0;
	if (run->nr_metrics > CAPTURE_MAX_METRICS)
		return xpmu_fail(-E2BIG, "a capture holds at most %d metrics", CAPTURE_MAX_METRICS);
	writer->counters = counters;
	writer->nr_counters = run->nr_counters;
	writer->metrics = metrics;
	writer->period_ns = run->period_ns;

	error = make_room(writer, run->nr_counters + run->nr_metrics) ?:
			capture_table_write(file, &capture_run_table, run, 1, sizeof(*run));
	error = error ?:
			capture_table_write(file, &capture_device_table, devices, run->nr_devices,
					    sizeof(*devices));
	error = error ?:
			capture_table_write(file, &capture_counter_table, counters,
					    run->nr_counters, sizeof(*counters));
	return error ?: capture_file_commit(file);
}

int capture_writer_add_reason(struct capture_writer *writer, size_t counter, const char *reason)
{
	struct capture_reason row = { .counter = counter };

	xpmu_set_reason(row.reason, "%s", reason);
	return capture_table_append(writer->file, &capture_reason_table, &writer->nr_reasons, &row);
}

static void widen_metrics(struct capture_writer *writer)
{
	const struct xpmu_value *level = metrics_evaluate(writer->metrics, writer->inputs, 1);

	for (size_t i = writer->nr_counters; i < writer->summary.nr_rows; i++, level++)
		capture_range_widen(&writer->ranges[i], level->value, level->value);
}

bool capture_writer_add_sample(struct capture_writer *writer, __u64 end_ns, __u64 lost,
			       const struct xpmu_value *values)
{
	__u64 *row = capture_matrix_row(&writer->samples, writer->samples.nr_rows++);
	__u64 length_ns = end_ns - writer->block.end_ns;

	row[SAMPLE_LENGTH] = length_ns;
	row[SAMPLE_LOST] = lost;
	writer->block.end_ns = end_ns;
	writer->block.lost += lost;
	for (size_t i = 0; i < writer->nr_counters; i++) {
		const struct xpmu_counter_spec *spec = &writer->counters[i].spec;
		double level;
		__u64 level_ns = capture_level(&writer->pending[i], spec, &values[i], length_ns,
					       writer->period_ns, &level);

		capture_value_store(spec, &values[i], row + SAMPLE_VALUES + i * VALUE_WORDS);
		writer->ranges[i].statuses |= 1U << values[i].status;
		if (level_ns)
			capture_range_widen(&writer->ranges[i], level, level);
		writer->inputs[i] = capture_level_input(&values[i], level_ns, level);
	}
	if (writer->metrics)
		widen_metrics(writer);
	return writer->samples.nr_rows == writer->samples.max_rows;
}

int capture_writer_end_block(struct capture_writer *writer, const struct xpmu_value *values,
			     const struct xpmu_value *totals)
{
	struct capture_block *block = &writer->block;
	int error;

	if (!writer->samples.nr_rows)
		return 0;
	for (size_t i = 0; i < writer->summary.nr_rows; i++) {
		__u64 *row = capture_matrix_row(&writer->summary, i);

		if (i < writer->nr_counters) {
			capture_value_store(&writer->counters[i].spec, &totals[i],
					    row + SUMMARY_TOTAL);
			capture_value_store(&writer->counters[i].spec, &values[i],
					    row + SUMMARY_VALUE);
		}
		row[SUMMARY_LOW] = capture_bits_of(writer->ranges[i].low);
		row[SUMMARY_HIGH] = capture_bits_of(writer->ranges[i].high);
		row[SUMMARY_STATUSES] = writer->ranges[i].statuses;
		writer->ranges[i] = CAPTURE_NO_RANGE;
	}
	block->nr_samples = writer->samples.nr_rows;
	error = capture_matrix_pack(&writer->summary, &block->summary) ?:
			capture_matrix_pack(&writer->samples, &block->samples);
	error = error ?:
			capture_table_append(writer->file, &capture_block_table, &writer->nr_blocks,
					     block);
	writer->samples.nr_rows = 0;
	block->lost = 0;
	return error;
}

int capture_writer_finish(struct capture_writer *writer, struct capture_ending ending)
{
	ending.nr_blocks = writer->nr_blocks;
	return capture_write_ending(writer->file, &ending);
}
