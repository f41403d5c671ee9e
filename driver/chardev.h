/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/xpmu, and the descriptors that it hands out. */
#ifndef XPMU_CHARDEV_H
#define XPMU_CHARDEV_H

#include <linux/fs.h>

#include "uapi/xpmu.h"

int xpmu_chardev_init(void);
void xpmu_chardev_exit(void);

/* Each fills in the outputs of its argument, and returns a file or an ERR_PTR(). */
struct file *xpmu_session_file_create(struct xpmu_open *args);
struct file *xpmu_supply_file_create(struct xpmu_supply *args);

#endif
