/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A module's file as the loader sees it. */
#ifndef XPMU_PLAN_IMAGE_H
#define XPMU_PLAN_IMAGE_H

#include <gelf.h>

#include "userspace/plan/vector.h"

struct extent {
	__u64 start;
	__u64 end;
	const __u8 *bytes;
	bool is_writable;
	bool is_executable;
};

enum import_kind {
	IMPORT_UNKNOWN,
	/* It is in this module. */
	IMPORT_LOCAL,
	IMPORT_RUNTIME,
	/* It changes stacks, or returns twice. */
	IMPORT_SWITCH,
};

/* A pointer that the loader fills in. @target is for IMPORT_LOCAL. */
struct import {
	__u64 slot;
	__u64 target;
	enum import_kind kind;
};

/**
 * struct image
 * @elf: the file.
 * @segments: those that are loaded.
 * @texts: the parts of them that hold code, in order.
 * @imports: in order, after image_read_imports().
 * @entry: where the program starts.
 * @is_fixed: it is not position-independent.
 * @has_text_relocations: the loader changes its code.
 * @imports_fibres: one of @imports is swapcontext() or its like.
 */
struct image {
	Elf *elf;
	VECTOR(struct extent) segments, texts;
	VECTOR(struct import) imports;
	__u64 entry;
	bool is_fixed;
	bool has_text_relocations;
	bool imports_fibres;
};

int image_open(struct image *image, Elf *elf, const char *path);
void image_close(struct image *image);

/* The segment that has all of these bytes in the file, or NULL. */
const struct extent *image_segment(const struct image *image, __u64 address, size_t size);
const __u8 *image_bytes(const struct image *image, __u64 address, size_t size);

void image_read_imports(struct image *image);
const struct import *image_import(const struct image *image, __u64 slot);

/* Whether a function of this name is known to change stacks or to return twice. */
bool image_name_switches(const char *name);

#endif
