// SPDX-License-Identifier: LGPL-2.1-or-later
/* Every user provider: a declaration and a row. A GPU's devices are listed in this order. */
#include "userspace/lib/provider.h"

extern const struct xpmu_provider xpmu_mali_provider;
extern const struct xpmu_provider xpmu_nvidia_provider;
extern const struct xpmu_provider xpmu_amdgpu_provider;
extern const struct xpmu_provider xpmu_perf_provider;
extern const struct xpmu_provider xpmu_fdinfo_provider;
extern const struct xpmu_provider xpmu_sensors_provider;

const struct xpmu_provider *const xpmu_providers[] = {
	&xpmu_mali_provider,
	&xpmu_nvidia_provider,
	&xpmu_amdgpu_provider,
	&xpmu_perf_provider,
	&xpmu_fdinfo_provider,
	&xpmu_sensors_provider,
	NULL,
};
