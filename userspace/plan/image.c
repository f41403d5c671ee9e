// SPDX-License-Identifier: GPL-2.0-or-later
#include "userspace/plan/image.h"

#include "userspace/lib/error.h"
#include "userspace/plan/arch.h"

#define VERSION_INDEX 0x7fff

const struct extent *image_segment(const struct image *image, __u64 address, size_t size)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct extent *segment = &image->segments.at[i];

		if (address >= segment->start && address < segment->end &&
		    size <= segment->end - address)
			return segment;
	}
	return NULL;
}

const __u8 *image_bytes(const struct image *image, __u64 address, size_t size)
{
	const struct extent *segment = image_segment(image, address, size);

	return segment ? segment->bytes + (address - segment->start) : NULL;
}

static bool has_text_relocations(const __u8 *dynamic, size_t size)
{
	Elf64_Dyn entry;

	for (size_t at = 0; at + sizeof(entry) <= size; at += sizeof(entry)) {
		memcpy(&entry, dynamic + at, sizeof(entry));
		if (entry.d_tag == DT_TEXTREL ||
		    (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
			return true;
	}
	return false;
}

static void read_segments(struct image *image)
{
	size_t size = 0;
	const __u8 *file = (const __u8 *)elf_rawfile(image->elf, &size);
	GElf_Phdr header;

	for (int i = 0; file && gelf_getphdr(image->elf, i, &header); i++) {
		if (header.p_offset > size || header.p_filesz > size - header.p_offset ||
		    header.p_vaddr + header.p_filesz < header.p_vaddr)
			continue;
		if (header.p_type == PT_DYNAMIC)
			image->has_text_relocations =
				has_text_relocations(file + header.p_offset, header.p_filesz);
		if (header.p_type == PT_LOAD)
			vector_push(&image->segments, header.p_vaddr,
				    header.p_vaddr + header.p_filesz, file + header.p_offset,
				    header.p_flags & PF_W, header.p_flags & PF_X);
	}
}

/* Sections tell code from the constants that some linkers put in the same segment. */
static void find_texts(struct image *image)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		const __u8 *bytes = image_bytes(image, header.sh_addr, header.sh_size);

		if (bytes && header.sh_flags & SHF_EXECINSTR)
			vector_push(&image->texts, header.sh_addr, header.sh_addr + header.sh_size,
				    .bytes = bytes);
	}
	if (!image->texts.count)
		for (const struct extent *segment = image->segments.at;
		     segment < image->segments.at + image->segments.count; segment++)
			if (segment->is_executable)
				vector_push(&image->texts, segment->start, segment->end,
					    .bytes = segment->bytes);
	vector_sort(&image->texts);
}

int image_open(struct image *image, Elf *elf, const char *path)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != ARCH_MACHINE ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return xpmu_fail(-ENOEXEC, "%s is not 64-bit code for this kind of CPU", path);
	image->elf = elf;
	image->entry = header.e_entry;
	image->is_fixed = header.e_type == ET_EXEC;
	read_segments(image);
	find_texts(image);
	return image->segments.has_failed || image->texts.has_failed ? xpmu_no_memory() : 0;
}

void image_close(struct image *image)
{
	free(image->segments.at);
	free(image->texts.at);
	free(image->imports.at);
}

bool image_name_switches(const char *name)
{
	static const char *const names[] = {
		"setjmp",	 "sigsetjmp",	   "getcontext", "setcontext", "swapcontext",
		"jump_fcontext", "ontop_fcontext", "vfork",	 "libc_vfork", "clone",
		"clone3",	 "restore_rt",	   "morestack",	 NULL,
	};

	name += strspn(name, "_");
	for (const char *const *known = names; *known; known++)
		if (*name == **known && !strcmp(name, *known))
			return true;
	return false;
}

static bool is_runtime_version(const char *name)
{
	static const char *const prefixes[] = { "GLIBC_", "GLIBCXX_", "CXXABI_", "GCC_", NULL };

	for (const char *const *prefix = prefixes; name && *prefix; prefix++)
		if (!strncmp(name, *prefix, strlen(*prefix)))
			return true;
	return false;
}

/* What is needed to understand the loader's relocations. */
struct linkage {
	Elf_Data *symbols;
	Elf_Data *versions;
	size_t names;
	GElf_Shdr got;
	bool is_runtime[VERSION_INDEX + 1];
};

static void read_versions(Elf *elf, Elf_Data *data, size_t names, struct linkage *linkage)
{
	GElf_Verneed file;
	GElf_Vernaux version;

	for (size_t at = 0; gelf_getverneed(data, at, &file); at += file.vn_next) {
		for (size_t next = at + file.vn_aux; gelf_getvernaux(data, next, &version);
		     next += version.vna_next) {
			linkage->is_runtime[version.vna_other & VERSION_INDEX] =
				is_runtime_version(elf_strptr(elf, names, version.vna_name));
			if (!version.vna_next)
				break;
		}
		if (!file.vn_next)
			break;
	}
}

static void read_linkage(Elf *elf, struct linkage *linkage)
{
	Elf_Scn *section = NULL;
	size_t section_names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &section_names);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, section_names, header.sh_name);

		if (header.sh_type == SHT_DYNSYM) {
			linkage->symbols = elf_getdata(section, NULL);
			linkage->names = header.sh_link;
		} else if (header.sh_type == SHT_GNU_versym) {
			linkage->versions = elf_getdata(section, NULL);
		} else if (header.sh_type == SHT_GNU_verneed) {
			read_versions(elf, elf_getdata(section, NULL), header.sh_link, linkage);
		} else if (name && !strcmp(name, ".got")) {
			linkage->got = header;
		}
	}
}

static void add_import(struct image *image, const struct linkage *linkage, const GElf_Rela *rela)
{
	size_t index = GELF_R_SYM(rela->r_info);
	size_t type = GELF_R_TYPE(rela->r_info);
	enum import_kind kind = IMPORT_UNKNOWN;
	GElf_Versym version;
	const char *name;
	GElf_Sym symbol;

	if (type == ARCH_RELATIVE && rela->r_offset - linkage->got.sh_addr < linkage->got.sh_size)
		vector_push(&image->imports, rela->r_offset, rela->r_addend, IMPORT_LOCAL);
	/* Any other kind fills in a variable, which the program may change. */
	if ((type != ARCH_GLOB_DAT && type != ARCH_JUMP_SLOT) ||
	    !gelf_getsym(linkage->symbols, index, &symbol))
		return;

	name = elf_strptr(image->elf, linkage->names, symbol.st_name);
	if (name && image_name_switches(name))
		kind = IMPORT_SWITCH;
	else if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
		kind = IMPORT_LOCAL;
	else if (gelf_getversym(linkage->versions, index, &version) &&
		 linkage->is_runtime[version & VERSION_INDEX])
		kind = IMPORT_RUNTIME;
	image->imports_fibres |= kind == IMPORT_SWITCH && strstr(name, "context");
	vector_push(&image->imports, rela->r_offset, symbol.st_value, kind);
}

void image_read_imports(struct image *image)
{
	struct linkage linkage = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela rela;

	read_linkage(image->elf, &linkage);
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data;

		if (header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &rela); i++)
			add_import(image, &linkage, &rela);
	}
	vector_sort(&image->imports);
}

const struct import *image_import(const struct image *image, __u64 slot)
{
	size_t index = vector_rank(&image->imports, slot);

	if (index == image->imports.count || image->imports.at[index].slot != slot)
		return NULL;
	return &image->imports.at[index];
}
