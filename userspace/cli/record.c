// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu record */
#include <math.h>
#include <string.h>

#include "counters.h"
#include "driver/model/env.h"
#include "formulas.h"
#include "frames.h"
#include "userspace/brackets/brackets.h"
#include "userspace/capture/run.h"
#include "workload.h"

#define DEFAULT_PERIOD_NS (10 * XPMU_NS_PER_MS)

static const struct cli_usage usage = {
	.synopsis = "-o FILE [OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.description =
		"Samples counters into a capture while COMMAND runs, or until Ctrl-C. `xpmu report` and\n"
		"`xpmu diff` read it, on any machine. COMMAND's exit status is passed on.\n"
		"The brackets and frames that the program marks with libxpmu are recorded too.",
	.runs_command = true,
};

struct job {
	const char *output;
	bool overwrite;
	bool marks_frames;
	__u64 period_ns;
	struct cli_list events;
	struct cli_list functions;
	struct cli_formulas formulas;
	struct xpmu_context_options discovery;
	struct cli_workload workload;
	enum xpmu_mode mode;

	struct xpmu_selection *selection;
	struct cli_reasons explained;
};

/* Not in the job, so that an exit before the command has started can take the file away. */
static struct capture_recorder recorder;
static struct brackets *brackets;

static void close_recorder(void)
{
	brackets_close(brackets);
	brackets = NULL;
	metrics_set_free(recorder.metrics);
	capture_recorder_close(&recorder);
}

static const char *set_frequency(void *target, const char *text)
{
	char *end;
	double hz = strtod(text, &end);

	if (*end || !(hz >= 0.001 && hz <= 100000))
		return "a number from 0.001 to 100000";
	*(__u64 *)target = llround(XPMU_NS_PER_S / hz);
	return NULL;
}

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		{ "output", 'o', "FILE", "the capture to write", cli_set_text, &job->output },
		{ "overwrite", 0, NULL, "replace FILE if it exists", cli_set_flag,
		  &job->overwrite },
		{ "frequency", 'F', "HZ", "samples a second; 100 by default", set_frequency,
		  &job->period_ns },
		{ "bracket", 0, "[MODULE:]FUNCTION",
		  "record each call, with its counters; repeatable", cli_append, &job->functions },
		{ "frames", 0, NULL, "mark the OpenGL and Vulkan frames of COMMAND", cli_set_flag,
		  &job->marks_frames },
		CLI_EVENT_OPTION(&job->events),
		CLI_METRIC_OPTIONS(&job->formulas),
		CLI_WORKLOAD_OPTIONS(&job->workload),
		CLI_CATALOG_OPTIONS(&job->discovery),
		CLI_MODE_OPTION(&job->mode),
		{},
	};

	job->workload.argv = cli_parse(argc, argv, &usage, options);
	if (!job->output || !strcmp(job->output, "-"))
		cli_usage_error("give the capture a file name with -o FILE");
	if (job->functions.count && !job->workload.pid && !cli_workload_has_command(&job->workload))
		cli_usage_error("--bracket needs a command or --pid");
	if (job->marks_frames && (job->workload.pid || !cli_workload_has_command(&job->workload)))
		cli_usage_error("--frames needs a command, and no --pid");
}

/* Without -M, the capture gets every metric that its counters allow. */
static void select_counters(struct job *job, struct xpmu_context *context)
{
	const struct cli_list *requests = &job->formulas.requests;

	cli_formulas_open(&job->formulas, &job->discovery,
			  METRICS_THIS_MACHINE |
				  (cli_workload_counts_all(&job->workload) ? METRICS_ALL_TASKS :
									     0));
	job->selection = cli_select_with_metrics(context, &job->events, &job->formulas, job->mode);
	cli_formulas_check(metrics_bind_selection(job->formulas.library, job->selection,
						  requests->items, requests->count,
						  &recorder.metrics));
	cli_keep_metrics(recorder.metrics, &recorder.run);
}

static void explain(struct job *job)
{
	size_t count = recorder.run.nr_counters;
	char(*reasons)[XPMU_TEXT_SIZE] = cli_need(calloc(count, sizeof(*reasons)));

	for (size_t i = 0; i < count; i++)
		memcpy(reasons[i], recorder.counters[i].reason, sizeof(*reasons));
	cli_explain(&job->explained, job->selection, reasons);
	free(reasons);
}

static void print_warning(const char *message)
{
	warnx("%s", message);
}

