// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu top */
#include <sys/param.h>

#include "counters.h"
#include "formulas.h"
#include "userspace/top/screen.h"
#include "workload.h"

#define MIN_INTERVAL_NS (10 * XPMU_NS_PER_MS)
#define FIRST_FRAME_NS (250 * XPMU_NS_PER_MS)

static const struct cli_usage usage = {
	.synopsis = "[OPTION...]",
	.description =
		"Shows counters, metrics and each process's use of the GPUs, live. Press h for the keys.\n"
		"With --csv or --json, or without a terminal, it prints a snapshot at each interval.",
};

struct job {
	struct cli_list events;
	struct cli_formulas formulas;
	struct xpmu_context_options discovery;
	struct cli_workload workload;
	int count;
	enum xpmu_mode mode;
	enum cli_format format;

	struct top top;
	struct top_screen screen;
	struct cli_table *table;
};

static const char *set_order(void *target, const char *text)
{
	static const char *const names[TOP_NR_ORDERS] = { "busy", "memory", "pid", "command" };

	for (size_t order = 0; order < TOP_NR_ORDERS; order++) {
		if (!strcasecmp(text, names[order])) {
			*(enum top_order *)target = order;
			return NULL;
		}
	}
	return "busy, memory, pid or command";
}

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_EVENT_OPTION(&job->events),
		CLI_METRIC_OPTIONS(&job->formulas),
		{ "pid", 'p', "PID", "task counters and the process list follow this process",
		  cli_set_count, &job->workload.pid },
		{ "interval", 'I', "MS", "update every MS milliseconds (default: 1000)",
		  cli_set_milliseconds, &job->screen.interval_ns },
		{ "count", 'n', "N", "end after N updates", cli_set_count, &job->count },
		{ "sort", 0, "KEY", "order processes by busy, memory, pid or command", set_order,
		  &job->screen.order },
		CLI_CATALOG_OPTIONS(&job->discovery),
		CLI_MODE_OPTION(&job->mode),
		CLI_FORMAT_OPTIONS(&job->format),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);

	if (operands[0])
		cli_usage_error("unexpected argument '%s'", operands[0]);
	if (job->screen.interval_ns < MIN_INTERVAL_NS)
		cli_usage_error("--interval must be at least 10 ms");
}

static void start(struct job *job)
{
	struct live_request request = {
		.events = job->events.items,
		.nr_events = job->events.count,
		.metrics = job->formulas.requests.items,
		.nr_metrics = job->formulas.requests.count,
		.session = { .size = sizeof(request.session), .mode = job->mode },
	};

	job->top.context = cli_open_context(&job->discovery);
	cli_formulas_open(&job->formulas, &job->discovery,
			  METRICS_THIS_MACHINE | (job->workload.pid ? 0 : METRICS_ALL_TASKS));
	request.library = job->formulas.library;
	cli_workload_target(&job->workload, &request.session);
	cli_formulas_check(live_choose(&job->top.choice, job->top.context, &request));
	cli_workload_prepare(&job->workload);
	cli_check(top_start(&job->top, &request.session));
	cli_workload_start(&job->workload);
}

static const struct cli_column columns[] = {
	{ "time_s", CLI_RIGHT, 8 },
	{ "kind", CLI_DATA_ONLY, 0 },
	{ "gpu", CLI_OPTIONAL, 0 },
	{ "name", 0, 0 },
	{ "value", CLI_RIGHT, 18 },
	{ "unit", 0, 0 },
	{ "status", 0, 11 },
	{ "user_only", CLI_OPTIONAL, 0 },
	{ "simulated", CLI_OPTIONAL, 0 },
	{ "pid", CLI_RIGHT, 7 },
	{ "command", 0, XPMU_COMMAND_SIZE - 1 },
	{ "finding", 0, 7 },
	{ "advice", CLI_DATA_ONLY, 0 },
	{ "reason", 0, 0 },
	{},
};

