// SPDX-License-Identifier: LGPL-2.1-or-later
/* The mainline driver: include/uapi/drm/panfrost_drm.h and panfrost_perfcnt.c in Linux. */
#include <sys/ioctl.h>

#include "mali.h"

struct drm_version {
	int major, minor, patch;
	struct {
		size_t length;
		char *text;
	} name, date, description;
};

struct panfrost_param {
	__u32 param;
	__u32 pad;
	__u64 value;
};

struct panfrost_enable {
	__u32 enable;
	__u32 counter_set;
};

/* Older kernels know only @buffer. DRM lets them take the longer form, and they leave @state 0. */
struct panfrost_dump {
	__u64 buffer;
	__u32 state;
	__u32 pad;
};

#define DRM_GET_VERSION _IOWR('d', 0x00, struct drm_version)
#define PANFROST_GET_PARAM _IOWR('d', 0x44, struct panfrost_param)
#define PANFROST_ENABLE _IOW('d', 0x46, struct panfrost_enable)
#define PANFROST_DUMP _IOWR('d', 0x47, struct panfrost_dump)

enum {
	PARAM_PRODUCT = 0,
	PARAM_SHADER_PRESENT = 2,
	PARAM_L2_FEATURES = 8,
	PARAM_MEM_FEATURES = 11
};

#define STATE_WAS_RESET (1U << 1)

static int fail_gate(void)
{
	return xpmu_fail(
		-ENOSYS,
		"panfrost's unstable_ioctls is off. As root: `echo 1 "
		">/sys/module/panfrost/parameters/unstable_ioctls`. That taints the kernel, "
		"and shows all GPU work to anyone who can open the render node");
}

int xpmu_panfrost_check_gate(const struct mali_gpu *gpu)
{
	struct panfrost_dump dump = {};

	/* Only root can read the parameter. A dump by a non-owner ends at the gate or just after. */
	return ioctl(gpu->fd, PANFROST_DUMP, &dump) && errno == ENOSYS ? fail_gate() : 0;
}

static int panfrost_start(struct mali_gpu *gpu)
{
	struct panfrost_enable enable = { .enable = 1 };
	int error = xpmu_mali_ioctl(gpu, gpu->fd, PANFROST_ENABLE, &enable, "enable the counters");

	if (error == -EBUSY)
		return xpmu_fail(
			error,
			"another program has the counters of %s, and panfrost allows one "
			"owner; stop it, or share them among xpmu's readers with `xpmu daemon`",
			gpu->node);
	return error == -ENOSYS ? fail_gate() : error;
}

static int panfrost_sample(struct mali_gpu *gpu, struct mali_sample *sample)
{
	/* The ioctl is told no length, so it gets room for the largest GPU. */
	__u32 words[MALI_MAX_DUMP_WORDS];
	struct panfrost_dump dump = { .buffer = (uintptr_t)words };
	int error;

	memset(words, 0, xpmu_mali_dump_size(gpu));
	error = xpmu_mali_ioctl(gpu, gpu->fd, PANFROST_DUMP, &dump, "dump the counters");
	if (error)
		return error == -ENOSYS ? fail_gate() : error;
	sample->follows_reset = dump.state & STATE_WAS_RESET;
	xpmu_mali_add_dump(gpu, words, sample);
	return 0;
}

static const struct mali_reader panfrost_reader = { panfrost_start, panfrost_sample };

int xpmu_panfrost_identify(struct mali_gpu *gpu)
{
	struct panfrost_param product = { .param = PARAM_PRODUCT };
	struct panfrost_param cores = { .param = PARAM_SHADER_PRESENT };
	struct panfrost_param l2 = { .param = PARAM_L2_FEATURES };
	struct panfrost_param memory = { .param = PARAM_MEM_FEATURES };
	struct panfrost_param *params[] = { &product, &cores, &l2, &memory };
	struct drm_version version = {};
	int error;

	error = xpmu_mali_ioctl(gpu, gpu->fd, DRM_GET_VERSION, &version, "get the version");
	for (size_t i = 0; i < XPMU_COUNT(params) && !error; i++)
		error = xpmu_mali_ioctl(gpu, gpu->fd, PANFROST_GET_PARAM, params[i],
					"identify the GPU");
	if (error)
		return error;
	snprintf(gpu->version, sizeof(gpu->version), "%d.%d", version.major, version.minor);
	gpu->product = xpmu_mali_product(product.value << 16);
	gpu->core_mask = cores.value;
	gpu->l2_slices = (memory.value >> 8 & 0xf) + 1;
	gpu->l2_features = l2.value;
	gpu->reader = &panfrost_reader;
	return 0;
}
