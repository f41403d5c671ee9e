// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tests/support/generated.h"
#include "userspace/capture/brackets.h"
#include "userspace/capture/writer.h"
#include "userspace/lib/error.h"
#include "userspace/metrics/metrics.h"

#define MAX_COUNTERS 256
#define REFRESH_SAMPLES 10
#define FRAME_SAMPLES 10

enum {
	SPIKY,
	SLEEPY,
	MULTIPLEXED,
	SLOW,
	GAUGE
};

/* What a counter has done in a block or in the run. */
struct sum {
	double value;
	__u64 count;
	__u64 samples;
	__u64 measured;
};

struct generator {
	const struct recipe *recipe;
	struct capture_writer *writer;
	struct metrics_library *library;
	struct metrics_set *metrics;
	__u64 random;
	double fresh_share;
	struct capture_counter counters[MAX_COUNTERS];
	double noise[MAX_COUNTERS];
	struct xpmu_value values[MAX_COUNTERS];
	struct xpmu_value totals[MAX_COUNTERS];
	struct sum in_block[MAX_COUNTERS];
	struct sum in_run[MAX_COUNTERS];
};

/* Uniform, with mean 0 and variance 1. */
static double next_random(struct generator *generator)
{
	generator->random = generator->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return sqrt(12) * ((double)(__u32)(generator->random >> 32) / 0x1p32 - 0.5);
}

static void add_flaw(const struct recipe *recipe, size_t index, __u64 sample,
		     struct xpmu_value *value)
{
	__u64 quarter = 4 * (sample - 1) / recipe->nr_samples;

	if (index == SLEEPY && quarter == 1)
		*value = (struct xpmu_value){ .value = NAN, .status = XPMU_STATUS_ASLEEP };
	if (index == MULTIPLEXED && quarter == 2) {
		value->status = XPMU_STATUS_ESTIMATED;
		value->counted = 0.5;
	}
	if (index == SLOW) {
		value->count *= sample % REFRESH_SAMPLES ? 0 : REFRESH_SAMPLES;
		value->value = (double)value->count;
		value->status = value->count ? XPMU_STATUS_EXACT : XPMU_STATUS_STALE;
	}
	if (index == GAUGE)
		value->value = (value->value + 0.25) / 1000;
}

static void make_value(struct generator *generator, size_t index, __u64 sample)
{
	const struct recipe *recipe = generator->recipe;
	struct xpmu_value *value = &generator->values[index];
	struct sum *sums[] = { &generator->in_block[index], &generator->in_run[index] };
	double *noise = &generator->noise[index], level;

	*noise = *noise * recipe->likeness + generator->fresh_share * next_random(generator);
	level = GENERATED_COUNT * (1 + recipe->noise * *noise + (index == SPIKY) * recipe->gain);
	*value = (struct xpmu_value){ .count = (__s64)MAX(level + 0.5, 0), .counted = 1 };
	if (index == SPIKY && sample == recipe->spike)
		value->count = GENERATED_SPIKE;
	if (recipe->stall && sample > recipe->stall)
		value->count = 0;
	value->value = (double)value->count;
	if (recipe->has_flaws)
		add_flaw(recipe, index, sample, value);
	for (int i = 0; i < 2; i++) {
		sums[i]->value += isnan(value->value) ? 0 : value->value;
		sums[i]->count += value->count;
		sums[i]->samples++;
		sums[i]->measured += !isnan(value->value);
	}
}

static struct xpmu_value value_of(const struct sum *sum, const struct capture_counter *counter)
{
	__u64 parts = counter->spec.kind == XPMU_KIND_GAUGE ? sum->measured : 1;

	if (!sum->measured)
		return (struct xpmu_value){ .value = NAN, .status = XPMU_STATUS_ASLEEP };
	return (struct xpmu_value){
		.value = sum->value / (double)parts,
		.count = sum->count / parts,
		.counted = (double)sum->measured / (double)sum->samples,
		.status = sum->measured < sum->samples ? XPMU_STATUS_ESTIMATED : XPMU_STATUS_EXACT,
	};
}

static int end_block(struct generator *generator)
{
	for (size_t i = 0; i < generator->recipe->nr_counters; i++) {
		generator->values[i] = value_of(&generator->in_block[i], &generator->counters[i]);
		generator->totals[i] = value_of(&generator->in_run[i], &generator->counters[i]);
		generator->in_block[i] = (struct sum){};
	}
	return capture_writer_end_block(generator->writer, generator->values, generator->totals);
}

static int bind_metrics(struct generator *generator)
{
	const struct metrics_options options = { .flags = METRICS_NO_CONFIG };
	const struct recipe *recipe = generator->recipe;
	struct metrics_input inputs[MAX_COUNTERS];

	if (!recipe->metrics)
		return 0;
	for (size_t i = 0; i < recipe->nr_counters; i++)
		inputs[i] = (struct metrics_input){ .device = "sim_0",
						    .provider = "sim",
						    .gpu = "gpu0",
						    .model = "",
						    .counter = generator->counters[i].spec.name };
	return metrics_library_open(&options, &generator->library)				?:
		       metrics_library_load_text(generator->library, "recipe", recipe->metrics) ?:
		       metrics_bind(generator->library, inputs, recipe->nr_counters,
				    &recipe->metric_names, 1, &generator->metrics);
}

