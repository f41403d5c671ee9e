/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xpmu's side of injected/protocol.h. It never waits for a layer. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_SERVER_H
#define XPMU_FRAMES_SERVER_H

#include <xpmu.h>

#include "backend.h"

/**
 * struct frames_result - what a layer reported of one pass. Its texts are the peer's.
 * @pass: its end.
 * @draws: in their order.
 * @nr_draws: how many.
 * @render_passes: their spans.
 * @nr_render_passes: how many.
 * @values: of counters.
 * @nr_values: how many.
 * @picture: its size, or zero.
 * @pixels: 3 bytes each.
 */
struct frames_result {
	struct frames_pass pass;
	struct frames_draw *draws;
	size_t nr_draws;
	struct frames_draw *render_passes;
	size_t nr_render_passes;
	struct frames_value *values;
	size_t nr_values;
	struct frames_picture picture;
	__u8 *pixels;
};

/**
 * struct frames_peer - a layer in a process
 * @pid: as this process knows it; the hello has it as that one does.
 * @hello: with a program that ends in a NUL.
 * @device: zero until it has been described.
 * @result: of the last pass, until the next begins to be reported.
 * @data: the owner's.
 */
struct frames_peer {
	pid_t pid;
	struct frames_hello hello;
	struct frames_device device;
	struct frames_result result;
	void *data;
};

/* Not a message: the peer has hung up or has broken the protocol, and is about to be freed. */
#define FRAMES_GONE FRAMES_NR_MESSAGES

/*
 * Is told of HELLO, DEVICE, READY and EDGE, which it must answer sooner or later; of FRAME, with
 * the mark; of NOTE, FAILURE and CANNOT_REPEAT, with the text; of PASS; and of FRAMES_GONE, with a
 * text that is empty unless the peer was at fault.
 */
typedef void frames_handler(void *data, struct frames_peer *peer, enum frames_message type,
			    const void *content);

struct frames_server;

/* Sets FRAMES_ENVIRONMENT in @command. Close @result even after a failure. */
int frames_server_open(frames_handler *handler, void *data, struct frames_command *command,
		       struct frames_server **result);

/* Each peer is then gone. */
void frames_server_close(struct frames_server *server);

/* For poll(). */
int frames_server_fd(const struct frames_server *server);

/* Handles what has arrived, up to a limit. Returns whether there was anything. */
bool frames_server_serve(struct frames_server *server);

void frames_peer_answer(struct frames_peer *peer, const void *answer, size_t size);

/* Empty for 0, and for a number that the peer has not defined. */
char *frames_peer_text(const struct frames_peer *peer, __u32 text);

#endif
