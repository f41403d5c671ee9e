// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the rings' events into the calls that overlap the caught one. */
#include <sys/param.h>

#include "private.h"
#include "userspace/lib/array.h"

/* A call's flag until settle_jumpers(): it had made a tail call, and its callee was unwound. */
#define UNSETTLED (1U << 31)

/**
 * struct reader - reads one lane
 * @ledger: its memory.
 * @recording: gets the calls. Until one is closed, its counts are the lane's values at its start.
 * @nr_functions: bounds their numbers.
 * @from: the real clock at the start of the caught call.
 * @to: at its end.
 * @task: the lane's.
 * @lane: in xpmu's mapping.
 * @is_caught: it is the lane of the caught call.
 * @has_begun: the calls that were open at @from have been added.
 * @innermost: the index of the last call that is open, or PROFILE_NONE.
 * @depth: of that call.
 * @max_depth: a call that was under way is still so, or has its end in the ring.
 * @ticks: the real clock at the last event, or the end of the span once that is passed.
 * @values: the lane's then.
 * @is_out_of_memory: calls are missing.
 */
struct reader {
	const struct ledger *ledger;
	struct recording *recording;
	__u32 nr_functions;
	__u64 from;
	__u64 to;
	const struct ledger_task *task;
	const struct agent_lane *lane;
	bool is_caught;
	bool has_begun;
	__u32 innermost;
	__u32 depth;
	__u64 max_depth;
	__u64 ticks;
	__u64 values[AGENT_MAX_VALUES];
	bool is_out_of_memory;
};

static __u64 since_start(const struct reader *reader, __u64 ticks)
{
	return ledger_value(reader->ledger->setup, 0, MAX(ticks, reader->from) - reader->from);
}

static void open_call(struct reader *reader, __u32 function, __u32 cpu, __u32 flags, __u64 ticks,
		      const __u64 *values)
{
	struct recording *recording = reader->recording;
	struct recording_call *call = xpmu_append(recording->calls, recording->nr_calls);

	reader->is_out_of_memory |= !call;
	if (!call)
		return;
	*call = (struct recording_call){ .thread = reader->task->index,
					 .cpu = cpu,
					 .function = function < reader->nr_functions ? function : 0,
					 .parent = reader->innermost,
					 .flags = flags,
					 .start_ns = since_start(reader, ticks) };
	memcpy(call->inclusive, values, sizeof(call->inclusive));
	reader->innermost = recording->nr_calls - 1;
	reader->depth++;
}

/* Only now is the function known of a call that was open at the start. */
static void close_call(struct reader *reader, __u32 function, __u32 flags)
{
	const struct ledger_setup *setup = reader->ledger->setup;
	struct recording_call *call = &reader->recording->calls[reader->innermost];

	if (function < reader->nr_functions)
		call->function = function;
	call->flags |= flags;
	call->end_ns = MAX(since_start(reader, reader->ticks), call->start_ns);
	for (unsigned int i = 0; i < AGENT_MAX_VALUES; i++)
		call->inclusive[i] =
			ledger_value(setup, i, MAX(reader->values[i], call->inclusive[i])) -
			ledger_value(setup, i, call->inclusive[i]);
	reader->innermost = call->parent;
	reader->depth--;
}

/* Between probes the lane's time runs with the real clock, but never past that of the @next event. */
static void pass_time(struct reader *reader, __u64 ticks, const struct agent_event *next)
{
	if (ticks <= reader->ticks)
		return;
	reader->values[0] += ticks - reader->ticks;
	if (next)
		reader->values[0] = MIN(reader->values[0], next->values[0]);
	reader->ticks = ticks;
}

static void take_values(struct reader *reader, const struct agent_event *event)
{
	reader->ticks = event->ticks;
	memcpy(reader->values, event->values,
	       reader->ledger->setup->settings.nr_values * sizeof(*reader->values));
}

static void add_gap(struct reader *reader)
{
	struct recording_gap *gap =
		xpmu_append(reader->recording->gaps, reader->recording->nr_gaps);

	reader->is_out_of_memory |= !gap;
	if (gap)
		*gap = (struct recording_gap){
			reader->task->index, since_start(reader, MIN(reader->ticks, reader->to))
		};
}

