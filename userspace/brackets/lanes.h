/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's side of userspace/lib/marks.h. Errors are as in libxpmu. */
#ifndef XPMU_BRACKETS_LANES_H
#define XPMU_BRACKETS_LANES_H

#include "sink.h"
#include "userspace/lib/marks.h"

struct lanes;

/*
 * Takes marks from @root and its descendants, at the socket with this @number. @plan and @sink must
 * last. EADDRINUSE: another recorder has the number.
 */
int lanes_open(pid_t root, pid_t number, const struct xpmu_marks_plan *plan,
	       const struct bracket_sink *sink, struct lanes **opened);
void lanes_close(struct lanes *lanes);

/* Makes the programs that are running already look for the recorder. */
void lanes_ring(const struct lanes *lanes);

/* Readable when lanes_update() should not wait. */
int lanes_fd(const struct lanes *lanes);
int lanes_update(struct lanes *lanes);

/* Takes the last marks, and lets the programs go. */
int lanes_stop(struct lanes *lanes);

#endif
