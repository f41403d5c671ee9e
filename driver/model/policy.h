/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* Safe mode: which devices may be touched. */
#ifndef XPMU_MODEL_POLICY_H
#define XPMU_MODEL_POLICY_H

#include "env.h"

/*
 * An allowlist pattern is "provider/driver/model/version". A field that ends in '*' matches by
 * prefix, and fields left off the end match anything.
 */
bool xpmu_pattern_is_valid(const char *pattern);
bool xpmu_pattern_matches(const char *pattern, const struct xpmu_identity *id);

/* The built-in allowlist's evidence for a device; XPMU_EVIDENCE_NONE if it is not listed. */
enum xpmu_evidence xpmu_allowlist_find(const struct xpmu_identity *id);

/* XPMU_STATE_IDLE if the device may be touched, or else XPMU_STATE_OFF or XPMU_STATE_BLOCKED. */
enum xpmu_state xpmu_policy_state(enum xpmu_mode mode, enum xpmu_evidence evidence);

/* The status of the counters of a device in @state; XPMU_STATUS_EXACT if they can count. */
enum xpmu_status xpmu_state_status(enum xpmu_state state);

#endif
