/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Getting at the kernel module, and finding out why not. */
#ifndef XPMU_LIB_MODULE_H
#define XPMU_LIB_MODULE_H

#include <xpmu.h>

#include "driver/model/env.h"

#define XPMU_DEVICE_NODE "/dev/xpmu"
#define XPMU_MODULE_DIR "/sys/module/xpmu"
#define XPMU_CLASS_DIR "/sys/class/xpmu"

/* Returns a descriptor of /dev/xpmu, or a negative errno with its cause and remedy in @reason. */
int xpmu_module_open(struct xpmu_info *info, char *reason);

/* Adds the module's devices to a context: through its descriptor, or from sysfs if it has none. */
int xpmu_module_list(struct xpmu_context *context);
int xpmu_module_list_refused(struct xpmu_context *context);

#endif
