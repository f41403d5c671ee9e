/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From what a layer has reported to a capture's rows. A failure is kept in the store. */
#ifndef XPMU_FRAMES_RESULTS_H
#define XPMU_FRAMES_RESULTS_H

#include "server.h"
#include "store.h"

/* These two return the row. The second fills in @row's draws. */
__u32 frames_store_stream(struct frames_store *store, const struct frames_peer *peer);
__u32 frames_store_frame(struct frames_store *store, const struct frames_peer *peer,
			 struct frames_frame_row *row);

/* Returns false if the effects of @order applied to no draw. */
bool frames_store_trial(struct frames_store *store, const struct frames_peer *peer,
			const struct frames_order *order, __u32 frame, __u32 variant);

/* The driver's counters if @of_driver, or else the pipeline's. */
void frames_store_values(struct frames_store *store, const struct frames_peer *peer, __u32 frame,
			 bool of_driver);

/* Whether safe mode lets the driver's counters be read. If it is in the way, adds a note. */
bool frames_allow_counters(struct frames_store *store, const struct frames_peer *peer,
			   enum xpmu_mode mode);

/* Why the device cannot do the first of the @missing effects. */
const char *frames_why_not(const struct frames_peer *peer, __u32 missing);

/* The result's picture as a PNG file, scaled down if it is large. Free @png in any case. */
bool frames_encode_picture(const struct frames_result *result, char **png, size_t *size);

#endif
