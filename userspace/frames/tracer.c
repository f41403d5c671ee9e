// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "driver/model/env.h"
#include "userspace/lib/array.h"
#include "userspace/lib/catalog/file.h"
#include "watch.h"

#define HEAD_SIZE 64

/* A frame's time is the least of it and its neighbours, which leaves out a one-off load. */
#define NEIGHBOURS 2

const struct frames_backend *frames_recognise(const char *path)
{
	unsigned char head[HEAD_SIZE];
	struct stat status;
	FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	size_t size = file ? fread(head, 1, sizeof(head), file) : 0;

	if (file)
		fclose(file);
	for (int api = 0; size && api < FRAMES_NR_APIS; api++) {
		if (frames_backends[api]->recognise(head, size))
			return frames_backends[api];
	}
	return NULL;
}

/* A wrapper such as `env DRI_PRIME=1` chose the GPU, and the replay must draw on the same. */
static void read_drivers(pid_t pid, struct frames_command *drivers)
{
	struct xpmu_asset file;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	if (xpmu_file_read(path, &file))
		return;
	frames_command_adopt(drivers, file.data, file.size + 1);
	free((char *)file.data);
}

static void welcome(struct frames_tracer *tracer, struct frames_peer *peer)
{
	struct frames_welcome answer = { FRAMES_IDLE };
	struct frames_history *history = NULL;

	if (frames_is_wanted(tracer->settings, peer))
		history = calloc(1, sizeof(*history));
	if (history) {
		answer = (struct frames_welcome){ .role = FRAMES_TRACE,
						  .frame = tracer->last_frame };
		tracer->nr_connected++;
		read_drivers(peer->pid, &history->drivers);
	}
	peer->data = history;
	frames_peer_answer(peer, &answer, sizeof(answer));
}

static void take_mark(struct frames_tracer *tracer, struct frames_peer *peer,
		      const struct frames_mark *mark)
{
	struct frames_history *history = peer->data;
	struct frames_mark *room =
		tracer->has_enough ? NULL : xpmu_append(history->marks, history->nr_marks);

	if (!room)
		return;
	*room = *mark;
	if (history->nr_marks <= tracer->nr_frames)
		return;
	tracer->peer = peer;
	tracer->hello = peer->hello;
	tracer->backend = frames_backends[peer->hello.api];
	tracer->nr_frames = history->nr_marks;
	tracer->has_enough = tracer->nr_frames > tracer->last_frame + 1;
}

static void forget(struct frames_history *history)
{
	free(history->marks);
	frames_command_free(&history->drivers);
	*history = (struct frames_history){};
}

static void handle(void *data, struct frames_peer *peer, enum frames_message type,
		   const void *content)
{
	struct frames_tracer *tracer = data;
	struct frames_history *history = peer->data;

	if (type == FRAMES_SAY_HELLO)
		welcome(tracer, peer);
	if (!history)
		return;
	if (type == FRAMES_SAY_DEVICE)
		frames_peer_answer(peer, &(struct frames_schedule){},
				   sizeof(struct frames_schedule));
	else if (type == FRAMES_SAY_FRAME)
		take_mark(tracer, peer, content);
	else if (type == FRAMES_SAY_NOTE || type == FRAMES_SAY_FAILURE)
		frames_store_note(tracer->store, "%s", (const char *)content);
	if (type != FRAMES_GONE)
		return;
	if (peer == tracer->peer) {
		forget(&tracer->history);
		tracer->history = *history;
		tracer->peer = NULL;
		tracer->has_enough = tracer->nr_frames > tracer->last_frame;
	} else {
		forget(history);
	}
	tracer->nr_connected--;
	free(history);
}

static void folder_of(const struct frames_tracer *tracer, const struct frames_backend *backend,
		      char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s", tracer->folder, backend->name);
}

static int add_tracer(struct frames_tracer *tracer, const struct frames_backend *backend,
		      struct frames_command *command)
{
	const struct frames_ranges *frames = &tracer->settings->frames;
	char folder[PATH_MAX];
	int error;

	folder_of(tracer, backend, folder);
	if (mkdir(folder, 0700))
		return xpmu_fail(-errno, "cannot create %s: %m", folder);
	error = backend->trace(command, folder, tracer->last_frame);
	if (!error && backend->trim && frames->count)
		backend->trim(command, frames->items[0].first, tracer->last_frame);
	return error;
}

/* An API whose tracer is missing is still watched, so that its program gets the right message. */
int frames_tracer_open(struct frames_tracer *tracer, struct frames_command *command)
{
	const struct frames_backend *chosen = tracer->settings->backend;
	int error = frames_server_open(handle, tracer, command, &tracer->server);

	if (error || chosen)
		return error ?: add_tracer(tracer, chosen, command);
	for (int api = 0; !error && api < FRAMES_NR_APIS; api++) {
		if (!add_tracer(tracer, frames_backends[api], command))
			continue;
		xpmu_set_reason(tracer->faults[api], "%s", xpmu_error());
		error = frames_backends[api]->live(command);
	}
	return error;
}

void frames_tracer_close(struct frames_tracer *tracer)
{
	frames_server_close(tracer->server);
	tracer->server = NULL;
	forget(&tracer->history);
}

int frames_tracer_find(struct frames_tracer *tracer, char path[PATH_MAX])
{
	char folder[PATH_MAX];

	while (!tracer->has_enough && frames_server_serve(tracer->server))
		;
	frames_server_close(tracer->server);
	tracer->server = NULL;
	if (!tracer->backend)
		return xpmu_fail(-ENODATA, FRAMES_NOTHING_DRAWN);
	if (tracer->faults[tracer->hello.api][0])
		return xpmu_fail(-ENOENT, "%s", tracer->faults[tracer->hello.api]);
	folder_of(tracer, tracer->backend, folder);
	return tracer->backend->find_trace(folder, (pid_t)tracer->hello.pid, tracer->hello.program,
					   path);
}

static void keep_least(__u64 *least, __u64 value)
{
	if (value && (!*least || value < *least))
		*least = value;
}

struct frames_span frames_tracer_span(const struct frames_tracer *tracer, __u32 frame)
{
	const struct frames_mark *marks = tracer->history.marks;
	struct frames_span span = {};

	/* The first frames do all the loading. */
	if (frame <= NEIGHBOURS)
		return span;
	for (__u32 i = frame - NEIGHBOURS; i <= frame + NEIGHBOURS && i < tracer->history.nr_marks;
	     i++) {
		keep_least(&span.cpu_ns, marks[i].cpu_ns);
		keep_least(&span.wall_ns, marks[i].time_ns - marks[i - 1].time_ns);
	}
	return span;
}
