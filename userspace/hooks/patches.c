// SPDX-License-Identifier: GPL-2.0-or-later
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "patches.h"
#include "proc.h"
#include "userspace/lib/error.h"

#define CODE_CHANGED "its code in memory differs from its file: a breakpoint, a probe or a patch"
#define MAX_PAGE_SIZE 65536
/* Of a patch, the journal has this much and then the used parts of its two arrays. */
#define PATCH_HEAD offsetof(struct plan_patch, before)

struct journal_header {
	__u32 nr_moves;
	__u32 nr_patches;
};

/* A copy of one page of the process, and which of its bytes have been changed. */
struct page {
	int memory;
	size_t size;
	__u64 address;
	bool is_mapped;
	size_t dirty_start;
	size_t dirty_end;
	int error;
	__u8 bytes[MAX_PAGE_SIZE];
};

static struct page *create_page(int memory)
{
	struct page *page = calloc(1, sizeof(*page));

	if (page) {
		page->memory = memory;
		page->size = getpagesize();
	}
	return page;
}

static int flush(struct page *page)
{
	if (page->dirty_end && !page->error)
		page->error = memory_write(page->memory, page->address + page->dirty_start,
					   page->bytes + page->dirty_start,
					   page->dirty_end - page->dirty_start);
	page->dirty_end = 0;
	return page->error;
}

/* Gives -1 where nothing is mapped. */
static int get_byte(struct page *page, __u64 address)
{
	if (address - page->address >= page->size) {
		flush(page);
		page->address = address - address % page->size;
		page->is_mapped =
			!memory_read(page->memory, page->address, page->bytes, page->size);
	}
	return page->is_mapped ? page->bytes[address - page->address] : -1;
}

static void put_bytes(struct page *page, __u64 address, const __u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		size_t offset;

		if (get_byte(page, address + i) == bytes[i])
			continue;
		offset = address + i - page->address;
		page->bytes[offset] = bytes[i];
		page->dirty_start = page->dirty_end ? MIN(page->dirty_start, offset) : offset;
		page->dirty_end = MAX(page->dirty_end, offset + 1);
	}
}

static bool has_bytes(struct page *page, const struct plan_patch *patch, const __u8 *either,
		      const __u8 *or_else)
{
	for (size_t i = 0; i < patch->size; i++) {
		int byte = get_byte(page, patch->address + i);

		if (byte != either[i] && byte != or_else[i])
			return false;
	}
	return true;
}

int patches_find_changed(int memory, const struct plan_output *output, const char **reasons)
{
	const struct plan_patch *patch, *end = output->patches + output->nr_patches;
	struct page *page = create_page(memory);

	if (!page)
		return xpmu_no_memory();
	for (patch = output->patches; patch < end; patch++) {
		if (!has_bytes(page, patch, patch->before, patch->before))
			reasons[patch->function] = CODE_CHANGED;
	}
	free(page);
	return 0;
}

static size_t drop_moves(struct plan_move *moves, size_t count, const char *const *reasons)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!reasons[moves[i].function])
			moves[kept++] = moves[i];
	}
	return kept;
}

void patches_drop(struct plan_output *output, const char *const *reasons)
{
	size_t kept = 0;

	for (size_t i = 0; i < output->nr_patches; i++) {
		if (!reasons[output->patches[i].function])
			output->patches[kept++] = output->patches[i];
	}
	output->nr_patches = kept;
	output->nr_moves_in = drop_moves(output->moves_in, output->nr_moves_in, reasons);
	output->nr_moves_out = drop_moves(output->moves_out, output->nr_moves_out, reasons);
}

int patches_drop_absent_islands(int memory, struct plan_output *output)
{
	const struct plan_patch *patch = output->patches, *end = patch + output->nr_patches;
	struct page *page = create_page(memory);
	size_t kept = 0;

	if (!page)
		return xpmu_no_memory();
	for (size_t i = 0; i < output->nr_moves_out; i++) {
		while (patch < end && patch->address < output->moves_out[i].from)
			patch++;
		if (patch < end && has_bytes(page, patch, patch->after, patch->after))
			output->moves_out[kept++] = output->moves_out[i];
	}
	output->nr_moves_out = kept;
	free(page);
	return 0;
}

static int write_stages(int memory, const struct plan_output *output, bool is_reverting)
{
	const struct plan_patch *patch, *end = output->patches + output->nr_patches;
	struct page *page = create_page(memory);
	int last = 0, error = 0;

	if (!page)
		return xpmu_no_memory();
	for (patch = output->patches; patch < end; patch++)
		last = MAX(last, patch->stage);
	for (int step = 0; step <= last && !error; step++) {
		for (patch = output->patches; patch < end; patch++) {
			if (patch->stage != (is_reverting ? last - step : step))
				continue;
			if (!is_reverting)
				put_bytes(page, patch->address, patch->after, patch->size);
			else if (has_bytes(page, patch, patch->before, patch->after))
				put_bytes(page, patch->address, patch->before, patch->size);
		}
		error = flush(page);
	}
	free(page);
	return error;
}

int patches_apply(int memory, const struct plan_output *output)
{
	return write_stages(memory, output, false);
}

int patches_revert(int memory, const struct plan_output *output)
{
	return write_stages(memory, output, true);
}

static void put(__u8 *out, size_t *offset, const void *bytes, size_t size)
{
	if (out && size)
		memcpy(out + *offset, bytes, size);
	*offset += size;
}

size_t patches_write_journal(const struct plan_output *output, __u8 *out)
{
	struct journal_header header = { output->nr_moves_out, output->nr_patches };
	size_t size = 0;

	put(out, &size, &header, sizeof(header));
	put(out, &size, output->moves_out, header.nr_moves * sizeof(*output->moves_out));
	for (size_t i = 0; i < output->nr_patches; i++) {
		const struct plan_patch *patch = &output->patches[i];

		put(out, &size, patch, PATCH_HEAD);
		put(out, &size, patch->before, patch->size);
		put(out, &size, patch->after, patch->size);
	}
	return size;
}

static bool take(const __u8 **journal, size_t *left, void *bytes, size_t size)
{
	if (size > *left)
		return false;
	memcpy(bytes, *journal, size);
	*journal += size;
	*left -= size;
	return true;
}

int patches_read_journal(const __u8 *journal, size_t size, struct plan_output *output)
{
	struct journal_header header;
	bool is_whole = take(&journal, &size, &header, sizeof(header)) &&
			header.nr_moves <= size / sizeof(*output->moves_out) &&
			header.nr_patches <= size / PATCH_HEAD;

	*output = (struct plan_output){ 0 };
	if (is_whole) {
		output->nr_moves_out = header.nr_moves;
		output->nr_patches = header.nr_patches;
		output->moves_out = calloc(header.nr_moves + 1, sizeof(*output->moves_out));
		output->patches = calloc(header.nr_patches + 1, sizeof(*output->patches));
		if (!output->moves_out || !output->patches)
			return xpmu_no_memory();
		take(&journal, &size, output->moves_out,
		     header.nr_moves * sizeof(struct plan_move));
	}
	for (size_t i = 0; is_whole && i < output->nr_patches; i++) {
		struct plan_patch *patch = &output->patches[i];

		is_whole = take(&journal, &size, patch, PATCH_HEAD) &&
			   patch->size <= PLAN_MAX_PATCH &&
			   take(&journal, &size, patch->before, patch->size) &&
			   take(&journal, &size, patch->after, patch->size);
	}
	return is_whole ? 0 : xpmu_fail(-EBADMSG, "the record of its patches is damaged");
}
