// SPDX-License-Identifier: LGPL-2.1-or-later
/* The model's words, for callers who cannot see its tables. */
#include <xpmu.h>

#include "driver/model/names.h"

/* A newer module may have values that this library has no word for. */
#define WORD(names, value) ((size_t)(value) < XPMU_COUNT(names) ? (names)[value] : "unknown")

const char *xpmu_version(void)
{
	return XPMU_VERSION;
}

const char *xpmu_status_name(enum xpmu_status status)
{
	return WORD(xpmu_status_names, status);
}

const char *xpmu_state_name(enum xpmu_state state)
{
	return WORD(xpmu_state_names, state);
}

const char *xpmu_evidence_name(enum xpmu_evidence evidence)
{
	return WORD(xpmu_evidence_names, evidence);
}

const char *xpmu_scope_name(enum xpmu_scope scope)
{
	return WORD(xpmu_scope_names, scope);
}

const char *xpmu_kind_name(enum xpmu_kind kind)
{
	return WORD(xpmu_kind_names, kind);
}
