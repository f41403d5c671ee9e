// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * xpmu itrace
 *
 * A thread that is being stepped gets a SIGTRAP if its tracer dies. So the process that the user
 * started only stands in for a child, which does the work and outlives it for as long as it steps.
 * The child also starts the command, since Yama lets only an ancestor trace that.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "hooking.h"
#include "userspace/capture/run.h"
#include "userspace/functions/target.h"
#include "userspace/hooks/tracee.h"
#include "userspace/itrace/stepper.h"

#define DEFAULT_LIMIT 1000000

static const struct cli_usage usage = {
	.synopsis = "-o FILE [OPTION...] FUNCTION (-p PID | [--] COMMAND [ARGUMENT...])",
	.description =
		"Waits for a call of FUNCTION, and records its every instruction, callees included, with\n"
		"the memory that it touched. The program then runs on. `xpmu report` reads the capture.\n"
		"COMMAND's exit status is passed on.",
	.runs_command = true,
};

struct job {
	struct cli_hooking hooking;
	struct cli_target target;
	int limit;
	pid_t stand_in;
	struct itrace_call call;
	struct itrace trace;
};

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_HOOKING_OPTIONS(&job->hooking),
		CLI_TIMEOUT_OPTION(&job->target),
		{ "limit", 0, "N", "stop after so many instructions; 1000000 by default",
		  cli_set_count, &job->limit },
		{},
	};

	job->target.function = cli_hooking_parse_target(&job->hooking, argc, argv, &usage, options);
	if (job->limit > ITRACE_MAX_INSTRUCTIONS)
		cli_usage_error("--limit can be %d at most", ITRACE_MAX_INSTRUCTIONS);
}

static int choose(struct symbols_module *module, __u8 *wishes, void *data)
{
	size_t count = symbols_info(module)->nr_functions;
	bool *meant = calloc(count + 1, sizeof(*meant));
	const struct job *job = data;
	int found = meant ? target_find(module, job->target.function, meant) : xpmu_no_memory();

	for (size_t i = 0; i < count; i++)
		wishes[i] = found > 0 && meant[i] ? PLAN_WAIT : PLAN_LEAVE;
	free(meant);
	return found < 0 ? found : 0;
}

static int arrive(const struct hooks_arrival *arrival, void *data)
{
	const struct symbols_info *info = symbols_info(arrival->module->symbols);
	struct job *job = data;

	if (job->call.thread.tid)
		return 0;
	job->call.thread.tid = arrival->thread->tid;
	job->call.entry = arrival->bias + info->functions[arrival->function].address;
	job->call.cfa = arrival->cfa;
	return 1;
}

static bool has_arrived(void *job)
{
	return ((struct job *)job)->call.thread.tid;
}

static bool should_stop(void *data)
{
	struct job *job = data;
	struct cli_hooking *hooking = &job->hooking;

	if (cli_workload_wait(&hooking->workload, -1, 1) == CLI_ENDED)
		hooking->workload.child = 0;
	return hooking->workload.interrupted || getppid() != job->stand_in;
}

static void die_with(pid_t stand_in)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != stand_in)
		raise(SIGKILL);
}

/* Out of the way of whoever kills xpmu by its name or its process group. */
static int step(struct job *job)
{
	struct itrace_call *call = &job->call;
	pid_t group = getpgrp();
	int error;

	call->thread.is_child = call->thread.tid == job->hooking.workload.child;
	call->thread.should_stop = should_stop;
	call->thread.data = job;
	call->limit = job->limit;
	call->symbols = job->hooking.options.symbols;

	prctl(PR_SET_PDEATHSIG, 0);
	prctl(PR_SET_NAME, "itrace-stepper");
	setpgid(0, 0);
	error = itrace_record(call, &job->trace);
	setpgid(0, group);
	return error;
}

/* Returns whether it succeeded. The capture is written at once, since a command may run for hours. */
static bool trace_call(struct job *job)
{
	struct cli_hooking *hooking = &job->hooking;
	struct itrace *trace = &job->trace;

	cli_check(itrace_begin_writing(hooking->file, trace));
	if (step(job))
		warnx("%s", xpmu_error());
	if (!capture_file_has_transaction(hooking->file))
		return false;
	if (!trace->nr_executed) {
		warnx("nothing was traced before %s", itrace_outcome_text(trace->outcome));
		return false;
	}
	if (itrace_end_writing(hooking->file, trace)) {
		warnx("%s", xpmu_error());
		return false;
	}
	cli_warn_printable("recorded %llu instructions of %s on thread %u into %s, until %s%s",
			   trace->nr_executed, trace->functions[0].name, trace->tid,
			   hooking->output, itrace_outcome_text(trace->outcome),
			   trace->outcome == ITRACE_AT_LIMIT ? "; --limit raises that" : "");
	return trace->outcome != ITRACE_FAILED;
}

static int work(struct job *job)
{
	struct cli_hooking *hooking = &job->hooking;
	bool succeeded = false;
	int status;

	die_with(job->stand_in);
	hooking->options.choose = choose;
	hooking->options.arrive = arrive;
	hooking->options.data = job;
	cli_hooking_prepare(hooking, ITRACE_KIND);
	job->trace.run = hooking->profile.run;
	hooking->profile.run = (struct capture_run){};
	capture_run_set_start(&job->trace.run, xpmu_clock_ns());

	cli_hooking_start(hooking);
	cli_hooking_await(hooking, &job->target, has_arrived);
	if (has_arrived(job))
		succeeded = trace_call(job);
	else
		cli_hooking_explain_miss(hooking, &job->target, "was not called");
	itrace_free(&job->trace);
	cli_hooking_close_file(hooking);

	die_with(job->stand_in);
	status = cli_hooking_end(hooking, !succeeded);
	cli_hooking_close(hooking);
	return status;
}

int cmd_itrace(int argc, char **argv)
{
	struct job job = { .limit = DEFAULT_LIMIT, .stand_in = getpid() };
	struct cli_workload worker = {};

	parse(&job, argc, argv);
	cli_workload_prepare(&worker);
	worker.argv = (char *[]){ "the tracing process", NULL };
	worker.child = fork();
	if (worker.child < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (!worker.child)
		return work(&job);

	while (cli_workload_wait(&worker, -1, 0) != CLI_ENDED)
		;
	free(job.hooking.modules.items);
	free(job.hooking.symbol_paths.items);
	return cli_workload_finish(&worker);
}
