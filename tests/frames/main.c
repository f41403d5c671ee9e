// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: frames_model study FILE [SETTING=VALUE...]     analyses a trace of 100 frames
 *        frames_model live                              is a program for xpmu frames --live
 */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "driver/model/env.h"
#include "model.h"
#include "userspace/frames/experiment.h"

static int count_frames(const char *trace, __u32 enough, __u32 *count)
{
	(void)trace, (void)enough;
	*count = (__u32)model_number("frames", 100);
	return 0;
}

static int replay(struct frames_command *command, const struct frames_job *job)
{
	(void)job;
	frames_command_add(command, "/proc/self/exe");
	frames_command_add(command, "replay");
	return 0;
}

/* Each pass has two edges. */
static void read_clocks(void *data, double levels[FRAMES_MAX_CLOCKS])
{
	unsigned int *nr_edges = data;

	levels[0] = model_is_throttled((*nr_edges)++ / 2) ? 500 : 1000;
}

static void check(int error)
{
	if (error)
		errx(EXIT_FAILURE, "%s", xpmu_error());
}

static int study(const char *path, char **assignments)
{
	static const struct frames_backend backend = { .count_frames = count_frames,
						       .replay = replay };
	static struct frames_settings settings;
	unsigned int nr_edges = 0;
	struct frames_mark marks[FRAMES_DEFAULT_FRAME + 1] = {};
	const struct frames_tracer tracer = { .history = { marks, XPMU_COUNT(marks), {} } };
	struct frames_study study = { .tracer = &tracer,
				      .settings = &settings,
				      .backend = &backend,
				      .trace = "model",
				      .read_clocks = read_clocks,
				      .data = &nr_edges };
	struct capture_run run = {};
	char failure[XPMU_TEXT_SIZE];
	sigset_t signals;
	int error;

	for (size_t i = 0; i < XPMU_COUNT(marks); i++) {
		marks[i].cpu_ns = (__u64)(1000 * model_number("program", 0));
		marks[i].time_ns = i * (marks[i].cpu_ns + (__u64)(1000 * model_number("waits", 0)));
	}
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	check(frames_settings_load(&settings, NULL));
	if (!settings.nr_chosen)
		check(frames_settings_set(&settings, "variants", "all"));
	for (; *assignments; assignments++) {
		const char *key = strsep(assignments, "=");

		check(frames_settings_set(&settings, key, *assignments ?: ""));
	}
	check(capture_run_describe(&run, FRAMES_KIND, NULL));
	capture_run_set_start(&run, xpmu_clock_ns());
	check(frames_store_create(path, true, &run, &study.store));
	frames_settings_store(&settings, study.store, false, study.trace);
	error = frames_study_trace(&study);
	xpmu_set_reason(failure, "%s", xpmu_error());
	if (frames_store_has_results(study.store))
		check(frames_store_finish(study.store, 0, error ? failure : NULL));
	frames_store_close(study.store);
	frames_settings_free(&settings);
	capture_run_free(&run);
	if (error)
		warnx("%s", failure);
	return !!error;
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "study"))
		return study(argv[2], argv + 3);
	if (argc == 2)
		return strcmp(argv[1], "live") != 0 ? model_replay() : model_live();
	errx(EXIT_FAILURE, "give study FILE, or live");
}
