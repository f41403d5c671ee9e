// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu callgraph */
#include <ctype.h>
#include <string.h>

#include "driver/model/env.h"
#include "hooking.h"
#include "userspace/callgraph/callgraph.h"
#include "userspace/functions/target.h"

#define MIB (1 << 20)
#define MIN_BUFFER (128 << 10)
#define DEFAULT_BUFFER (64 * MIB)

static const struct cli_usage usage = {
	.synopsis = "-o FILE [OPTION...] FUNCTION (-p PID | [--] COMMAND [ARGUMENT...])",
	.description =
		"Waits for a call of FUNCTION on any thread, and records all the calls within it and all that\n"
		"other threads ran meanwhile. The program then runs on. `xpmu report` reads the capture.\n"
		"COMMAND's exit status is passed on.",
	.runs_command = true,
};

struct job {
	struct cli_hooking hooking;
	struct cli_target target;
	struct recording recording;
};

/* A bare number could be meant in any unit, and a wrong guess waits for ever. */
static const char *set_threshold(void *target, const char *text)
{
	bool has_unit = *text && isalpha((unsigned char)text[strlen(text) - 1]);

	return has_unit && !cli_set_seconds(target, text) ?
		       NULL :
		       "a time with its unit, such as 500us or 16.7ms";
}

static const char *set_buffer(void *target, const char *text)
{
	static const char prefixes[] = "KMG";
	char *end;
	double size = strtod(text, &end);
	const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;

	if (prefix)
		size *= 1 << 10 * (prefix - prefixes + 1);
	end += !!prefix;
	if ((*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0) ||
	    !(size >= MIN_BUFFER && size <= (double)(__u64)RECORDING_MAX_BUFFER))
		return "a size from 128K to 512M";
	*(__u64 *)target = (__u64)size;
	return NULL;
}

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_HOOKING_OPTIONS(&job->hooking),
		{ "slower-than", 0, "TIME", "wait for a call that takes longer, such as 5ms",
		  set_threshold, &job->recording.slower_than_ns },
		CLI_TIMEOUT_OPTION(&job->target),
		{ "buffer", 0, "SIZE",
		  "for each thread's calls; 64M by default, which holds a million", set_buffer,
		  &job->recording.buffer_bytes },
		CLI_EXCLUDE_OPTIONS(&job->hooking),
		CLI_HOOK_COUNTER_OPTIONS(&job->hooking),
		{},
	};

	job->target.function = cli_hooking_parse_target(&job->hooking, argc, argv, &usage, options);
}

/* The function itself is hooked even if it is excluded. */
static int choose(struct symbols_module *module, __u8 *wishes, void *data)
{
	struct job *job = data;
	struct cli_hooking *hooking = &job->hooking;
	const struct hooks_module *hooked = hooks_modules(hooking->hooks);
	size_t count = symbols_info(module)->nr_functions;
	bool *meant = calloc(count + 1, sizeof(*meant));
	int result = meant ? cli_hooking_exclude(hooking, module, wishes) : xpmu_no_memory();

	result = result ?: target_find(module, job->target.function, meant);
	while (hooked->symbols != module)
		hooked = hooked->next;
	for (size_t i = 0; result >= 0 && i < count; i++) {
		if (!meant[i])
			continue;
		wishes[i] = PLAN_HOOK;
		result = ledger_setup_add_trigger(hooking->setup, hooked->first_function + i);
	}
	free(meant);
	return result < 0 ? result : 0;
}

static bool has_caught(void *data)
{
	const struct job *job = data;

	return ledger_setup_has_caught(job->hooking.setup);
}

static void explain_miss(const struct job *job)
{
	const struct recording *recording = &job->recording;
	char limit[SUMMARY_TIME_SIZE], slowest[SUMMARY_TIME_SIZE], miss[XPMU_TEXT_SIZE];

	if (recording->nr_seen)
		xpmu_set_reason(miss, "had %llu calls of up to %s, and none over %s,",
				recording->nr_seen,
				summary_time(slowest, (double)recording->slowest_ns),
				summary_time(limit, (double)recording->slower_than_ns));
	cli_hooking_explain_miss(&job->hooking, &job->target,
				 recording->nr_seen ? miss : "was not called, or did not return,");
}

static void describe(struct job *job)
{
	struct recording *recording = &job->recording;
	__u32 *rows = job->hooking.numbering.rows;

	for (size_t i = 0; i < recording->nr_calls; i++)
		rows[recording->calls[i].function] = 0;
	cli_hooking_describe(&job->hooking);
	for (size_t i = 0; i < recording->nr_calls; i++)
		recording->calls[i].function = rows[recording->calls[i].function];
}

/* The capture is written at once, since a command may run on for hours. */
static bool save(struct job *job)
{
	const struct recording *recording = &job->recording;
	const struct recording_call *caught = &recording->calls[recording->caught];
	struct cli_hooking *hooking = &job->hooking;
	struct profile *profile = &hooking->profile;
	char time[SUMMARY_TIME_SIZE];

	describe(job);
	profile->elapsed_ns = caught->end_ns;
	if (callgraph_write(hooking->file, profile, recording)) {
		warnx("%s", xpmu_error());
		return false;
	}
	cli_warn_printable(
		"caught a call of %s that took %s on thread %u, and recorded %zu calls into %s",
		profile->functions[caught->function].name,
		summary_time(time, (double)caught->inclusive[0]),
		profile->threads[caught->thread].tid, recording->nr_calls, hooking->output);
	if (caught->flags & RECORDING_CUT_END)
		warnx("that call had not returned when its thread or the wait ended");
	for (size_t i = 0; i < recording->nr_gaps; i++) {
		char *notice = cli_need(callgraph_gap_notice(profile, recording, i));

		cli_warn_printable("%s", notice);
		free(notice);
	}
	if (profile->lost)
		warnx("%llu entries and exits found no room, and are missing", profile->lost);
	return true;
}

int cmd_callgraph(int argc, char **argv)
{
	/* It outlasts the hooks, which an exit takes out. */
	static struct job job = { .recording.buffer_bytes = DEFAULT_BUFFER };
	struct cli_hooking *hooking = &job.hooking;
	bool is_saved = false;
	int status;

	parse(&job, argc, argv);
	hooking->options.choose = choose;
	hooking->options.data = &job;
	cli_hooking_prepare(hooking, CALLGRAPH_KIND);
	cli_check(ledger_setup_record(hooking->setup, &job.recording));
	cli_hooking_start(hooking);
	cli_hooking_await(hooking, &job.target, has_caught);
	if (job.recording.nr_calls)
		is_saved = save(&job);
	else
		explain_miss(&job);
	cli_hooking_close_file(hooking);

	status = cli_hooking_end(hooking, !is_saved);
	cli_hooking_close(hooking);
	recording_free(&job.recording);
	return status;
}
