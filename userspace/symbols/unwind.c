// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads .eh_frame and the exception tables that it points to. libdw splits the former into entries
 * and runs their programs, but does not decode their pointers for its callers.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "module.h"

/* @address is that of @next. Once @failed, it gives zeroes. */
struct cursor {
	const __u8 *next;
	const __u8 *end;
	__u64 address;
	bool failed;
};

/* What a common information entry says about the entries that refer to it. */
struct encodings {
	Dwarf_Off offset;
	__u8 pointer;
	__u8 lsda;
	bool has_data;
	bool is_signal;
	bool is_known;
};

static struct cursor cursor_at(const struct symbols_module *module, __u64 address)
{
	size_t size;
	const __u8 *bytes = symbols_segment_bytes(module, address, 0, &size);

	if (!bytes)
		return (struct cursor){ .failed = true };
	return (struct cursor){ .next = bytes, .end = bytes + size, .address = address };
}

static __u64 read_fixed(struct cursor *cursor, size_t size)
{
	__u64 value = 0;

	if (cursor->failed || (size_t)(cursor->end - cursor->next) < size) {
		cursor->failed = true;
		return 0;
	}
	memcpy(&value, cursor->next, size);
	cursor->next += size;
	cursor->address += size;
	return value;
}

static __u64 read_leb128(struct cursor *cursor, bool is_signed)
{
	__u64 value = 0, byte, shift = 0;

	do {
		byte = read_fixed(cursor, 1);
		if (shift < 64)
			value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && shift < 64 && (byte & 0x40) ? value | ~0ULL << shift : value;
}

static __u64 read_number(struct cursor *cursor, __u8 encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return read_leb128(cursor, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return read_fixed(cursor, 2);
	case DW_EH_PE_sdata2:
		return (__s16)read_fixed(cursor, 2);
	case DW_EH_PE_udata4:
		return read_fixed(cursor, 4);
	case DW_EH_PE_sdata4:
		return (__s32)read_fixed(cursor, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_fixed(cursor, 8);
	default:
		cursor->failed = true;
		return 0;
	}
}

/* A zero is a null pointer in every encoding. */
static __u64 read_pointer(struct cursor *cursor, __u8 encoding)
{
	__u64 base = cursor->address, value = read_number(cursor, encoding);

	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return value ? base + value : 0;
	if (encoding & 0xf0)
		cursor->failed = true;
	return value;
}

static void read_encodings(const Dwarf_CIE *cie, struct encodings *encodings)
{
	struct cursor data = { .next = cie->augmentation_data,
			       .end = cie->augmentation_data + cie->augmentation_data_size };

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'z')
			encodings->has_data = true;
		else if (*letter == 'R')
			encodings->pointer = read_fixed(&data, 1);
		else if (*letter == 'L')
			encodings->lsda = read_fixed(&data, 1);
		else if (*letter == 'P')
			read_number(&data, read_fixed(&data, 1));
		else if (*letter == 'S')
			encodings->is_signal = true;
		/* These mark arm64's B key and tagged stacks, and have no data. */
		else if (*letter != 'B' && *letter != 'G')
			return;
	}
	encodings->is_known = !data.failed;
}

static void find_encodings(const struct symbols_module *module, Elf_Data *frames, Dwarf_Off offset,
			   struct encodings *encodings)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (encodings->is_known && encodings->offset == offset)
		return;
	*encodings = (struct encodings){ .offset = offset, .lsda = DW_EH_PE_omit };
	if (!dwarf_next_cfi(module->image, frames, true, offset, &next, &entry) &&
	    dwarf_cfi_cie_p(&entry))
		read_encodings(&entry.cie, encodings);
}

static bool read_range(struct cursor *cursor, const struct encodings *encodings,
		       struct unwind_range *range)
{
	*range = (struct unwind_range){ .is_signal = encodings->is_signal };
	range->address = read_pointer(cursor, encodings->pointer);
	range->size = read_number(cursor, encodings->pointer);
	if (encodings->has_data && read_leb128(cursor, false) && encodings->lsda != DW_EH_PE_omit)
		range->lsda = read_pointer(cursor, encodings->lsda);
	return encodings->is_known && !cursor->failed;
}

static struct cursor find_frames(const struct symbols_module *module)
{
	const Elf64_Shdr *section = elf64_getshdr(symbols_section(module->file.elf, ".eh_frame"));
	struct cursor cursor;

	if (section) {
		cursor = cursor_at(module, section->sh_addr);
		if (!cursor.failed && section->sh_size < (size_t)(cursor.end - cursor.next))
			cursor.end = cursor.next + section->sh_size;
		return cursor;
	}
	for (size_t i = 0; i < module->nr_segments; i++) {
		if (module->segments[i].p_type != PT_GNU_EH_FRAME)
			continue;
		/* The second of the header's first four bytes is the pointer's encoding. */
		cursor = cursor_at(module, module->segments[i].p_vaddr);
		return cursor_at(module, read_pointer(&cursor, read_fixed(&cursor, 4) >> 8));
	}
	return (struct cursor){ .failed = true };
}

int symbols_read_unwind(struct symbols_module *module)
{
	struct cursor start = find_frames(module);
	Elf_Data frames = { .d_buf = (void *)start.next, .d_size = start.end - start.next };
	struct encodings encodings = {};
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0;
	int result;

	if (start.failed)
		return 0;
	/* An entry that has an address and a size takes ten bytes or more. */
	module->ranges = reallocarray(NULL, frames.d_size / 10 + 1, sizeof(*module->ranges));
	if (!module->ranges)
		return xpmu_no_memory();

	while (!(result = dwarf_next_cfi(module->image, &frames, true, offset, &offset, &entry))) {
		struct unwind_range *range = &module->ranges[module->nr_ranges];
		struct cursor cursor;
		size_t room;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		cursor = (struct cursor){ entry.fde.start, entry.fde.end,
					  start.address + (entry.fde.start - start.next), false };
		find_encodings(module, &frames, entry.fde.CIE_pointer, &encodings);
		if (!read_range(&cursor, &encodings, range))
			module->has_bad_unwind = true;
		else if (range->address && range->size &&
			 symbols_segment_bytes(module, range->address, PF_X, &room) &&
			 range->size <= room)
			module->nr_ranges++;
	}
	module->has_bad_unwind |= result < 0;
	ordered_sort(module->ranges, module->nr_ranges, sizeof(*module->ranges));
	return 0;
}

