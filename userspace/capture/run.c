// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "run.h"

void capture_print_word(FILE *out, const char *word)
{
	static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_-+=.,/:@%";

	if (word[0] && !word[strspn(word, safe)]) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	}
	fputc('\'', out);
}

int capture_run_describe(struct capture_run *run, const char *kind, char *const *argv)
{
	struct utsname machine = {};
	size_t size;
	FILE *out = open_memstream(&run->command, &size);

	if (!out)
		return xpmu_no_memory();
	for (size_t i = 0; argv && argv[i]; i++) {
		fputs(i ? " " : "", out);
		capture_print_word(out, argv[i]);
	}
	snprintf(run->kind, sizeof(run->kind), "%s", kind);
	snprintf(run->writer, sizeof(run->writer), "xpmu %s", xpmu_version());
	uname(&machine);
	xpmu_set_reason(run->host, "%s", machine.nodename);
	xpmu_set_reason(run->kernel, "%s", machine.release);
	xpmu_set_reason(run->architecture, "%s", machine.machine);
	run->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	return fclose(out) ? xpmu_no_memory() : 0;
}

void capture_run_set_start(struct capture_run *run, __u64 start_ns)
{
	run->start_ns = start_ns;
	run->started_s = time(NULL) - (xpmu_clock_ns() - start_ns) / XPMU_NS_PER_S;
}

const char *capture_run_started(const struct capture_run *run, char text[XPMU_NAME_SIZE])
{
	time_t started = (time_t)run->started_s;
	struct tm parts = {};

	gmtime_r(&started, &parts);
	strftime(text, XPMU_NAME_SIZE, "%Y-%m-%d %H:%M:%S UTC", &parts);
	return text;
}

void capture_run_free(struct capture_run *run)
{
	free(run->command);
	free(run->metric_names);
	free(run->metrics);
	*run = (struct capture_run){};
}

int capture_create_tables(struct capture_file *file, const struct capture_table *const *tables)
{
	char sql[128];
	int error;

	snprintf(sql, sizeof(sql), "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
		 CAPTURE_APPLICATION_ID, CAPTURE_VERSION);
	error = capture_file_execute(file, sql) ?: capture_table_create(file, &capture_run_table);
	error = error ?: capture_table_create(file, &capture_ending_table);
	for (; !error && *tables; tables++)
		error = capture_table_create(file, *tables);
	return error;
}

int capture_write_ending(struct capture_file *file, const struct capture_ending *ending)
{
	int error = capture_file_fold(file);
	__u64 count = 0;

	/* A view takes no page of its own, which a full disk might not have. */
	if (!error && ending->was_stopped)
		error = capture_file_execute(file, "CREATE VIEW stopped AS SELECT 1");
	return error ?: capture_table_append(file, &capture_ending_table, &count, ending);
}

static int read_any_run(struct capture_file *file, struct capture_run *run)
{
	return capture_table_read(file, &capture_run_table, run, 1, sizeof(*run));
}

int capture_read_run(struct capture_file *file, const char *kind, struct capture_run *run)
{
	int error = read_any_run(file, run);

	if (error)
		return error;
	if (strcmp(run->kind, kind) != 0)
		return xpmu_fail(-ENOTSUP, "%s: it is a capture of %s, not of %s", file->path,
				 run->kind, kind);
	capture_make_printable(run->command);
	capture_make_printable(run->metric_names);
	return 0;
}

int capture_read_ending(struct capture_file *file, struct capture_ending *ending)
{
	struct capture_rows rows;
	int error = capture_rows_begin_reading(&rows, file, &capture_ending_table);

	if (!error && rows.count)
		error = capture_rows_read(&rows, ending) ?:
				capture_file_has(file, "stopped", &ending->was_stopped);
	else
		xpmu_set_reason(ending->failure, "the recorder was killed, or is still running");
	capture_rows_end(&rows);
	return error ?: rows.count > 0;
}

bool capture_is_whole_run(const struct capture_run *run, const struct capture_ending *ending)
{
	return run->command[0] && !ending->failure[0] && !ending->was_stopped &&
	       (!strcmp(run->target, CAPTURE_TARGET_COMMAND) ||
		!strcmp(run->target, CAPTURE_TARGET_ALL));
}

int capture_peek_kind(const char *path, char kind[XPMU_NAME_SIZE])
{
	struct capture_file *file = NULL;
	struct capture_run run = {};
	int error = capture_file_open(path, &file) ?: read_any_run(file, &run);

	memcpy(kind, run.kind, sizeof(run.kind));
	capture_run_free(&run);
	capture_file_close(file);
	return error;
}
