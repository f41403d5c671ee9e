// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static const char usage[] =
	"usage: gl_scene [OPTION...] SCENE\n"
	"  --window glx|egl|pbuffer|surfaceless   the last two need no X, and never swap\n"
	"  --api gl|core|es                       core and es need EGL\n"
	"  --load symbol|proc     by symbol (dlsym; in gl_scene_linked, the linker) or GetProcAddress\n"
	"  --size PIXELS, --frames N, --work N    --work multiplies the scene's main cost\n"
	"  --slow DRAW, --percent N               in 'many', that draw does N% (25) more work\n"
	"  --samples N            of the window\n"
	"  --checksums            print each frame's CRC-32, of its RGB bytes from the top row down\n"
	"  --leave-error          leave a GL error pending while drawing, and expect it after\n"
	"  --quit                 end by _exit()\n"
	"The program fails if it meets a GL error or finds its state changed.";

struct scene_options options = {
	.window = "glx",
	.api = "gl",
	.load = "symbol",
	.size = 128,
	.frames = 8,
	.work = 1,
	.slow_draw = -1,
	.slow_percent = 25,
};

static const struct scene *parse(int argc, char **argv)
{
	static const struct option known[] = {
		{ "window", 1, NULL, 'w' },
		{ "api", 1, NULL, 'a' },
		{ "load", 1, NULL, 'l' },
		{ "size", 1, NULL, 's' },
		{ "frames", 1, NULL, 'f' },
		{ "work", 1, NULL, 'k' },
		{ "slow", 1, NULL, 'd' },
		{ "percent", 1, NULL, 'p' },
		{ "samples", 1, NULL, 'm' },
		{ "checksums", 0, NULL, 'c' },
		{ "leave-error", 0, NULL, 'e' },
		{ "quit", 0, NULL, 'q' },
		{},
	};
	const char **words[] = { &options.window, &options.api, &options.load };
	int *numbers[] = { &options.size,      &options.frames,	      &options.work,
			   &options.slow_draw, &options.slow_percent, &options.samples };
	int option, index;

	while ((option = getopt_long(argc, argv, "", known, &index)) != -1) {
		if (option == '?')
			errx(2, "%s", usage);
		else if (option == 'c')
			options.checksums = true;
		else if (option == 'e')
			options.leave_error = true;
		else if (option == 'q')
			options.quits = true;
		else if (index < 3)
			*words[index] = optarg;
		else
			*numbers[index - 3] = strtol(optarg, NULL, 10);
	}
	for (const struct scene *scene = scenes; optind < argc && scene->name; scene++)
		if (!strcmp(scene->name, argv[optind]))
			return scene;
	errx(2, "%s", usage);
}

static void print_checksum(void)
{
	unsigned char *pixels = malloc((size_t)options.size * options.size * 4);
	uLong crc = 0;

	gl.ReadPixels(0, 0, options.size, options.size, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	for (int y = options.size; y--;)
		for (int x = 0; x < options.size; x++)
			crc = crc32(crc, pixels + 4 * (y * options.size + x), 3);
	printf("%lu\n", crc);
	fflush(stdout);
	free(pixels);
}

/* As the static objects of a C++ program do. */
static void call_gl_late(void)
{
	if (gl.Enable)
		gl.Enable(GL_DITHER);
}

int main(int argc, char **argv)
{
	const struct scene *scene = parse(argc, argv);

	if (!strcmp(scene->name, "fixed"))
		atexit(call_gl_late);
	window_open();
	scenes_start();
	if (scene->prepare)
		scene->prepare();
	for (int frame = 0; frame < options.frames; frame++) {
		GLenum error;

		if (options.leave_error)
			gl.Enable(0);
		gl.Clear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
		scene->draw(frame);
		if (options.checksums)
			print_checksum();
		window_end_frame();
		if (options.leave_error && gl.GetError() != GL_INVALID_ENUM)
			errx(1, "frame %d: the pending error was lost", frame);
		error = gl.GetError();
		if (error)
			errx(1, "frame %d: GL error %#x", frame, error);
	}
	if (options.quits)
		_exit(0);
	return 0;
}
