// SPDX-License-Identifier: GPL-2.0-or-later
/* The runs of xpmu frames: live, tracing, and on a replay. */
#include <libgen.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counters.h"
#include "driver/model/env.h"
#include "frames.h"
#include "userspace/frames/command.h"
#include "userspace/frames/experiment.h"
#include "userspace/frames/orphans.h"

/* Waking xpmu costs more than a mark does, so it naps while about a quarter of a socket's fill piles up. */
#define NAP_FRAMES 64
#define LEAST_NAP_NS (5 * XPMU_NS_PER_MS)
#define MOST_NAP_NS (100 * XPMU_NS_PER_MS)
#define EXIT_PATIENCE_NS (5 * XPMU_NS_PER_S)
#define WRAPPER_PATIENCE_NS XPMU_NS_PER_S
#define ORPHAN_PATIENCE_NS (10 * XPMU_NS_PER_S)

/* Not in the job, so that an exit from anywhere can take them away. */
static struct frames_store *store;
static char folder[PATH_MAX];

/*
 * @shown_ns is when progress was last printed. Since @idle_ns, unless that is 0, the command has been
 * gone and nothing has drawn.
 */
struct run {
	struct cli_frames_job *job;
	struct xpmu_selection *counters;
	struct xpmu_selection *clocks;
	struct frames_meter clock_meter;
	struct frames_orphans orphans;
	bool has_named_orphan;
	bool said_warming;
	__u64 idle_ns;
	__u64 start_ns;
	__u64 shown_ns;
	int status;
};

static void clean_up(void)
{
	frames_store_close(store);
	store = NULL;
	if (folder[0])
		frames_remove_folder(folder);
	folder[0] = 0;
}

/* Takes over @command, for its environment. */
static void prepare(struct cli_workload *workload, struct frames_command *command)
{
	char **own = environ, **environment = cli_need(frames_command_environment(command));

	environ = environment;
	cli_workload_prepare(workload);
	environ = own;
	free(environment);
	frames_command_free(command);
}

void cli_frames_prepare_marking(struct cli_workload *workload)
{
	struct frames_command command;

	frames_command_init(&command);
	cli_check(frames_load_layers(NULL, &command));
	prepare(workload, &command);
}

static void create_capture(struct run *run)
{
	struct cli_frames_job *job = run->job;
	struct capture_run row = { .mode = job->settings.mode };

	run->start_ns = xpmu_clock_ns();
	cli_check(capture_run_describe(&row, FRAMES_KIND, job->workload.argv));
	capture_run_set_start(&row, run->start_ns);
	cli_check(frames_store_create(job->output, job->overwrite, &row, &store));
	capture_run_free(&row);
	frames_settings_store(&job->settings, store, job->is_live, job->trace);
}

/*
 * A launcher may end before its program draws. Once there are frames, what is left is more likely a
 * server that never ends, but those may have been the launcher's own; so it gets a little time.
 */
static bool may_draw_more(struct run *run, bool is_drawing, bool has_frames)
{
	const struct cli_workload *workload = &run->job->workload;
	pid_t orphan = frames_orphans_reap(&run->orphans);
	__u64 now_ns = xpmu_clock_ns();

	if (workload->child || is_drawing) {
		run->idle_ns = 0;
		return workload->child || !workload->interrupted;
	}
	if (!orphan || workload->interrupted)
		return false;
	run->idle_ns = run->idle_ns ?: now_ns;
	if (!run->has_named_orphan && now_ns - run->idle_ns > WRAPPER_PATIENCE_NS) {
		warnx("%s has ended; waiting for what it started (process %d) to draw. Ctrl-C stops that.",
		      workload->argv[0], orphan);
		run->has_named_orphan = true;
	}
	return (!has_frames && !run->status) || now_ns - run->idle_ns < ORPHAN_PATIENCE_NS;
}

/* When may_draw_more() is to be asked again though nothing has happened, or 0. */
static __u64 next_look_ns(const struct run *run)
{
	return run->idle_ns ? xpmu_clock_ns() + FRAMES_TICK_MS * XPMU_NS_PER_MS : 0;
}

