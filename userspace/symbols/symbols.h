/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an ELF file and its debug file say about its code. Addresses are the file's own, before it
 * is loaded. Errors are as in libxpmu. Results last until the module is closed.
 */
#ifndef XPMU_SYMBOLS_H
#define XPMU_SYMBOLS_H

#include <libelf.h>
#include <linux/types.h>
#include <stdbool.h>

/**
 * struct symbols_options
 * @root: where the process's own / is, such as "/proc/12/root"; NULL for ours.
 * @paths: more folders to look for debug files in.
 * @nr_paths: how many.
 */
struct symbols_options {
	const char *root;
	const char *const *paths;
	size_t nr_paths;
};

/**
 * struct symbols_function - a range of code, from a symbol or else from the unwind tables
 * @address: its start. A module's ranges are in order, and do not overlap; aliases are one range.
 * @size: in bytes.
 * @name: as the linker has it, or NULL if there is no symbol.
 * @is_fragment: its name says that it is part of another function, as with "main.cold".
 * @has_unwind: the unwind tables cover its start.
 */
struct symbols_function {
	__u64 address;
	__u64 size;
	const char *name;
	bool is_fragment;
	bool has_unwind;
};

/**
 * struct symbols_info
 * @path: as the process knows it.
 * @build_id: in hexadecimal, or empty.
 * @source: where the functions came from, in words.
 * @notice: such as that a debug file of another build was refused; or NULL.
 * @refusal: why this code must not be patched, naming Go or Wine; or NULL.
 * @elf: the file itself, mapped.
 * @functions: all that it has outside the PLT.
 * @nr_functions: how many.
 */
struct symbols_info {
	const char *path;
	const char *build_id;
	const char *source;
	const char *notice;
	const char *refusal;
	Elf *elf;
	const struct symbols_function *functions;
	size_t nr_functions;
};

struct symbols_module;

/* Takes @fd over, which is the file that the process knows as @path. */
int symbols_open(int fd, const char *path, const struct symbols_options *options,
		 struct symbols_module **opened);
void symbols_close(struct symbols_module *module);
const struct symbols_info *symbols_info(const struct symbols_module *module);

/* The index of the function that holds @address, or -1. */
long symbols_find(const struct symbols_module *module, __u64 address);

/* Returns whether the byte at @offset in the file is loaded, and at which @address. */
bool symbols_address_of(const struct symbols_module *module, __u64 offset, __u64 *address);

/* For the caller to free: demangled, or such as "libfoo.so+0x1a40" without a symbol. */
char *symbols_display_name(const struct symbols_module *module, size_t function);

/*
 * Whether a name or glob that a user typed means this function: its linkage name, or its display
 * name with or without the parameters, or its place, as in "libfoo.so+0x1a40".
 */
bool symbols_matches(const struct symbols_module *module, size_t function, const char *pattern);

/* The same for one linkage name, as a capture keeps it. */
bool symbols_name_matches(const char *symbol, const char *pattern);

/* The stars and brackets of C++ types and operators, as in "f(char*)", make no glob. */
bool symbols_is_glob(const char *pattern);

/* Whether @test holds for any of those names, aliases included. */
bool symbols_any_name(const struct symbols_module *module, size_t function,
		      bool (*test)(const char *name, const void *data), const void *data);

/* Returns whether the source of @address is known. The caller frees @file, a full path. */
bool symbols_line(struct symbols_module *module, __u64 address, char **file, __u32 *line);

/* The same for where a function is defined, even if it starts with inlined code. */
bool symbols_definition(struct symbols_module *module, size_t function, char **file, __u32 *line);

/* Where exceptions enter the code, in order. Fails if the tables cannot be understood. */
int symbols_landing_pads(struct symbols_module *module, const __u64 **pads, size_t *count);

/* The canonical frame address at an instruction is this DWARF register plus this offset. */
struct symbols_cfa {
	unsigned int reg;
	__s64 offset;
};

/* Returns false where there is no such rule. */
bool symbols_cfa(struct symbols_module *module, __u64 address, struct symbols_cfa *cfa);

/* Calls @visit for each place where another function was inlined into this one. */
int symbols_inlined(struct symbols_module *module, size_t function,
		    int (*visit)(const char *name, const char *file, __u32 line, void *data),
		    void *data);

#endif
