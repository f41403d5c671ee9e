/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What sysfs says of the machine's GPUs. Nothing here wakes one. */
#ifndef XPMU_LIB_PROVIDERS_GPUS_H
#define XPMU_LIB_PROVIDERS_GPUS_H

#include "userspace/lib/provider.h"
#include "userspace/lib/sysfs.h"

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

#endif