/* @process is NULL for a counter or a metric. */
static void print_row(struct job *job, const struct top_row *row, const struct top_process *process)
{
	struct cli_table *table = job->table;

	cli_table_number(table, job->top.time_s, 3);
	cli_table_text(table, process ? "process" : row->is_metric ? "metric" : "counter");
	cli_table_text(table, process ? process->clients->gpu.id.gpu : row->device.id.gpu);
	cli_table_text(table, row->name);
	if (job->format == CLI_TEXT && top_verdict(row))
		cli_table_text(table, top_verdict(row));
	else
		cli_table_number(table, row->value, 2);
	cli_table_text(table, row->unit);
	cli_table_text(table, row->status);
	cli_table_bool(table, row->user_only);
	cli_table_bool(table, row->simulated);
	if (process)
		cli_table_integer(table, process->pid);
	else
		cli_table_text(table, NULL);
	cli_table_text(table, process ? process->command : NULL);
	cli_table_text(table, metrics_level_name(row->finding.level));
	cli_table_text(table, row->finding.advice);
	cli_table_text(table, row->reason);
}

static void print_process(struct job *job, const struct top_process *process)
{
	const struct top_row rows[] = {
		{ "busy", .unit = "%", .value = process->busy,
		  .status = xpmu_status_name(process->busy_status) },
		{ "memory", .unit = "bytes", .value = process->bytes,
		  .status = xpmu_status_name(process->bytes_status) },
	};

	for (size_t i = 0; i < XPMU_COUNT(rows); i++)
		print_row(job, &rows[i], process);
}

static void print_snapshot(struct job *job)
{
	struct top *top = &job->top;

	for (size_t i = 0; i < top->nr_rows; i++)
		print_row(job, &top->rows[i], NULL);
	top_processes_sort(&top->processes, job->screen.order, false);
	for (size_t i = 0; i < top->processes.count; i++)
		print_process(job, &top->processes.rows[i]);
	cli_table_flush(job->table);
	cli_close_output(stdout, NULL);
}

/* Returns a libxpmu error, since the terminal has to be restored before it is printed. */
static int watch(struct job *job)
{
	struct top_screen *screen = job->table ? NULL : &job->screen;
	__u64 interval_ns = job->screen.interval_ns, due_ns = job->workload.start_ns;

	due_ns += screen ? MIN(interval_ns, FIRST_FRAME_NS) : interval_ns;
	for (;;) {
		enum cli_event event;
		int error;

		if (screen)
			top_screen_draw(screen, &job->top);
		event = cli_workload_wait(&job->workload, screen ? screen->fd : -1,
					  job->screen.is_paused ? 0 : due_ns);
		if (event == CLI_ENDED || (event == CLI_READABLE && !top_screen_take_input(screen)))
			return 0;
		if (job->screen.is_paused || xpmu_clock_ns() < due_ns)
			continue;
		error = top_update(&job->top);
		if (!error && !screen)
			print_snapshot(job);
		if (error || (job->count && !--job->count))
			return error;
		/* After a pause or a stall, the next interval is a whole one. */
		due_ns += interval_ns;
		if (due_ns < xpmu_clock_ns() + interval_ns / 2)
			due_ns = xpmu_clock_ns() + interval_ns;
	}
}

int cmd_top(int argc, char **argv)
{
	struct job job = { .screen.interval_ns = XPMU_NS_PER_S };
	int error;

	parse(&job, argc, argv);
	start(&job);
	if (job.format != CLI_TEXT || !top_screen_open(&job.screen)) {
		if (job.top.processes.gap)
			warnx("%s", job.top.processes.gap);
		job.table = cli_table_new(stdout, job.format, columns);
	}
	error = watch(&job);
	if (job.table)
		cli_table_end(job.table);
	else
		top_screen_close(&job.screen);
	cli_check(error);

	top_free(&job.top);
	cli_formulas_close(&job.formulas);
	xpmu_context_close(job.top.context);
	free(job.events.items);
	return cli_workload_finish(&job.workload);
}
