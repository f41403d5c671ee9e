/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of `xpmu frames` and of its report share. */
#ifndef XPMU_CLI_FRAMES_H
#define XPMU_CLI_FRAMES_H

#include "options.h"
#include "table.h"
#include "userspace/frames/analysis.h"
#include "workload.h"

/* @trace is the user's file and @backend its API, unless @workload has a command. */
struct cli_frames_job {
	const char *output;
	bool overwrite;
	bool is_live;
	const char *keep_trace;
	struct cli_list events;
	struct xpmu_context_options discovery;
	struct frames_settings settings;
	struct cli_workload workload;
	const char *trace;
	const struct frames_backend *backend;
};

/* Returns the status to exit with. */
int cli_frames_capture(struct cli_frames_job *job);

/* As cli_workload_prepare(), with the layers loaded so that they only mark frames. */
void cli_frames_prepare_marking(struct cli_workload *workload);

/* A line for each verdict, or for each process of a live run. */
void cli_frames_print_brief(FILE *out, const struct frames_capture *capture,
			    const struct frames_settings *settings);

/* On standard error, if the run ended early. */
void cli_frames_warn_of(const struct frames_capture *capture, const char *path);

void cli_frames_print_heading(const struct frames_capture *capture);
void cli_frames_print_paces(const struct frames_capture *capture,
			    const struct frames_ranges *chosen, enum cli_format format);

/* With its @nr_draws slowest draws. */
void cli_frames_print_frame(const struct frames_analysis *analysis,
			    const struct frames_settings *settings, size_t nr_draws);

#define CLI_SETTINGS_OPTION(path)                                                               \
	{                                                                                       \
		"settings", 0, "FILE", "take settings, variants and verdicts from a YAML file", \
			cli_set_text, path                                                      \
	}

/* Loads and checks them, as a usage error. */
void cli_frames_load_settings(struct frames_settings *settings, const char *path);
void cli_frames_set(struct frames_settings *settings, const char *key, const char *text);

#endif
