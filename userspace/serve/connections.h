/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Limits on the number of connections and on each one's whole life, which evhttp 2.1 lacks. */
#ifndef XPMU_SERVE_CONNECTIONS_H
#define XPMU_SERVE_CONNECTIONS_H

#include <event2/http.h>
#include <sys/queue.h>
#include <sys/time.h>

#define SERVE_MAX_CONNECTIONS 64
#define SERVE_MAX_REQUEST_SIZE 8192

/* Set @lifetime. @open is oldest first. */
struct serve_connections {
	struct timeval lifetime;
	TAILQ_HEAD(, serve_connection) open;
	unsigned int count;
};

/* @connections must outlast @http. */
void serve_connections_limit(struct serve_connections *connections, struct evhttp *http);

#endif
