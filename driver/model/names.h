/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* The words that sysfs and the tool use for the ABI's enumerations, indexed by value. */
#ifndef XPMU_MODEL_NAMES_H
#define XPMU_MODEL_NAMES_H

#include "total.h"

extern const char *const xpmu_status_names[XPMU_STATUS_GONE + 1];
extern const char *const xpmu_kind_names[XPMU_KIND_GAUGE + 1];
extern const char *const xpmu_scope_names[XPMU_SCOPE_TASK + 1];
extern const char *const xpmu_mode_names[XPMU_MODE_OFF + 1];
extern const char *const xpmu_state_names[XPMU_STATE_GONE + 1];
extern const char *const xpmu_evidence_names[XPMU_EVIDENCE_HARDWARE + 1];

/* Each completes a sentence whose subject is the source or one of its counters. */
extern const char *const xpmu_fault_phrases[XPMU_FAULT_RANGE + 1];

#endif
