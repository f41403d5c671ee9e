// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a module, and tells whether it is of a kind that may be patched. */
#include <fcntl.h>
#include <gelf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "module.h"

#define GO_REFUSAL "it is Go code, whose stacks move"
#define WINE_REFUSAL "it is Windows code under Wine"

void symbols_notice(struct symbols_module *module, const char *format, ...)
{
	va_list arguments;

	if (module->notice)
		return;
	va_start(arguments, format);
	if (vasprintf(&module->notice, format, arguments) < 0)
		module->notice = NULL;
	va_end(arguments);
	module->info.notice = module->notice;
}

bool symbols_is_aligned(Elf *elf)
{
	const Elf64_Ehdr *header = elf64_getehdr(elf);

	return !header || !((header->e_phoff | header->e_shoff) % _Alignof(Elf64_Phdr));
}

Elf_Scn *symbols_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		const char *found = header ? elf_strptr(elf, names, header->sh_name) : NULL;

		if (found && !strcmp(found, name) && header->sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

const __u8 *symbols_segment_bytes(const struct symbols_module *module, __u64 address, __u32 flags,
				  size_t *size)
{
	for (size_t i = 0; i < module->nr_segments; i++) {
		const Elf64_Phdr *segment = &module->segments[i];
		__u64 offset = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags ||
		    address < segment->p_vaddr || offset >= segment->p_filesz)
			continue;
		*size = segment->p_filesz - offset;
		return module->image + segment->p_offset + offset;
	}
	return NULL;
}

bool symbols_address_of(const struct symbols_module *module, __u64 offset, __u64 *address)
{
	for (size_t i = 0; i < module->nr_segments; i++) {
		const Elf64_Phdr *segment = &module->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + offset - segment->p_offset;
			return true;
		}
	}
	return false;
}

long symbols_find(const struct symbols_module *module, __u64 address)
{
	const struct symbols_function *functions = module->info.functions;
	size_t count =
		ordered_rank(functions, module->info.nr_functions, sizeof(*functions), address + 1);

	if (!count || address - functions[count - 1].address >= functions[count - 1].size)
		return -1;
	return (long)count - 1;
}

/* The note is still there when the section headers have been removed. */
static bool has_go_note(const struct symbols_module *module)
{
	for (size_t i = 0; i < module->nr_segments; i++) {
		const Elf64_Phdr *segment = &module->segments[i];

		if (segment->p_type == PT_NOTE && segment->p_filesz >= sizeof(Elf64_Nhdr) + 3 &&
		    !memcmp(module->image + segment->p_offset + sizeof(Elf64_Nhdr), "Go", 3))
			return true;
	}
	return false;
}

static bool is_go(const struct symbols_module *module)
{
	return symbols_section(module->file.elf, ".go.buildinfo") ||
	       symbols_section(module->file.elf, ".gopclntab") ||
	       symbols_section(module->file.elf, ".note.go.buildid") || has_go_note(module);
}

/* Wine's loader, its ntdll.so and the Windows modules that it builds as ELF export these. */
static bool is_wine(const struct symbols_module *module)
{
	static const char *const marks[] = { "wine_main_preload_info", "__wine_main",
					     "__wine_spec_nt_header" };
	Elf_Scn *section = symbols_section(module->file.elf, ".dynstr");
	const Elf_Data *names = section ? elf_getdata(section, NULL) : NULL;

	for (size_t i = 0; names && names->d_buf && i < sizeof(marks) / sizeof(*marks); i++) {
		if (memmem(names->d_buf, names->d_size, marks[i], strlen(marks[i]) + 1))
			return true;
	}
	return false;
}

