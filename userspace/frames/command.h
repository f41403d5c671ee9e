/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting what a back end has described. */
#ifndef XPMU_FRAMES_COMMAND_H
#define XPMU_FRAMES_COMMAND_H

#include <xpmu.h>

#include "backend.h"

/* The environment as exec takes it, or NULL. Free it; its strings are @command's. */
char **frames_command_environment(const struct frames_command *command);

/* A tool that runs in a process group of its own, and prints into @log_fd. */
struct frames_tool {
	pid_t pid;
	int log_fd;
};

int frames_tool_start(struct frames_tool *tool, const struct frames_command *command);

/*
 * Waits for its end, after killing it if @kill_it. Returns whether it succeeded; @words say how it
 * ended, and what it printed last.
 */
bool frames_tool_finish(struct frames_tool *tool, bool kill_it, char words[XPMU_TEXT_SIZE]);

#endif
