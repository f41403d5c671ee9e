/* SPDX-License-Identifier: GPL-2.0-only */
/* The administrator's safe-mode settings. */
#ifndef XPMU_SAFE_MODE_H
#define XPMU_SAFE_MODE_H

#include "uapi/xpmu.h"

#define XPMU_CLASS_PATH "/sys/class/xpmu"
#define XPMU_PARAMETERS_PATH "/sys/module/xpmu/parameters"

enum xpmu_mode xpmu_global_mode(void);

/* Consults the built-in allowlist and the additions. Needs xpmu_registry_lock. */
enum xpmu_evidence xpmu_safe_mode_evidence(const struct xpmu_identity *id);

/* Returns the &enum xpmu_mode that @text names, or -EINVAL. */
int xpmu_mode_parse(const char *text);

#endif
