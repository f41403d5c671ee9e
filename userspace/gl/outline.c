// SPDX-License-Identifier: GPL-2.0-or-later
#include "outline.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "userspace/frames/command.h"

#define MARK "glFrameTerminatorGREMEDY"
#define CALLS                                                                                    \
	"^(glXSwapBuffers(MscOML)?|eglSwapBuffers(WithDamage(EXT|KHR))?|wglSwap(Layer)?Buffers|" \
	"CGLFlushDrawable|glFinish|glReadPixels|glFlush|(egl|glX)Make(Context)?Current|"         \
	"glXChoose(Visual|FBConfig)|eglChooseConfig|glStringMarkerGREMEDY|" MARK ")$"

static struct {
	char path[PATH_MAX];
	struct gl_outline outline;
} known;

/* Gives a stream of lines such as "12 @0 glFinish()". */
static int list_calls(const char *path, FILE **lines)
{
	static const char *const words[] = { "apitrace",	"dump",
					     "--color=never",	"--thread-ids",
					     ("--grep=" CALLS), "--" };
	char reason[XPMU_TEXT_SIZE];
	struct frames_command command;
	struct frames_tool tool;
	int error, fd;

	frames_command_init(&command);
	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		frames_command_add(&command, "%s", words[i]);
	frames_command_add(&command, "%s", path);
	error = frames_need_tool("apitrace", "apitrace") ?: frames_tool_start(&tool, &command);
	frames_command_free(&command);
	if (error)
		return error;
	fd = fcntl(tool.log_fd, F_DUPFD_CLOEXEC, 0);
	if (!frames_tool_complete(&tool, reason))
		error = frames_is_interrupted() ?
				xpmu_fail(-EINTR, "it was interrupted") :
				xpmu_fail(-EINVAL, "cannot read %s: apitrace %s", path, reason);
	*lines = error ? NULL : fdopen(fd, "r");
	if (!*lines)
		close(fd);
	return *lines ? 0 : error ?: xpmu_no_memory();
}

/* From the layer's marker or, in other traces, from what the program asked for last. */
static void find_samples(const char *call, struct gl_outline *outline, bool *is_certain)
{
	const char *marker = strstr(call, GL_SAMPLES_MARKER), *wish = strstr(call, "_SAMPLES");

	if (marker) {
		outline->samples = strtoul(marker + strlen(GL_SAMPLES_MARKER), NULL, 10);
		*is_certain = true;
	} else if (!*is_certain && strstr(call, "Choose")) {
		outline->samples = wish ? strtoul(wish + strcspn(wish, " "), NULL, 10) : 0;
	}
}

/* Returns the function's name and what follows it, or "" if the line is no whole call. */
static const char *parse(const char *line, __u64 *number, struct gl_outline *outline)
{
	char *rest;

	*number = strtoull(line, &rest, 10);
	if (rest == line || strncmp(rest, " @", 2) != 0 || strstr(rest, "// incomplete"))
		return "";
	outline->has_threads |= strtoul(rest + 2, &rest, 16) > 0;
	rest += strspn(rest, " ");
	outline->uses_egl |= !strncmp(rest, "egl", 3);
	return rest;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static enum gl_frame_end kind_of(const char *call)
{
	if (memmem(call, strcspn(call, "("), "Swap", 4) || starts_with(call, "CGL"))
		return GL_END_SWAP;
	for (enum gl_frame_end end = GL_END_FINISH; end < GL_NR_ENDS; end++) {
		if (starts_with(call, gl_frame_end_name(end)))
			return end;
	}
	return GL_NR_ENDS;
}

int gl_outline_read(FILE *lines, struct gl_outline *outline)
{
	unsigned long counts[GL_NR_ENDS + 1] = {};
	bool has_samples = false;
	char *line = NULL;
	size_t size = 0;
	__u64 number;

	for (rewind(lines); getline(&line, &size, lines) > 0;)
		counts[kind_of(parse(line, &number, outline))]++;
	outline->end = gl_frame_end_choose(counts);
	outline->frames = calloc(counts[outline->end] + 1, sizeof(*outline->frames));
	for (rewind(lines); outline->frames && getline(&line, &size, lines) > 0;) {
		const char *call = parse(line, &number, outline);
		struct gl_outline_frame *next = &outline->frames[outline->nr_frames];

		find_samples(call, outline, &has_samples);
		if (kind_of(call) == outline->end) {
			*next = (struct gl_outline_frame){ number, outline->end == GL_END_SWAP };
			outline->nr_frames++;
		} else if (starts_with(call, MARK) && outline->nr_frames && !next[-1].is_marked) {
			next[-1] = (struct gl_outline_frame){ number, true };
		}
	}
	free(line);
	return outline->frames ? 0 : xpmu_no_memory();
}

int gl_outline_of(const char *path, const struct gl_outline **outline)
{
	FILE *lines;
	int error;

	*outline = &known.outline;
	if (known.outline.frames && !strcmp(path, known.path))
		return 0;
	free(known.outline.frames);
	known.outline = (struct gl_outline){};
	snprintf(known.path, sizeof(known.path), "%s", path);
	error = list_calls(path, &lines);
	if (error)
		return error;
	error = gl_outline_read(lines, &known.outline);
	fclose(lines);
	return error;
}
