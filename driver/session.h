/* SPDX-License-Identifier: GPL-2.0-only */
/* A reader's set of counters, on any devices, sampled together. */
#ifndef XPMU_SESSION_H
#define XPMU_SESSION_H

#include "uapi/xpmu.h"

struct xpmu_account;
struct xpmu_session;

/* Takes @args with its layout filled in. Returns the session, or an ERR_PTR(). */
struct xpmu_session *xpmu_session_create(const struct xpmu_open *args,
					 struct xpmu_account *account);
void xpmu_session_destroy(struct xpmu_session *session);

bool xpmu_session_sleeps(const struct xpmu_session *session);

/* Has the sources that sleep read anew. Returns the time to pass as @stale_ns. */
u64 xpmu_session_refresh(struct xpmu_session *session);

/*
 * Fills in all of @sample but its tick. A reading from before @stale_ns is stale.
 * Calls may overlap, and may come from an interrupt unless xpmu_session_sleeps().
 */
void xpmu_session_sample(struct xpmu_session *session, struct xpmu_sample *sample, u64 stale_ns);

#endif
