// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "recorder.h"
#include "run.h"
#include "userspace/lib/error.h"
#include "userspace/lib/selection.h"
#include "userspace/lib/last_sample.h"

/* The ring rides out a disk that stalls for this long, if that takes no more than so much. */
#define RING_NS (2 * XPMU_NS_PER_S)
#define RING_BYTES (8 << 20)
#define MIN_RING_SAMPLES 16
#define BATCH_SAMPLES 32

static void size_ring(const struct xpmu_selection *selection, struct xpmu_session_options *options)
{
	size_t size = sizeof(struct xpmu_sample);

	/* A gauge takes a second value, for its integral. */
	for (size_t i = 0; i < selection->count; i++) {
		size_t values = 1 + (xpmu_counter_describe(selection->choices[i].counter)->kind ==
				     XPMU_KIND_GAUGE);

		size += values * (sizeof(__u64) + 1 + sizeof(struct xpmu_detail));
	}
	options->ring_samples = MIN_RING_SAMPLES;
	while (options->ring_samples * options->period_ns < RING_NS &&
	       2 * size * options->ring_samples <= RING_BYTES)
		options->ring_samples *= 2;
	options->wakeup_samples = options->ring_samples / 2;
}

static int describe_run(struct capture_run *run, const struct xpmu_session_options *options,
			char *const *argv)
{
	run->mode = options->mode;
	run->period_ns = options->period_ns;
	if (options->flags & XPMU_SESSION_ALL_TASKS)
		strcpy(run->target, CAPTURE_TARGET_ALL);
	else if (options->flags & XPMU_SESSION_ON_EXEC)
		strcpy(run->target, CAPTURE_TARGET_COMMAND);
	else
		snprintf(run->target, sizeof(run->target), CAPTURE_TARGET_PROCESS, options->pid);
	return capture_run_describe(run, CAPTURE_KIND_COUNTERS, argv);
}

static __u32 add_device(struct capture_recorder *recorder, const struct xpmu_selection *selection,
			size_t index)
{
	struct xpmu_device *device = xpmu_counter_device(selection->choices[index].counter);

	for (size_t i = 0; i < index; i++) {
		if (xpmu_counter_device(selection->choices[i].counter) == device)
			return recorder->counters[i].device;
	}
	recorder->devices[recorder->run.nr_devices] = *xpmu_device_describe(device);
	return recorder->run.nr_devices++;
}

static int describe_counters(struct capture_recorder *recorder,
			     const struct xpmu_selection *selection)
{
	size_t count = selection->count, size = xpmu_session_sample_size(recorder->session);

	recorder->devices = calloc(count, sizeof(*recorder->devices));
	recorder->counters = calloc(count, sizeof(*recorder->counters));
	recorder->values = calloc(count, sizeof(*recorder->values));
	recorder->totals = calloc(count, sizeof(*recorder->totals));
	recorder->batch = calloc(BATCH_SAMPLES, size);
	recorder->last = calloc(1, size);
	recorder->block_start = calloc(1, size);
	if (!recorder->devices || !recorder->counters || !recorder->values || !recorder->totals ||
	    !recorder->batch || !recorder->last || !recorder->block_start)
		return xpmu_no_memory();
	recorder->run.nr_counters = count;
	for (size_t i = 0; i < count; i++) {
		const struct xpmu_counter *counter = selection->choices[i].counter;

		recorder->counters[i] = (struct capture_counter){
			.device = add_device(recorder, selection, i),
			.spec = *xpmu_counter_describe(counter),
			.group = selection->choices[i].group,
			.user_only = xpmu_session_is_user_only(recorder->session, i),
			.simulated = xpmu_counter_is_simulated(counter),
		};
	}
	return 0;
}

static int update_reason(struct capture_recorder *recorder, size_t index)
{
	char reason[XPMU_TEXT_SIZE], *known = recorder->counters[index].reason;

	if (!xpmu_session_reason(recorder->session, index, reason)[0] || !strcmp(reason, known))
		return 0;
	memcpy(known, reason, sizeof(reason));
	return capture_writer_add_reason(recorder->writer, index, reason);
}

int capture_recorder_start(struct capture_recorder *recorder,
			   const struct xpmu_selection *selection,
			   struct xpmu_session_options options, char *const *argv)
{
	struct capture_run *run = &recorder->run;
	int error;

