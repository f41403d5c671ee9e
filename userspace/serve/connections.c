// SPDX-License-Identifier: GPL-2.0-or-later
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>

#include "connections.h"

/* @timer fires at once, to find @http, and again at the end of the lifetime. */
struct serve_connection {
	TAILQ_ENTRY(serve_connection) link;
	struct serve_connections *all;
	struct bufferevent *stream;
	struct evhttp_connection *http;
	struct event *timer;
};

static void on_close(struct evhttp_connection *http, void *argument)
{
	struct serve_connection *connection = argument;

	(void)http;
	TAILQ_REMOVE(&connection->all->open, connection, link);
	connection->all->count--;
	event_free(connection->timer);
	free(connection);
}

static void adopt(struct serve_connection *connection)
{
	struct serve_connections *all = connection->all;
	void *http;

	/* evhttp names a connection only with its first whole request, or here. */
	bufferevent_getcb(connection->stream, NULL, NULL, NULL, &http);
	bufferevent_decref(connection->stream);
	TAILQ_INSERT_TAIL(&all->open, connection, link);
	all->count++;
	if (!http) {
		on_close(NULL, connection);
		return;
	}
	connection->http = http;
	evhttp_connection_set_closecb(http, on_close, connection);
	evtimer_add(connection->timer, &all->lifetime);
	/* Refusing the newest instead would let idle clients lock Prometheus out. */
	if (all->count > SERVE_MAX_CONNECTIONS)
		evhttp_connection_free(TAILQ_FIRST(&all->open)->http);
}

static void on_timer(evutil_socket_t fd, short events, void *argument)
{
	struct serve_connection *connection = argument;

	(void)fd;
	(void)events;
	if (connection->http)
		evhttp_connection_free(connection->http);
	else
		adopt(connection);
}

/* Given NULL, evhttp makes the stream itself. */
static struct bufferevent *on_accept(struct event_base *base, void *argument)
{
	struct serve_connection *connection = calloc(1, sizeof(*connection));

	if (!connection)
		return NULL;
	connection->all = argument;
	connection->timer = evtimer_new(base, on_timer, connection);
	if (connection->timer)
		connection->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (!connection->stream) {
		if (connection->timer)
			event_free(connection->timer);
		free(connection);
		return NULL;
	}
	/* evhttp goes on reading while it replies. */
	bufferevent_setwatermark(connection->stream, EV_READ, 0, 2 * SERVE_MAX_REQUEST_SIZE);
	bufferevent_incref(connection->stream);
	event_active(connection->timer, EV_TIMEOUT, 0);
	return connection->stream;
}

void serve_connections_limit(struct serve_connections *connections, struct evhttp *http)
{
	TAILQ_INIT(&connections->open);
	evhttp_set_bevcb(http, on_accept, connections);
	evhttp_set_max_headers_size(http, SERVE_MAX_REQUEST_SIZE);
	evhttp_set_max_body_size(http, 0);
}
