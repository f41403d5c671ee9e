/* SPDX-License-Identifier: GPL-2.0-only */
/* The one permission rule, for the current task. A user namespace's capabilities never count. */
#ifndef XPMU_ACCESS_H
#define XPMU_ACCESS_H

#include <linux/types.h>

struct file;

/* Device counters show what other users do: CAP_PERFMON, CAP_SYS_ADMIN or the named group. */
bool xpmu_may_count(void);

/* The same, of whoever opened a file that anyone can open, and could hand to a setuid program. */
bool xpmu_opener_may_count(const struct file *file);

/* In-kernel perf events skip perf's own checks, so the group is not enough. */
bool xpmu_may_count_cpu(void);

/* Changing what others see: modes, toggles, the allowlist, the group and supplied devices. */
bool xpmu_may_administer(void);

/* As xpmu_may_administer(), or the caller is loading the module. */
bool xpmu_may_set_parameter(void);

#endif
