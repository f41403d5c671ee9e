/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sample that ends a run. */
#ifndef XPMU_LIB_LAST_SAMPLE_H
#define XPMU_LIB_LAST_SAMPLE_H

#include <xpmu.h>

/*
 * As with XPMU_READ_FRESH, but a long wait does not become part of the run. Then the sample keeps
 * the time of the call, values of sources that sleep are estimated at best, and it returns 1.
 */
int xpmu_session_read_last(struct xpmu_session *session, struct xpmu_sample *sample);

#endif
