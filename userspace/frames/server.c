// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "server.h"
#include "userspace/lib/array.h"

#define READ_BYTES (256 << 10)
#define MAX_CONNECTIONS 256
#define MAX_VALUES (1U << 24)
#define MAX_PICTURE_BYTES \
	(sizeof(struct frames_picture) + 3ULL * FRAMES_MAX_PICTURE_SIDE * FRAMES_MAX_PICTURE_SIDE)

/* @input has the bytes of messages that are not whole yet. */
struct connection {
	struct frames_peer peer;
	LIST_ENTRY(connection) link;
	int fd;
	bool is_greeted;
	bool has_ended_pass;
	char *input;
	size_t input_size;
	char **texts;
	size_t nr_texts;
};

struct frames_server {
	frames_handler *handler;
	void *data;
	int listener;
	int epoll;
	char secret[FRAMES_SECRET_SIZE + 1];
	LIST_HEAD(, connection) connections;
	size_t nr_connections;
};

static const struct {
	size_t least;
	size_t most;
} sizes[FRAMES_NR_MESSAGES] = {
#define EXACTLY(type)                      \
	{                                  \
		sizeof(type), sizeof(type) \
	}
	[FRAMES_SAY_HELLO] = EXACTLY(struct frames_hello),
	[FRAMES_SAY_DEVICE] = EXACTLY(struct frames_device),
	[FRAMES_SAY_TEXT] = { 1, FRAMES_MAX_TEXT },
	[FRAMES_SAY_FRAME] = EXACTLY(struct frames_mark),
	[FRAMES_SAY_DRAW] = EXACTLY(struct frames_draw),
	[FRAMES_SAY_VALUE] = EXACTLY(struct frames_value),
	[FRAMES_SAY_PICTURE] = { sizeof(struct frames_picture), MAX_PICTURE_BYTES },
	[FRAMES_SAY_PASS] = EXACTLY(struct frames_pass),
	[FRAMES_SAY_NOTE] = EXACTLY(__u32),
	[FRAMES_SAY_FAILURE] = EXACTLY(__u32),
	[FRAMES_SAY_CANNOT_REPEAT] = EXACTLY(__u32),
};

static const char malformed[] = "its layer sent something that xpmu does not understand";
static const char no_memory[] = "xpmu is out of memory";

static struct connection *connection_of(const struct frames_peer *peer)
{
	return (struct connection *)peer;
}

char *frames_peer_text(const struct frames_peer *peer, __u32 text)
{
	const struct connection *connection = connection_of(peer);

	return text && text <= connection->nr_texts ? connection->texts[text - 1] : "";
}

/* An answer is small and is waited for, so there is room. If the peer is gone, a read will tell. */
void frames_peer_answer(struct frames_peer *peer, const void *answer, size_t size)
{
	send(connection_of(peer)->fd, answer, size, MSG_NOSIGNAL);
}

static void drop(struct frames_server *server, struct connection *connection, const char *fault)
{
	struct frames_result *result = &connection->peer.result;

	if (connection->is_greeted)
		server->handler(server->data, &connection->peer, FRAMES_GONE, fault);
	LIST_REMOVE(connection, link);
	server->nr_connections--;
	epoll_ctl(server->epoll, EPOLL_CTL_DEL, connection->fd, NULL);
	close(connection->fd);
	for (size_t i = 0; i < connection->nr_texts; i++)
		free(connection->texts[i]);
	free(connection->texts);
	free(connection->input);
	free(result->draws);
	free(result->render_passes);
	free(result->values);
	free(result->pixels);
	free(connection);
}

static const char *append(void *array, size_t *count, const void *item, size_t size, size_t max)
{
	void *room;

	if (*count == max)
		return "a frame has more draws or counters than xpmu takes";
	room = xpmu_append_bytes(array, count, size);
	if (room)
		memcpy(room, item, size);
	return room ? NULL : no_memory;
}

