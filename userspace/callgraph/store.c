// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of docs/capture-format-callgraph.md. Stored captures depend on every column. */
#include <stdlib.h>

#include "callgraph.h"
#include "userspace/capture/packed.h"
#include "userspace/lib/array.h"

#define MAX_TIME (1ULL << 62)

/* Each value's inclusive sum follows. */
enum {
	CALL_THREAD,
	CALL_CPU,
	CALL_FUNCTION,
	CALL_PARENT,
	CALL_FLAGS,
	CALL_START,
	CALL_LENGTH,
	CALL_VALUES
};

#define ROW struct recording
static const struct capture_column recording_columns[] = {
	CAPTURE_NUMBER("slower_than_ns", slower_than_ns, 0),
	CAPTURE_NUMBER("buffer_bytes", buffer_bytes, 0),
	CAPTURE_NUMBER("nr_seen", nr_seen, 0),
	CAPTURE_NUMBER("start_ns", start_ns, MAX_TIME),
	CAPTURE_NUMBER("caught", caught, 0),
	CAPTURE_NUMBER("nr_calls", nr_calls, PROFILE_MAX_ROWS),
	CAPTURE_NUMBER("nr_gaps", nr_gaps, PROFILE_MAX_ROWS),
	{},
};
#undef ROW

#define ROW struct recording_gap
static const struct capture_column gap_columns[] = {
	CAPTURE_NUMBER("thread", thread, 0),
	CAPTURE_NUMBER("until_ns", until_ns, MAX_TIME),
	{},
};
#undef ROW

static const struct capture_table recording_table = { "recording", recording_columns, false };
static const struct capture_table gap_table = { "gaps", gap_columns, false };
static const struct capture_table call_table = { "calls", capture_packed_columns, false };

static int write_calls(struct capture_file *file, const struct recording *recording,
		       size_t nr_values)
{
	struct capture_packed packed;
	int error =
		capture_packed_begin_writing(&packed, file, &call_table, CALL_VALUES + nr_values);

	for (size_t i = 0; !error && i < recording->nr_calls; i++) {
		const struct recording_call *call = &recording->calls[i];
		__u64 words[CALL_VALUES + PROFILE_MAX_VALUES] = {
			[CALL_THREAD] = call->thread,
			[CALL_CPU] = call->cpu,
			[CALL_FUNCTION] = call->function,
			[CALL_PARENT] = (__u32)(call->parent + 1),
			[CALL_FLAGS] = call->flags,
			[CALL_START] = call->start_ns,
			[CALL_LENGTH] = call->end_ns - call->start_ns,
		};

		memcpy(words + CALL_VALUES, call->inclusive, sizeof(call->inclusive));
		error = capture_packed_write(&packed, words);
	}
	error = error ?: capture_packed_flush(&packed);
	capture_packed_end(&packed);
	return error;
}

int callgraph_write(struct capture_file *file, const struct profile *profile,
		    const struct recording *recording)
{
	int error = profile_write_tables(file, profile);

	error = error ?: capture_table_create(file, &recording_table);
	error = error ?: capture_table_create(file, &gap_table);
	error = error ?: capture_table_create(file, &call_table);
	error = error ?: capture_table_write(file, &recording_table, recording, 1, 0);
	error = error ?:
			capture_table_write(file, &gap_table, recording->gaps, recording->nr_gaps,
					    sizeof(*recording->gaps));
	error = error ?: write_calls(file, recording, 1 + profile->nr_counters);
	return error ?: profile_write_ending(file, profile);
}

static bool unpack_call(const struct profile *profile, const __u64 *words,
			struct recording_call *call)
{
	*call = (struct recording_call){
		.thread = words[CALL_THREAD],
		.cpu = words[CALL_CPU],
		.function = words[CALL_FUNCTION],
		.parent = words[CALL_PARENT] - 1,
		.flags = words[CALL_FLAGS],
		.start_ns = words[CALL_START],
		.end_ns = words[CALL_START] + words[CALL_LENGTH],
	};
	for (size_t i = 0; i <= profile->nr_counters; i++)
		call->inclusive[i] = words[CALL_VALUES + i];
	return words[CALL_THREAD] < profile->nr_threads &&
	       words[CALL_FUNCTION] < profile->nr_functions &&
	       words[CALL_FLAGS] <= CALLGRAPH_FLAGS && words[CALL_START] <= MAX_TIME &&
	       words[CALL_LENGTH] <= MAX_TIME;
}

