// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector.h"
#include "connections.h"
#include "driver/model/env.h"
#include "userspace/lib/error.h"

#define HTTP_FORBIDDEN 403
#define PLAIN_TEXT "text/plain; charset=utf-8"
#define EXPOSITION "text/plain; version=0.0.4; charset=utf-8"

/* Each client's refusal is logged once, for this many clients. */
#define MAX_REFUSED 64

/* Searching for devices takes at most one part in this many of the time, even if a driver hangs. */
#define SCAN_SHARE 20

struct server {
	const struct serve_options *options;
	struct serve_address address;
	struct serve_collector collector;
	struct serve_connections connections;
	struct event_base *base;
	struct event *rescan;
	char scan_error[XPMU_TEXT_SIZE];
	uid_t refused[MAX_REFUSED];
	size_t nr_refused;
};

static struct timeval timeval_of(__u64 ns)
{
	return (struct timeval){ ns / XPMU_NS_PER_S, ns % XPMU_NS_PER_S / XPMU_NS_PER_US };
}

/* Sends the request's output buffer, with @text added. */
static void reply(struct evhttp_request *request, int code, const char *type, const char *text)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_add_header(headers, "Content-Type", type);
	evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
	evhttp_add_header(headers, "Cache-Control", "no-store");
	evhttp_add_header(headers, "Connection", "close");
	evbuffer_add(body, text, strlen(text));
	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evbuffer_drain(body, evbuffer_get_length(body));
	evhttp_send_reply(request, code, NULL, NULL);
}

static void log_refusal(struct server *server, uid_t uid, size_t withheld, const char *remedy)
{
	for (size_t i = 0; i < server->nr_refused; i++) {
		if (server->refused[i] == uid)
			return;
	}
	if (server->nr_refused == MAX_REFUSED)
		return;
	server->refused[server->nr_refused++] = uid;
	warnx("withheld %zu counters and metrics: %s", withheld, remedy);
}

static ssize_t write_body(void *body, const char *data, size_t size)
{
	return evbuffer_add(body, data, size) ? 0 : (ssize_t)size;
}

static void send_metrics(struct server *server, struct evhttp_request *request)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);
	uid_t uid =
		serve_peer_uid(bufferevent_getfd(evhttp_connection_get_bufferevent(connection)));
	enum serve_clearance clearance = serve_clearance_of(&server->options->policy, uid);
	char remedy[XPMU_TEXT_SIZE] =
		"the client is remote, or its user is unknown; publish to all with xpmu serve --public";
	size_t withheld;
	FILE *out;

	if (uid != SERVE_UNKNOWN_UID)
		xpmu_set_reason(remedy,
				"counters show what other users do; let uid %u see them with "
				"xpmu serve --allow-user %u, or everybody with --public",
				uid, uid);
	/* A client that gets no values can neither make us read a GPU nor time that. */
	if (clearance > SERVE_IDENTITIES && serve_collector_update(&server->collector)) {
		reply(request, HTTP_INTERNAL, PLAIN_TEXT, xpmu_error());
		return;
	}
	out = fopencookie(evhttp_request_get_output_buffer(request), "w",
			  (cookie_io_functions_t){ .write = write_body });
	if (!out) {
		evhttp_send_error(request, HTTP_INTERNAL, NULL);
		return;
	}
	__fsetlocking(out, FSETLOCKING_BYCALLER);
	withheld = serve_write_page(out, &server->collector, clearance, remedy);
	if (withheld)
		log_refusal(server, uid, withheld, remedy);
	reply(request, fclose(out) ? HTTP_INTERNAL : HTTP_OK, EXPOSITION, "");
}

/* A web page can point its own name at this machine, and then ask as the browser's user. */
static bool may_be_rebound(const struct server *server, struct evhttp_request *request)
{
	if (server->address.any.sa_family == AF_UNIX ||
	    (server->options->policy.is_public && !serve_address_is_local(&server->address)))
		return false;
	return !serve_host_is_literal(evhttp_request_get_host(request));
}