static const char *take_picture(struct frames_result *result, const char *content, size_t size)
{
	struct frames_picture picture;

	memcpy(&picture, content, sizeof(picture));
	size -= sizeof(picture);
	if (picture.width > FRAMES_MAX_PICTURE_SIDE || picture.height > FRAMES_MAX_PICTURE_SIDE ||
	    !size || size != 3ULL * picture.width * picture.height)
		return malformed;
	free(result->pixels);
	result->pixels = malloc(size);
	if (!result->pixels)
		return no_memory;
	memcpy(result->pixels, content + sizeof(picture), size);
	result->picture = picture;
	return NULL;
}

static const char *take_part(struct connection *connection, struct frames_header header,
			     const char *content)
{
	struct frames_result *result = &connection->peer.result;
	struct frames_draw draw;

	if (connection->has_ended_pass) {
		result->nr_draws = 0;
		result->nr_render_passes = 0;
		result->nr_values = 0;
		result->picture = (struct frames_picture){};
	}
	connection->has_ended_pass = header.type == FRAMES_SAY_PASS;
	switch (header.type) {
	case FRAMES_SAY_DRAW:
		memcpy(&draw, content, sizeof(draw));
		if (draw.kind >= FRAMES_NR_KINDS || draw.render_pass >= FRAMES_MAX_DRAWS)
			return malformed;
		if (draw.kind == FRAMES_RENDER_PASS)
			return append(&result->render_passes, &result->nr_render_passes, &draw,
				      sizeof(draw), FRAMES_MAX_DRAWS);
		return append(&result->draws, &result->nr_draws, &draw, sizeof(draw),
			      FRAMES_MAX_DRAWS);
	case FRAMES_SAY_VALUE:
		return append(&result->values, &result->nr_values, content, header.size,
			      MAX_VALUES);
	case FRAMES_SAY_PICTURE:
		return take_picture(result, content, header.size);
	default:
		memcpy(&result->pass, content, sizeof(result->pass));
		return NULL;
	}
}

static const char *take_text(struct connection *connection, const char *content, size_t size)
{
	char *text = strndup(content, size);
	const char *fault = text ? append(&connection->texts, &connection->nr_texts, &text,
					  sizeof(text), MAX_VALUES) :
				   no_memory;

	if (fault)
		free(text);
	return fault;
}

/* Any user can connect to an abstract socket, but only the command has the secret. */
static bool greet(const struct frames_server *server, struct connection *connection,
		  const char *content)
{
	struct frames_hello *hello = &connection->peer.hello;

	memcpy(hello, content, sizeof(*hello));
	hello->program[sizeof(hello->program) - 1] = 0;
	connection->is_greeted = hello->protocol == FRAMES_PROTOCOL &&
				 hello->api < FRAMES_NR_APIS &&
				 !memcmp(hello->secret, server->secret, sizeof(hello->secret));
	return connection->is_greeted;
}

/* Returns NULL, or what is wrong. */
static const char *take(struct frames_server *server, struct connection *connection,
			struct frames_header header, const char *content)
{
	struct frames_peer *peer = &connection->peer;
	const void *told = NULL;
	struct frames_mark mark;
	const char *fault;
	__u32 text;

	switch (header.type) {
	case FRAMES_SAY_HELLO:
		if (!greet(server, connection, content))
			return malformed;
		break;
	case FRAMES_SAY_DEVICE:
		memcpy(&peer->device, content, sizeof(peer->device));
		break;
	case FRAMES_SAY_TEXT:
		return take_text(connection, content, header.size);
	case FRAMES_SAY_FRAME:
		told = memcpy(&mark, content, sizeof(mark));
		break;
	case FRAMES_SAY_DRAW ... FRAMES_SAY_PASS:
		fault = take_part(connection, header, content);
		if (fault || header.type != FRAMES_SAY_PASS)
			return fault;
		break;
	case FRAMES_SAY_NOTE ... FRAMES_SAY_CANNOT_REPEAT:
		memcpy(&text, content, sizeof(text));
		told = frames_peer_text(peer, text);
		break;
	}
	server->handler(server->data, peer, header.type, told);
	return NULL;
}

