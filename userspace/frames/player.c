// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "player.h"
#include "results.h"

/* For a process that has hung up to say how it ended. */
#define LAST_WORDS_NS (2 * XPMU_NS_PER_S)

static void fail(struct frames_player *player, int error, const char *text)
{
	if (player->error)
		return;
	player->error = error;
	xpmu_set_reason(player->failure, "%s", text);
}

static void welcome(struct frames_player *player, struct frames_peer *peer)
{
	struct frames_welcome answer = { FRAMES_REPLAY, player->effects, player->job->replay_frame,
					 player->is_one_pass };

	if (peer->hello.flags & FRAMES_HELLO_TRANSLATED && player->peer)
		answer = (struct frames_welcome){ FRAMES_IDLE };
	else
		player->peer = peer;
	frames_peer_answer(peer, &answer, sizeof(answer));
}

static void handle(void *data, struct frames_peer *peer, enum frames_message type,
		   const void *content)
{
	struct frames_player *player = data;
	struct frames_schedule schedule = {};

	if (type == FRAMES_SAY_HELLO)
		welcome(player, peer);
	if (peer != player->peer)
		return;
	switch (type) {
	case FRAMES_SAY_DEVICE:
		player->may_count = frames_allow_counters(player->store, peer, player->mode);
		schedule.order.wants = player->may_count ? FRAMES_WANT_COUNTERS : 0;
		frames_peer_answer(peer, &schedule, sizeof(schedule));
		break;
	case FRAMES_SAY_READY:
		player->is_ready = true;
		break;
	case FRAMES_SAY_EDGE:
		player->at_edge(player->data, player->nr_edges++ % 2);
		frames_peer_answer(peer, "", 1);
		break;
	case FRAMES_SAY_PASS:
		player->has_result = true;
		break;
	case FRAMES_SAY_NOTE:
		frames_store_note(player->store, "%s", (const char *)content);
		break;
	case FRAMES_SAY_CANNOT_REPEAT:
		fail(player, -EAGAIN, content);
		break;
	case FRAMES_SAY_FAILURE:
		fail(player, -EPIPE, content);
		break;
	case FRAMES_GONE:
		player->peer = NULL;
		/* A replayer may load its layer more than once before it draws. */
		if (player->is_ready || player->nr_edges || *(const char *)content)
			fail(player, -EPIPE, content);
		break;
	default:
		break;
	}
}

void frames_player_stop(struct frames_player *player)
{
	char words[XPMU_TEXT_SIZE];

	if (player->tool.pid)
		frames_tool_finish(&player->tool, true, words);
	frames_server_close(player->server);
	player->server = NULL;
	player->is_ready = false;
	player->has_result = false;
	player->nr_edges = 0;
	player->error = 0;
}

static int give_up(struct frames_player *player)
{
	char words[XPMU_TEXT_SIZE];
	int error = player->error;

	if (player->failure[0]) {
		xpmu_set_error("%s", player->failure);
	} else {
		frames_tool_wait(&player->tool, LAST_WORDS_NS);
		frames_tool_finish(&player->tool, true, words);
		xpmu_set_error("the replayer %s", words);
	}
	frames_player_stop(player);
	return error;
}

static int await(struct frames_player *player, const bool *event, __u64 patience_ns)
{
	struct pollfd input = { frames_server_fd(player->server), POLLIN, 0 };
	__u64 waited_ns = 0;

	/* Counting the waits leaves out any time that xpmu itself was stopped. */
	while (!player->error && !*event) {
		if (frames_is_interrupted())
			fail(player, -EINTR, "it was interrupted");
		else if (poll(&input, 1, FRAMES_TICK_MS) > 0)
			frames_server_serve(player->server);
		else if (frames_tool_wait(&player->tool, 0) && !frames_server_serve(player->server))
			fail(player, -EPIPE, "");
		else if (patience_ns &&
			 (waited_ns += FRAMES_TICK_MS * XPMU_NS_PER_MS) > patience_ns)
			fail(player, -EPIPE, "the replayer hung");
	}
	if (!player->peer)
		fail(player, -EPIPE, "");
	return player->error ? give_up(player) : 0;
}

static int start(struct frames_player *player)
{
	const struct frames_command *drivers = player->drivers;
	struct frames_command command;
	int error;

	frames_command_init(&command);
	if (drivers)
		frames_command_adopt(&command, drivers->environment, drivers->environment_size);
	error = frames_server_open(handle, player, &command, &player->server);
	error = error ?: player->backend->replay(&command, player->job);
	error = error ?: frames_tool_start(&player->tool, &command);
	frames_command_free(&command);
	if (error)
		frames_player_stop(player);
	return error;
}

int frames_player_prepare(struct frames_player *player)
{
	if (player->is_one_pass && player->has_result)
		frames_player_stop(player);
	return (player->server ? 0 : start(player)) ?: await(player, &player->is_ready, 0);
}

int frames_player_run(struct frames_player *player, const struct frames_order *order,
		      __u64 patience_ns)
{
	int error = frames_player_prepare(player);

	if (error)
		return error;
	player->is_ready = false;
	player->has_result = false;
	player->nr_edges = 2;
	frames_peer_answer(player->peer, order, sizeof(*order));
	return await(player, &player->has_result, patience_ns);
}
