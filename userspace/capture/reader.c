// SPDX-License-Identifier: GPL-2.0-or-later
/* Nothing in a file is trusted, not even with the right CRC. */
#include <math.h>
#include <stdlib.h>

#include "matrix.h"
#include "run.h"

#define ALL_STATUSES ((1U << (XPMU_STATUS_GONE + 1)) - 1)

/**
 * struct walk - a pass over the blocks
 * @capture: whose they are.
 * @rows: their table.
 * @block: the current one.
 * @start_ns: when that starts.
 * @matrix: room for its summary or its samples.
 * @values: room for each counter's.
 * @ranges: the same, and each metric's.
 * @wanted: NULL, or for each counter whether its samples are.
 */
struct walk {
	const struct capture *capture;
	struct capture_rows rows;
	struct capture_block block;
	__u64 start_ns;
	struct capture_matrix matrix;
	struct xpmu_value *values;
	struct capture_range *ranges;
	const bool *wanted;
};

static size_t summary_rows(const struct capture *capture)
{
	return capture->run.nr_counters + capture->run.nr_metrics;
}

static int begin_walk(struct walk *walk, const struct capture *capture, enum capture_grain grain)
{
	size_t count = capture->run.nr_counters;
	int error;

	*walk = (struct walk){
		.capture = capture,
		.values = calloc(count, sizeof(*walk->values)),
		.ranges = calloc(summary_rows(capture), sizeof(*walk->ranges)),
	};
	if (!walk->values || !walk->ranges)
		return xpmu_no_memory();
	if (grain == CAPTURE_BLOCKS)
		error = capture_matrix_init(&walk->matrix, summary_rows(capture), SUMMARY_WORDS);
	else
		error = capture_matrix_init(&walk->matrix, CAPTURE_MAX_WORDS,
					    SAMPLE_VALUES + count * VALUE_WORDS);
	return error ?:
		       capture_rows_begin_reading(&walk->rows, capture->file, &capture_block_table);
}

static void end_walk(struct walk *walk)
{
	capture_rows_end(&walk->rows);
	capture_matrix_free(&walk->matrix);
	free(walk->values);
	free(walk->ranges);
}

static int bad_block(const struct walk *walk)
{
	return capture_damaged(walk->capture->file, "block %llu is malformed", walk->rows.next - 1);
}

static int next_block(struct walk *walk)
{
	int error;

	walk->start_ns = walk->block.end_ns;
	error = capture_rows_read(&walk->rows, &walk->block);
	if (!error && (walk->block.end_ns <= walk->start_ns || !walk->block.nr_samples))
		return bad_block(walk);
	return error;
}

/* @column is SUMMARY_TOTAL or SUMMARY_VALUE. */
static int load_summary(struct walk *walk, size_t column, struct xpmu_value *values)
{
	const struct capture *capture = walk->capture;

	if (!capture_matrix_unpack(&walk->matrix, summary_rows(capture), walk->block.summary))
		return bad_block(walk);
	for (size_t i = 0; i < summary_rows(capture); i++) {
		const __u64 *row = capture_matrix_row(&walk->matrix, i);

		if ((i < capture->run.nr_counters &&
		     !capture_value_load(&capture->counters[i].spec, row + column, &values[i])) ||
		    row[SUMMARY_STATUSES] > ALL_STATUSES)
			return bad_block(walk);
		walk->ranges[i] = (struct capture_range){ capture_number_of(row[SUMMARY_LOW]),
							  capture_number_of(row[SUMMARY_HIGH]),
							  row[SUMMARY_STATUSES] };
	}
	return 0;
}

static bool is_in_window(const struct capture *capture, __u64 start_ns, __u64 end_ns)
{
	return end_ns > capture->from_ns && start_ns < capture->to_ns;
}

static int visit_block(struct walk *walk, capture_visitor *visit, void *data)
{
	const struct capture_block *block = &walk->block;
	struct capture_span span = { walk->start_ns, block->end_ns, block->nr_samples,
				     block->lost,    walk->values,  walk->ranges };

	return load_summary(walk, SUMMARY_VALUE, walk->values) ?: visit(&span, data);
}

static int visit_samples(struct walk *walk, capture_visitor *visit, void *data)
{
	struct capture_span span = { .end_ns = walk->start_ns,
				     .nr_samples = 1,
				     .values = walk->values };
	const struct capture *capture = walk->capture;
	int result = 0;

	if (!capture_matrix_unpack(&walk->matrix, walk->block.nr_samples, walk->block.samples))
		return bad_block(walk);
	for (size_t sample = 0; !result && sample < walk->block.nr_samples; sample++) {
		const __u64 *row = capture_matrix_row(&walk->matrix, sample);

		if (!row[SAMPLE_LENGTH] || row[SAMPLE_LENGTH] > walk->block.end_ns - span.end_ns)
			return bad_block(walk);
		span.start_ns = span.end_ns;
		span.end_ns += row[SAMPLE_LENGTH];
		span.lost = row[SAMPLE_LOST];
		if (!is_in_window(capture, span.start_ns, span.end_ns))
			continue;
		row += SAMPLE_VALUES;
		for (size_t i = 0; i < capture->run.nr_counters; i++, row += VALUE_WORDS) {
			if ((!walk->wanted || walk->wanted[i]) &&
			    !capture_value_load(&capture->counters[i].spec, row, &walk->values[i]))
				return bad_block(walk);
		}
		result = visit(&span, data);
	}
	return result ?: span.end_ns == walk->block.end_ns ? 0 : bad_block(walk);
}

