/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which programs and which of their modules are hooked. docs/attaching.md has the rules. */
#ifndef XPMU_HOOKS_CHOICE_H
#define XPMU_HOOKS_CHOICE_H

#include <limits.h>

#include "hooks.h"
#include "proc.h"

#define PROGRAM_MAX_FOLDERS 16

/* What a process is to the user. */
enum program_role {
	ROLE_DESCENDANT,
	/* What was named on the command line has given way to it. */
	ROLE_SUCCESSOR,
	ROLE_COMMAND,
	ROLE_ATTACHED,
};

/**
 * struct program - what an address space runs
 * @path: of its executable, or just its name if that may not be known.
 * @folders: where it keeps its own libraries.
 * @nr_folders: how many.
 */
struct program {
	char path[PATH_MAX];
	struct stat folders[PROGRAM_MAX_FOLDERS];
	size_t nr_folders;
};

void program_identify(struct program *program, pid_t tid);

/* Gives the path that exec was given, and its address there; or returns 0. */
__u64 program_exec_path(pid_t tid, char path[PATH_MAX]);

/* Whether that path leads to the executable, and not to a script. */
bool program_was_named(pid_t tid, const char *exec_path);

bool program_is_wine(const struct program *program);

/* Whether it does nothing but run another command, as env does. */
bool program_is_wrapper(const struct program *program);

/* The role of the command that a process with @role has just become. */
enum program_role program_role_after_exec(const struct program *program, enum program_role role);

bool program_is_chosen(const struct program *program, const struct hooks_options *options,
		       pid_t tid, enum program_role role);

/* @search_path is the executable's RUNPATH, or NULL. */
void program_find_folders(struct program *program, pid_t tid, const char *search_path);

bool program_module_is_chosen(const struct program *program, const struct hooks_options *options,
			      pid_t tid, const char *path);

#endif
