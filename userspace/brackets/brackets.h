/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The brackets of a running recording, from marks and from probes. Open, start, update, stop and
 * close. Errors are as in libxpmu.
 */
#ifndef XPMU_BRACKETS_H
#define XPMU_BRACKETS_H

#include "userspace/capture/brackets.h"
#include "userspace/capture/recorder.h"

/**
 * struct brackets_options
 * @capture: the file's name.
 * @selection: the recorded counters.
 * @mode: the recording's.
 * @root: the process that is recorded with its descendants, or 0 for none.
 * @command: what @root is about to execute, or NULL if it was running before.
 * @patterns: the functions to bracket.
 * @nr_patterns: how many.
 * @warn: may be called on any thread.
 */
struct brackets_options {
	const char *capture;
	const struct xpmu_selection *selection;
	enum xpmu_mode mode;
	pid_t root;
	const char *command;
	const char *const *patterns;
	size_t nr_patterns;
	void (*warn)(const char *message);
};

struct brackets;

/* Sets the environment for a command that has yet to be forked. */
int brackets_prepare_command(bool has_patterns);

/* The slow part, for before the counting starts. Close @opened whatever it returns. */
int brackets_open(const struct brackets_options *options, struct brackets **opened);
void brackets_close(struct brackets *brackets);

int brackets_start(struct brackets *brackets, const struct capture_recorder *recorder);

/* Readable when the recorder's session is, or brackets_update() should not wait. */
int brackets_fd(const struct brackets *brackets);

/* Call it before each capture_recorder_update(), whose blocks it keeps step with. */
int brackets_update(struct brackets *brackets);

/* Before capture_recorder_stop(), so that the samples cover every bracket. */
int brackets_stop(struct brackets *brackets, __u64 *count, __u64 *lost);

#endif
