/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A replayer's process, which draws one frame to order. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_PLAYER_H
#define XPMU_FRAMES_PLAYER_H

#include "command.h"
#include "server.h"
#include "store.h"

/**
 * struct frames_player - zero it, and set the members up to @data
 * @backend: gives the command.
 * @job: the frame.
 * @drivers: NULL, or has the variables that chose the traced program's display and driver.
 * @store: takes the layer's notes.
 * @mode: for the driver's counters.
 * @effects: of the whole process.
 * @is_one_pass: the process ends with each pass.
 * @at_edge: is called before and after the frame, if the order wants that.
 * @data: for @at_edge.
 * @peer: the layer, while the process can take orders.
 * @may_count: safe mode allows the driver's counters.
 * @tool: the process.
 * @server: the layer's way in.
 * @is_ready: the layer waits for an order.
 * @has_result: of the last order.
 * @nr_edges: since that.
 * @error: of @failure.
 * @failure: what went wrong, or empty.
 */
struct frames_player {
	const struct frames_backend *backend;
	const struct frames_job *job;
	const struct frames_command *drivers;
	struct frames_store *store;
	enum xpmu_mode mode;
	__u32 effects;
	bool is_one_pass;
	void (*at_edge)(void *data, bool is_end);
	void *data;

	struct frames_peer *peer;
	bool may_count;
	struct frames_tool tool;
	struct frames_server *server;
	bool is_ready;
	bool has_result;
	unsigned int nr_edges;
	int error;
	char failure[XPMU_TEXT_SIZE];
};

/*
 * Both start the process if need be; after a failure it is gone. EINTR: frames_is_interrupted().
 * EAGAIN: the frame cannot be repeated. EPIPE: the replayer crashed, hung or gave up.
 */
int frames_player_prepare(struct frames_player *player);

/* The result is @player->peer's. */
int frames_player_run(struct frames_player *player, const struct frames_order *order,
		      __u64 patience_ns);

void frames_player_stop(struct frames_player *player);

#endif
