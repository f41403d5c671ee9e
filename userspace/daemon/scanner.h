/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A scanner keeps one provider's feeds in step with its devices. Each has a thread, so that a
 * search that hangs holds up no other provider.
 */
#ifndef XPMU_DAEMON_SCANNER_H
#define XPMU_DAEMON_SCANNER_H

#include "service.h"

struct scanner;

/* Begins with a search. A scanner lasts as long as the process. */
int scanner_start(const struct service *service, const struct xpmu_provider *provider,
		  struct scanner **started);

/* Asks for another search, and does not wait. */
void scanner_search(struct scanner *scanner);

/* As feed_cancel() and feed_finish(), for all its feeds. It starts no more. */
void scanner_cancel(struct scanner *scanner);
void scanner_finish(struct scanner *scanner, __u64 deadline_ns);

#endif
