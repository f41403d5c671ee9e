// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpus.h"

#define DRM_CLASS "/sys/class/drm"
#define MISC_CLASS "/sys/class/misc"

/* Sysfs names the bus's driver. These go by another name in DRM, which only an open node tells. */
static const struct {
	const char *on_bus;
	const char *in_drm;
} driver_aliases[] = {
	{ "adreno", "msm" },
	{ "drm", "tegra" },
	{ "exynos-drm", "exynos" },
	{ "mdp4", "msm" },
	{ "msm_dpu", "msm" },
	{ "msm_mdp", "msm" },
	{ "nvidia", "nvidia-drm" },
	{ "vc4-drm", "vc4" },
	{ "virtio-mmio", "virtio_gpu" },
	{ "virtio-pci", "virtio_gpu" },
};

static void copy_name(char to[XPMU_NAME_SIZE], const char *from)
{
	snprintf(to, XPMU_NAME_SIZE, "%.*s", XPMU_NAME_SIZE - 1, from);
}

static void find_driver(struct xpmu_gpu *gpu)
{
	char path[PATH_MAX], target[PATH_MAX] = "";
	const char *driver = gpu->id.gpu;

	/* A virtual device, such as vgem, has no driver on its bus and bears the name itself. */
	if (!xpmu_path_join(path, gpu->dir, "driver") &&
	    readlink(path, target, sizeof(target) - 1) > 0)
		driver = basename(target);
	for (size_t i = 0; i < XPMU_COUNT(driver_aliases); i++) {
		if (!strcmp(driver, driver_aliases[i].on_bus))
			driver = driver_aliases[i].in_drm;
	}
	copy_name(gpu->id.driver, driver);
}

static void find_model(struct xpmu_gpu *gpu)
{
	char *model = gpu->id.model, *reserved;
	long long vendor, device;

	if (!xpmu_sysfs_read_number(gpu->dir, "vendor", &vendor) &&
	    !xpmu_sysfs_read_number(gpu->dir, "device", &device))
		snprintf(model, XPMU_NAME_SIZE, "%04llx:%04llx", vendor, device);
	else
		xpmu_sysfs_read_line(gpu->dir, "of_node/compatible", model, XPMU_NAME_SIZE);
	while ((reserved = strpbrk(model, "/;*")))
		*reserved = '_';
}

static void find_node(const struct xpmu_gpu *gpu, const char *pattern, const char *prefix,
		      char node[XPMU_NAME_SIZE])
{
	char path[PATH_MAX], (*names)[NAME_MAX + 1];

	if (xpmu_path_join(path, gpu->dir, "drm") || xpmu_sysfs_list(path, pattern, &names) <= 0)
		return;
	snprintf(node, XPMU_NAME_SIZE, "%s%.32s", prefix, names[0]);
	free(names);
}

int xpmu_gpu_identify(struct xpmu_gpu *gpu, const char *dir)
{
	memset(gpu, 0, sizeof(*gpu));
	if (!realpath(dir, gpu->dir))
		return -errno;
	copy_name(gpu->id.gpu, basename(gpu->dir));
	find_driver(gpu);
	find_model(gpu);
	find_node(gpu, "card*", "", gpu->card);
	find_node(gpu, "renderD*", "/dev/dri/", gpu->render);
	return 0;
}

static int compare_gpus(const void *left, const void *right)
{
	const struct xpmu_gpu *first = left, *second = right;

	return strcmp(first->id.gpu, second->id.gpu);
}

int xpmu_gpu_list(struct xpmu_gpu **gpus)
{
	char path[PATH_MAX], (*nodes)[NAME_MAX + 1];
	int nr_nodes = xpmu_sysfs_list(DRM_CLASS, "renderD*", &nodes);
	int count = 0;

	*gpus = NULL;
	if (nr_nodes <= 0)
		return nr_nodes;
	*gpus = calloc(nr_nodes, sizeof(**gpus));
	for (int i = 0; *gpus && i < nr_nodes; i++) {
		struct xpmu_gpu *gpu = &(*gpus)[count];

		snprintf(path, sizeof(path), DRM_CLASS "/%s/device", nodes[i]);
		/* A partition of an AMD GPU has nodes of its own, which lead to the whole GPU. */
		if (!xpmu_gpu_identify(gpu, path) && fnmatch("amdgpu_xcp*", gpu->id.gpu, 0))
			count++;
	}
	free(nodes);
	if (!*gpus)
		return -ENOMEM;
	qsort(*gpus, count, sizeof(**gpus), compare_gpus);
	return count;
}

void xpmu_gpu_for_each(struct xpmu_discovery *discovery,
		       void (*visit)(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu))
{
	struct xpmu_gpu *gpus;
	int count = xpmu_gpu_list(&gpus);

	if (count < 0)
		xpmu_discovery_note(discovery, NULL, NULL, "cannot list " DRM_CLASS ": %s",
				    strerror(-count));
	for (int i = 0; i < count; i++)
		visit(discovery, &gpus[i]);
	free(gpus);
}

void xpmu_kbase_for_each(struct xpmu_discovery *discovery,
			 void (*visit)(struct xpmu_discovery *discovery,
				       const struct xpmu_gpu *gpu))
{
	char path[PATH_MAX], (*names)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(MISC_CLASS, "mali[0-9]*", &names);
	struct xpmu_gpu gpu;

	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), MISC_CLASS "/%s/device", names[i]);
		if (xpmu_gpu_identify(&gpu, path))
			continue;
		/* Vendors give the driver many names. */
		copy_name(gpu.id.driver, "kbase");
		snprintf(gpu.render, sizeof(gpu.render), "/dev/%.32s", names[i]);
		visit(discovery, &gpu);
	}
	free(names);
}

bool xpmu_gpu_is_asleep(const char *dir)
{
	char status[sizeof("unsupported")];

	xpmu_sysfs_read_line(dir, "power/runtime_status", status, sizeof(status));
	return !strcmp(status, "suspended") || !strcmp(status, "suspending") ||
	       !strcmp(status, "resuming");
}

bool xpmu_gpu_is_gone(const char *dir)
{
	return !xpmu_sysfs_has(dir, "driver");
}

void xpmu_batch_set_status(struct xpmu_batch *batch, enum xpmu_status status)
{
	for (unsigned int i = 0; i < batch->count; i++)
		batch->readings[i].status = status;
}
