/* SPDX-License-Identifier: GPL-2.0-only */
/* The providers that are part of xpmu.ko. */
#ifndef XPMU_PROVIDERS_BUILTIN_H
#define XPMU_PROVIDERS_BUILTIN_H

#include "driver/task_counter.h"

int xpmu_cpu_init(void);
void xpmu_cpu_exit(void);

/* Says which perf events count row @counter of the CPU provider's table. May sleep. */
void xpmu_cpu_event(unsigned int counter, struct xpmu_task_event *event);

#if IS_ENABLED(CONFIG_DRM) && IS_ENABLED(CONFIG_TRACEPOINTS)
int xpmu_drm_init(void);
void xpmu_drm_exit(void);
#else
static inline int xpmu_drm_init(void)
{
	return 0;
}

static inline void xpmu_drm_exit(void)
{
}
#endif

#endif
