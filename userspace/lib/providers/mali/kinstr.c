// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * kbase's newer interface to counters, from mali_kbase_kinstr_prfcnt.c. Everything is a list of
 * typed items, which ends in one of type 0. Blocks are numbered as in enum xpmu_block.
 */
#include <linux/ioctl.h>
#include <sys/param.h>

#include "mali.h"

enum item_type {
	ITEM_END = 0,
	/* The same number as the end: the list that has these comes with its length. */
	ITEM_BLOCK_INFO = 0,
	ITEM_REQUEST_MODE = 0x1000,
	ITEM_REQUEST_ENABLE = 0x1001,
	ITEM_SAMPLE = 0x2000,
	ITEM_BLOCK = 0x2002,
};

struct item_header {
	__u16 type;
	__u16 version;
	__u32 pad;
};

struct block_info {
	struct item_header header;
	__u8 block;
	__u8 set;
	__u16 pad;
	__u16 nr_instances;
	__u16 nr_values;
};

/* Zero is the manual mode, and the primary set of counters. */
struct request {
	struct item_header header;
	__u8 block;
	__u8 set;
	__u8 pad[6];
	__u64 enable_mask[2];
};

struct metadata {
	struct item_header header;
	union {
		struct {
			__u64 start_ns, end_ns, sequence, user_data;
			__u32 flags;
		} sample;
		struct {
			__u8 type, index, set, pad;
			__u32 state;
			__u32 values_offset;
		} block;
	};
};

struct enumeration {
	__u32 item_size;
	__u32 nr_items;
	__u64 items;
};

union setup {
	struct {
		__u32 nr_items;
		__u32 item_size;
		__u64 items;
	} in;
	struct {
		__u32 metadata_size;
		__u32 map_size;
	} out;
};

struct command {
	__u16 code;
	__u16 pad[3];
	__u64 user_data;
};

struct access {
	__u64 sequence;
	__u64 offset;
};

#define KINSTR_ENUMERATE _IOWR(0x80, 0x38, struct enumeration)
#define KINSTR_SETUP _IOWR(0x80, 0x39, union setup)
#define KINSTR_COMMAND _IOW(0xbf, 0x00, struct command)
#define KINSTR_GET_SAMPLE _IOR(0xbf, 0x01, struct access)
#define KINSTR_PUT_SAMPLE _IOW(0xbf, 0x10, struct access)

enum {
	COMMAND_START = 1,
	COMMAND_SAMPLE = 3
};

#define SAMPLE_FAILED (1U << 30)

/* The list is about 10 items of 32 bytes. */
#define MAX_ENUMERATION_SIZE 8192

static int find_block_sizes(struct mali_gpu *gpu)
{
	unsigned char items[MAX_ENUMERATION_SIZE] = {};
	struct enumeration list = {}, filled;
	struct block_info info;
	int error = xpmu_mali_ioctl(gpu, gpu->fd, KINSTR_ENUMERATE, &list, "list the blocks");

	if (error)
		return error;
	if (list.item_size < sizeof(info) || list.nr_items > sizeof(items) / list.item_size)
		return mali_malformed(gpu, "list of blocks");
	filled = (struct enumeration){ list.item_size, list.nr_items, (uintptr_t)items };
	error = xpmu_mali_ioctl(gpu, gpu->fd, KINSTR_ENUMERATE, &filled, "list the blocks");
	if (error)
		return error;

	memset(gpu->block_words, 0, sizeof(gpu->block_words));
	for (size_t i = 0; i + 1 < list.nr_items; i++) {
		memcpy(&info, items + i * list.item_size, sizeof(info));
		if (info.header.type != ITEM_BLOCK_INFO || info.block >= XPMU_NR_BLOCKS)
			continue;
		if (info.set)
			return xpmu_fail(-EOPNOTSUPP,
					 "%s counts a secondary set, which no catalog describes; "
					 "build kbase with the primary one",
					 gpu->node);
		gpu->block_words[info.block] = MIN(info.nr_values, XPMU_CATALOG_BLOCK_COUNTERS);
	}
	for (enum xpmu_block block = 0; block < XPMU_NR_BLOCKS; block++) {
		if (!gpu->block_words[block])
			return mali_malformed(gpu, "list of blocks");
	}
	return 0;
}

