/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following a command as it draws: live, or while it is traced. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_WATCH_H
#define XPMU_FRAMES_WATCH_H

#include "meter.h"
#include "server.h"
#include "settings.h"

#define FRAMES_NOTHING_DRAWN \
	"the command showed no frame with OpenGL or Vulkan; if it hands over to a process that is running already, end that first"

/**
 * struct frames_live - zero it, and set the first two
 * @settings: the user's.
 * @store: takes the results.
 * @meter: the caller may open it.
 * @server: to poll.
 * @nr_frames: of the process that has drawn the most.
 * @metered: the values of that when @meter was read.
 * @nr_connected: processes that are drawing.
 * @start_ns: the run's.
 */
struct frames_live {
	const struct frames_settings *settings;
	struct frames_store *store;
	struct frames_meter meter;
	struct frames_server *server;
	__u64 nr_frames;
	__u64 metered[2];
	unsigned int nr_connected;
	__u64 start_ns;
};

/* Adds to @command what loads the layer of @backend, or of every API if that is NULL. */
int frames_load_layers(const struct frames_backend *backend, struct frames_command *command);

/* Tells the layers in @command where to call. Close @live even after a failure. */
int frames_live_open(struct frames_live *live, struct frames_command *command);
int frames_live_serve(struct frames_live *live);

/* Stores the rest. */
void frames_live_close(struct frames_live *live);

/* Of a traced process. @drivers has the variables that chose its display and driver. */
struct frames_history {
	struct frames_mark *marks;
	size_t nr_marks;
	struct frames_command drivers;
};

/**
 * struct frames_tracer - zero it, and set the first four
 * @settings: the user's.
 * @store: takes the layers' notes.
 * @folder: for the traces.
 * @last_frame: that is needed.
 * @server: to poll.
 * @has_enough: a process has drawn that frame.
 * @backend: of the process that has drawn the most, or NULL.
 * @hello: its.
 * @peer: it, until it has gone.
 * @nr_frames: that it has drawn.
 * @history: its, once it has gone.
 * @nr_connected: processes that are being traced.
 * @faults: why each API cannot be traced, or empty.
 */
struct frames_tracer {
	const struct frames_settings *settings;
	struct frames_store *store;
	const char *folder;
	__u32 last_frame;
	struct frames_server *server;
	bool has_enough;
	const struct frames_backend *backend;
	struct frames_hello hello;
	struct frames_peer *peer;
	__u32 nr_frames;
	struct frames_history history;
	unsigned int nr_connected;
	char faults[FRAMES_NR_APIS][XPMU_TEXT_SIZE];
};

/* Adds the layers and the tracers to @command. Close @tracer even after a failure. */
int frames_tracer_open(struct frames_tracer *tracer, struct frames_command *command);
void frames_tracer_close(struct frames_tracer *tracer);

/* Once the command has ended. */
int frames_tracer_find(struct frames_tracer *tracer, char path[PATH_MAX]);

/* What the traced program took for @frame: its thread's CPU time, and the elapsed; 0 if unknown. */
struct frames_span frames_tracer_span(const struct frames_tracer *tracer, __u32 frame);

/* The back end whose trace @path is, or NULL. */
const struct frames_backend *frames_recognise(const char *path);

/* For the two halves of this interface: whether the layer is of the API that is to be watched. */
bool frames_is_wanted(const struct frames_settings *settings, const struct frames_peer *peer);

#endif
