// SPDX-License-Identifier: LGPL-2.1-or-later
/* kbase's older interface to counters, from mali_kbase_vinstr.c: a ring of plain dumps. */
#include <linux/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "mali.h"

struct vinstr_setup {
	__u32 nr_buffers;
	__u32 enable_masks[XPMU_NR_BLOCKS];
};

struct vinstr_buffer {
	__u64 timestamp;
	__u32 event;
	__u32 index;
};

#define VINSTR_SETUP _IOW(0x80, 8, struct vinstr_setup)
#define VINSTR_GET_BUFFER_SIZE _IOR(0xbe, 0x01, __u32)
#define VINSTR_DUMP _IOW(0xbe, 0x10, __u32)
#define VINSTR_GET_BUFFER _IOR(0xbe, 0x20, struct vinstr_buffer)
#define VINSTR_PUT_BUFFER _IOW(0xbe, 0x21, struct vinstr_buffer)

#define MAX_BUFFERS 32

static int vinstr_start(struct mali_gpu *gpu)
{
	/* One buffer would do, but the driver maps no more than the whole pages that they fill. */
	struct vinstr_setup setup = {
		.nr_buffers =
			MIN(getpagesize() / (MALI_DUMP_BLOCK_WORDS * sizeof(__u32)), MAX_BUFFERS),
		.enable_masks = { UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX },
	};
	__u32 size = 0;
	int error;

	gpu->reader_fd = xpmu_mali_ioctl(gpu, gpu->fd, VINSTR_SETUP, &setup, "set vinstr up");
	if (gpu->reader_fd < 0)
		return gpu->reader_fd;
	error = xpmu_mali_ioctl(gpu, gpu->reader_fd, VINSTR_GET_BUFFER_SIZE, &size,
				"get the size of a dump");
	if (error)
		return error;
	if (size < xpmu_mali_dump_size(gpu) || size % sizeof(__u32))
		return mali_malformed(gpu, "size of a dump");
	gpu->stride = size;
	return xpmu_mali_map(gpu, gpu->stride * setup.nr_buffers);
}

static int vinstr_sample(struct mali_gpu *gpu, struct mali_sample *sample)
{
	struct vinstr_buffer buffer = {};
	int error = xpmu_mali_ioctl(gpu, gpu->reader_fd, VINSTR_DUMP, NULL, "dump the counters");

	/* A dump on demand is in the ring when its ioctl returns. */
	error = error ?:
			xpmu_mali_ioctl(gpu, gpu->reader_fd, VINSTR_GET_BUFFER, &buffer,
					"get a dump");
	if (error)
		return error;
	if (buffer.index >= gpu->map_size / gpu->stride)
		return mali_malformed(gpu, "dump");
	xpmu_mali_add_dump(gpu, (const __u32 *)(gpu->map + buffer.index * gpu->stride), sample);
	return xpmu_mali_ioctl(gpu, gpu->reader_fd, VINSTR_PUT_BUFFER, &buffer, "give a dump back");
}

const struct mali_reader xpmu_vinstr_reader = { vinstr_start, vinstr_sample };
