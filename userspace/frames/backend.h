/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What frame analysis needs of a graphics API: how to load its layer, and how to run its tracer and
 * its replayer. A back end only describes commands; xpmu starts, watches and ends them, and sets
 * FRAMES_ENVIRONMENT. Errors are as in libxpmu.
 */
#ifndef XPMU_FRAMES_BACKEND_H
#define XPMU_FRAMES_BACKEND_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "injected/protocol.h"
#include "userspace/lib/error.h"

/* An argz and an envz vector. After a failure to allocate, the calls below do nothing. */
struct frames_command {
	char *arguments;
	size_t arguments_size;
	char *environment;
	size_t environment_size;
	bool is_broken;
};

/* No arguments, and this process's environment. */
void frames_command_init(struct frames_command *command);
void frames_command_free(struct frames_command *command);

__attribute__((format(printf, 2, 3))) void frames_command_add(struct frames_command *command,
							      const char *format, ...);

/* NULL if it is not set. It lasts until the next change. */
const char *frames_command_get(const struct frames_command *command, const char *name);

/* A NULL @value removes the variable. */
void frames_command_set(struct frames_command *command, const char *name, const char *value);

/* Put @value first or last in a list with colons. */
void frames_command_prepend(struct frames_command *command, const char *name, const char *value);
void frames_command_append(struct frames_command *command, const char *name, const char *value);

/* Runs a tool to its end, with no input. If it fails, the error has the end of what it printed. */
int frames_command_run(const struct frames_command *command);

/* The full path of @name in lib/xpmu/ beside the folder of the running program. ENOENT: none. */
int frames_find_file(const char *name, char path[PATH_MAX]);

/* ENOENT unless @name is on the PATH; the message names the Debian @package. */
int frames_need_tool(const char *name, const char *package);

/**
 * struct frames_job - one frame of a trace
 * @trace: its path, which @prepare may change to that of a file of its own.
 * @folder: is private to the job, and is removed with all that is in it.
 * @frame: counts from 0.
 * @replay_frame: what the welcome will call it. It is @frame unless @prepare changes it.
 */
struct frames_job {
	char trace[PATH_MAX];
	const char *folder;
	__u32 frame;
	__u32 replay_frame;
};

/**
 * struct frames_backend - one for each &enum frames_api
 * @name: for --api.
 * @draw_cost_ns: the most CPU time that putting a variant on a draw adds to a replay's frame.
 * @recognise: whether a file that starts with these bytes (64, unless it is shorter) is its trace.
 * @live: adds to the environment what loads the layer.
 * @trace: adds what loads both the layer and the tracer, which is to write into the empty @folder.
 *	The command has no arguments yet, and unless the user chose an API, the other back end gets
 *	it too; so this must be harmless to a program of the other API, and to wrapper scripts.
 *	When a layer has reported the end of frame @last_frame + 1, its process gets SIGTERM, and
 *	later SIGKILL. All up to @last_frame must be readable then, as it must after a normal exit.
 * @trim: after @trace, lets the tracer leave out the frames before @first_frame. The rest keep
 *	their numbers. May be NULL.
 * @find_trace: the file in @folder that the process @pid, called @program, has written.
 * @count_frames: of a trace, but it may stop at @enough. May be NULL.
 * @prepare: once for each job, before its replays. ERANGE: the trace has no such frame. May be NULL.
 * @replay: gives the arguments and environment of a replayer with the layer in it. One process
 *	repeats one frame; several of one job may be alive at once, but only one draws.
 */
struct frames_backend {
	const char *name;
	unsigned int draw_cost_ns;
	bool (*recognise)(const unsigned char *head, size_t size);
	int (*live)(struct frames_command *command);
	int (*trace)(struct frames_command *command, const char *folder, __u32 last_frame);
	void (*trim)(struct frames_command *command, __u32 first_frame, __u32 last_frame);
	int (*find_trace)(const char *folder, pid_t pid, const char *program, char path[PATH_MAX]);
	int (*count_frames)(const char *trace, __u32 enough, __u32 *count);
	int (*prepare)(struct frames_job *job);
	int (*replay)(struct frames_command *command, const struct frames_job *job);
};

extern const struct frames_backend frames_gl_backend, frames_vulkan_backend;

#endif