static int read_segments(struct symbols_module *module)
{
	if (!symbols_is_aligned(module->file.elf))
		return xpmu_fail(-ENOEXEC, "%s is damaged: its headers are not aligned",
				 module->info.path);
	module->segments = elf64_getphdr(module->file.elf);
	if (!module->segments || elf_getphdrnum(module->file.elf, &module->nr_segments))
		return xpmu_fail(-ENOEXEC, "%s is neither a program nor a library",
				 module->info.path);

	for (size_t i = 0; i < module->nr_segments; i++) {
		const Elf64_Phdr *segment = &module->segments[i];

		if ((segment->p_type != PT_LOAD && segment->p_type != PT_NOTE) ||
		    !segment->p_filesz)
			continue;
		if (segment->p_offset > module->image_size ||
		    segment->p_filesz > module->image_size - segment->p_offset ||
		    segment->p_vaddr + segment->p_filesz < segment->p_vaddr)
			return xpmu_fail(-ENOEXEC, "%s is cut short or damaged", module->info.path);
	}
	return 0;
}

static int read_module(struct symbols_module *module)
{
	struct symbols_info *info = &module->info;
	int error;

	module->image = (const __u8 *)elf_rawfile(info->elf, &module->image_size);
	if (module->image && module->image_size >= 2 && !memcmp(module->image, "MZ", 2)) {
		info->refusal = WINE_REFUSAL;
		return 0;
	}
	if (!module->image || elf_kind(info->elf) != ELF_K_ELF)
		return xpmu_fail(-ENOEXEC, "%s is not an ELF file", info->path);

	symbols_read_build_id(info->elf, module->build_id);
	if (module->image[EI_CLASS] != ELFCLASS64 || module->image[EI_DATA] != ELFDATA2LSB) {
		info->refusal = "it is not 64-bit little-endian code";
		return 0;
	}

	error = read_segments(module);
	if (error)
		return error;
	if (is_go(module))
		info->refusal = GO_REFUSAL;
	else if (is_wine(module))
		info->refusal = WINE_REFUSAL;
	return symbols_read_unwind(module) ?: symbols_list_functions(module);
}

static int keep_options(struct symbols_module *module, const struct symbols_options *options)
{
	size_t count = options ? options->nr_paths : 0;

	if (options && options->root)
		module->root_fd = open(options->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	module->paths = calloc(count + 1, sizeof(*module->paths));
	if (!module->paths)
		return xpmu_no_memory();
	for (size_t i = 0; i < count; i++) {
		module->paths[i] = strdup(options->paths[i]);
		if (!module->paths[i])
			return xpmu_no_memory();
	}
	return 0;
}

int symbols_open(int fd, const char *path, const struct symbols_options *options,
		 struct symbols_module **opened)
{
	struct symbols_module *module = calloc(1, sizeof(*module));
	Elf *elf;
	int error;

	elf_version(EV_CURRENT);
	elf = module ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
	if (!elf) {
		error = module ? xpmu_fail(-ENOEXEC, "cannot read %s: %s", path, elf_errmsg(-1)) :
				 xpmu_no_memory();
		free(module);
		close(fd);
		return error;
	}

	module->root_fd = -1;
	module->file = (struct elf_file){ .fd = fd, .elf = elf, .path = strdup(path) };
	module->info = (struct symbols_info){
		.path = module->file.path,
		.build_id = module->build_id,
		.source = "nothing",
		.elf = elf,
	};
	error = module->file.path ? keep_options(module, options) : xpmu_no_memory();
	if (!error)
		error = read_module(module);
	if (error) {
		symbols_close(module);
		return error;
	}
	*opened = module;
	return 0;
}

void symbols_close(struct symbols_module *module)
{
	if (!module)
		return;
	symbols_close_source(module->source);
	if (module->cfi)
		dwarf_cfi_end(module->cfi);
	elf_end(module->mini);
	free(module->mini_image);
	symbols_close_file(&module->debug);
	symbols_close_file(&module->file);
	if (module->root_fd >= 0)
		close(module->root_fd);
	for (size_t i = 0; module->paths && module->paths[i]; i++)
		free(module->paths[i]);
	free(module->paths);
	free((void *)module->info.functions);
	free(module->notice);
	free(module->symbols);
	free(module->ranges);
	free(module->pads);
	free(module);
}

const struct symbols_info *symbols_info(const struct symbols_module *module)
{
	return &module->info;
}