static int run_live(struct run *run)
{
	struct cli_workload *workload = &run->job->workload;
	const struct frames_settings *settings = &run->job->settings;
	struct frames_live live = { .settings = settings,
				    .store = store,
				    .start_ns = run->start_ns };
	struct xpmu_session_options options = { .size = sizeof(options), .mode = settings->mode };
	bool naps = !settings->every && !settings->frames.count;
	__u64 nap_ns = LEAST_NAP_NS;
	struct frames_command command;
	int fd;

	frames_command_init(&command);
	cli_check(frames_load_layers(settings->backend, &command));
	cli_check(frames_live_open(&live, &command));
	prepare(workload, &command);
	cli_workload_target(workload, &options);
	cli_check(frames_meter_open(&live.meter, run->counters, &options));
	frames_orphans_open(&run->orphans);
	cli_workload_start(workload);

	fd = frames_server_fd(live.server);
	while (may_draw_more(run, live.nr_connected, live.nr_frames)) {
		enum cli_event event = cli_workload_wait(workload, fd, next_look_ns(run));
		__u64 before = live.nr_frames;

		frames_live_serve(&live);
		nap_ns = nap_ns * NAP_FRAMES / MAX(live.nr_frames - before, NAP_FRAMES / 2);
		nap_ns = MIN(MAX(nap_ns, LEAST_NAP_NS), MOST_NAP_NS);
		if (event != CLI_ENDED && naps && live.nr_frames && live.nr_connected)
			event = cli_workload_wait(workload, -1, xpmu_clock_ns() + nap_ns);
		if (event == CLI_ENDED && workload->child)
			run->status = cli_workload_finish(workload);
	}
	frames_orphans_close(&run->orphans);
	frames_live_serve(&live);
	frames_live_close(&live);
	return live.nr_frames ? 0 : xpmu_fail(-ENODATA, FRAMES_NOTHING_DRAWN);
}

/* True once all has ended. False at the deadline, when the trace has enough, and when it is closed. */
static bool follow(struct run *run, struct frames_tracer *tracer, __u64 patience_ns)
{
	struct cli_workload *workload = &run->job->workload;
	__u64 deadline_ns = patience_ns ? xpmu_clock_ns() + patience_ns : 0;
	bool had_enough = tracer->has_enough, had_peer = tracer->peer;

	while (may_draw_more(run, tracer->nr_connected, tracer->nr_frames) &&
	       !(run->idle_ns && tracer->has_enough)) {
		enum cli_event event = cli_workload_wait(workload, frames_server_fd(tracer->server),
							 deadline_ns ?: next_look_ns(run));

		while (frames_server_serve(tracer->server) && event == CLI_ENDED)
			;
		if (event == CLI_ENDED && workload->child) {
			/* How it took being ended is no news. */
			if (tracer->has_enough)
				workload->wait_status = 0;
			run->status = cli_workload_finish(workload);
		}
		if (tracer->has_enough != had_enough || (had_enough && had_peer && !tracer->peer) ||
		    (deadline_ns && xpmu_clock_ns() >= deadline_ns))
			return false;
	}
	return true;
}

/* The program first, so that its wrappers can clean up after it. */
static void end_command(struct run *run, struct frames_tracer *tracer)
{
	static const int signals[] = { SIGTERM, SIGKILL };
	struct cli_workload *workload = &run->job->workload;

	for (size_t i = 0; i < XPMU_COUNT(signals) && tracer->peer && tracer->peer->pid > 0; i++) {
		kill(tracer->peer->pid, signals[i]);
		follow(run, tracer, EXIT_PATIENCE_NS);
	}
	if (workload->child)
		follow(run, tracer, WRAPPER_PATIENCE_NS);
	for (size_t i = 0; i < XPMU_COUNT(signals) && workload->child; i++) {
		kill(workload->child, signals[i]);
		follow(run, tracer, EXIT_PATIENCE_NS);
	}
}

static int trace_command(struct run *run, struct frames_tracer *tracer, char path[PATH_MAX])
{
	struct cli_frames_job *job = run->job;
	struct frames_command command;
	int error;

	frames_command_init(&command);
	cli_check(frames_tracer_open(tracer, &command));
	prepare(&job->workload, &command);
	frames_orphans_open(&run->orphans);
	cli_workload_start(&job->workload);
	if (!follow(run, tracer, 0))
		end_command(run, tracer);
	frames_orphans_close(&run->orphans);
	error = frames_tracer_find(tracer, path);
	if (!error && job->keep_trace && rename(path, job->keep_trace))
		return xpmu_fail(-errno, "cannot keep the trace as %s: %m", job->keep_trace);
	if (!error && job->keep_trace && !realpath(job->keep_trace, path))
		return xpmu_fail(-errno, "%s: %m", job->keep_trace);
	return job->workload.interrupted ? xpmu_fail(-EINTR, "it was interrupted") : error;
}

static void show_progress(void *data, __u32 frame, double done, double left_ns)
{
	struct run *run = data;
	bool is_terminal = isatty(STDERR_FILENO);
	__u64 now_ns = xpmu_clock_ns();

	if (now_ns - run->shown_ns < (is_terminal ? 200 * XPMU_NS_PER_MS : 5 * XPMU_NS_PER_S) ||
	    (!is_terminal && isnan(left_ns) && run->said_warming))
		return;
	run->shown_ns = now_ns;
	run->said_warming = isnan(left_ns);
	fprintf(stderr, "%sxpmu: frame %u: ", is_terminal ? "\r\033[K" : "", frame);
	if (isnan(left_ns))
		fputs("warming up", stderr);
	else
		fprintf(stderr, "%.0f%% done, %.0f s left", 100 * done, ceil(left_ns / 1e9));
	fputs(is_terminal ? "" : "\n", stderr);
}

