// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds where indirect branches can lead. A target too many costs at worst a hook, and one too few
 * can crash the program, so whatever looks like a pointer or a jump table is taken for one.
 */
#include <sys/param.h>

#include "driver/model/env.h"
#include "userspace/plan/code.h"
#include "userspace/plan/reasons.h"

#define MAX_CASES (1 << 20)
#define MAX_DIFFERENCES 4096
#define MAX_TABLE_TRIALS 65536

static void pin_address(struct code *code, __u64 address, bool is_guess)
{
	__u32 holder;

	if (!code_holds(code, address) || (is_guess && !code_cell(code, address)->size))
		return;
	code_mark(code, address, MARK_PINNED | MARK_CALLED);
	if (is_guess)
		return;
	holder = code_range_at(code, address);
	if (holder == NO_RANGE || address == code->ranges[holder].start)
		return;
	code->ranges[holder].has_label = true;
	if (code->ranges[holder].is_decoded && !code_cell(code, address)->size)
		code->ranges[holder].flaw = SKIP_DATA;
}

static void pin_words(struct code *code, const struct extent *segment)
{
	__u64 word;

	for (__u64 at = -segment->start % sizeof(word);
	     at + sizeof(word) <= segment->end - segment->start; at += sizeof(word)) {
		memcpy(&word, segment->bytes + at, sizeof(word));
		pin_address(code, word, true);
	}
}

static void pin_relocations(struct code *code, Elf_Data *data, Elf_Data *symbols)
{
	GElf_Rela rela;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		if (!GELF_R_SYM(rela.r_info))
			pin_address(code, rela.r_addend, GELF_R_TYPE(rela.r_info) != ARCH_RELATIVE);
		else if (rela.r_addend && gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &symbol))
			pin_address(code, symbol.st_value + rela.r_addend, true);
	}
}

static void pin_symbols(struct code *code, Elf_Data *data, const GElf_Shdr *header)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name;
		__u32 holder;

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
		    GELF_ST_TYPE(symbol.st_info) == STT_TLS || !code_holds(code, symbol.st_value))
			continue;
		if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
			code_mark(code, symbol.st_value, MARK_PINNED | MARK_CALLED);
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			continue;
		/* Arm's assemblers mark data with "$d". */
		name = elf_strptr(code->image.elf, header->sh_link, symbol.st_name);
		holder = code_range_at(code, symbol.st_value);
		if (holder != NO_RANGE && (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT ||
					   (name && !strncmp(name, "$d", 2))))
			code->ranges[holder].flaw = SKIP_DATA;
	}
}

void code_pin_pointers(struct code *code)
{
	const struct image *image = &code->image;
	bool has_relocations = false, has_packed = false;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
			pin_symbols(code, elf_getdata(section, NULL), &header);
		} else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC) {
			pin_relocations(code, elf_getdata(section, NULL),
					elf_getdata(elf_getscn(image->elf, header.sh_link), NULL));
			has_relocations = true;
		} else if (header.sh_type == SHT_RELR) {
			has_packed = true;
		}
	}
	/* Without sections, this also finds the values of relocations and symbols. */
	for (size_t i = 0; i < image->segments.count; i++)
		if (image->is_fixed || !has_relocations ||
		    (has_packed && image->segments.at[i].is_writable))
			pin_words(code, &image->segments.at[i]);
}

/* A case that cannot happen may lead to the end of its function. */
static bool pin_case(struct code *code, __u32 from, __u64 target)
{
	const struct range *range = from == NO_RANGE ? NULL : &code->ranges[from];
	__u32 holder;

	if (!code_holds(code, target))
		return target == code->end;
	if (!code_cell(code, target)->size) {
		holder = code_range_at(code, target);
		if (holder == NO_RANGE)
			return range && target == range->end;
		return code->ranges[holder].is_garbled || !code->ranges[holder].is_decoded;
	}
	code_mark(code, target, MARK_PINNED);
	if (range && (target < range->start || target > range->end))
		vector_push(&code->cases, target, .from = from);
	return true;
}

/* Entries of @width bytes, or unsigned ones of -@width, for as long as they lead to code. */
static void pin_table(struct code *code, const struct link *table, __u64 base, int width,
		      size_t limit)
{
	size_t size = abs(width);
	int unused = 64 - 8 * size;

	for (size_t i = 0; i < limit; i++) {
		const __u8 *bytes = image_bytes(&code->image, table->to + i * size, size);
		__u64 entry = 0;

		if (!bytes)
			return;
		memcpy(&entry, bytes, size);
		if (width > 0)
			entry = (__s64)(entry << unused) >> unused;
		if (!pin_case(code, table->from, base + entry))
			return;
	}
}

/* With `goto *(&&base + table[i])`, any address that a function takes may be either of them. */
static void pin_differences(struct code *code, const struct link *links, size_t count)
{
	static const int widths[] = { 1, -1, 2, -2, 4, 8 };
	struct range *range = &code->ranges[links->from];
	size_t trials = 0;

	for (const struct link *label = links; label < links + count; label++) {
		if (label->to <= range->start || label->to >= range->end ||
		    !code_cell(code, label->to)->size)
			continue;
		range->has_label = true;
		trials += count;
		if (trials > MAX_TABLE_TRIALS) {
			range->flaw = SKIP_COMPUTED;
			return;
		}
		for (const struct link *table = links; table < links + count; table++)
			for (size_t i = 0; i < XPMU_COUNT(widths); i++)
				if (!code_holds(code, table->to) ||
				    !code_cell(code, table->to)->size)
					pin_table(code, table, label->to, widths[i],
						  MAX_DIFFERENCES);
	}
}

void code_pin_tables(struct code *code)
{
	const struct link *links = code->addresses.at;
	VECTOR(__u64) bases = {};
	size_t first = 0;

	for (size_t i = 0; ARCH_WINDOWS && i < code->addresses.count; i++)
		if (!links[i].is_guess)
			vector_push(&bases, links[i].to);
	vector_push(&bases, -1);
	vector_sort(&bases);
	code->addresses.has_failed |= bases.has_failed;

	for (size_t i = 0; i < code->addresses.count; i++) {
		const struct link *link = &links[i];
		__u64 end;

		pin_address(code, link->to, link->is_guess);
		if (!ARCH_WINDOWS || bases.has_failed)
			continue;
		/* It ends at the latest where something else starts. */
		end = bases.at[vector_rank(&bases, link->to + 1)];
		pin_table(code, link, link->to, 4, MIN((end - link->to + 3) / 4, MAX_CASES));
		if (link->is_guess && link->from != NO_RANGE &&
		    code->ranges[link->from].has_indirect)
			pin_table(code, link, 0, 8, MAX_CASES);
		if (i + 1 < code->addresses.count && links[i + 1].from == link->from)
			continue;
		if (link->from != NO_RANGE && code->ranges[link->from].has_indirect)
			pin_differences(code, &links[first], i + 1 - first);
		first = i + 1;
	}
	free(bases.at);
}
