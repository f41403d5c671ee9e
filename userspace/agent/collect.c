// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a ledger's sums into a profile's edges and buckets. */
#include <sys/param.h>

#include "driver/model/env.h"
#include "private.h"
#include "userspace/lib/array.h"

struct collector {
	const struct ledger *ledger;
	const struct ledger_setup *setup;
	struct profile *profile;
	__u32 nr_functions;
	const struct ledger_task *task;
	bool is_out_of_memory;
};

/* NULL for the bottom of a stack, and for a key that the program has overwritten. */
static struct profile_edge *add_edge(struct collector *collector, struct agent_key key)
{
	struct profile *profile = collector->profile;
	struct profile_edge *edge;

	if (key.function >= collector->nr_functions ||
	    (key.caller >= collector->nr_functions && key.caller != AGENT_NO_FUNCTION)) {
		profile->lost += key.function != AGENT_NO_FUNCTION;
		return NULL;
	}
	edge = xpmu_append(profile->edges, profile->nr_edges);
	collector->is_out_of_memory |= !edge;
	if (edge)
		*edge = (struct profile_edge){ .thread = collector->task->index,
					       .cpu = key.cpu,
					       .caller = key.caller,
					       .function = key.function,
					       .min_ns = XPMU_U64_MAX };
	return edge;
}

static void collect_edge(struct collector *collector, const struct agent_edge *pointer)
{
	const struct ledger_setup *setup = collector->setup;
	unsigned int nr_values = setup->settings.nr_values;
	const struct agent_edge *sums = ledger_get(collector->ledger, pointer);
	struct profile_edge *edge = sums ? add_edge(collector, sums->key) : NULL;

	if (!edge)
		return;
	edge->entries = sums->entries;
	edge->exits = sums->exits;
	edge->abnormal_exits = sums->parked - MIN(sums->resumed, sums->parked);
	if (sums->min <= sums->max) {
		edge->min_ns = ledger_value(setup, 0, sums->min);
		edge->max_ns = ledger_value(setup, 0, sums->max);
	}
	for (unsigned int i = 0; i < nr_values; i++) {
		edge->inclusive[i] = ledger_value(setup, i, sums->sums[i].inclusive);
		edge->exclusive[i] = ledger_value(setup, i, sums->sums[i].exclusive);
	}
}

static void add_bucket(struct collector *collector, __u32 function, unsigned int index, __u64 calls)
{
	struct profile *profile = collector->profile;
	struct profile_bucket *bucket = xpmu_append(profile->buckets, profile->nr_buckets);
	__u64 low_ns = ledger_value(collector->setup, 0, agent_bucket_start(index));
	__u64 high_ns = ledger_value(collector->setup, 0, agent_bucket_start(index + 1));

	collector->is_out_of_memory |= !bucket;
	if (bucket)
		*bucket = (struct profile_bucket){ collector->task->index, function, low_ns,
						   MAX(high_ns, low_ns + 1), calls };
}

static void collect_block(struct collector *collector, __u32 function, unsigned int index,
			  const __u64 *calls)
{
	for (unsigned int i = 0; calls && i < AGENT_BUCKETS_PER_BLOCK; i++) {
		if (calls[i])
			add_bucket(collector, function, index * AGENT_BUCKETS_PER_BLOCK + i,
				   calls[i]);
	}
}

static void collect_tally(struct collector *collector, const struct agent_tally *pointer)
{
	const struct ledger *ledger = collector->ledger;
	const struct agent_tally *tally = ledger_get(ledger, pointer);
	__u32 function = tally ? tally->key.function : AGENT_NO_FUNCTION;

	if (function >= collector->nr_functions)
		return;
	collect_block(collector, function, 0, tally->calls);
	for (unsigned int i = 1; i < AGENT_NR_BLOCKS; i++) {
		__u32 offset = tally->blocks[i - 1];

		if (offset)
			collect_block(collector, function, i,
				      ledger_reach(ledger, (void *)(ledger->address + offset),
						   sizeof(tally->calls)));
	}
}

static void collect_duration(struct collector *collector, struct agent_duration duration)
{
	const struct agent_edge *sums = ledger_get(collector->ledger, duration.edge);
	struct profile_edge *edge = sums ? add_edge(collector, sums->key) : NULL;

	if (!edge)
		return;
	edge->min_ns = ledger_value(collector->setup, 0, duration.ticks);
	edge->max_ns = edge->min_ns;
	add_bucket(collector, edge->function, agent_bucket_of(duration.ticks), 1);
}

