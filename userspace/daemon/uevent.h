/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's announcements of GPUs that come and go. */
#ifndef XPMU_DAEMON_UEVENT_H
#define XPMU_DAEMON_UEVENT_H

#include <stdbool.h>

/* Returns a descriptor to poll, or a negative errno. */
int uevent_open(void);

/* Takes one event, and tells whether the set of devices may have changed. */
bool uevent_take(int fd);

#endif
