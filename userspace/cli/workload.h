/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a collecting command watches: a command that it runs, a process, or just time passing.
 *
 * For each run: prepare, open what counts, start, wait until that says CLI_ENDED, and finish.
 * From the first prepare on, SIGINT, SIGQUIT, SIGTERM and SIGHUP no longer end the program. They go
 * on to the command, whose end then ends the run; with no command they end it at once.
 */
#ifndef XPMU_CLI_WORKLOAD_H
#define XPMU_CLI_WORKLOAD_H

#include "descendants.h"

/**
 * struct cli_workload - zero it, and set the first five
 * @argv: the command; NULL or empty for none.
 * @pid: the process to count, or 0. Without a command, the run ends with it.
 * @all_tasks: count every task. That is implied by having neither of the above.
 * @duration_ns: if not 0, the run ends after this long, and a command gets SIGTERM.
 * @has_results: there are some to keep, so a command that cannot be run only ends the run.
 * @child: the command's process, from prepare on, or 0.
 * @start_ns: when the run started.
 * @interrupted: a signal asked for the end.
 * @timed_out: @duration_ns did.
 * @is_past_grace: its descendants have had their signal too.
 * @failed_to_run: the command's exec did.
 * @wait_status: of @child, once it has ended.
 * @child_fd: carries the word to start, and the error of an exec that failed.
 * @pid_fd: tells of @pid's end, or is -1.
 * @descendants: the command's at the end of @duration_ns, which get SIGTERM a little later.
 */
struct cli_workload {
	char **argv;
	pid_t pid;
	bool all_tasks;
	__u64 duration_ns;
	bool has_results;
	pid_t child;
	__u64 start_ns;
	bool interrupted;
	bool timed_out;
	bool is_past_grace;
	bool failed_to_run;
	int wait_status;
	int child_fd;
	int pid_fd;
	struct cli_descendants descendants;
};

enum cli_event {
	CLI_ENDED,
	CLI_READABLE,
	CLI_DEADLINE,
};

/* From the least of a run to the most. A run that its duration ends is whole. */
enum cli_extent {
	CLI_CUT_SHORT,
	CLI_CRASHED,
	CLI_WHOLE,
};

static inline bool cli_workload_has_command(const struct cli_workload *workload)
{
	return workload->argv && workload->argv[0];
}

static inline bool cli_workload_counts_all(const struct cli_workload *workload)
{
	return workload->all_tasks || (!workload->pid && !cli_workload_has_command(workload));
}

/* Forks the command, which waits before its exec. It never runs if this program ends first. */
void cli_workload_prepare(struct cli_workload *workload);

/* Sets the pid and the flags that make a session count the prepared workload. */
void cli_workload_target(const struct cli_workload *workload, struct xpmu_session_options *options);

/* If the command cannot be run, this ends the program as a shell would, with 127 or 126. */
void cli_workload_start(struct cli_workload *workload);

/*
 * Also wakes for @fd, unless that is -1, and at @deadline_ns of CLOCK_MONOTONIC, unless that is 0.
 * A SIGCHLD, which this takes from a tracer's @fd, gives CLI_READABLE too.
 */
enum cli_event cli_workload_wait(struct cli_workload *workload, int fd, __u64 deadline_ns);

/* These two go between CLI_ENDED and finish. */
enum cli_extent cli_workload_extent(const struct cli_workload *workload);

/* Whether there is a command, and it did not get to the end of its work. */
bool cli_workload_was_stopped(const struct cli_workload *workload);

/* After CLI_ENDED: the status to exit with. That is the command's, or 128 plus its signal. */
int cli_workload_finish(struct cli_workload *workload);

/* For main(): dies of SIGINT if the command did, which is how a shell knows to leave a loop. */
void cli_workload_pass_on_interrupt(void);

#endif
