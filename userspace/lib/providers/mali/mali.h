/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Between the Mali provider and the drivers that it reads through. Errors are negative errnos, with
 * the cause and the remedy in xpmu_error().
 */
#ifndef XPMU_LIB_PROVIDERS_MALI_H
#define XPMU_LIB_PROVIDERS_MALI_H

#include <stdint.h>

#include "userspace/lib/catalog/catalog.h"
#include "userspace/lib/error.h"
#include "userspace/lib/providers/gpus.h"

#define MALI_MAX_CORES 64
#define MALI_MAX_L2_SLICES 16

/* A dump is the front end, the tiler, each L2 slice, and a block for each bit of the core mask. */
#define MALI_DUMP_BLOCK_WORDS 64
#define MALI_MAX_DUMP_WORDS ((2 + MALI_MAX_L2_SLICES + MALI_MAX_CORES) * MALI_DUMP_BLOCK_WORDS)

/**
 * struct mali_sample - what was counted since the sample before
 * @sums: over each block's instances.
 * @saturated: an instance's counter was full.
 * @follows_reset: the GPU lost some of it.
 */
struct mali_sample {
	__u64 sums[XPMU_NR_BLOCKS][XPMU_CATALOG_BLOCK_COUNTERS];
	bool saturated[XPMU_NR_BLOCKS][XPMU_CATALOG_BLOCK_COUNTERS];
	bool follows_reset;
};

struct mali_gpu;

/**
 * struct mali_reader - one driver's interface to the counters
 * @start: starts counting from zero, on the open node.
 * @sample: adds to a zeroed sample.
 */
struct mali_reader {
	int (*start)(struct mali_gpu *gpu);
	int (*sample)(struct mali_gpu *gpu, struct mali_sample *sample);
};

/**
 * struct mali_gpu - a GPU and the connection to its driver, which closing ends
 * @node: the device node's path.
 * @identify: fills in everything down to @reader from the newly opened @fd. Counts nothing.
 * @version: of the driver's interface.
 * @product: the architecture in bits 15:12, and the product within it in bits 3:0; or a Midgard id.
 * @core_mask: may have holes.
 * @l2_slices: how many.
 * @l2_features: the register.
 * @reader: how to count.
 * @fd: of @node, or -1.
 * @reader_fd: kbase's for counters, or -1.
 * @map: of @reader_fd, or NULL.
 * @map_size: in bytes.
 * @stride: in @map: of vinstr's buffers, or of kinstr_prfcnt's metadata items.
 * @block_words: how many words of each block the started @reader shows.
 */
struct mali_gpu {
	char node[XPMU_NAME_SIZE];
	int (*identify)(struct mali_gpu *gpu);
	char version[XPMU_NAME_SIZE];
	unsigned int product;
	__u64 core_mask;
	unsigned int l2_slices;
	__u32 l2_features;
	const struct mali_reader *reader;
	int fd;
	int reader_fd;
	const unsigned char *map;
	size_t map_size;
	size_t stride;
	unsigned int block_words[XPMU_NR_BLOCKS];
};

int xpmu_mali_open(struct mali_gpu *gpu);
void xpmu_mali_close(struct mali_gpu *gpu);

/* Returns what the ioctl does. @what is a verb phrase, for the message. */
int xpmu_mali_ioctl(const struct mali_gpu *gpu, int fd, unsigned long request, void *argument,
		    const char *what);

/* For a reply that cannot be right. */
#define mali_malformed(gpu, what) \
	xpmu_fail(-EPROTO, "%s gave a short or malformed %s", (gpu)->node, what)

/* Maps @size bytes of the reader_fd. */
int xpmu_mali_map(struct mali_gpu *gpu, size_t size);

/* From the GPU_ID register. */
unsigned int xpmu_mali_product(__u64 gpu_id);

/* Such as "Mali-G77", or NULL. */
const char *xpmu_mali_product_name(unsigned int product);

unsigned int xpmu_mali_instances(const struct mali_gpu *gpu, enum xpmu_block block);
size_t xpmu_mali_dump_size(const struct mali_gpu *gpu);
void xpmu_mali_add_dump(const struct mali_gpu *gpu, const __u32 *dump, struct mali_sample *sample);

static inline void mali_add_value(struct mali_sample *sample, enum xpmu_block block,
				  unsigned int index, __u64 value)
{
	sample->sums[block][index] += value;
	/* Where kbase adds dumps up, a full counter can be hidden in any sum this large. */
	sample->saturated[block][index] |= value >= UINT32_MAX;
}

int xpmu_panfrost_identify(struct mali_gpu *gpu);
int xpmu_kbase_identify(struct mali_gpu *gpu);

/* Fails if an administrator has yet to allow counting. Counts nothing. */
int xpmu_panfrost_check_gate(const struct mali_gpu *gpu);

extern const struct mali_reader xpmu_vinstr_reader, xpmu_kinstr_reader;

#endif