static void collect_table(struct collector *collector, const struct agent_table *pointer)
{
	const struct ledger *ledger = collector->ledger;
	const struct agent_table *table = ledger_get(ledger, pointer);
	__u64 nr_slots = table ? table->mask + 1ULL : 0;

	if (!table || !ledger_reach(ledger, pointer->slots, nr_slots * sizeof(*table->slots)))
		return;
	for (__u64 i = 0; i < nr_slots; i++) {
		const struct agent_key *slot = table->slots[i], *key = ledger_get(ledger, slot);

		if (key && key->caller == AGENT_TALLY)
			collect_tally(collector, (const void *)slot);
		else if (key)
			collect_edge(collector, (const void *)slot);
	}
}

/* Ticks from @start to the end of the task or the capture. */
static __u64 time_left(const struct collector *collector, __u64 start)
{
	const struct agent_header *header = collector->ledger->header;
	const struct ledger_task *task = collector->task;
	__u64 end = ledger_has_caught(collector->ledger) ? MIN(header->caught_ticks, task->end) :
							   task->end;
	__s64 ticks = end - task->thread->lane.excused - start;

	return MAX(ticks, 0);
}

/* The innermost of them has had the @rest of the time. */
static void collect_open_calls(struct collector *collector, const struct agent_lane *lane,
			       __u64 rest)
{
	const struct ledger_setup *setup = collector->setup;
	__u32 depth;
	const struct agent_frame *frames = ledger_frames(collector->ledger, lane, &depth);

	for (__u32 i = 1; i <= depth; i++) {
		const struct agent_frame *frame = &frames[i];
		bool is_outermost = frame->flags & AGENT_FRAME_OUTERMOST;
		bool has_jumped = (frame->flags & (AGENT_FRAME_JUMPED | AGENT_FRAME_EXITED)) ==
				  AGENT_FRAME_JUMPED;
		const struct agent_edge *sums = ledger_get(collector->ledger, frame->edge);
		struct profile_edge *edge = sums && (is_outermost || has_jumped || i == depth) ?
						    add_edge(collector, sums->key) :
						    NULL;

		if (!edge)
			continue;
		edge->exits = has_jumped;
		edge->exclusive[0] = i == depth ? ledger_value(setup, 0, rest) : 0;
		for (unsigned int j = 0; is_outermost && j < setup->settings.nr_values; j++)
			edge->inclusive[j] =
				ledger_value(setup, j,
					     lane->values[j] + (j ? 0 : rest) - frame->marks[j]);
	}
}

/* A task that reached no probe was in the same calls all the time. */
static void collect_seeds(struct collector *collector)
{
	const struct ledger_task *task = collector->task;
	__u64 time_ns =
		ledger_value(collector->setup, 0, time_left(collector, task->thread->start));

	for (size_t i = 0; i < task->nr_seeds; i++) {
		struct agent_key key = { task->seeds[i].function,
					 i ? task->seeds[i - 1].function : AGENT_NO_FUNCTION,
					 task->seed_cpu };
		struct profile_edge *edge = add_edge(collector, key);
		size_t first = 0;

		if (!edge)
			continue;
		while (task->seeds[first].function != key.function)
			first++;
		edge->inclusive[0] = first == i ? time_ns : 0;
		edge->exclusive[0] = i + 1 == task->nr_seeds ? time_ns : 0;
	}
}

static void check_counters(const struct collector *collector)
{
	for (unsigned int i = 0; i + 1 < collector->setup->settings.nr_values; i++) {
		struct profile_counter *counter = &collector->profile->counters[i];

		if (!collector->task->thread->counters[i].has_failed)
			continue;
		counter->status = XPMU_STATUS_NOT_COUNTED;
		xpmu_set_reason(
			counter->reason,
			"it stopped: the program closed its descriptor, or another took the CPU's counter");
	}
}

static void collect_task(struct collector *collector)
{
	const struct agent_lane *lane = &collector->task->thread->lane;

	check_counters(collector);
	if (!lane->top)
		collect_seeds(collector);
	for (unsigned int i = 0; lane; lane = ledger_next_lane(collector->ledger, lane, i++)) {
		collect_table(collector, lane->table);
		collect_duration(collector, lane->duration);
		collect_open_calls(collector, lane, i ? 0 : time_left(collector, lane->last[0]));
	}
}

void ledger_settle_losses(struct ledger *ledger)
{
	if (!ledger->has_settled)
		ledger->lost = ledger->header->lost;
	ledger->has_settled = true;
}

int ledger_collect(struct ledger *ledger, __u32 nr_functions, struct profile *profile)
{
	struct collector collector = { ledger, ledger->setup, profile, nr_functions, NULL, false };

	ledger_settle_losses(ledger);
	while (ledger->alive)
		ledger_end_thread(ledger, ledger->alive->index);
	for (collector.task = ledger->tasks; collector.task;
	     collector.task = collector.task->hh.next)
		collect_task(&collector);
	profile->lost += ledger->lost;
	return collector.is_out_of_memory ? xpmu_no_memory() :
					    ledger_collect_recording(ledger, nr_functions);
}