static void read_clocks(void *data, double levels[FRAMES_MAX_CLOCKS])
{
	frames_meter_levels(&((struct run *)data)->clock_meter, levels);
}

/* The trace may be the only record of what the program drew, so not even --overwrite takes it. */
static void check_names(const struct cli_frames_job *job)
{
	const char *trace = job->trace ?: job->keep_trace;
	struct stat traced, captured;

	if (trace && !stat(trace, &traced) && !stat(job->output, &captured) &&
	    traced.st_dev == captured.st_dev && traced.st_ino == captured.st_ino)
		cli_usage_error("the trace and the capture need different names");
}

/* A trace is only renamed to be kept, and so is made on that file system. */
static void make_folder(const struct cli_frames_job *job)
{
	char *kept = job->keep_trace ? cli_need(strdup(job->keep_trace)) : NULL;

	if (kept && !job->overwrite && !access(kept, F_OK))
		errx(EXIT_FAILURE, "%s exists; choose another name, or give --overwrite", kept);
	cli_check(frames_make_folder(kept ? dirname(kept) : NULL, folder));
	free(kept);
}

static int run_replay(struct run *run)
{
	struct cli_frames_job *job = run->job;
	struct xpmu_session_options options = { .size = sizeof(options),
						.mode = job->settings.mode };
	struct frames_tracer tracer = { .settings = &job->settings,
					.store = store,
					.folder = folder,
					.last_frame = frames_last_wanted(&job->settings) };
	char path[PATH_MAX];
	struct frames_study study = { .settings = &job->settings,
				      .store = store,
				      .backend = job->backend,
				      .trace = path,
				      .folder = folder,
				      .counters = run->counters,
				      .progress = show_progress,
				      .data = run };
	int error = 0;

	check_names(job);
	make_folder(job);
	if (!job->trace) {
		error = trace_command(run, &tracer, path);
		study.tracer = &tracer;
		study.backend = tracer.backend;
	} else if (realpath(job->trace, path)) {
		cli_workload_prepare(&job->workload);
	} else {
		err(EXIT_FAILURE, "%s", job->trace);
	}
	error = error ?: frames_meter_open(&run->clock_meter, run->clocks, &options);
	study.read_clocks = run->clock_meter.session ? read_clocks : NULL;
	run->shown_ns = xpmu_clock_ns();
	error = error ?: frames_study_trace(&study);
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	frames_meter_close(&run->clock_meter);
	frames_tracer_close(&tracer);
	return error;
}

static void sum_up(const struct cli_frames_job *job)
{
	struct frames_capture capture;

	cli_check(frames_capture_read(&capture, job->output));
	cli_frames_print_brief(stderr, &capture, &job->settings);
	fputs("xpmu: for all of it, run: xpmu report ", stderr);
	capture_print_word(stderr, job->output);
	fputc('\n', stderr);
	frames_capture_free(&capture);
}

static int finish(struct run *run, int error)
{
	bool has_results = frames_store_has_results(store);
	char failure[XPMU_TEXT_SIZE];

	xpmu_set_reason(failure, "%s", error == -EINTR ? "it was interrupted" : xpmu_error());
	if (error)
		warnx("%s%s", error == -EINTR ? failure : xpmu_error(),
		      has_results ? "; the capture keeps the finished passes" : "");
	if (has_results && frames_store_finish(store, run->status, error ? failure : NULL)) {
		warnx("%s", xpmu_error());
		return run->status ?: EXIT_FAILURE;
	}
	clean_up();
	if (has_results)
		sum_up(run->job);
	return run->status ?: !!error;
}

/* Counters on a program's threads add to each of its context switches, and so to its frames. */
static struct xpmu_selection *select_counters(struct xpmu_context *context,
					      const struct cli_frames_job *job)
{
	struct xpmu_selection *selection;

	if (!job->is_live || job->events.count)
		return cli_select(context, &job->events, job->settings.mode);
	cli_check(xpmu_selection_new(context, &selection));
	cli_check(stat_select_gpus(context, selection, job->settings.mode));
	return selection;
}

int cli_frames_capture(struct cli_frames_job *job)
{
	struct xpmu_context *context = cli_open_context(&job->discovery);
	struct run run = { .job = job };
	int status;

	if (job->settings.mode != XPMU_MODE_OFF) {
		run.counters = select_counters(context, job);
		cli_check(xpmu_selection_new(context, &run.clocks));
		cli_check(frames_select_clocks(context, run.clocks));
	}
	atexit(clean_up);
	create_capture(&run);
	status = finish(&run, job->is_live ? run_live(&run) : run_replay(&run));
	if (run.counters) {
		xpmu_selection_free(run.counters);
		xpmu_selection_free(run.clocks);
	}
	xpmu_context_close(context);
	/* A signal that has interrupted the replay is still pending, and now ends this program. */
	if (!job->is_live && frames_is_interrupted()) {
		sigset_t none;

		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
	}
	return status;
}
