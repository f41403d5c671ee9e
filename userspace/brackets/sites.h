/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps probes on the functions that patterns name, in the files that a process and its descendants
 * have mapped. Errors are as in libxpmu.
 */
#ifndef XPMU_BRACKETS_SITES_H
#define XPMU_BRACKETS_SITES_H

#include "probes.h"

#define SITES_MAX_PATTERNS 64

/* @is_found: it has named a function, whether or not that could be probed. */
struct sites_pattern {
	char *text;
	bool is_found;
};

/**
 * struct sites - zero it, and set the first three
 * @root: the process.
 * @columns: what probes read.
 * @warn: is told of functions that cannot be probed.
 * @probes: NULL until the first pattern; stored with release.
 * @patterns: "FUNCTION" or "MODULE:FUNCTION", or no text where there is none.
 * @files: private.
 * @mapped_files: the same.
 * @functions: those that have probes.
 * @retired: those that no pattern names any more, until sites_clear_retired().
 */
struct sites {
	pid_t root;
	const struct bracket_columns *columns;
	void (*warn)(const char *message);
	struct probes *probes;
	struct sites_pattern patterns[SITES_MAX_PATTERNS];
	struct sites_file *files;
	struct sites_file *mapped_files;
	struct sites_function *functions;
	struct sites_function *retired;
};

/* @patterns has a bit for each that names it. @number is that of probes_attach(). */
struct sites_function {
	struct sites_function *prev, *next;
	const struct sites_file *file;
	size_t index;
	__u64 patterns;
	int number;
	char *name;
	const char *module;
};

/* Returns the pattern's index. Nothing is probed until the next scan. */
int sites_add(struct sites *sites, const char *pattern);
int sites_remove(struct sites *sites, const char *pattern);

/* Takes out the probes that sites_remove() left. It is slow, and may run beside the scans. */
void sites_clear_retired(struct sites *sites);

/* These go on past a function that cannot be probed, and return the last such failure. */
int sites_scan_family(struct sites *sites);
int sites_scan_process(struct sites *sites, pid_t pid);
int sites_scan_file(struct sites *sites, const char *path);

void sites_free(struct sites *sites);

#endif
