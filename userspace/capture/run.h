/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every kind of capture has: its `run` row, and its `ending`. Errors are as in libxpmu. */
#ifndef XPMU_CAPTURE_RUN_H
#define XPMU_CAPTURE_RUN_H

#include <stdio.h>

#include "schema.h"

/* The values of run.target. */
#define CAPTURE_TARGET_COMMAND "the command"
#define CAPTURE_TARGET_ALL "all tasks"
#define CAPTURE_TARGET_PROCESS "process %d"

/* Prints @word so that a shell takes it as one, and as it is. */
void capture_print_word(FILE *out, const char *word);

/* Fills in the kind, the writer, the machine and the command. @argv may be NULL. */
int capture_run_describe(struct capture_run *run, const char *kind, char *const *argv);

/* Sets the start to the moment @start_ns of CLOCK_MONOTONIC. */
void capture_run_set_start(struct capture_run *run, __u64 start_ns);

/* The date and time of the start, in UTC. Returns @text. */
const char *capture_run_started(const struct capture_run *run, char text[XPMU_NAME_SIZE]);

void capture_run_free(struct capture_run *run);

/* Starts a new file's first transaction, and creates `run`, `ending` and @tables, up to a NULL. */
int capture_create_tables(struct capture_file *file, const struct capture_table *const *tables);

/* Makes the file whole and plain. */
int capture_write_ending(struct capture_file *file, const struct capture_ending *ending);

/* Reads `run`, and refuses a capture that is not of @kind. */
int capture_read_run(struct capture_file *file, const char *kind, struct capture_run *run);

/* Returns 1; or 0 if there is none, with a failure that says so. */
int capture_read_ending(struct capture_file *file, struct capture_ending *ending);

/* Whether it covers a command from its start to its own end, and so a fixed amount of work. */
bool capture_is_whole_run(const struct capture_run *run, const struct capture_ending *ending);

int capture_peek_kind(const char *path, char kind[XPMU_NAME_SIZE]);

#endif
