/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting what a back end has described. */
#ifndef XPMU_FRAMES_COMMAND_H
#define XPMU_FRAMES_COMMAND_H

#include <xpmu.h>

#include "backend.h"

/* The environment as exec takes it, or NULL. Free it; its strings are @command's. */
char **frames_command_environment(const struct frames_command *command);

/* Copies from an envz vector the variables that choose a display, a GPU or a driver's settings. */
void frames_command_adopt(struct frames_command *command, const char *environment, size_t size);

/* How often a wait looks for signals. */
#define FRAMES_TICK_MS 100

/* Whether a signal that asks for the end is pending. The caller keeps those blocked. */
bool frames_is_interrupted(void);

/* A new private folder in @parent, or in the usual place if that is NULL. */
int frames_make_folder(const char *parent, char path[PATH_MAX]);
void frames_remove_folder(const char *path);

/* A tool that runs in a process group of its own, and prints into @log_fd. */
struct frames_tool {
	pid_t pid;
	int log_fd;
};

int frames_tool_start(struct frames_tool *tool, const struct frames_command *command);

/* Returns whether it has ended within @patience_ns. */
bool frames_tool_wait(const struct frames_tool *tool, __u64 patience_ns);

/*
 * Waits for its end, after killing it if @kill_it. Returns whether it succeeded; @words say how it
 * ended, and what it printed last.
 */
bool frames_tool_finish(struct frames_tool *tool, bool kill_it, char words[XPMU_TEXT_SIZE]);

/* The same, but it is killed only if this process is interrupted. */
bool frames_tool_complete(struct frames_tool *tool, char words[XPMU_TEXT_SIZE]);

#endif
