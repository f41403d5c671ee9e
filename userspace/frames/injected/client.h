/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A layer's side of protocol.h. Compile client.c into the layer; it needs only libc, exports
 * nothing and keeps errno. Any thread may call, but only one may be reporting a pass. Once xpmu is
 * gone every call returns at once, and a live program runs on, with no effects.
 *
 *   live, trace:  open; describe; for each frame { live_order; draw it; frame }
 *                 and, whenever a measured frame's results are in, its report
 *   replay:       open; describe; reach the frame;
 *                 while (next_order) { put resources back, wait until idle; begin; draw it;
 *                                      wait until idle; end; report }
 *                 _exit(0)
 *   a report:     draw, value and picture in any mix, then pass
 */
#ifndef XPMU_FRAMES_CLIENT_H
#define XPMU_FRAMES_CLIENT_H

#include <stdbool.h>
#include <stddef.h>

#include "protocol.h"

#pragma GCC visibility push(hidden)

/*
 * Connects, the first time in each process; call it when the program first uses the API. Never
 * NULL: without xpmu the role is FRAMES_IDLE. @flags are FRAMES_HELLO_* bits.
 */
const struct frames_welcome *frames_client_open(enum frames_api api, __u32 flags);

/* The same number for the same words, for the cost of a hash. NULL and "" give 0. */
__u32 frames_client_text(const char *text);

/* Once the device that draws is known, and before any order. The latest call counts. */
void frames_client_describe(const struct frames_device *device);

/* What xpmu answered to that; all zeros before. A live order is measured if it is this one's. */
const struct frames_schedule *frames_client_schedule(void);

/* The number of the frame that is being drawn. */
__u32 frames_client_frame_number(void);

/* For that frame; never NULL. It changes only in frames_client_describe() and _frame(). */
const struct frames_order *frames_client_live_order(void);

/* After each swap or present, in any role. Never waits. */
void frames_client_frame(void);

/* Waits for the next pass of a replay. False: there are no more. */
bool frames_client_next_order(struct frames_order *order);

/* Take @span's two CPU-side times. For a draw, and for the frame through the three below. */
void frames_span_begin(struct frames_span *span);
void frames_span_end(struct frames_span *span);

/* Around a replay's frame. The first clears @pass; call the second just before the final wait. */
void frames_client_begin(struct frames_pass *pass);
void frames_client_submitted(struct frames_pass *pass);
void frames_client_end(struct frames_pass *pass);

void frames_client_draw(const struct frames_draw *draw);
void frames_client_value(const struct frames_value *value);

/* Of 4 bytes a pixel. @top is the top row; for GL's order, give the last row and a negative stride. */
void frames_client_picture(__u32 width, __u32 height, const void *top, ptrdiff_t stride,
			   bool is_bgra);

void frames_client_pass(const struct frames_pass *pass);

/* For a layer that has met draw number FRAMES_MAX_DRAWS, and reports no more of that frame. */
#define FRAMES_TOO_MANY_DRAWS "A frame has over 100,000 draws, and the later ones have no rows."

/* Something that the reader of the report should know. It is shown once. */
void frames_client_note(const char *text);

/* Why the replay cannot go on. */
void frames_client_fail(const char *text);

/*
 * A repeat is not the same as the frame's first play, and why. xpmu drops the frame's passes, ends
 * the process, and gives each pass a process of its own, with @is_one_pass in its welcome.
 */
void frames_client_cannot_repeat(const char *text);

#pragma GCC visibility pop

#endif
