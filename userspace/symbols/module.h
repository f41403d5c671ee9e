/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of userspace/symbols share. */
#ifndef XPMU_SYMBOLS_MODULE_H
#define XPMU_SYMBOLS_MODULE_H

#include <elfutils/libdw.h>

#include "ordered.h"
#include "symbols.h"
#include "userspace/lib/error.h"

#define SYMBOLS_MAX_BUILD_ID 64

/* Closed while @elf is NULL. */
struct elf_file {
	int fd;
	Elf *elf;
	char *path;
};

/* A frame description entry. @lsda is the address of its exception table, or 0. */
struct unwind_range {
	__u64 address;
	__u64 size;
	__u64 lsda;
	bool is_signal;
};

struct function_symbol {
	__u64 address;
	__u64 size;
	const char *name;
	unsigned int rank;
};

/* The rule for the addresses from @start up to @end. */
struct unwind_row {
	__u64 start;
	__u64 end;
	bool is_known;
	struct symbols_cfa cfa;
};

/**
 * struct symbols_module
 * @info: what callers see.
 * @file: the program or library.
 * @debug: its debug file.
 * @mini: its MiniDebugInfo, which lies in @mini_image.
 * @mini_image: or NULL.
 * @root_fd: the process's /, or -1. It still works when the process has gone.
 * @paths: as in &struct symbols_options, up to a NULL.
 * @sought_debug: @debug is as it will stay.
 * @build_id: in hexadecimal.
 * @notice: behind @info's.
 * @image: all the bytes of @file.
 * @image_size: how many.
 * @segments: its program headers.
 * @nr_segments: how many.
 * @symbols: in the order of their addresses, the best name first.
 * @nr_symbols: how many.
 * @ranges: in the order of their addresses.
 * @nr_ranges: how many.
 * @has_bad_unwind: part of .eh_frame was not understood.
 * @pads: NULL until asked for.
 * @nr_pads: how many.
 * @cfi: NULL until asked for.
 * @last_row: libdw runs a function's rules from their start at each look, and most are at this one.
 * @source: NULL until asked for.
 */
struct symbols_module {
	struct symbols_info info;
	struct elf_file file;
	struct elf_file debug;
	Elf *mini;
	char *mini_image;
	int root_fd;
	char **paths;
	bool sought_debug;
	char build_id[2 * SYMBOLS_MAX_BUILD_ID + 1];
	char *notice;

	const __u8 *image;
	size_t image_size;
	const Elf64_Phdr *segments;
	size_t nr_segments;

	struct function_symbol *symbols;
	size_t nr_symbols;
	struct unwind_range *ranges;
	size_t nr_ranges;
	bool has_bad_unwind;
	__u64 *pads;
	size_t nr_pads;
	Dwarf_CFI *cfi;
	struct unwind_row last_row;
	struct source *source;
};

/* module.c */

/* The first one counts. */
void symbols_notice(struct symbols_module *module, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* libelf hands out the tables of headers where they lie, so those must be. */
bool symbols_is_aligned(Elf *elf);

/* A section that has contents in this file, or NULL. */
Elf_Scn *symbols_section(Elf *elf, const char *name);

/* The bytes from @address to the end of its segment, which must have @flags; or NULL. */
const __u8 *symbols_segment_bytes(const struct symbols_module *module, __u64 address, __u32 flags,
				  size_t *size);

/* debug-file.c */

bool symbols_has_dwarf(Elf *elf);
void symbols_read_build_id(Elf *elf, char *hex);
void symbols_seek_debug_file(struct symbols_module *module);
/* The file into which dwz moved what @dwarf, read from @from, has in common with others. */
void symbols_seek_common_file(struct symbols_module *module, Dwarf *dwarf,
			      const struct elf_file *from, struct elf_file *found);
void symbols_open_mini(struct symbols_module *module);
void symbols_close_file(struct elf_file *file);

/* table.c */

int symbols_list_functions(struct symbols_module *module);

/* unwind.c */

int symbols_read_unwind(struct symbols_module *module);
const struct unwind_range *symbols_find_unwind(const struct symbols_module *module, __u64 address);

/* source.c */

/* NULL if there is none. */
Dwarf *symbols_dwarf(struct symbols_module *module);
void symbols_close_source(struct source *source);

/* names.c */

/* For the caller to free. */
char *symbols_demangle(const char *symbol);

#endif
