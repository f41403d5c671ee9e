// SPDX-License-Identifier: GPL-2.0-or-later
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "listener.h"
#include "userspace/lib/error.h"

#define UNIX_PREFIX "unix:"
#define BACKLOG 128

static bool parse_path(struct serve_address *address, const char *path)
{
	size_t room = sizeof(address->local.sun_path);

	address->local.sun_family = AF_UNIX;
	address->length = sizeof(address->local);
	return path[0] && (size_t)snprintf(address->local.sun_path, room, "%s", path) < room;
}

bool serve_address_parse(struct serve_address *address, const char *text)
{
	struct addrinfo *found, hints = { .ai_flags = AI_NUMERICHOST, .ai_family = AF_INET };
	const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
	int length = colon ? colon - text : 0;
	char host[SERVE_ADDRESS_SIZE];

	*address = (struct serve_address){};
	if (!strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)))
		return parse_path(address, text + strlen(UNIX_PREFIX));
	if (text[0] == '/')
		return parse_path(address, text);
	if (!port[0] || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
		return false;
	if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
		hints.ai_family = AF_INET6;
		text++;
		length -= 2;
	}
	snprintf(host, sizeof(host), "%.*s", length, text);
	if (getaddrinfo(host[0] && strcasecmp(host, "localhost") ? host : "127.0.0.1", port, &hints,
			&found))
		return false;
	address->length = found->ai_addrlen;
	memcpy(&address->ip6, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return true;
}

const char *serve_address_format(const struct serve_address *address, char text[SERVE_ADDRESS_SIZE])
{
	char host[SERVE_ADDRESS_SIZE / 2] = "", port[sizeof("65535")] = "";

	if (address->any.sa_family == AF_UNIX) {
		snprintf(text, SERVE_ADDRESS_SIZE, UNIX_PREFIX "%s", address->local.sun_path);
		return text;
	}
	getnameinfo(&address->any, address->length, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(text, SERVE_ADDRESS_SIZE, address->any.sa_family == AF_INET ? "%s:%s" : "[%s]:%s",
		 host, port);
	return text;
}

bool serve_address_is_local(const struct serve_address *address)
{
	const struct in6_addr *ip6 = &address->ip6.sin6_addr;

	if (address->any.sa_family == AF_INET)
		return ntohl(address->ip4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return address->any.sa_family == AF_UNIX || IN6_IS_ADDR_LOOPBACK(ip6) ||
	       (IN6_IS_ADDR_V4MAPPED(ip6) && ip6->s6_addr[12] == IN_LOOPBACKNET);
}

/* Only a socket that nobody listens on, as after kill -9. */
static void remove_stale_socket(const struct serve_address *address)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct stat file;

	if (fd < 0)
		return;
	if (!lstat(address->local.sun_path, &file) && S_ISSOCK(file.st_mode) &&
	    connect(fd, &address->any, address->length) && errno == ECONNREFUSED)
		serve_unlisten(address);
	close(fd);
}

/* Anybody may connect to a Unix socket, as to a port: the peer's uid decides what it gets. */
static int bind_for_all(int fd, const struct serve_address *address)
{
	mode_t mask = umask(0111);
	int result = bind(fd, &address->any, address->length);

	umask(mask);
	return result;
}

int serve_listen(struct serve_address *address)
{
	int family = address->any.sa_family, on = 1, fd, error;
	char text[SERVE_ADDRESS_SIZE];

	if (family == AF_UNIX)
		remove_stale_socket(address);
	fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
	    !bind_for_all(fd, address) && !listen(fd, BACKLOG) &&
	    (family == AF_UNIX || !getsockname(fd, &address->any, &address->length)))
		return fd;
	error = errno;
	if (fd >= 0)
		close(fd);
	return xpmu_fail(-error, "cannot listen on %s: %s; choose another address with --listen",
			 serve_address_format(address, text), strerror(error));
}

void serve_unlisten(const struct serve_address *address)
{
	if (address->any.sa_family == AF_UNIX)
		unlink(address->local.sun_path);
}