static int visit_window(struct walk *walk, enum capture_grain grain, capture_visitor *visit,
			void *data)
{
	const struct capture *capture = walk->capture;
	int result = 0;

	while (!result && walk->rows.next < capture->ending.nr_blocks &&
	       walk->block.end_ns < capture->to_ns) {
		result = next_block(walk);
		if (!result && is_in_window(capture, walk->start_ns, walk->block.end_ns))
			result = grain == CAPTURE_BLOCKS ? visit_block(walk, visit, data) :
							   visit_samples(walk, visit, data);
	}
	return result;
}

int capture_walk(const struct capture *capture, enum capture_grain grain, capture_visitor *visit,
		 void *data)
{
	struct walk walk;
	int result = begin_walk(&walk, capture, grain) ?: visit_window(&walk, grain, visit, data);

	end_walk(&walk);
	return result;
}

int capture_walk_counters(const struct capture *capture, const bool *wanted, capture_visitor *visit,
			  void *data)
{
	bool skipped[SAMPLE_VALUES + CAPTURE_MAX_COUNTERS * VALUE_WORDS] = {};
	struct walk walk;
	int result = begin_walk(&walk, capture, CAPTURE_SAMPLES);

	for (size_t i = SAMPLE_VALUES; i < walk.matrix.nr_columns; i++)
		skipped[i] = !wanted[(i - SAMPLE_VALUES) / VALUE_WORDS];
	walk.wanted = wanted;
	walk.matrix.skipped = skipped;
	result = result ?: visit_window(&walk, CAPTURE_SAMPLES, visit, data);
	end_walk(&walk);
	return result;
}

static int read_run(struct capture *capture)
{
	struct capture_run *run = &capture->run;
	int error = capture_read_run(capture->file, CAPTURE_KIND_COUNTERS, run);

	if (error)
		return error;
	if (!run->nr_counters || !run->nr_devices || !run->period_ns)
		return capture_damaged(capture->file, "it has no counters or no period");
	capture->devices = calloc(run->nr_devices, sizeof(*capture->devices));
	capture->counters = calloc(run->nr_counters, sizeof(*capture->counters));
	capture->totals = calloc(run->nr_counters, sizeof(*capture->totals));
	if (!capture->devices || !capture->counters || !capture->totals)
		return xpmu_no_memory();
	return capture_table_read(capture->file, &capture_device_table, capture->devices,
				  run->nr_devices, sizeof(*capture->devices));
}

static int read_counters(struct capture *capture)
{
	int error = capture_table_read(capture->file, &capture_counter_table, capture->counters,
				       capture->run.nr_counters, sizeof(*capture->counters));

	for (size_t i = 0; !error && i < capture->run.nr_counters; i++) {
		struct capture_counter *counter = &capture->counters[i];

		if (counter->device >= capture->run.nr_devices)
			return capture_damaged(capture->file, "counter %zu has no device", i);
		stpcpy(stpcpy(stpcpy(counter->name, capture->devices[counter->device].name), "."),
		       counter->spec.name);
		capture->simulated |= counter->simulated;
		capture->totals[i] =
			(struct xpmu_value){ .value = NAN, .status = XPMU_STATUS_NOT_COUNTED };
	}
	return error;
}

static int read_reasons(struct capture *capture)
{
	struct capture_reason row;
	struct capture_rows rows;
	int error = capture_rows_begin_reading(&rows, capture->file, &capture_reason_table);

	while (!error && rows.next < rows.count) {
		error = capture_rows_read(&rows, &row);
		if (!error && row.counter >= capture->run.nr_counters)
			error = capture_damaged(capture->file, "a reason has no counter");
		if (!error)
			memcpy(capture->counters[row.counter].reason, row.reason,
			       sizeof(row.reason));
	}
	capture_rows_end(&rows);
	return error;
}

/* The ending comes first, so that a recording that ends meanwhile does not look damaged. */
static int read_blocks(struct capture *capture)
{
	struct capture_ending *ending = &capture->ending;
	struct walk walk;
	int has_ended = capture_read_ending(capture->file, ending), error;

	if (has_ended < 0)
		return has_ended;
	error = begin_walk(&walk, capture, CAPTURE_BLOCKS);
	if (!has_ended)
		ending->nr_blocks = walk.rows.count;
	while (!error && walk.rows.next < ending->nr_blocks) {
		error = next_block(&walk);
		capture->nr_samples += walk.block.nr_samples;
		capture->lost += walk.block.lost;
	}
	if (!error && ending->nr_blocks)
		error = load_summary(&walk, SUMMARY_TOTAL, capture->totals);
	capture->elapsed_ns = walk.block.end_ns;
	capture->to_ns = capture->elapsed_ns;
	end_walk(&walk);
	return error;
}

int capture_open(const char *path, struct capture **opened)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	int error;

	if (!capture)
		return xpmu_no_memory();
	error = capture_file_open(path, &capture->file) ?: read_run(capture);
	error = error ?: read_counters(capture) ?: read_reasons(capture) ?: read_blocks(capture);
	if (error)
		capture_close(capture);
	*opened = error ? NULL : capture;
	return error;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	capture_file_close(capture->file);
	capture_run_free(&capture->run);
	free(capture->devices);
	free(capture->counters);
	free(capture->totals);
	free(capture);
}
