// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "arena.h"
#include "patches.h"
#include "userspace/agent/ledger.h"
#include "userspace/lib/error.h"

/* It changes with the layout of arenas and journals. */
#define MAGIC "xpmu arena 1"
#define ALIGNMENT 64
/* Untouched pages cost nothing, and save the next library a mapping of its own. */
#define SPARE_SIZE (2ULL << 20)
#define MAX_TRIES 8

struct arena_header {
	char magic[16];
	__u64 address;
	__u64 size;
	__u64 ledger;
	__u64 first_block;
	__u8 site[BOOTSTRAP_SIZE];
	__u8 scratch[ARENA_SCRATCH_SIZE];
} __attribute__((aligned(ALIGNMENT)));

/* It comes before the block. A size of 0 ends the arena's blocks. */
struct block_header {
	__u64 size;
	__u64 is_taken;
	__u64 journal_offset;
	__u64 journal_size;
} __attribute__((aligned(ALIGNMENT)));

static size_t size_before_blocks(void)
{
	return sizeof(struct arena_header) + roundup(agent_image_size(), ALIGNMENT);
}

static long map_in_range(struct remote *remote, __u64 low, __u64 high, struct arena *arena)
{
	struct maps maps = { 0 };
	int error = maps_read(remote->tracee->tid, &maps);

	if (error)
		return error;
	arena->address = maps_find_room(&maps, low, high, arena->size);
	maps_free(&maps);
	if (!arena->address)
		return xpmu_fail(-ENOSPC, "there is no free memory within reach of its code");
	/* MAP_NORESERVE also keeps it from merging with a compiler's code beside it. */
	return remote_call(remote, mmap, arena->address, arena->size, PROT_READ | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
}

int arena_create(struct remote *remote, __u64 low, __u64 high, size_t size, struct arena *arena)
{
	__u64 least = size_before_blocks() + size + 3 * sizeof(struct block_header);
	long result = -EEXIST;
	__u64 spare = SPARE_SIZE;

	for (int i = 0; i < MAX_TRIES && (result == -EEXIST || result == -ENOSPC); i++) {
		*arena = (struct arena){ .size = roundup(least + spare, getpagesize()) };
		result = map_in_range(remote, low, high, arena);
		if (result == -ENOSPC)
			spare = 0;
	}
	return MIN(result, 0);
}

bool arena_recognise(int memory, __u64 address, struct arena *arena)
{
	struct arena_header header;

	if (memory_read(memory, address, &header, sizeof(header)) ||
	    memcmp(header.magic, MAGIC, sizeof(MAGIC)) != 0 || header.address != address ||
	    header.size < size_before_blocks() + sizeof(struct block_header))
		return false;
	*arena = (struct arena){ address, header.size, header.ledger, header.first_block, { 0 } };
	return true;
}

int arena_reset(int memory, struct arena *arena, __u64 ledger)
{
	size_t size = size_before_blocks() + sizeof(struct block_header);
	struct arena_header header = {
		.magic = MAGIC,
		.address = arena->address,
		.size = arena->size,
		.ledger = ledger,
		.first_block = arena->address + size_before_blocks(),
	};
	__u8 *image = calloc(1, size);
	int error;

	if (!image)
		return xpmu_no_memory();
	arena->ledger = ledger;
	arena->first_block = header.first_block;
	agent_image_write(mempcpy(image, &header, sizeof(header)), arena->address + sizeof(header),
			  ledger, arena->routines);
	error = memory_write(memory, arena->address, image, size);
	free(image);
	return error;
}

__u64 arena_site(const struct arena *arena)
{
	return arena->address + offsetof(struct arena_header, site);
}

__u64 arena_scratch(const struct arena *arena)
{
	return arena->address + offsetof(struct arena_header, scratch);
}

bool arena_holds(const struct arena *arena, __u64 address)
{
	return address - arena->address < arena->size;
}

bool arena_agent_holds(const struct arena *arena, __u64 address)
{
	return address >= arena->address && address < arena->first_block;
}

static bool read_header(int memory, const struct arena *arena, __u64 block,
			struct block_header *header)
{
	return arena_holds(arena, block) &&
	       !memory_read(memory, block - sizeof(*header), header, sizeof(*header)) &&
	       header->size < arena->size;
}

static int write_header(int memory, __u64 block, const struct block_header *header)
{
	return memory_write(memory, block - sizeof(*header), header, sizeof(*header));
}

#define for_each_block(memory, arena, block, header)          \
	for ((block) = (arena)->first_block + sizeof(header); \
	     read_header(memory, arena, block, &(header));    \
	     (block) += (header).size + sizeof(header))

__u64 arena_allocate(int memory, const struct arena *arena, size_t size)
{
	static const struct block_header end;
	struct block_header header;
	__u64 block;

	size = roundup(size, ALIGNMENT);
	for_each_block(memory, arena, block, header) {
		__u64 next = block + size + sizeof(header);

		if (!header.size &&
		    (!arena_holds(arena, next - 1) || write_header(memory, next, &end)))
			return 0;
		header.size = header.size ?: size;
		if (header.is_taken || header.size < size)
			continue;
		header = (struct block_header){ .size = header.size, .is_taken = true };
		return write_header(memory, block, &header) ? 0 : block;
	}
	return 0;
}

static int describe_block(int memory, __u64 block, bool is_taken, size_t offset, size_t size)
{
	struct block_header header = { 0, is_taken, offset, size };

	return memory_read(memory, block - sizeof(header), &header.size, sizeof(header.size)) ?:
		       write_header(memory, block, &header);
}

void arena_release(int memory, __u64 block)
{
	describe_block(memory, block, false, 0, 0);
}

int arena_fill(int memory, __u64 block, const struct plan_output *output, size_t stubs_size)
{
	size_t size = patches_write_journal(output, NULL);
	__u8 *journal = malloc(size);
	int error;

	if (!journal)
		return xpmu_no_memory();
	patches_write_journal(output, journal);
	error = memory_write(memory, block, output->stubs, stubs_size) ?:
			memory_write(memory, block + stubs_size, journal, size);
	free(journal);
	return error ?: describe_block(memory, block, true, stubs_size, size);
}

static int read_journal(int memory, __u64 address, size_t size, struct plan_output *output)
{
	__u8 *journal = malloc(size);
	int error = journal ? memory_read(memory, address, journal, size) : xpmu_no_memory();

	error = error ?: patches_read_journal(journal, size, output);
	free(journal);
	return error;
}

int arena_take_journals(int memory, const struct arena *arena,
			int (*visit)(struct plan_output *output, void *data), void *data)
{
	struct block_header header;
	__u64 block;

	for_each_block(memory, arena, block, header) {
		struct plan_output output = { 0 };
		int error;

		if (!header.size)
			break;
		if (!header.journal_size || header.journal_size > header.size)
			continue;
		error = read_journal(memory, block + header.journal_offset, header.journal_size,
				     &output);
		error = error ?: visit(&output, data);
		plan_output_free(&output);
		header.journal_size = 0;
		error = error ?: write_header(memory, block, &header);
		if (error)
			return error;
	}
	return 0;
}
