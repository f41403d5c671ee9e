/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_DAEMON_SERVICE_H
#define XPMU_DAEMON_SERVICE_H

#include "daemon.h"

/* How long a device's thread gets to stop its hardware before it is left behind. */
#define DAEMON_STOP_NS (2 * XPMU_NS_PER_S)

/**
 * struct service - what the daemon's threads share; it lasts as long as the process
 * @options: the caller's.
 * @module_fd: of /dev/xpmu.
 * @loss_fd: an eventfd, written to ask for a new search after a device was lost.
 */
struct service {
	struct daemon_options options;
	int module_fd;
	int loss_fd;
};

#endif
