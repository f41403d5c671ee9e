/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The address of --listen, and its socket. */
#ifndef XPMU_SERVE_LISTENER_H
#define XPMU_SERVE_LISTENER_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/un.h>

#define SERVE_DEFAULT_ADDRESS "127.0.0.1:9478"
#define SERVE_ADDRESS_SIZE 128

struct serve_address {
	socklen_t length;
	union {
		struct sockaddr any;
		struct sockaddr_in ip4;
		struct sockaddr_in6 ip6;
		struct sockaddr_un local;
	};
};

/* Takes PORT, HOST:PORT, [IPV6]:PORT or unix:PATH. No name but localhost is looked up. */
bool serve_address_parse(struct serve_address *address, const char *text);
const char *serve_address_format(const struct serve_address *address,
				 char text[SERVE_ADDRESS_SIZE]);

/* Whether only this machine can reach it. */
bool serve_address_is_local(const struct serve_address *address);

/* Returns a descriptor or a negative errno, and replaces port 0 with the one that was chosen. */
int serve_listen(struct serve_address *address);

/* Removes a Unix socket's file. */
void serve_unlisten(const struct serve_address *address);

#endif
