/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A feed is one supplied device, with a thread that answers the module's calls. */
#ifndef XPMU_DAEMON_FEED_H
#define XPMU_DAEMON_FEED_H

#include "service.h"

struct feed;

/*
 * Registers @device and takes it over. Returns NULL if it has no counter to supply, or after
 * logging a failure. If @on_probation, its loss asks for a new search only once it has been read,
 * so that a device that is always found and never works is not tried for ever.
 */
struct feed *feed_start(const struct service *service, struct xpmu_user_device *device,
			bool on_probation);

/* Whether @device, from a later search, is the feed's and brings nothing new. */
bool feed_serves(const struct feed *feed, const struct xpmu_user_device *device);

/* Whether the device has reported ENODEV, and so is gone already. */
bool feed_is_lost(const struct feed *feed);

/* Asks the thread to stop and release the device. */
void feed_cancel(struct feed *feed);

/* Ends a cancelled feed. Its device is gone by the deadline, even if the thread is hung. */
void feed_finish(struct feed *feed, __u64 deadline_ns);

#endif
