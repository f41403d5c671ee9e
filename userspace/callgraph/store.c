// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of docs/capture-format-callgraph.md. Stored captures depend on every column. */
#include <stdlib.h>

#include "callgraph.h"
#include "userspace/capture/packed.h"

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

/* Its parent is the call before, or one of that one's callers. */
static bool is_nested(const struct recording_call *calls, size_t index)
{
	__u32 parent = calls[index].parent, open = index - 1;

	if (parent == PROFILE_NONE)
		return true;
	while (open != PROFILE_NONE && open != parent)
		open = calls[open].parent;
	return open == parent && calls[parent].thread == calls[index].thread;
}

static bool unpack_call(struct callgraph *callgraph, size_t index, const __u64 *words)
{
	const struct profile *profile = &callgraph->profile;
	struct recording_call *calls = callgraph->recording.calls, *call = &calls[index];

	*call = (struct recording_call){
		.thread = words[CALL_THREAD],
		.cpu = words[CALL_CPU],
		.function = words[CALL_FUNCTION],
		.parent = words[CALL_PARENT] - 1,
		.flags = words[CALL_FLAGS],
		.start_ns = words[CALL_START],
		.end_ns = words[CALL_START] + words[CALL_LENGTH],
	};
	memcpy(call->inclusive, words + CALL_VALUES, (1 + profile->nr_counters) * sizeof(*words));
	return words[CALL_THREAD] < profile->nr_threads &&
	       words[CALL_FUNCTION] < profile->nr_functions && words[CALL_PARENT] <= index &&
	       words[CALL_FLAGS] <= CALLGRAPH_FLAGS && words[CALL_START] <= MAX_TIME &&
	       words[CALL_LENGTH] <= MAX_TIME && is_nested(calls, index);
}

static int read_calls(struct capture_file *file, struct callgraph *callgraph)
{
	struct capture_packed packed;
	int error = capture_packed_begin_reading(&packed, file, &call_table,
						 CALL_VALUES + 1 + callgraph->profile.nr_counters);

	for (size_t i = 0; !error && i < callgraph->recording.nr_calls; i++) {
		const __u64 *words;

		error = capture_packed_read(&packed, &words);
		if (!error && !unpack_call(callgraph, i, words))
			error = capture_damaged(file, "record %zu of 'calls' makes no sense", i);
	}
	capture_packed_end(&packed);
	return error;
}

static int read_recording(struct capture_file *file, struct callgraph *callgraph)
{
	struct recording *recording = &callgraph->recording;
	int error = capture_table_read(file, &recording_table, recording, 1, 0);

	if (error)
		return error;
	if (recording->caught >= recording->nr_calls)
		return capture_damaged(file, "it lacks the call that was caught");
	recording->calls = calloc(recording->nr_calls, sizeof(*recording->calls));
	recording->gaps = calloc(recording->nr_gaps + 1, sizeof(*recording->gaps));
	if (!recording->calls || !recording->gaps)
		return xpmu_no_memory();
	error = capture_table_read(file, &gap_table, recording->gaps, recording->nr_gaps,
				   sizeof(*recording->gaps));
	for (size_t i = 0; !error && i < recording->nr_gaps; i++) {
		if (recording->gaps[i].thread >= callgraph->profile.nr_threads)
			error = capture_damaged(file, "row %zu of 'gaps' has no thread", i);
	}
	return error ?: read_calls(file, callgraph);
}

int callgraph_read(const char *path, struct callgraph *callgraph)
{
	struct capture_file *file;
	int error = capture_file_open(path, &file);

	*callgraph = (struct callgraph){};
	error = error ?: profile_read_tables(file, CALLGRAPH_KIND, &callgraph->profile);
	error = error ?: read_recording(file, callgraph);
	capture_file_close(file);
	return error ?: callgraph_build_tree(callgraph);
}

void callgraph_free(struct callgraph *callgraph)
{
	for (size_t i = 0; i < callgraph->nr_nodes; i++)
		free(callgraph->nodes[i].parts);
	free(callgraph->nodes);
	free(callgraph->depths);
	free(callgraph->recording.calls);
	free(callgraph->recording.gaps);
	profile_free(&callgraph->profile);
}
