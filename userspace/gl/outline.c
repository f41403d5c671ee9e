// SPDX-License-Identifier: GPL-2.0-or-later
#include "outline.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "userspace/frames/command.h"

#define CALLS                                                                                    \
	"^(glXSwapBuffers(MscOML)?|eglSwapBuffers(WithDamage(EXT|KHR))?|wglSwap(Layer)?Buffers|" \
	"CGLFlushDrawable|glFinish|glReadPixels|glFlush|eglMakeCurrent)$"

static struct {
	char path[PATH_MAX];
	struct gl_outline outline;
} known;

/* Gives a stream of lines such as "12 glFinish()". */
static int list_calls(const char *path, FILE **lines)
{
	static const char *const words[] = { "apitrace",	"dump",
					     "--color=never",	"--arg-names=no",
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
	if (!frames_tool_finish(&tool, false, reason))
		error = xpmu_fail(-EINVAL, "cannot read %s: apitrace %s", path, reason);
	*lines = error ? NULL : fdopen(fd, "r");
	if (!*lines)
		close(fd);
	return *lines ? 0 : error ?: xpmu_no_memory();
}

/* GL_NR_ENDS if the line is no call that could end a frame. */
static enum gl_frame_end parse(const char *line, __u64 *number, bool *uses_egl)
{
	char *name;

	*number = strtoull(line, &name, 10);
	if (name == line || *name++ != ' ' || strstr(name, "// incomplete"))
		return GL_NR_ENDS;
	*uses_egl |= !strncmp(name, "egl", 3);
	if (strstr(name, "Swap") || !strncmp(name, "CGL", 3))
		return GL_END_SWAP;
	for (enum gl_frame_end end = GL_END_FINISH; end < GL_NR_ENDS; end++) {
		if (!strncmp(name, gl_frame_end_name(end), strlen(gl_frame_end_name(end))))
			return end;
	}
	return GL_NR_ENDS;
}

static int read_outline(FILE *lines, struct gl_outline *outline)
{
	unsigned long counts[GL_NR_ENDS + 1] = {};
	char *line = NULL;
	size_t size = 0;
	__u64 number;

	for (rewind(lines); getline(&line, &size, lines) > 0;)
		counts[parse(line, &number, &outline->uses_egl)]++;
	outline->end = gl_frame_end_choose(counts);
	outline->ends = calloc(counts[outline->end] + 1, sizeof(*outline->ends));
	for (rewind(lines); outline->ends && getline(&line, &size, lines) > 0;) {
		if (parse(line, &number, &outline->uses_egl) == outline->end)
			outline->ends[outline->nr_frames++] = number;
	}
	free(line);
	return outline->ends ? 0 : xpmu_no_memory();
}

int gl_outline_of(const char *path, const struct gl_outline **outline)
{
	FILE *lines;
	int error;

	*outline = &known.outline;
	if (known.outline.ends && !strcmp(path, known.path))
		return 0;
	free(known.outline.ends);
	known.outline = (struct gl_outline){};
	snprintf(known.path, sizeof(known.path), "%s", path);
	error = list_calls(path, &lines);
	if (error)
		return error;
	error = read_outline(lines, &known.outline);
	fclose(lines);
	return error;
}