const struct unwind_range *symbols_find_unwind(const struct symbols_module *module, __u64 address)
{
	const struct unwind_range *ranges = module->ranges;
	size_t count = ordered_rank(ranges, module->nr_ranges, sizeof(*ranges), address + 1);

	if (!count || address - ranges[count - 1].address >= ranges[count - 1].size)
		return NULL;
	return &ranges[count - 1];
}

/* Counts the pads of one function's table of call sites in @count, and stores them if it can. */
static bool read_pads(const struct symbols_module *module, const struct unwind_range *range,
		      __u64 *pads, size_t *count)
{
	struct cursor cursor = cursor_at(module, range->lsda);
	__u8 encoding = read_fixed(&cursor, 1);
	__u64 base = encoding == DW_EH_PE_omit ? range->address : read_pointer(&cursor, encoding);
	__u64 size;

	if (read_fixed(&cursor, 1) != DW_EH_PE_omit)
		read_leb128(&cursor, false);
	encoding = read_fixed(&cursor, 1);
	size = read_leb128(&cursor, false);
	if (cursor.failed || size > (size_t)(cursor.end - cursor.next))
		return false;

	cursor.end = cursor.next + size;
	while (cursor.next < cursor.end) {
		__u64 start = read_pointer(&cursor, encoding), pad;
		size_t room;

		/* LLVM lets the table of one part of a function run on into that of the next. */
		if (start >= range->size)
			break;
		read_pointer(&cursor, encoding);
		pad = read_pointer(&cursor, encoding);
		read_leb128(&cursor, false);
		if (cursor.failed ||
		    (pad && !symbols_segment_bytes(module, base + pad, PF_X, &room)))
			return false;
		if (pad && pads)
			pads[*count] = base + pad;
		*count += !!pad;
	}
	return !cursor.failed;
}

static int read_all_pads(const struct symbols_module *module, __u64 *pads, size_t *count)
{
	*count = 0;
	for (size_t i = 0; i < module->nr_ranges; i++) {
		const struct unwind_range *range = &module->ranges[i];

		/* There can only be more pads than bytes if many functions claim one table. */
		if ((range->lsda && !read_pads(module, range, pads, count)) ||
		    *count > module->image_size)
			return xpmu_fail(-EBADMSG,
					 "the exception table of %s+%#llx cannot be understood",
					 module->info.path, range->address);
	}
	return 0;
}

static int list_pads(struct symbols_module *module)
{
	size_t count;
	int error;

	if (module->has_bad_unwind)
		return xpmu_fail(-EBADMSG, "the unwind tables of %s cannot be understood",
				 module->info.path);
	error = read_all_pads(module, NULL, &count);
	if (error)
		return error;
	module->pads = calloc(count + 1, sizeof(*module->pads));
	if (!module->pads)
		return xpmu_no_memory();

	read_all_pads(module, module->pads, &count);
	ordered_sort(module->pads, count, sizeof(*module->pads));
	for (size_t i = 0; i < count; i++) {
		if (!i || module->pads[i] != module->pads[module->nr_pads - 1])
			module->pads[module->nr_pads++] = module->pads[i];
	}
	return 0;
}

int symbols_landing_pads(struct symbols_module *module, const __u64 **pads, size_t *count)
{
	int error = module->pads ? 0 : list_pads(module);

	*pads = module->pads;
	*count = module->nr_pads;
	return error;
}

static Dwarf_CFI *rules_for(struct symbols_module *module, __u64 address)
{
	if (symbols_find_unwind(module, address)) {
		if (!module->cfi)
			module->cfi = dwarf_getcfi_elf(module->file.elf);
		return module->cfi;
	}

	/* Code built with -g but without unwind tables has its rules here. */
	if (symbols_section(module->file.elf, ".debug_frame") ||
	    (module->debug.elf && symbols_section(module->debug.elf, ".debug_frame")))
		return dwarf_getcfi(symbols_dwarf(module));
	return NULL;
}

/* Only the part from @address on, since code is walked forwards. */
static struct unwind_row find_row(struct symbols_module *module, __u64 address)
{
	Dwarf_CFI *rules = rules_for(module, address);
	struct unwind_row row = { .start = address };
	Dwarf_Frame *frame;
	Dwarf_Op *operations;
	Dwarf_Addr end;
	size_t count;

	if (!rules || dwarf_cfi_addrframe(rules, address, &frame))
		return row;
	dwarf_frame_info(frame, NULL, &end, NULL);
	row.end = end;
	row.is_known = !dwarf_frame_cfa(frame, &operations, &count) && count == 1 &&
		       operations->atom == DW_OP_bregx;
	if (row.is_known)
		row.cfa = (struct symbols_cfa){ operations->number, (__s64)operations->number2 };
	free(frame);
	return row;
}

bool symbols_cfa(struct symbols_module *module, __u64 address, struct symbols_cfa *cfa)
{
	struct unwind_row *row = &module->last_row;

	if (address < row->start || address >= row->end)
		*row = find_row(module, address);
	if (row->is_known)
		*cfa = row->cfa;
	return row->is_known;
}
