// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives the layer exact orders in xpmu's place, and prints what it reports. */
#include <err.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xpmu.h>

#include "userspace/frames/injected/protocol.h"
#include "userspace/lib/array.h"
#include "userspace/vulkan/gfxr.h"

static const char usage[] =
	"usage: vk_orders live ORDER COMMAND... | vk_orders replay FILE FRAME ORDER...\n"
	"An order joins with commas: effects, stamps, isolated, draws, statistics, counters, picture, on=DRAW";

#define EFFECT_NAME(id, name) name,
static const char *const effects[] = { FRAMES_EFFECTS(EFFECT_NAME) NULL };
static const char *const timings[] = { "frame", "stamps", "isolated", NULL };
static const char *const wants[] = { "draws", "statistics", "counters", "picture", NULL };

static struct frames_welcome welcome;
static struct frames_schedule schedule = { .frames.last = -1, .every = 1 };
static char **orders, **texts;
static const char *current = "-";
static size_t nr_texts;

static int find(const char *const *names, const char *word, size_t length)
{
	for (int i = 0; names[i]; i++) {
		if (strlen(names[i]) == length && !strncmp(names[i], word, length))
			return i;
	}
	return -1;
}

static struct frames_order parse(const char *word)
{
	struct frames_order order = {};

	for (size_t length; *word; word += length + !!word[length]) {
		int index;

		length = strcspn(word, ",");
		if ((index = find(effects, word, length)) >= 0) {
			order.effects |= FRAMES_BIT(index);
		} else if ((index = find(wants, word, length)) >= 0) {
			order.wants |= 1U << index;
		} else if ((index = find(timings, word, length)) >= 0) {
			order.timing = index;
		} else if (!strncmp(word, "on=", 3) && order.draws.count < FRAMES_MAX_RANGES) {
			__u32 draw = strtoul(word + 3, NULL, 10);

			order.draws.items[order.draws.count++] =
				(struct frames_range){ draw, draw };
		} else {
			errx(2, "%s", usage);
		}
	}
	return order;
}

static const char *text(__u32 id)
{
	return id && id <= nr_texts ? texts[id - 1] : "";
}

/* As vk_scene's --probe prints it. */
static void print_picture(const struct frames_picture *picture)
{
	const unsigned char *bytes = (const void *)(picture + 1);
	__u32 size = picture->width, row = size * size / 4, hash = 2166136261U;
	const __u32 probes[] = { row + size / 4, row + size / 2 + 2, 3 * row + size / 4 };

	for (size_t i = 0; i < (size_t)3 * size * picture->height; i++)
		hash = (hash ^ bytes[i]) * 16777619U;
	printf("%s|picture|%08x", current, hash);
	for (int i = 0; i < 3 && size == picture->height; i++)
		printf(" %02x%02x%02x", bytes[3 * probes[i]], bytes[3 * probes[i] + 1],
		       bytes[3 * probes[i] + 2]);
	putchar('\n');
}

static void print_span(const struct frames_span *span)
{
	printf("%lld|%llu|%llu", span->end_ticks - span->begin_ticks, span->wall_ns, span->cpu_ns);
}

static void answer(int fd, const void *data, size_t size)
{
	if (write(fd, data, size) != (ssize_t)size)
		err(1, "cannot answer");
}

/* Returns whether to go on. */
static bool take(int fd, __u32 type, const void *data)
{
	const struct frames_value *value = data;
	const struct frames_draw *draw = data;
	const struct frames_pass *pass = data;
	struct frames_order order;
	char **slot;

	switch (type) {
	case FRAMES_SAY_HELLO:
		answer(fd, &welcome, sizeof(welcome));
		break;
	case FRAMES_SAY_DEVICE:
		answer(fd, &schedule, sizeof(schedule));
		break;
	case FRAMES_SAY_TEXT:
		slot = xpmu_append(texts, nr_texts);
		if (slot)
			*slot = strdup(data);
		break;
	case FRAMES_SAY_READY:
		if (!orders || !*orders)
			return false;
		current = *orders++;
		order = parse(current);
		answer(fd, &order, sizeof(order));
		break;
	case FRAMES_SAY_DRAW:
		printf("%s|%s|%s|%s|%s|", current,
		       draw->kind == FRAMES_RENDER_PASS ? "render pass" : "draw", text(draw->name),
		       text(draw->label), text(draw->why_not));
		print_span(&draw->span);
		puts(draw->flags & FRAMES_DRAW_UNTIMED ? "|untimed" : "");
		break;
	case FRAMES_SAY_VALUE:
		printf("%s|value|%u|%s|%g|%s\n", current, value->draw, text(value->name),
		       value->value, text(value->unit));
		break;
	case FRAMES_SAY_PICTURE:
		print_picture(data);
		break;
	case FRAMES_SAY_PASS:
		printf("%s|pass|%u|%s|%s|", current, pass->frame, text(pass->why_not),
		       text(pass->why_no_counters));
		print_span(&pass->span);
		putchar('\n');
		break;
	case FRAMES_SAY_NOTE:
	case FRAMES_SAY_FAILURE:
		printf("%s|note|%s\n", current, text(*(const __u32 *)data));
		break;
	}
	return true;
}

static void converse(int fd)
{
	FILE *file = fdopen(fd, "r");
	struct frames_header header;
	bool goes_on = true;

	while (goes_on && fread(&header, sizeof(header), 1, file) == 1) {
		void *data = calloc(1, header.size + 1ULL);

		goes_on = data && fread(data, 1, header.size, file) == header.size &&
			  take(fd, header.type, data);
		free(data);
	}
	fclose(file);
}

static int run(char **command)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), status;
	int length = sprintf(address.sun_path + 1, "xpmu-vk-orders-%d", getpid());
	struct pollfd events[] = { { .fd = listener, .events = POLLIN }, { .events = POLLIN } };
	char variable[2 * sizeof(address)];
	pid_t child;

	if (bind(listener, (struct sockaddr *)&address, sizeof(address.sun_family) + 1 + length) ||
	    listen(listener, 1))
		err(1, "cannot listen");
	sprintf(variable, "%s:%0*d", address.sun_path + 1, FRAMES_SECRET_SIZE, 0);
	setenv(FRAMES_ENVIRONMENT, variable, 1);
	child = fork();
	if (!child) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	events[1].fd = pidfd_open(child, 0);
	if (poll(events, 2, -1) < 0 || !events[0].revents)
		errx(1, "the layer has not called");
	converse(accept(listener, NULL, NULL));
	if (wait(&status) < 0 || status)
		errx(1, "%s has failed", command[0]);
	return 0;
}

int main(int argc, char **argv)
{
	char *marked;

	setlinebuf(stdout);
	if (argc > 3 && !strcmp(argv[1], "live")) {
		welcome.role = FRAMES_LIVE;
		current = argv[2];
		schedule.order = parse(current);
		return run(argv + 3);
	}
	if (argc < 5 || strcmp(argv[1], "replay") || asprintf(&marked, "%s.marked", argv[2]) < 0)
		errx(2, "%s", usage);
	welcome = (struct frames_welcome){ .role = FRAMES_REPLAY,
					   .frame = strtoul(argv[3], NULL, 10) };
	orders = argv + 4;
	for (char **order = orders; *order; order++)
		schedule.order.wants |= parse(*order).wants;
	if (gfxr_mark_frame(argv[2], welcome.frame, marked))
		errx(1, "%s", xpmu_error());
	return run((char *[]){ "gfxrecon-replay", "--log-level", "error", marked, NULL });
}