static int command(struct mali_gpu *gpu, __u16 code, const char *what)
{
	return xpmu_mali_ioctl(gpu, gpu->reader_fd, KINSTR_COMMAND,
			       &(struct command){ .code = code }, what);
}

static int kinstr_start(struct mali_gpu *gpu)
{
	struct request requests[1 + XPMU_NR_BLOCKS + 1] = { { .header.type = ITEM_REQUEST_MODE } };
	union setup setup = { .in = { XPMU_COUNT(requests), sizeof(*requests),
				      (uintptr_t)requests } };
	int error = find_block_sizes(gpu);

	if (error)
		return error;
	for (enum xpmu_block block = 0; block < XPMU_NR_BLOCKS; block++)
		requests[1 + block] = (struct request){
			.header.type = ITEM_REQUEST_ENABLE,
			.block = block,
			.enable_mask = { UINT64_MAX,
					 gpu->block_words[block] > 64 ? UINT64_MAX : 0 },
		};
	gpu->reader_fd =
		xpmu_mali_ioctl(gpu, gpu->fd, KINSTR_SETUP, &setup, "set kinstr_prfcnt up");
	if (gpu->reader_fd < 0)
		return gpu->reader_fd;
	if (setup.out.metadata_size < sizeof(struct metadata))
		return mali_malformed(gpu, "size of metadata");
	gpu->stride = setup.out.metadata_size;
	return xpmu_mali_map(gpu, setup.out.map_size) ?:
		       command(gpu, COMMAND_START, "start the counters");
}

static bool copy_from_map(const struct mali_gpu *gpu, void *to, __u64 offset, size_t size)
{
	if (offset > gpu->map_size || size > gpu->map_size - offset)
		return false;
	memcpy(to, gpu->map + offset, size);
	return true;
}

static int parse_sample(const struct mali_gpu *gpu, __u64 offset, struct mali_sample *sample)
{
	unsigned int instances[XPMU_NR_BLOCKS] = {};
	__u64 values[XPMU_CATALOG_BLOCK_COUNTERS];
	struct metadata item;

	if (!copy_from_map(gpu, &item, offset, sizeof(item)) || item.header.type != ITEM_SAMPLE)
		return mali_malformed(gpu, "sample");
	if (item.sample.flags & SAMPLE_FAILED)
		return xpmu_fail(-EIO, "%s could not dump the counters; see dmesg", gpu->node);

	while (item.header.type != ITEM_END) {
		enum xpmu_block block;

		offset += gpu->stride;
		if (!copy_from_map(gpu, &item, offset, sizeof(item)))
			return mali_malformed(gpu, "sample");
		block = item.block.type;
		if (item.header.type != ITEM_BLOCK || block >= XPMU_NR_BLOCKS)
			continue;
		if (!copy_from_map(gpu, values, item.block.values_offset,
				   gpu->block_words[block] * sizeof(*values)))
			return mali_malformed(gpu, "sample");
		instances[block]++;
		for (unsigned int i = 0; i < gpu->block_words[block]; i++)
			mali_add_value(sample, block, i, values[i]);
	}
	for (enum xpmu_block block = 0; block < XPMU_NR_BLOCKS; block++) {
		if (instances[block] != xpmu_mali_instances(gpu, block))
			return mali_malformed(gpu, "sample");
	}
	return 0;
}

static int kinstr_sample(struct mali_gpu *gpu, struct mali_sample *sample)
{
	struct access access = {};
	int error = command(gpu, COMMAND_SAMPLE, "dump the counters");

	error = error ?:
			xpmu_mali_ioctl(gpu, gpu->reader_fd, KINSTR_GET_SAMPLE, &access,
					"get a sample");
	error = error ?: parse_sample(gpu, access.offset, sample);
	return error ?:
		       xpmu_mali_ioctl(gpu, gpu->reader_fd, KINSTR_PUT_SAMPLE, &access,
				       "give a sample back");
}

const struct mali_reader xpmu_kinstr_reader = { kinstr_start, kinstr_sample };