static int describe(struct generator *generator)
{
	const struct recipe *recipe = generator->recipe;
	const char *text = recipe->text ?: "generated";
	struct xpmu_device_info device = { .flags = XPMU_DEVICE_SIMULATED,
					   .name = "sim_0",
					   .id = { .provider = "sim", .gpu = "gpu0" } };
	struct capture_run run = {
		.kind = "counters",
		.writer = "generator",
		.kernel = "6.12",
		.architecture = "x86_64",
		.cpus = 2,
		.command = (char *)text,
		.target = "the command",
		.period_ns = recipe->period_ns,
		.nr_devices = 1,
		.nr_counters = recipe->nr_counters,
		.metric_names = (char *)recipe->metric_names,
		.metrics = (char *)recipe->metrics,
	};

	xpmu_set_reason(run.host, "%s", text);
	snprintf(device.id.model, sizeof(device.id.model), "%s", text);
	for (size_t i = 0; i < recipe->nr_counters; i++) {
		struct xpmu_counter_spec *spec = &generator->counters[i].spec;

		generator->counters[i].simulated = true;
		generator->noise[i] = next_random(generator);
		snprintf(spec->name, sizeof(spec->name), "c%zu", i);
		xpmu_set_reason(spec->description, "%s", text);
		if (recipe->has_flaws && i == GAUGE) {
			spec->kind = XPMU_KIND_GAUGE;
			spec->scale = -3;
			snprintf(spec->unit, sizeof(spec->unit), "%s", recipe->text ?: "W");
		}
	}
	return bind_metrics(generator) ?:
					 capture_writer_describe(generator->writer, &run, &device,
								 generator->counters, generator->metrics);
}

static int add_frame(struct bracket_writer *writer, __u64 number, __u64 period_ns)
{
	__u64 start_ns = number * FRAME_SAMPLES * period_ns;
	struct bracket frame = { .name = BRACKET_FRAME,
				 .process = 7,
				 .thread = 8,
				 .start_ns = start_ns,
				 .length_ns = FRAME_SAMPLES * period_ns };
	struct bracket update = frame, draw = frame;

	update.name = BRACKET_MARKED;
	update.start_ns += 5 * period_ns / 2;
	update.length_ns = 5 * period_ns;
	update.measured = 1;
	draw.name = BRACKET_FUNCTION;
	draw.start_ns += 3 * period_ns;
	draw.length_ns = period_ns / 2 + number;
	draw.ending = number % 4 == 3 ? BRACKET_UNWOUND : BRACKET_COMPLETE;
	return bracket_writer_add(writer, &draw, NULL)		    ?:
		       bracket_writer_add(writer, &update, &number) ?:
		       bracket_writer_add(writer, &frame, NULL);
}

static int add_brackets(const struct generator *generator)
{
	static const __u32 columns[] = { SPIKY };
	const struct recipe *recipe = generator->recipe;
	struct bracket_writer *writer = NULL;
	int error =
		bracket_writer_create(capture_writer_file(generator->writer), columns, 1, &writer);

	if (!error) {
		/* In the order of the types, so that those are their indices. */
		bracket_writer_name(writer, BRACKET_MARKED, recipe->text ?: "update", "");
		bracket_writer_name(writer, BRACKET_FUNCTION, "draw()", recipe->text ?: "game");
		bracket_writer_name(writer, BRACKET_FRAME, "frame", "");
		error = bracket_writer_thread(writer, &(struct bracket_thread){ 7, 8, "<b>main" });
	}
	for (__u64 i = 0; !error && i < recipe->nr_samples / FRAME_SAMPLES; i++)
		error = add_frame(writer, i, recipe->period_ns);
	error = error ?: bracket_writer_flush(writer, true);
	bracket_writer_free(writer);
	return error;
}

int generate_capture(const char *path, const struct recipe *recipe)
{
	struct generator generator = {
		.recipe = recipe,
		.random = recipe->seed * 0x9e3779b97f4a7c15ULL,
		.fresh_share = sqrt(1 - recipe->likeness * recipe->likeness),
	};
	int error;

	if (recipe->nr_counters > MAX_COUNTERS)
		return xpmu_fail(-E2BIG, "at most %d counters can be generated", MAX_COUNTERS);
	error = capture_writer_create(path, true, &generator.writer) ?: describe(&generator);
	error = error ?: capture_writer_keep(generator.writer);
	if (!error && recipe->has_flaws)
		error = capture_writer_add_reason(generator.writer, SLEEPY,
						  recipe->text ?: "the GPU is suspended");
	for (__u64 sample = 1; !error && sample <= recipe->nr_samples; sample++) {
		__u64 end_ns = sample * recipe->period_ns -
			       (sample == recipe->nr_samples ? recipe->cut_ns : 0);

		for (size_t i = 0; i < recipe->nr_counters; i++)
			make_value(&generator, i, sample);
		if (capture_writer_add_sample(generator.writer, end_ns, 0, generator.values) ||
		    end_ns % CAPTURE_BLOCK_NS < recipe->period_ns || sample == recipe->nr_samples)
			error = end_block(&generator);
	}
	if (!error && recipe->has_brackets)
		error = add_brackets(&generator);
	error = error ?: capture_writer_finish(generator.writer, (struct capture_ending){});
	capture_writer_close(generator.writer);
	metrics_set_free(generator.metrics);
	metrics_library_close(generator.library);
	return error;
}