	size_ring(selection, &options);
	error = describe_run(run, &options, argv) ?:
			xpmu_session_open(selection, &options, &recorder->session);
	if (error)
		return error;
	capture_run_set_start(run, xpmu_clock_ns());
	recorder->due_ns = run->start_ns + CAPTURE_BLOCK_NS;
	error = describe_counters(recorder, selection) ?:
			capture_writer_describe(recorder->writer, run, recorder->devices,
						recorder->counters, recorder->metrics);
	for (size_t i = 0; !error && i < run->nr_counters; i++)
		error = update_reason(recorder, i);
	return error;
}

static int end_block(struct capture_recorder *recorder)
{
	const struct xpmu_session *session = recorder->session;
	int error;

	if (recorder->end_ns == recorder->block_start_ns)
		return 0;
	xpmu_session_interval(session, recorder->block_start_ns ? recorder->block_start : NULL,
			      recorder->last, recorder->values);
	xpmu_session_interval(session, NULL, recorder->last, recorder->totals);
	memcpy(recorder->block_start, recorder->last, xpmu_session_sample_size(session));
	recorder->block_start_ns = recorder->end_ns;
	error = capture_writer_end_block(recorder->writer, recorder->values, recorder->totals);
	for (size_t i = 0; !error && i < recorder->run.nr_counters; i++) {
		if (recorder->values[i].status != XPMU_STATUS_EXACT)
			error = update_reason(recorder, i);
	}
	return error;
}

/* Adds samples that lie side by side, and keeps a copy of only the last. */
static int add_samples(struct capture_recorder *recorder, size_t count)
{
	size_t size = xpmu_session_sample_size(recorder->session);
	const struct xpmu_sample *from = recorder->last;
	int error = 0;

	for (size_t i = 0; !error && i < count; i++) {
		const struct xpmu_sample *to = (const void *)(recorder->batch + i * size);
		__u64 lost = to->tick > from->tick ? to->tick - from->tick - 1 : 0;
		bool is_full;

		/* The timer can fire before the start has been noted. */
		if (to->time_ns <= recorder->run.start_ns + recorder->end_ns)
			continue;
		xpmu_session_interval(recorder->session, recorder->end_ns ? from : NULL, to,
				      recorder->values);
		recorder->end_ns = to->time_ns - recorder->run.start_ns;
		recorder->nr_samples++;
		recorder->lost += lost;
		is_full = capture_writer_add_sample(recorder->writer, recorder->end_ns, lost,
						    recorder->values);
		from = is_full ? memcpy(recorder->last, to, size) : to;
		if (is_full)
			error = end_block(recorder);
	}
	if (from != recorder->last)
		memcpy(recorder->last, from, size);
	return error;
}

/* Stops at the present, even if samples come faster than they can be stored. */
static int drain(struct capture_recorder *recorder, __u64 now_ns)
{
	int count, error;

	do {
		count = xpmu_session_drain(recorder->session, recorder->batch, BATCH_SAMPLES);
		error = count < 0 ? count : add_samples(recorder, count);
	} while (!error && count == BATCH_SAMPLES && recorder->last->time_ns < now_ns);
	return error;
}

int capture_recorder_update(struct capture_recorder *recorder)
{
	__u64 now_ns = xpmu_clock_ns();
	int error = drain(recorder, now_ns);

	if (error || now_ns < recorder->due_ns)
		return error;
	recorder->due_ns = now_ns + CAPTURE_BLOCK_NS;
	return end_block(recorder);
}

int capture_recorder_stop(struct capture_recorder *recorder)
{
	struct xpmu_sample *sample = (struct xpmu_sample *)recorder->batch;
	const struct capture_run *run = &recorder->run;
	__u64 now_ns = xpmu_clock_ns(), sampled_ns;
	int error = drain(recorder, now_ns) ?: xpmu_session_read_last(recorder->session, sample);

	if (error < 0)
		return error;
	/* A read has no tick, and periods may have been lost just before it too. */
	sampled_ns = MIN(run->start_ns + recorder->end_ns, now_ns);
	sample->tick = recorder->last->tick + (now_ns - sampled_ns) / run->period_ns;
	/* A coarse clock may not have moved. */
	sample->time_ns = MAX(sample->time_ns, run->start_ns + recorder->end_ns + 1);
	return add_samples(recorder, 1) ?: end_block(recorder);
}

void capture_recorder_close(struct capture_recorder *recorder)
{
	xpmu_session_close(recorder->session);
	capture_writer_close(recorder->writer);
	capture_run_free(&recorder->run);
	free(recorder->devices);
	free(recorder->counters);
	free(recorder->values);
	free(recorder->totals);
	free(recorder->batch);
	free(recorder->last);
	free(recorder->block_start);
	*recorder = (struct capture_recorder){};
}