static void on_request(struct evhttp_request *request, void *server)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	if (may_be_rebound(server, request))
		reply(request, HTTP_FORBIDDEN, PLAIN_TEXT,
		      "Ask for localhost or an IP address. Other host names need --public and a "
		      "--listen address that is not loopback.\n");
	else if (path && !strcmp(path, "/metrics"))
		send_metrics(server, request);
	else
		reply(request, HTTP_NOTFOUND, PLAIN_TEXT, "xpmu serves only /metrics.\n");
}

static void schedule_scan(struct server *server, __u64 least_ns)
{
	struct timeval delay = timeval_of(MAX(server->options->rescan_ns, least_ns));

	event_base_update_cache_time(server->base);
	evtimer_add(server->rescan, &delay);
}

static void on_rescan(evutil_socket_t fd, short events, void *argument)
{
	struct server *server = argument;
	__u64 start_ns = xpmu_clock_ns();
	const char *error = serve_collector_scan(&server->collector) ? xpmu_error() : "";

	(void)fd;
	(void)events;
	if (error[0] && strncmp(error, server->scan_error, sizeof(server->scan_error) - 1))
		warnx("cannot follow the change of devices: %s", error);
	xpmu_set_reason(server->scan_error, "%s", error);
	schedule_scan(server, SCAN_SHARE * (xpmu_clock_ns() - start_ns));
}

static void on_signal(evutil_socket_t number, short events, void *argument)
{
	struct server *server = argument;

	if (number == SIGHUP)
		on_rescan(-1, events, server);
	else
		event_base_loopexit(server->base, NULL);
}

static int run_loop(struct server *server)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGHUP };
	struct event *signals[XPMU_COUNT(numbers)];
	char text[SERVE_ADDRESS_SIZE];
	int error = 0;

	for (size_t i = 0; i < XPMU_COUNT(numbers); i++) {
		signals[i] = evsignal_new(server->base, numbers[i], on_signal, server);
		if (!signals[i] || evsignal_add(signals[i], NULL))
			error = xpmu_no_memory();
	}
	error = error ?: serve_collector_scan(&server->collector);
	if (!error) {
		serve_policy_check(&server->options->policy);
		warnx(server->address.any.sa_family == AF_UNIX ? "listening on %s" :
								 "listening on http://%s/metrics",
		      serve_address_format(&server->address, text));
		if (!server->options->policy.is_public && !serve_address_is_local(&server->address))
			warnx("other machines get no values without --public");
		schedule_scan(server, 0);
		if (event_base_dispatch(server->base) < 0)
			error = xpmu_fail(-EIO, "the event loop failed");
	}
	for (size_t i = 0; i < XPMU_COUNT(numbers); i++) {
		if (signals[i])
			event_free(signals[i]);
	}
	return error;
}

/* Takes over @fd. */
static int run_http(struct server *server, int fd)
{
	struct evhttp *http = evhttp_new(server->base);
	int error;

	server->rescan = evtimer_new(server->base, on_rescan, server);
	if (http && server->rescan && !evhttp_accept_socket(http, fd)) {
		serve_connections_limit(&server->connections, http);
		evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
		evhttp_set_gencb(http, on_request, server);
		error = run_loop(server);
	} else {
		close(fd);
		error = xpmu_no_memory();
	}
	if (server->rescan)
		event_free(server->rescan);
	if (http)
		evhttp_free(http);
	return error;
}

int serve_run(const struct serve_options *options)
{
	struct server server = {
		.options = options,
		.address = options->address,
		.collector.options = options,
		.connections.lifetime = timeval_of(options->timeout_ns),
		.base = event_base_new(),
	};
	struct rlimit files;
	int result;

	if (!server.base)
		return xpmu_no_memory();
	signal(SIGPIPE, SIG_IGN);
	/* A CPU counter takes a descriptor for each CPU. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	result = serve_listen(&server.address);
	if (result >= 0) {
		result = run_http(&server, result);
		serve_unlisten(&server.address);
	}
	serve_collector_free(&server.collector);
	event_base_free(server.base);
	return result;
}
