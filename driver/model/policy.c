// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
#include "policy.h"
#include "source.h"

#define PATTERN_FIELDS 4

bool xpmu_pattern_is_valid(const char *pattern)
{
	unsigned int fields = 1;

	if (!xpmu_text_is_plain(pattern, XPMU_TEXT_SIZE) || !pattern[0] || pattern[0] == '/')
		return false;
	for (const char *c = pattern; *c; c++) {
		if (*c == '*' && c[1] && c[1] != '/')
			return false;
		fields += *c == '/';
	}
	return fields <= PATTERN_FIELDS;
}

bool xpmu_pattern_matches(const char *pattern, const struct xpmu_identity *id)
{
	const char *fields[PATTERN_FIELDS] = { id->provider, id->driver, id->model, id->version };

	for (unsigned int i = 0; i < PATTERN_FIELDS; i++) {
		size_t length = strcspn(pattern, "/");
		bool prefix = length && pattern[length - 1] == '*';

		if (strncmp(pattern, fields[i], length - prefix) != 0)
			return false;
		if (!prefix && fields[i][length])
			return false;
		if (!pattern[length])
			return true;
		pattern += length + 1;
	}
	return false;
}

enum xpmu_state xpmu_policy_state(enum xpmu_mode mode, enum xpmu_evidence evidence)
{
	if (mode == XPMU_MODE_OFF)
		return XPMU_STATE_OFF;
	if (mode == XPMU_MODE_FORCE || evidence != XPMU_EVIDENCE_NONE)
		return XPMU_STATE_IDLE;
	return XPMU_STATE_BLOCKED;
}

enum xpmu_status xpmu_state_status(enum xpmu_state state)
{
	switch (state) {
	case XPMU_STATE_OFF:
		return XPMU_STATUS_DISABLED;
	case XPMU_STATE_BLOCKED:
	case XPMU_STATE_QUARANTINED:
		return XPMU_STATUS_BLOCKED;
	case XPMU_STATE_GONE:
		return XPMU_STATUS_GONE;
	default:
		return XPMU_STATUS_EXACT;
	}
}