/* Opens the @depth calls that are under way before @first, the first event of the span, or NULL. */
static void begin(struct reader *reader, __u32 depth, const struct agent_event *first)
{
	const struct agent_lane *lane = reader->lane;

	if (first && !reader->ticks) {
		take_values(reader, first);
		if (lane->has_wrapped)
			add_gap(reader);
	}
	pass_time(reader, reader->from, first);
	depth = MIN(depth, reader->max_depth);
	for (__u32 i = 1; i <= depth; i++) {
		bool is_known = reader->is_caught && i <= lane->trigger_depth;

		open_call(reader, 0, first ? first->cpu : lane->cpu, RECORDING_CUT_START,
			  is_known ? reader->from : MIN(reader->ticks, reader->to),
			  is_known ? lane->trigger_values : reader->values);
	}
	reader->has_begun = true;
}

static void read_event(struct reader *reader, const struct agent_event *event)
{
	static const __u32 flags[] = { [AGENT_EVENT_UNPARK] = RECORDING_RESUMED,
				       [AGENT_EVENT_SEED] = RECORDING_CUT_START,
				       [AGENT_EVENT_PARK] = RECORDING_ABNORMAL,
				       [AGENT_EVENT_PARK_JUMPER] = UNSETTLED };
	__u32 kind = MIN(event->kind, AGENT_EVENT_PARK_JUMPER), depth = MAX(event->depth, 1);
	bool is_entry = kind < AGENT_EVENT_EXIT;
	bool is_late = event->ticks > reader->to;

	if (!reader->has_begun && event->ticks < reader->from) {
		take_values(reader, event);
		return;
	}
	if (!reader->has_begun)
		begin(reader, depth - is_entry, event);
	if (is_late)
		pass_time(reader, reader->to, event);
	else
		take_values(reader, event);
	/* A signal handler that jumps out of a probe can leave an event unwritten. */
	while (reader->depth > depth - is_entry)
		close_call(reader, PROFILE_NONE, RECORDING_ABNORMAL);
	if (is_entry && !is_late && reader->depth + 1 == depth) {
		open_call(reader, event->function, event->cpu, flags[kind], reader->ticks,
			  reader->values);
	} else if (!is_entry && reader->depth == depth) {
		if (reader->is_caught && depth == reader->lane->trigger_depth && !is_late)
			reader->recording->caught = reader->innermost;
		close_call(reader, event->function, is_late ? RECORDING_CUT_END : flags[kind]);
	}
}

static void read_ring(struct reader *reader)
{
	const struct agent_settings *settings = &reader->ledger->setup->settings;
	const struct agent_chunk *newest = ledger_get(reader->ledger, reader->lane->chunk);
	const struct agent_chunk *chunk = newest;
	unsigned int size = agent_event_words(settings->nr_values);

	for (__u32 i = 0; chunk && i < settings->max_chunks && (!i || chunk != newest); i++) {
		__u64 nr_words;

		chunk = ledger_get(reader->ledger, chunk->next);
		nr_words = chunk ? chunk->nr_words : 0;
		for (__u64 at = 0; at + size <= MIN(nr_words, AGENT_CHUNK_WORDS); at += size)
			read_event(reader, (const void *)&chunk->words[at]);
	}
}

static void read_lane(struct reader *reader, bool is_first)
{
	const struct agent_settings *settings = &reader->ledger->setup->settings;
	const struct ledger_task *task = reader->task;
	__u32 depth;
	const struct agent_frame *frames = ledger_frames(reader->ledger, reader->lane, &depth);

	if (!frames && is_first)
		depth = task->nr_seeds;
	reader->max_depth = depth + (__u64)settings->max_chunks * AGENT_CHUNK_WORDS /
					    agent_event_words(settings->nr_values);
	read_ring(reader);
	if (!reader->has_begun)
		begin(reader, is_first ? depth : 0, NULL);
	pass_time(reader, MIN(reader->to, task->end), NULL);
	while (reader->depth) {
		__u32 function = PROFILE_NONE;

		if (reader->depth <= depth)
			function = frames ? frames[reader->depth].function :
					    task->seeds[reader->depth - 1].function;
		if (reader->is_caught && reader->depth == reader->lane->trigger_depth &&
		    !ledger_has_caught(reader->ledger))
			reader->recording->caught = reader->innermost;
		close_call(reader, function, RECORDING_CUT_END);
	}
}

