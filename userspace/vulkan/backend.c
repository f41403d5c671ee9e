// SPDX-License-Identifier: GPL-2.0-or-later
/* Frame analysis through xpmu's Vulkan layer, with gfxreconstruct as tracer and replayer. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "gfxr.h"
#include "userspace/frames/backend.h"

#define LAYER "VK_LAYER_XPMU_frames"
#define TRACER_LAYER "VK_LAYER_LUNARG_gfxreconstruct"
#define REPLAYER "gfxrecon-replay"
#define PACKAGE "gfxreconstruct"

static bool recognise(const unsigned char *head, size_t size)
{
	return size >= strlen(GFXR_MAGIC) && !memcmp(head, GFXR_MAGIC, strlen(GFXR_MAGIC));
}

/* Nearest to the program, so that the user's layers check and show what xpmu's does. */
static int load_layer(struct frames_command *command)
{
	char folder[PATH_MAX];
	int error = frames_find_file("vulkan", folder);

	if (error)
		return error;
	if (strchr(folder, ':'))
		return xpmu_fail(-EINVAL, "Vulkan's loader cannot use %s, which has a colon",
				 folder);
	/* The first replaces the system's folders, and makes the loader ignore the second. */
	frames_command_prepend(command,
			       frames_command_get(command, "VK_LAYER_PATH") ? "VK_LAYER_PATH" :
									      "VK_ADD_LAYER_PATH",
			       folder);
	frames_command_prepend(command, "VK_INSTANCE_LAYERS", LAYER);
	return 0;
}

/* gfxreconstruct counts from 1. It closes the file after the last frame. */
static void trim(struct frames_command *command, __u32 first_frame, __u32 last_frame)
{
	char range[32];

	snprintf(range, sizeof(range), "%llu-%llu", first_frame + 1ULL, last_frame + 1ULL);
	frames_command_set(command, "GFXRECON_CAPTURE_FRAMES", range);
}

static int trace(struct frames_command *command, const char *folder, __u32 last_frame)
{
	char path[PATH_MAX];
	int error = frames_need_tool(REPLAYER, PACKAGE);

	if (error)
		return error;
	snprintf(path, sizeof(path), "%s/vulkan.gfxr", folder);
	frames_command_prepend(command, "VK_INSTANCE_LAYERS", TRACER_LAYER);
	frames_command_set(command, "GFXRECON_CAPTURE_FILE", path);
	frames_command_set(command, "GFXRECON_CAPTURE_FILE_TIMESTAMP", "true");
	frames_command_set(command, "GFXRECON_CAPTURE_TRIGGER", NULL);
	/* Anything less grave goes to the program's standard output. */
	if (!frames_command_get(command, "GFXRECON_LOG_LEVEL"))
		frames_command_set(command, "GFXRECON_LOG_LEVEL", "error");
	trim(command, 0, last_frame);
	return load_layer(command);
}

/* A file tells only when it was begun. Of several, the program's is the one that got furthest. */
static int find_trace(const char *folder, pid_t pid, const char *program, char path[PATH_MAX])
{
	DIR *listing = opendir(folder);
	struct dirent *entry;
	__u32 most = 0;

	if (!listing)
		return xpmu_fail(-EIO, "cannot read %s: %m", folder);
	while ((entry = readdir(listing))) {
		char candidate[PATH_MAX];
		__u32 count;

		snprintf(candidate, sizeof(candidate), "%s/%s", folder, entry->d_name);
		if (!gfxr_count_frames(candidate, -1, &count) && count > most) {
			most = count;
			memcpy(path, candidate, sizeof(candidate));
		}
	}
	closedir(listing);
	if (most)
		return 0;
	return xpmu_fail(
		-ENODATA,
		"gfxreconstruct captured no frame of %s (process %d): it ended before the first one wanted, or it is a 32-bit program and gfxreconstruct:i386 is missing",
		program, pid);
}

static int prepare(struct frames_job *job)
{
	char marked[PATH_MAX];
	int error = frames_need_tool(REPLAYER, PACKAGE);

	snprintf(marked, sizeof(marked), "%s/frame.gfxr", job->folder);
	error = error ?: gfxr_mark_frame(job->trace, job->frame, marked);
	if (!error)
		memcpy(job->trace, marked, sizeof(marked));
	return error;
}

static int replay(struct frames_command *command, const struct frames_job *job)
{
	frames_command_add(command, REPLAYER);
	frames_command_add(command, "--log-level");
	frames_command_add(command, "error");
	frames_command_add(command, "%s", job->trace);
	return load_layer(command);
}

const struct frames_backend frames_vulkan_backend = {
	.name = "vulkan",
	.recognise = recognise,
	.live = load_layer,
	.trace = trace,
	.trim = trim,
	.find_trace = find_trace,
	.count_frames = gfxr_count_frames,
	.prepare = prepare,
	.replay = replay,
};
