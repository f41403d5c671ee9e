// SPDX-License-Identifier: LGPL-2.1-or-later
/* Arm's own driver: the handshake and the GPU's properties, from mali_kbase_core_linux.c. */
#include <endian.h>
#include <linux/ioctl.h>

#include "mali.h"

struct kbase_version {
	__u16 major;
	__u16 minor;
};

struct kbase_properties {
	__u64 buffer;
	__u32 size;
	__u32 flags;
};

#define KBASE_SET_FLAGS _IOW(0x80, 1, __u32)
#define KBASE_GET_PROPERTIES _IOW(0x80, 3, struct kbase_properties)

/* A context that submits no work. */
#define FLAG_SYSTEM_MONITOR (1U << 1)

enum {
	PROPERTY_L2_SLICES = 15,
	PROPERTY_L2_FEATURES = 29,
	PROPERTY_GPU_ID = 55,
	PROPERTY_FIRST_CORE_GROUP = 64,
	PROPERTY_LAST_CORE_GROUP = 79,
};

/* The list is under 1 KiB. */
#define MAX_PROPERTIES_SIZE 8192

/* From this architecture on, blocks have 128 counters, of which vinstr shows half. */
#define FIRST_WIDE_PRODUCT 0xb000

/* Each build of the driver answers one of these, and has a line of versions of its own. */
static const struct flavour {
	const char *name;
	unsigned long handshake;
	struct kbase_version sound_kinstr;
} flavours[] = {
	{ "jm", _IOWR(0x80, 0, struct kbase_version), { 11, 37 } },
	{ "csf", _IOWR(0x80, 52, struct kbase_version), { 1, 17 } },
};

/* Each is a 32-bit key, whose low two bits give the size of the value after it; little-endian. */
static int parse_properties(struct mali_gpu *gpu, const unsigned char *list, size_t size)
{
	__u64 gpu_id = 0;

	gpu->core_mask = 0;
	gpu->l2_slices = 0;
	gpu->l2_features = UINT32_MAX;
	while (size) {
		size_t width = 1 << (list[0] & 3);
		__u64 value = 0;
		__u32 key;

		if (size < sizeof(key) + width)
			return mali_malformed(gpu, "list of properties");
		memcpy(&key, list, sizeof(key));
		memcpy(&value, list + sizeof(key), width);
		key = le32toh(key) >> 2;
		value = le64toh(value);
		list += sizeof(key) + width;
		size -= sizeof(key) + width;

		if (key == PROPERTY_GPU_ID)
			gpu_id = value;
		else if (key == PROPERTY_L2_SLICES)
			gpu->l2_slices = value;
		else if (key == PROPERTY_L2_FEATURES)
			gpu->l2_features = value;
		else if (key >= PROPERTY_FIRST_CORE_GROUP && key <= PROPERTY_LAST_CORE_GROUP)
			gpu->core_mask |= value;
	}
	gpu->product = xpmu_mali_product(gpu_id);
	return gpu_id ? 0 : mali_malformed(gpu, "list of properties");
}

static int read_properties(struct mali_gpu *gpu)
{
	unsigned char list[MAX_PROPERTIES_SIZE] = {};
	struct kbase_properties request = { .buffer = (uintptr_t)list, .size = sizeof(list) };
	int size =
		xpmu_mali_ioctl(gpu, gpu->fd, KBASE_GET_PROPERTIES, &request, "identify the GPU");

	if (size > MAX_PROPERTIES_SIZE)
		return mali_malformed(gpu, "list of properties");
	return size < 0 ? size : parse_properties(gpu, list, size);
}

static bool is_at_least(struct kbase_version version, struct kbase_version least)
{
	return version.major == least.major ? version.minor >= least.minor :
					      version.major > least.major;
}

static int set_up(struct mali_gpu *gpu, const struct flavour *flavour, struct kbase_version version)
{
	__u32 flags = FLAG_SYSTEM_MONITOR;
	int error = xpmu_mali_ioctl(gpu, gpu->fd, KBASE_SET_FLAGS, &flags, "make a context");

	error = error ?: read_properties(gpu);
	if (error)
		return error;
	snprintf(gpu->version, sizeof(gpu->version), "%s-%u.%u", flavour->name, version.major,
		 version.minor);
	/* The early faults of kinstr_prfcnt are in stopping and in block numbers: both unused. */
	if (is_at_least(version, flavour->sound_kinstr) || gpu->product >= FIRST_WIDE_PRODUCT)
		gpu->reader = &xpmu_kinstr_reader;
	else
		gpu->reader = &xpmu_vinstr_reader;
	return 0;
}

int xpmu_kbase_identify(struct mali_gpu *gpu)
{
	for (size_t i = 0; i < XPMU_COUNT(flavours); i++) {
		/* To a major version that is not its own, the driver answers with its newest. */
		struct kbase_version version = {};
		int error = xpmu_mali_ioctl(gpu, gpu->fd, flavours[i].handshake, &version,
					    "get the version");

		if (error == -ENODEV)
			return error;
		if (!error && version.major)
			return set_up(gpu, &flavours[i], version);
	}
	return xpmu_fail(-EPROTONOSUPPORT,
			 "%s refuses the handshake; xpmu needs kbase r21 or later", gpu->node);
}
