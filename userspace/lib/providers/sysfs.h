/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What sysfs says of the machine's GPUs. Nothing here wakes one. */
#ifndef XPMU_LIB_PROVIDERS_SYSFS_H
#define XPMU_LIB_PROVIDERS_SYSFS_H

#include <limits.h>

#include "userspace/lib/provider.h"

/**
 * struct xpmu_gpu - a GPU as sysfs shows it; plain data
 * @id: its gpu, driver and model, in the words of the kernel's drm provider. The rest is empty.
 * @dir: the folder of its PCI or platform device, under /sys/devices.
 * @card: its primary node, such as "card0", in /dev/dri and /sys/class/drm.
 * @render: the path of its render node, such as "/dev/dri/renderD128".
 */
struct xpmu_gpu {
	struct xpmu_identity id;
	char dir[PATH_MAX];
	char card[XPMU_NAME_SIZE];
	char render[XPMU_NAME_SIZE];
};

/*
 * Lists the DRM devices that can render, ordered by id.gpu. Returns how many, or a negative errno.
 * The caller frees @gpus.
 */
int xpmu_gpu_list(struct xpmu_gpu **gpus);

/* Calls @visit for each of those. @gpu lasts only for the call. */
void xpmu_gpu_for_each(struct xpmu_discovery *discovery,
		       void (*visit)(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu));

/* The same for the GPUs of Arm's kbase driver, which is not part of DRM. @render is their node. */
void xpmu_kbase_for_each(struct xpmu_discovery *discovery,
			 void (*visit)(struct xpmu_discovery *discovery,
				       const struct xpmu_gpu *gpu));

/* Fills in @gpu from a device's folder or a link to it. Without DRM, it has no card or render. */
int xpmu_gpu_identify(struct xpmu_gpu *gpu, const char *dir);

/*
 * Whether runtime power management has the device in @dir suspended, or on its way in or out. Ask
 * before each read that could wake it. A device that does not say is awake.
 */
bool xpmu_gpu_is_asleep(const char *dir);

/* Whether the device in @dir was unplugged, or unbound from its driver. */
bool xpmu_gpu_is_gone(const char *dir);

/* Gives every reading of @batch this status. */
void xpmu_batch_set_status(struct xpmu_batch *batch, enum xpmu_status status);

/* Reads up to @size bytes of @dir/@name in one call. Returns how many, or a negative errno. */
ssize_t xpmu_sysfs_read(const char *dir, const char *name, void *data, size_t size);

/* Reads the first line, without its end. Returns 0, or a negative errno and an empty @text. */
int xpmu_sysfs_read_line(const char *dir, const char *name, char *text, size_t size);

/* Reads a line that is one number, decimal or with 0x. -EBADMSG: it is anything else. */
int xpmu_sysfs_read_number(const char *dir, const char *name, long long *number);

bool xpmu_sysfs_has(const char *dir, const char *name);

/*
 * Lists the names in @dir that match a shell @pattern, in version order. Returns how many, which is
 * 0 if there is no such folder, or a negative errno. The caller frees @names.
 */
int xpmu_sysfs_list(const char *dir, const char *pattern, char (**names)[NAME_MAX + 1]);

#endif