/* The first @depth of @stack are the calls that are under way. */
struct walk {
	const struct callgraph *callgraph;
	callgraph_visitor *leave;
	void *data;
	struct callgraph_step *stack;
	size_t max_depth;
	__u32 depth;
};

/* @parent is as it is stored. */
static int leave_calls(struct walk *walk, __u64 parent)
{
	int result = 0;

	while (!result && walk->depth && walk->stack[walk->depth - 1].index + 1 != parent) {
		walk->depth--;
		if (walk->leave)
			result = walk->leave(&walk->stack[walk->depth], walk->data);
	}
	return result;
}

static int push_call(struct walk *walk, __u32 index, const __u64 *words)
{
	struct callgraph_step *step;

	if (walk->depth == walk->max_depth && !xpmu_append(walk->stack, walk->max_depth))
		return xpmu_no_memory();
	step = &walk->stack[walk->depth];
	step->index = index;
	step->depth = walk->depth++;
	if (unpack_call(&walk->callgraph->profile, words, &step->call) &&
	    (step->depth ? step[-1].call.thread == step->call.thread : !words[CALL_PARENT]))
		return 0;
	return capture_damaged(walk->callgraph->file, "record %u of 'calls' makes no sense", index);
}

int callgraph_walk(const struct callgraph *callgraph, callgraph_visitor *enter,
		   callgraph_visitor *leave, void *data)
{
	struct walk walk = { .callgraph = callgraph, .leave = leave, .data = data };
	struct capture_packed packed;
	int result = capture_packed_begin_reading(&packed, callgraph->file, &call_table,
						  CALL_VALUES + 1 + callgraph->profile.nr_counters);

	for (size_t i = 0; !result && i < callgraph->recording.nr_calls; i++) {
		const __u64 *words;

		result = capture_packed_read(&packed, &words);
		result = result ?: leave_calls(&walk, words[CALL_PARENT]);
		result = result ?: push_call(&walk, i, words);
		result = result ?: enter(&walk.stack[walk.depth - 1], data);
	}
	result = result ?: leave_calls(&walk, 0);
	capture_packed_end(&packed);
	free(walk.stack);
	return result;
}

static int keep_chain(const struct callgraph_step *step, void *data)
{
	struct callgraph *callgraph = data;
	size_t size = (step->depth + 1) * sizeof(*step);

	if (step->index != callgraph->recording.caught)
		return 0;
	callgraph->chain = malloc(size);
	if (!callgraph->chain)
		return xpmu_no_memory();
	memcpy(callgraph->chain, step - step->depth, size);
	callgraph->nr_callers = step->depth;
	return 1;
}

static int read_recording(struct capture_file *file, struct callgraph *callgraph)
{
	struct recording *recording = &callgraph->recording;
	int error = capture_table_read(file, &recording_table, recording, 1, 0);

	if (error)
		return error;
	if (recording->caught >= recording->nr_calls)
		return capture_damaged(file, "it lacks the call that was caught");
	recording->gaps = calloc(recording->nr_gaps + 1, sizeof(*recording->gaps));
	if (!recording->gaps)
		return xpmu_no_memory();
	error = capture_table_read(file, &gap_table, recording->gaps, recording->nr_gaps,
				   sizeof(*recording->gaps));
	for (size_t i = 0; !error && i < recording->nr_gaps; i++) {
		if (recording->gaps[i].thread >= callgraph->profile.nr_threads)
			error = capture_damaged(file, "row %zu of 'gaps' has no thread", i);
	}
	return error;
}

int callgraph_read(const char *path, struct callgraph *callgraph)
{
	int result;

	*callgraph = (struct callgraph){};
	result = capture_file_open(path, &callgraph->file);
	result = result ?:
			  profile_read_tables(callgraph->file, CALLGRAPH_KIND, &callgraph->profile);
	result = result ?: read_recording(callgraph->file, callgraph);
	result = result ?: callgraph_walk(callgraph, keep_chain, NULL, callgraph);
	return result < 0 ? result : callgraph_build_tree(callgraph);
}

void callgraph_free(struct callgraph *callgraph)
{
	for (size_t i = 0; i < callgraph->nr_nodes; i++)
		free(callgraph->nodes[i].parts);
	free(callgraph->nodes);
	free(callgraph->chain);
	free(callgraph->recording.gaps);
	profile_free(&callgraph->profile);
	capture_file_close(callgraph->file);
}
