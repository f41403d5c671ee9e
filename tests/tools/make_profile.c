// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: make_profile FILE [COMMAND...] <DESCRIPTION
 *
 * Writes a made-up function summary or, if there are calls, a callgraph. Each line is one of these,
 * with | between its words. Rows are named by their index, and -1 is none.
 *
 *	counter NAME STATUS REASON
 *	function NAME SYMBOL FILE LINE SKIPPED
 *	thread TID NAME
 *	edge THREAD CPU CALLER FUNCTION CALLS MIN MAX {INCLUSIVE EXCLUSIVE}...
 *	ends EXITS ABNORMAL_EXITS (of the last edge, if not all its calls returned)
 *	bucket THREAD FUNCTION LOW HIGH CALLS
 *	inline FUNCTION NAME SITES
 *	call THREAD CPU FUNCTION PARENT FLAGS START END INCLUSIVE...
 *	gap THREAD UNTIL
 *	run ELAPSED LOST CAUGHT
 */
#include <err.h>

#include "userspace/callgraph/callgraph.h"
#include "userspace/capture/run.h"
#include "userspace/lib/array.h"

static struct profile_module module = { "/opt/made-up", "", "a description", "", 0, 0 };
static struct profile profile = {
	.modules = &module, .nr_modules = 1, .elapsed_ns = 1000000000, .hook_cost_ps = 20000
};
static struct recording recording = { .buffer_bytes = 1 << 20, .nr_seen = 1 };
static char *rest;

static void *need(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

#define APPEND(owner, rows) \
	((__typeof__((owner).rows))need(xpmu_append((owner).rows, (owner).nr_##rows)))

static const char *word(void)
{
	return strsep(&rest, "|\n") ?: "";
}

static __u64 number(void)
{
	return strtoull(word(), NULL, 10);
}

static void add_function(void)
{
	struct profile_function *function = APPEND(profile, functions);

	function->address = 16 * profile.nr_functions;
	function->size = 16;
	function->name = strdup(word());
	function->symbol = strdup(word());
	function->file = strdup(word());
	function->line = number();
	function->skipped = need(strdup(word()));
	module.nr_functions++;
	module.nr_hooked += !function->skipped[0];
}

static void add_counter(void)
{
	struct profile_counter *counter =
		&profile.counters[profile.nr_counters++ % PROFILE_MAX_COUNTERS];

	snprintf(counter->spec.name, sizeof(counter->spec.name), "%s", word());
	counter->status = number();
	xpmu_set_reason(counter->reason, "%s", word());
}

static void add_thread(void)
{
	struct profile_thread *thread = APPEND(profile, threads);

	*thread =
		(struct profile_thread){ 100, number(), "made-up", "", "0-3", profile.elapsed_ns };
	snprintf(thread->name, sizeof(thread->name), "%s", word());
}

static void add_edge(void)
{
	struct profile_edge *edge = APPEND(profile, edges);

	edge->thread = number();
	edge->cpu = number();
	edge->caller = number();
	edge->function = number();
	edge->entries = edge->exits = number();
	edge->min_ns = number();
	edge->max_ns = number();
	for (size_t i = 0; i < PROFILE_MAX_VALUES; i++) {
		edge->inclusive[i] = number();
		edge->exclusive[i] = number();
	}
}

static void set_ends(void)
{
	if (!profile.nr_edges)
		errx(EXIT_FAILURE, "there is no edge yet");
	profile.edges[profile.nr_edges - 1].exits = number();
	profile.edges[profile.nr_edges - 1].abnormal_exits = number();
}

static void add_bucket(void)
{
	struct profile_bucket *bucket = APPEND(profile, buckets);

	bucket->thread = number();
	bucket->function = number();
	bucket->low_ns = number();
	bucket->high_ns = number();
	bucket->calls = number();
}

static void add_inline(void)
{
	struct profile_inline *place = APPEND(profile, inlines);

	place->function = number();
	place->name = strdup(word());
	place->sites = number();
}

static void add_call(void)
{
	struct recording_call *call = APPEND(recording, calls);

	call->thread = number();
	call->cpu = number();
	call->function = number();
	call->parent = number();
	call->flags = number();
	call->start_ns = number();
	call->end_ns = number();
	for (size_t i = 0; i < PROFILE_MAX_VALUES; i++)
		call->inclusive[i] = number();
}

static void add_gap(void)
{
	struct recording_gap *gap = APPEND(recording, gaps);

	gap->thread = number();
	gap->until_ns = number();
}

static void set_run(void)
{
	profile.elapsed_ns = number();
	profile.lost = number();
	recording.caught = number();
}

static void take_line(void)
{
	static const struct {
		const char *name;
		void (*take)(void);
	} kinds[] = { { "edge", add_edge },
		      { "bucket", add_bucket },
		      { "function", add_function },
		      { "counter", add_counter },
		      { "thread", add_thread },
		      { "inline", add_inline },
		      { "call", add_call },
		      { "gap", add_gap },
		      { "run", set_run },
		      { "ends", set_ends },
		      {} };
	const char *name = word();
	size_t i = 0;

	while (kinds[i].name && strcmp(kinds[i].name, name) != 0)
		i++;
	if (!kinds[i].name)
		errx(EXIT_FAILURE, "unknown line '%s'", name);
	kinds[i].take();
}

int main(int argc, char **argv)
{
	struct capture_file *file;
	char *line = NULL;
	size_t size;

	if (argc < 2)
		errx(2, "usage: make_profile FILE [COMMAND...] <DESCRIPTION");
	while (getline(&line, &size, stdin) > 0) {
		rest = line;
		take_line();
	}
	free(line);
	if (capture_run_describe(&profile.run, recording.nr_calls ? CALLGRAPH_KIND : PROFILE_KIND,
				 argv + 2))
		errx(EXIT_FAILURE, "%s", xpmu_error());
	snprintf(profile.run.target, sizeof(profile.run.target), "%s",
		 argv[2] ? "the command" : "process 100");
	strcpy(profile.run.host, "generated");
	strcpy(profile.run.kernel, "6.12");
	if (capture_file_create(argv[1], true, &file) ||
	    (recording.nr_calls ? callgraph_write(file, &profile, &recording) :
				  profile_write(file, &profile)))
		errx(EXIT_FAILURE, "%s", xpmu_error());
	capture_file_close(file);
	return EXIT_SUCCESS;
}
