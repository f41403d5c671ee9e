// SPDX-License-Identifier: GPL-2.0-or-later
/* What frame analysis is told by other programs. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "fuzz.h"
#include "userspace/frames/analysis.h"
#include "userspace/frames/watch.h"
#include "userspace/gl/outline.h"

#define MAX_MESSAGES 64

void fuzz_outline(const __u8 *data, size_t size)
{
	FILE *lines = fopen(write_file("dump", data, size), "re");
	struct gl_outline outline = {};

	assert(lines && !gl_outline_read(lines, &outline));
	assert(outline.end < GL_NR_ENDS && outline.nr_frames <= size);
	free(outline.frames);
	fclose(lines);
}

static void say(struct frames_live *live, int fd, struct frames_header header, const void *content,
		size_t size)
{
	send(fd, &header, sizeof(header), MSG_NOSIGNAL | MSG_DONTWAIT);
	send(fd, content, size, MSG_NOSIGNAL | MSG_DONTWAIT);
	succeeds(frames_live_serve(live));
}

/* To the socket that @live has just opened. */
static int greet(struct frames_live *live, const struct frames_command *command)
{
	const char *name = frames_command_get(command, FRAMES_ENVIRONMENT);
	struct frames_hello hello = { .protocol = FRAMES_PROTOCOL, .program = "fuzz" };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	size_t length = strcspn(name, ":");

	memcpy(address.sun_path + 1, name, length);
	memcpy(hello.secret, name + length + 1, sizeof(hello.secret));
	assert(!connect(fd, (struct sockaddr *)&address,
			offsetof(struct sockaddr_un, sun_path) + 1 + length));
	say(live, fd, (struct frames_header){ FRAMES_SAY_HELLO, sizeof(hello) }, &hello,
	    sizeof(hello));
	assert(live->nr_connected == 1);
	return fd;
}

/* A type, a size in words, and how many words follow. Past 127, a type's header lies of the size. */
static void say_next(struct frames_live *live, int fd, struct input *input)
{
	unsigned int type = take_number(input, 1), size = take_number(input, 1) * sizeof(__u32);
	unsigned int count = take_number(input, 1);
	__u32 words[256] = {};

	for (unsigned int i = 0; i < count; i++)
		words[i] = take_value(input);
	say(live, fd, (struct frames_header){ type % 128, type < 128 ? size : take_value(input) },
	    words, size);
}

/* Whatever a live program has said, its capture must open and give a report. */
void fuzz_layer(const __u8 *data, size_t size)
{
	static struct frames_settings settings;
	struct frames_live live = { .settings = &settings };
	struct frames_command command = {};
	struct input input = { data, size };
	struct frames_capture capture;
	struct capture_run run = {};
	bool has_results, is_shown[MAX_MESSAGES];
	FILE *page;
	int fd;

	assert(settings.nr_variants || !frames_settings_load(&settings, NULL));
	settings.every = 1;
	unlink("live");
	assert(!capture_run_describe(&run, FRAMES_KIND, NULL));
	capture_run_set_start(&run, xpmu_clock_ns());
	assert(!frames_store_create("live", true, &run, &live.store));
	frames_settings_store(&settings, live.store, true, NULL);
	assert(!frames_live_open(&live, &command));
	fd = greet(&live, &command);
	for (int i = 0; input.size && i < MAX_MESSAGES; i++)
		say_next(&live, fd, &input);
	close(fd);
	succeeds(frames_live_serve(&live));
	frames_live_close(&live);
	has_results = frames_store_has_results(live.store);
	assert(!has_results || !frames_store_finish(live.store, 0, NULL));
	frames_store_close(live.store);

	if (has_results) {
		page = fopen("/dev/null", "we");
		memset(is_shown, true, sizeof(is_shown));
		assert(!frames_capture_read(&capture, "live"));
		assert(!frames_write_html(&capture, &settings, is_shown, page));
		frames_capture_free(&capture);
		fclose(page);
	}
	capture_run_free(&run);
	frames_command_free(&command);
}