static const char *take_input(struct frames_server *server, struct connection *connection)
{
	char *start = connection->input, *next = start;
	size_t left = connection->input_size;
	struct frames_header header;

	while (left >= sizeof(header)) {
		const char *fault;

		memcpy(&header, next, sizeof(header));
		if (header.type >= FRAMES_NR_MESSAGES || header.size < sizes[header.type].least ||
		    header.size > sizes[header.type].most ||
		    connection->is_greeted == (header.type == FRAMES_SAY_HELLO))
			return malformed;
		if (left < sizeof(header) + header.size)
			break;
		fault = take(server, connection, header, next + sizeof(header));
		if (fault)
			return fault;
		next += sizeof(header) + header.size;
		left -= sizeof(header) + header.size;
	}
	if (next != start)
		memmove(start, next, left);
	connection->input_size = left;
	return NULL;
}

static void receive(struct frames_server *server, struct connection *connection)
{
	char *input = realloc(connection->input, connection->input_size + READ_BYTES);
	const char *fault = no_memory;

	if (input) {
		ssize_t count = read(connection->fd, input + connection->input_size, READ_BYTES);

		connection->input = input;
		connection->input_size += count > 0 ? count : 0;
		if (count < 0 && (errno == EAGAIN || errno == EINTR))
			return;
		fault = count > 0 ? take_input(server, connection) : "";
	}
	if (fault)
		drop(server, connection, fault);
}

static void admit(struct frames_server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct connection *connection = calloc(1, sizeof(*connection));
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = connection };
	struct ucred credentials;

	if (fd < 0 || !connection || server->nr_connections == MAX_CONNECTIONS ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials,
		       &(socklen_t){ sizeof(credentials) }) ||
	    epoll_ctl(server->epoll, EPOLL_CTL_ADD, fd, &event)) {
		if (fd >= 0)
			close(fd);
		free(connection);
		return;
	}
	connection->fd = fd;
	connection->peer.pid = credentials.pid;
	LIST_INSERT_HEAD(&server->connections, connection, link);
	server->nr_connections++;
}

bool frames_server_serve(struct frames_server *server)
{
	struct epoll_event events[16];
	int count = epoll_wait(server->epoll, events, XPMU_COUNT(events), 0);

	for (int i = 0; i < count; i++) {
		if (events[i].data.ptr)
			receive(server, events[i].data.ptr);
		else
			admit(server);
	}
	return count > 0;
}

int frames_server_fd(const struct frames_server *server)
{
	return server->epoll;
}

int frames_server_open(frames_handler *handler, void *data, struct frames_command *command,
		       struct frames_server **result)
{
	struct frames_server *server = calloc(1, sizeof(*server));
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char value[XPMU_TEXT_SIZE];
	__u64 random[3];
	int length;

	*result = server;
	if (!server)
		return xpmu_no_memory();
	server->handler = handler;
	server->data = data;
	server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	server->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return xpmu_fail(-EIO, "cannot name a socket: %m");
	length = sprintf(address.sun_path + 1, "xpmu-frames-%016llx", random[0]);
	sprintf(server->secret, "%016llx%016llx", random[1], random[2]);
	if (server->listener < 0 || server->epoll < 0 ||
	    bind(server->listener, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + 1 + length) ||
	    listen(server->listener, MAX_CONNECTIONS) ||
	    epoll_ctl(server->epoll, EPOLL_CTL_ADD, server->listener,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return xpmu_fail(-EIO, "cannot listen for the graphics layers: %m");
	snprintf(value, sizeof(value), "%s:%s", address.sun_path + 1, server->secret);
	frames_command_set(command, FRAMES_ENVIRONMENT, value);
	return 0;
}

void frames_server_close(struct frames_server *server)
{
	struct connection *next;

	if (!server)
		return;
	for (struct connection *each = LIST_FIRST(&server->connections); each; each = next) {
		next = LIST_NEXT(each, link);
		drop(server, each, "");
	}
	close(server->listener);
	close(server->epoll);
	free(server);
}
