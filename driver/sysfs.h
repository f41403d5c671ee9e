/* SPDX-License-Identifier: GPL-2.0-only */
/* /sys/class/xpmu */
#ifndef XPMU_SYSFS_H
#define XPMU_SYSFS_H

#include "device.h"

int xpmu_sysfs_init(void);
void xpmu_sysfs_exit(void);
int xpmu_sysfs_add_device(struct xpmu_device *device);
void xpmu_sysfs_remove_device(struct xpmu_device *device);
/* Tells udev that the device's provider has come or gone. */
void xpmu_sysfs_announce(struct xpmu_device *device);
struct kobject *xpmu_sysfs_counters_folder(struct xpmu_device *device);

int xpmu_sysfs_add_counter(struct xpmu_counter *counter);
void xpmu_sysfs_remove_counter(struct xpmu_counter *counter);

#endif