static void count_triggers(const struct ledger *ledger, const struct agent_lane *lane)
{
	struct recording *recording = ledger->setup->recording;

	recording->nr_seen += lane->nr_seen;
	recording->slowest_ns =
		MAX(recording->slowest_ns, ledger_value(ledger->setup, 0, lane->slowest));
}

/* Failing one that ended, a call will do that exited, crashed or hung, if it was slow enough. */
static const struct agent_lane *find_caught(const struct ledger *ledger, __u64 *end)
{
	*end = ledger->header->caught_ticks;
	if (ledger_has_caught(ledger))
		return ledger_get(ledger, ledger->header->caught);
	for (const struct ledger_task *task = ledger->tasks; task; task = task->hh.next) {
		const struct agent_lane *lane = &task->thread->lane;
		__u32 depth, at = lane->trigger_depth;
		const struct agent_frame *frames = ledger_frames(ledger, lane, &depth);
		__s64 ticks = lane->values[0] - lane->trigger_values[0] + task->end - lane->last[0];

		*end = task->end;
		if (at && at <= depth && frames[at].flags & AGENT_FRAME_TRIGGER &&
		    ticks >= (__s64)ledger->setup->settings.slower_than)
			return lane;
	}
	return NULL;
}

/*
 * After longjmp such a call has a normal exit, as in a summary. But if its function is seen to go on
 * in a fibre, it was suspended like its callee, and only its last part returns.
 */
static bool settle_jumpers(struct recording *recording, __u32 nr_functions)
{
	struct recording_call *call, *end = recording->calls + recording->nr_calls;
	bool *is_resumed = calloc(nr_functions, sizeof(*is_resumed));

	if (!is_resumed)
		return false;
	for (call = recording->calls; call < end; call++)
		is_resumed[call->function] |= !!(call->flags & RECORDING_RESUMED);
	for (call = recording->calls; call < end; call++) {
		if (call->flags & UNSETTLED && is_resumed[call->function])
			call->flags |= RECORDING_ABNORMAL;
		call->flags &= ~UNSETTLED;
	}
	free(is_resumed);
	return true;
}

int ledger_collect_recording(const struct ledger *ledger, __u32 nr_functions)
{
	const struct ledger_setup *setup = ledger->setup;
	const struct agent_lane *caught = NULL;
	struct recording *recording = setup->recording;
	bool is_out_of_memory = false;
	__u64 end = 0;

	if (!recording)
		return 0;
	if (!recording->nr_calls && nr_functions)
		caught = find_caught(ledger, &end);
	if (caught)
		recording->start_ns =
			setup->base_ns +
			ledger_value(setup, 0, caught->trigger_ticks - setup->base_ticks);
	for (const struct ledger_task *task = ledger->tasks; task; task = task->hh.next) {
		const struct agent_lane *lane = &task->thread->lane;

		for (unsigned int i = 0; lane; lane = ledger_next_lane(ledger, lane, i++)) {
			struct reader reader = { .ledger = ledger,
						 .recording = recording,
						 .nr_functions = nr_functions,
						 .from = caught ? caught->trigger_ticks : 0,
						 .to = end,
						 .task = task,
						 .lane = lane,
						 .is_caught = lane == caught,
						 .innermost = PROFILE_NONE };

			count_triggers(ledger, lane);
			if (caught && task->end >= reader.from)
				read_lane(&reader, !i);
			is_out_of_memory |= reader.is_out_of_memory;
		}
	}
	if (caught && recording->nr_calls) {
		recording->calls[recording->caught].flags &= ~RECORDING_CUT_START;
		is_out_of_memory |= !settle_jumpers(recording, nr_functions);
	}
	return is_out_of_memory ? xpmu_no_memory() : 0;
}

void recording_free(struct recording *recording)
{
	free(recording->calls);
	free(recording->gaps);
	recording->calls = NULL;
	recording->gaps = NULL;
	recording->nr_calls = 0;
	recording->nr_gaps = 0;
}
