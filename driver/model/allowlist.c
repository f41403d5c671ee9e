// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
/*
 * The built-in allowlist. The first match counts, and no entry may claim more than was done. A
 * model is evidence only for a provider that goes through the owning driver, never for one that
 * touches registers.
 */
#include "policy.h"

static const struct {
	const char *pattern;
	enum xpmu_evidence evidence;
} allowlist[] = {
	{ "cpu", XPMU_EVIDENCE_STABLE_ABI },
	{ "drm/qxl", XPMU_EVIDENCE_EMULATION },
	{ "drm/virtio_gpu", XPMU_EVIDENCE_EMULATION },
	/* The real scheduler ran, under a test driver that uses it in the ways that these do. */
	{ "drm/amdgpu", XPMU_EVIDENCE_MODEL },
	{ "drm/etnaviv", XPMU_EVIDENCE_MODEL },
	{ "drm/lima", XPMU_EVIDENCE_MODEL },
	{ "drm/msm", XPMU_EVIDENCE_MODEL },
	{ "drm/panfrost", XPMU_EVIDENCE_MODEL },
	{ "drm/panthor", XPMU_EVIDENCE_MODEL },
	{ "drm/powervr", XPMU_EVIDENCE_MODEL },
	{ "drm/v3d", XPMU_EVIDENCE_MODEL },
	{ "drm/xe", XPMU_EVIDENCE_MODEL },
	{ "mali/panfrost/Mali-*/1.*", XPMU_EVIDENCE_MODEL },
	{ "mali/kbase/Mali-*/jm-11.*", XPMU_EVIDENCE_MODEL },
	{ "mali/kbase/Mali-*/csf-1.*", XPMU_EVIDENCE_MODEL },
	{ "nvidia/nvidia", XPMU_EVIDENCE_STABLE_ABI },
	/* Known versions start with v. A sleeping card's is empty, and checked on waking. */
	{ "amdgpu/amdgpu/*/v*", XPMU_EVIDENCE_MODEL },
	{ "amdgpu/amdgpu/*/", XPMU_EVIDENCE_MODEL },
	{ "fdinfo", XPMU_EVIDENCE_STABLE_ABI },
	{ "perf/i915", XPMU_EVIDENCE_MODEL },
	{ "perf/xe", XPMU_EVIDENCE_MODEL },
	{ "sensors", XPMU_EVIDENCE_STABLE_ABI },
	{ "sim/sim/listed", XPMU_EVIDENCE_EMULATION },
};

enum xpmu_evidence xpmu_allowlist_find(const struct xpmu_identity *id)
{
	for (size_t i = 0; i < XPMU_COUNT(allowlist); i++) {
		if (xpmu_pattern_matches(allowlist[i].pattern, id))
			return allowlist[i].evidence;
	}
	return XPMU_EVIDENCE_NONE;
}
