// SPDX-License-Identifier: LGPL-2.1-or-later
/* What is the same under every driver: product ids, the device node, and the layout of a dump. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mali.h"

/* T604 to T760 are absent on purpose: their dumps have another layout. */
static const struct {
	unsigned int product;
	const char *name;
} products[] = {
	{ 0x0820, "Mali-T820" },       { 0x0830, "Mali-T830" },	  { 0x0860, "Mali-T860" },
	{ 0x0880, "Mali-T880" },       { 0x6000, "Mali-G71" },	  { 0x6001, "Mali-G72" },
	{ 0x7000, "Mali-G51" },	       { 0x7001, "Mali-G76" },	  { 0x7002, "Mali-G52" },
	{ 0x7003, "Mali-G31" },	       { 0x9000, "Mali-G77" },	  { 0x9001, "Mali-G57" },
	{ 0x9002, "Mali-G78" },	       { 0x9003, "Mali-G57" },	  { 0x9004, "Mali-G68" },
	{ 0x9005, "Mali-G78AE" },      { 0xa002, "Mali-G710" },	  { 0xa003, "Mali-G510" },
	{ 0xa004, "Mali-G310" },       { 0xa007, "Mali-G610" },	  { 0xb002, "Mali-G715" },
	{ 0xb003, "Mali-G615" },       { 0xc000, "Mali-G720" },	  { 0xc001, "Mali-G620" },
	{ 0xd000, "Mali-G725" },       { 0xd001, "Mali-G625" },	  { 0xe000, "Mali-G1-Ultra" },
	{ 0xe001, "Mali-G1-Premium" }, { 0xe003, "Mali-G1-Pro" },
};

unsigned int xpmu_mali_product(__u64 gpu_id)
{
	unsigned int id = gpu_id >> 16 & 0xffff;

	/* Architecture 15 says that the register is 64 bits wide, with a byte for each field. */
	if (id >> 12 == 0xf)
		return (gpu_id >> 56) << 12 | (gpu_id >> 32 & 0xff);
	/* T604's id looks like a Bifrost's. */
	if (id == 0x6956)
		return 0x600;
	return id & 0xf000 ? id & 0xf00f : id;
}

const char *xpmu_mali_product_name(unsigned int product)
{
	for (size_t i = 0; i < XPMU_COUNT(products); i++) {
		if (products[i].product == product)
			return products[i].name;
	}
	return NULL;
}

int xpmu_mali_ioctl(const struct mali_gpu *gpu, int fd, unsigned long request, void *argument,
		    const char *what)
{
	int result = ioctl(fd, request, argument);

	return result < 0 ? xpmu_fail(-errno, "%s: cannot %s: %m", gpu->node, what) : result;
}

int xpmu_mali_open(struct mali_gpu *gpu)
{
	int error;

	for (enum xpmu_block block = 0; block < XPMU_NR_BLOCKS; block++)
		gpu->block_words[block] = MALI_DUMP_BLOCK_WORDS;
	gpu->reader_fd = -1;
	gpu->fd = open(gpu->node, O_RDWR | O_CLOEXEC);
	if (gpu->fd < 0)
		return xpmu_fail(-errno, "cannot open %s: %m%s", gpu->node,
				 errno == EACCES ? "; join the group that owns it" : "");
	error = gpu->identify(gpu);
	if (!error && (!gpu->core_mask || !gpu->l2_slices || gpu->l2_slices > MALI_MAX_L2_SLICES ||
		       gpu->l2_features >> 24 >= 32))
		error = mali_malformed(gpu, "description of the GPU");
	if (error)
		xpmu_mali_close(gpu);
	return error;
}

int xpmu_mali_map(struct mali_gpu *gpu, size_t size)
{
	void *map = mmap(NULL, size, PROT_READ, MAP_PRIVATE, gpu->reader_fd, 0);

	if (map == MAP_FAILED)
		return xpmu_fail(-errno, "%s: cannot map the counters: %m", gpu->node);
	gpu->map = map;
	gpu->map_size = size;
	return 0;
}

void xpmu_mali_close(struct mali_gpu *gpu)
{
	if (gpu->map)
		munmap((void *)gpu->map, gpu->map_size);
	if (gpu->reader_fd >= 0)
		close(gpu->reader_fd);
	if (gpu->fd >= 0)
		close(gpu->fd);
	gpu->map = NULL;
	gpu->reader_fd = -1;
	gpu->fd = -1;
}

unsigned int xpmu_mali_instances(const struct mali_gpu *gpu, enum xpmu_block block)
{
	if (block == XPMU_BLOCK_SHADER_CORE)
		return __builtin_popcountll(gpu->core_mask);
	return block == XPMU_BLOCK_MEMORY ? gpu->l2_slices : 1;
}

size_t xpmu_mali_dump_size(const struct mali_gpu *gpu)
{
	unsigned int core_slots = MALI_MAX_CORES - __builtin_clzll(gpu->core_mask);

	return (2 + gpu->l2_slices + core_slots) * MALI_DUMP_BLOCK_WORDS * sizeof(__u32);
}

void xpmu_mali_add_dump(const struct mali_gpu *gpu, const __u32 *dump, struct mali_sample *sample)
{
	for (enum xpmu_block block = 0; block < XPMU_NR_BLOCKS; block++) {
		__u64 present = block == XPMU_BLOCK_SHADER_CORE ?
					gpu->core_mask :
					(1ULL << xpmu_mali_instances(gpu, block)) - 1;

		for (; present; present >>= 1, dump += MALI_DUMP_BLOCK_WORDS) {
			for (unsigned int i = 0; (present & 1) && i < MALI_DUMP_BLOCK_WORDS; i++)
				mali_add_value(sample, block, i, dump[i]);
		}
	}
}
