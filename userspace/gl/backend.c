// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces and replays with apitrace. Its replayer repeats only a trace's last frame, so the trace is
 * cut after the frame that is wanted. It knows only frames that end in a swap or in a mark, which the
 * layer adds as it traces. Any other is cut out into a file of its own, and given many times over.
 */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "injected/traces.h"
#include "outline.h"
#include "userspace/frames/backend.h"

/* More than a plan has passes, and well within the limit on a command line. */
#define NR_REPEATS 10000

/* Each program's loader fills this in, and so finds the layer of its own size. */
#ifdef __x86_64__
#define PLATFORM_FOLDER "gl/${PLATFORM}/"
#else
#define PLATFORM_FOLDER ""
#endif

static bool recognise(const unsigned char *head, size_t size)
{
	/* Snappy and gzip. Brotli has no signature. */
	return size >= 2 && (!memcmp(head, "at", 2) || !memcmp(head, "\x1f\x8b", 2));
}

static int preload(struct frames_command *command, const char *name)
{
	char path[PATH_MAX], pattern[2 * PATH_MAX];
	int error = frames_find_file(name, path);

	if (error)
		return error;
	if (strpbrk(path, " :"))
		return xpmu_fail(-EINVAL, "cannot preload %s, whose path has a space or a colon",
				 path);
	snprintf(pattern, sizeof(pattern), "%s/" PLATFORM_FOLDER "%s", dirname(path), name);
	frames_command_prepend(command, "LD_PRELOAD", pattern);
	return 0;
}

static int live(struct frames_command *command)
{
	return preload(command, "libxpmu-gl.so");
}

static int trace(struct frames_command *command, const char *folder, __u32 last_frame)
{
	(void)last_frame;
	frames_command_set(command, GL_TRACE_FOLDER_ENVIRONMENT, folder);
	return frames_need_tool("apitrace", "apitrace") ?: preload(command, "libxpmu-gl-trace.so");
}

/* A program may try one window system, and then draw with the other. */
static int find_trace(const char *folder, pid_t pid, const char *program, char path[PATH_MAX])
{
	static const char *const systems[] = { "glx", "egl" };
	off_t largest = 0;

	for (int i = 0; i < 2; i++) {
		char candidate[PATH_MAX];
		struct stat status;

		snprintf(candidate, sizeof(candidate), "%s/%d-%s.trace", folder, pid, systems[i]);
		if (!stat(candidate, &status) && status.st_size > largest) {
			largest = status.st_size;
			memcpy(path, candidate, sizeof(candidate));
		}
	}
	return largest ?
		       0 :
		       xpmu_fail(
			       -ENOENT,
			       "apitrace wrote no trace of %s; it needs the package apitrace-tracers, or apitrace-tracers:i386 if it is a 32-bit program",
			       program);
}

static int count_frames(const char *path, __u32 enough, __u32 *count)
{
	const struct gl_outline *outline;
	int error = gl_outline_of(path, &outline);

	(void)enough;
	if (!error)
		*count = outline->nr_frames;
	return error;
}

static int cut(const struct frames_job *job, __u64 first_call, __u64 last_call, const char *name)
{
	struct frames_command command;
	int error;

	frames_command_init(&command);
	frames_command_add(&command, "apitrace");
	frames_command_add(&command, "trim");
	frames_command_add(&command, "--calls=%llu-%llu", first_call, last_call);
	frames_command_add(&command, "--output=%s/%s", job->folder, name);
	frames_command_add(&command, "--");
	frames_command_add(&command, "%s", job->trace);
	error = frames_command_run(&command);
	frames_command_free(&command);
	return error;
}

static int prepare(struct frames_job *job)
{
	const struct gl_outline *outline;
	int error = gl_outline_of(job->trace, &outline);
	__u64 first, last;

	if (error)
		return error;
	if (job->frame >= outline->nr_frames)
		return xpmu_fail(-ERANGE, "there is no frame %u in a trace of %zu frames",
				 job->frame, outline->nr_frames);
	first = job->frame ? outline->frames[job->frame - 1].last_call + 1 : 0;
	last = outline->frames[job->frame].last_call;
	if (outline->frames[job->frame].is_marked)
		return cut(job, 0, last, "start");
	/* The replayer has a glFinish() of its own at the end of each file. */
	last -= outline->end == GL_END_FINISH;
	return cut(job, 0, last, "start") ?: cut(job, first, last, "frame");
}

static bool has(const struct frames_command *command, const char *name)
{
	const char *value = frames_command_get(command, name);

	return value && *value;
}

static void set_default(struct frames_command *command, const char *name, const char *value)
{
	if (!has(command, name))
		frames_command_set(command, name, value);
}

static int replay(struct frames_command *command, const struct frames_job *job)
{
	const char *platform = has(command, "WAYLAND_DISPLAY") ? "wayland" : "surfaceless_egl";
	const struct gl_outline *outline;
	int error = gl_outline_of(job->trace, &outline);
	const char *replayer;
	bool loops;

	if (error)
		return error;
	loops = outline->frames[job->frame].is_marked;
	/* Its threads end with each file. */
	frames_command_set(command, GL_ONE_PLAY_ENVIRONMENT,
			   !loops && outline->has_threads ? "1" : NULL);
	/* Without X, eglretrace plays GLX traces too. */
	replayer = has(command, "DISPLAY") && !outline->uses_egl ? "glretrace" : "eglretrace";
	set_default(command, "WAFFLE_PLATFORM", has(command, "DISPLAY") ? "x11_egl" : platform);
	/* Mesa's and NVIDIA's ways of not waiting for the screen. */
	set_default(command, "vblank_mode", "0");
	set_default(command, "__GL_SYNC_TO_VBLANK", "0");
	frames_command_set(command, GL_FRAME_END_ENVIRONMENT, gl_frame_end_name(outline->end));
	frames_command_add(command, "%s", replayer);
	frames_command_add(command, "--benchmark");
	if (outline->samples > 1) {
		char samples[24];

		snprintf(samples, sizeof(samples), "%lu", outline->samples);
		frames_command_add(command, "--samples=%s", samples);
		frames_command_set(command, GL_SAMPLES_ENVIRONMENT, samples);
	}
	if (loops)
		frames_command_add(command, "--loop=-1");
	frames_command_add(command, "%s/start", job->folder);
	for (int i = 0; !loops && i < NR_REPEATS; i++)
		frames_command_add(command, "%s/frame", job->folder);
	return frames_need_tool(replayer, "apitrace") ?: live(command);
}

const struct frames_backend frames_gl_backend = {
	.name = "gl",
	.draw_cost_ns = 1500,
	.recognise = recognise,
	.live = live,
	.trace = trace,
	.find_trace = find_trace,
	.count_frames = count_frames,
	.prepare = prepare,
	.replay = replay,
};