static void open_brackets(const struct job *job)
{
	const struct cli_workload *workload = &job->workload;
	const struct brackets_options options = {
		.capture = job->output,
		.selection = job->selection,
		.mode = job->mode,
		.root = workload->pid ?: workload->child,
		.command = workload->child && !workload->pid ? workload->argv[0] : NULL,
		.patterns = job->functions.items,
		.nr_patterns = job->functions.count,
		.warn = print_warning,
	};

	cli_check(brackets_open(&options, &brackets));
}

static void start(struct job *job)
{
	struct xpmu_session_options options = { .size = sizeof(options),
						.mode = job->mode,
						.period_ns = job->period_ns };

	if (!job->workload.pid)
		cli_check(brackets_prepare_command(job->functions.count));
	if (job->marks_frames)
		cli_frames_prepare_marking(&job->workload);
	else
		cli_workload_prepare(&job->workload);
	cli_workload_target(&job->workload, &options);
	cli_check(capture_writer_create(job->output, job->overwrite, &recorder.writer));
	open_brackets(job);
	cli_check(capture_recorder_start(&recorder, job->selection, options, job->workload.argv));
	cli_check(brackets_start(brackets, &recorder));
	cli_workload_start(&job->workload);
	if (!cli_workload_has_command(&job->workload))
		explain(job);
}

static void wait_for_end(struct cli_workload *workload)
{
	while (cli_workload_wait(workload, -1, 0) != CLI_ENDED)
		;
}

/* The capture keeps what it has, and a command runs on to its own end. */
static int give_up(struct job *job, bool has_ended, int error)
{
	bool is_kept = capture_writer_file(recorder.writer)->is_kept;
	struct capture_ending ending = {};
	int status;

	warnx("%s", xpmu_error());
	xpmu_set_reason(ending.failure, "%s", strerror(-error));
	capture_writer_finish(recorder.writer, ending);
	close_recorder();
	warnx("%s%s",
	      is_kept ? "the recording has stopped, and keeps what it had" :
			"nothing was recorded, and nothing replaced",
	      has_ended || !job->workload.child ? "" : "; the command runs on");
	if (!has_ended && job->workload.child)
		wait_for_end(&job->workload);
	status = cli_workload_finish(&job->workload);
	return status ?: EXIT_FAILURE;
}

static bool has_measured(void)
{
	for (size_t i = 0; i < recorder.run.nr_counters; i++) {
		if (!isnan(recorder.totals[i].value))
			return true;
	}
	return false;
}

static int run(struct job *job)
{
	int error = capture_writer_keep(recorder.writer), status;
	int fd = brackets_fd(brackets);
	struct capture_ending ending = {};
	__u64 nr_brackets, lost_brackets;

	while (!error && cli_workload_wait(&job->workload, fd, recorder.due_ns) != CLI_ENDED)
		error = brackets_update(brackets) ?: capture_recorder_update(&recorder);
	if (error)
		return give_up(job, false, error);
	error = brackets_stop(brackets, &nr_brackets, &lost_brackets) ?:
			capture_recorder_stop(&recorder);
	if (error)
		return give_up(job, true, error);
	ending.was_stopped = cli_workload_was_stopped(&job->workload);
	status = cli_workload_finish(&job->workload);
	ending.exit_status = status;
	if (capture_writer_finish(recorder.writer, ending)) {
		warnx("%s", xpmu_error());
		return status ?: EXIT_FAILURE;
	}

	explain(job);
	fprintf(stderr, "xpmu: recorded %.3f s into %s; counters: %u, samples: %llu, lost: %llu\n",
		(double)recorder.end_ns / XPMU_NS_PER_S, job->output, recorder.run.nr_counters,
		recorder.nr_samples, recorder.lost);
	if (nr_brackets || lost_brackets || job->functions.count)
		warnx("brackets and frames: %llu, lost: %llu", nr_brackets, lost_brackets);
	if (!cli_workload_has_command(&job->workload) && !has_measured() && !nr_brackets &&
	    job->mode != XPMU_MODE_OFF)
		return EXIT_FAILURE;
	return status;
}

int cmd_record(int argc, char **argv)
{
	struct job job = { .period_ns = DEFAULT_PERIOD_NS };
	struct xpmu_context *context;
	int status;

	parse(&job, argc, argv);
	context = cli_open_context(&job.discovery);
	atexit(close_recorder);
	select_counters(&job, context);
	start(&job);
	status = run(&job);

	close_recorder();
	cli_formulas_close(&job.formulas);
	xpmu_selection_free(job.selection);
	xpmu_context_close(context);
	free(job.explained.said);
	free(job.events.items);
	free(job.functions.items);
	return status;
}
