// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
#include "names.h"

const char *const xpmu_status_names[] = {
	[XPMU_STATUS_EXACT] = "exact",
	[XPMU_STATUS_ESTIMATED] = "estimated",
	[XPMU_STATUS_STALE] = "stale",
	[XPMU_STATUS_SATURATED] = "saturated",
	[XPMU_STATUS_ASLEEP] = "asleep",
	[XPMU_STATUS_NOT_COUNTED] = "not counted",
	[XPMU_STATUS_UNSUPPORTED] = "unsupported",
	[XPMU_STATUS_DISABLED] = "disabled",
	[XPMU_STATUS_BLOCKED] = "blocked",
	[XPMU_STATUS_GONE] = "gone",
};

const char *const xpmu_kind_names[] = {
	[XPMU_KIND_WRAPPING] = "wrapping",
	[XPMU_KIND_SATURATING] = "saturating",
	[XPMU_KIND_CLEAR_ON_READ] = "clear-on-read",
	[XPMU_KIND_GAUGE] = "gauge",
};
EXPORT_SYMBOL_GPL(xpmu_kind_names);

const char *const xpmu_scope_names[] = {
	[XPMU_SCOPE_DEVICE] = "device",
	[XPMU_SCOPE_TASK] = "task",
};
EXPORT_SYMBOL_GPL(xpmu_scope_names);

const char *const xpmu_mode_names[] = {
	[XPMU_MODE_DEFAULT] = "default",
	[XPMU_MODE_FORCE] = "force",
	[XPMU_MODE_OFF] = "off",
};

const char *const xpmu_state_names[] = {
	[XPMU_STATE_IDLE] = "idle",
	[XPMU_STATE_ACTIVE] = "active",
	[XPMU_STATE_OFF] = "off",
	[XPMU_STATE_BLOCKED] = "blocked",
	[XPMU_STATE_QUARANTINED] = "quarantined",
	[XPMU_STATE_GONE] = "gone",
};

const char *const xpmu_evidence_names[] = {
	[XPMU_EVIDENCE_NONE] = "none",		 [XPMU_EVIDENCE_ADMINISTRATOR] = "administrator",
	[XPMU_EVIDENCE_MODEL] = "model",	 [XPMU_EVIDENCE_STABLE_ABI] = "stable ABI",
	[XPMU_EVIDENCE_EMULATION] = "emulation", [XPMU_EVIDENCE_HARDWARE] = "hardware",
};

const char *const xpmu_fault_phrases[] = {
	[XPMU_FAULT_NONE] = "works",
	[XPMU_FAULT_ERROR] = "failed",
	[XPMU_FAULT_HANG] = "hung",
	[XPMU_FAULT_BACKWARDS] = "ran backwards",
	[XPMU_FAULT_RATE] = "counted impossibly fast",
	[XPMU_FAULT_RANGE] = "gave a value out of range",
};
