/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses one fdinfo file, as the kernel's drm-usage-stats.rst describes it. */
#ifndef XPMU_LIB_PROVIDERS_FDINFO_TEXT_H
#define XPMU_LIB_PROVIDERS_FDINFO_TEXT_H

#include "driver/model/env.h"

/* Of engines and of regions. No driver has half as many. */
#define XPMU_FDINFO_MAX_NAMES 24
#define XPMU_FDINFO_NAME_SIZE 32

/* The names of a GPU's engines or regions, in the order in which they were first seen. */
struct xpmu_fdinfo_names {
	unsigned int count;
	char names[XPMU_FDINFO_MAX_NAMES][XPMU_FDINFO_NAME_SIZE];
};

/* Adds @name if it is new. Returns its index, or -1 if it does not fit. */
int xpmu_fdinfo_name_index(struct xpmu_fdinfo_names *names, const char *name);

enum xpmu_fdinfo_key {
	/* Of an engine. */
	FDINFO_NS,
	FDINFO_CAPACITY,
	FDINFO_CYCLES,
	FDINFO_TOTAL_CYCLES,
	FDINFO_MAX_HZ,
	/* Of a region, in bytes. The earlier one is the better measure of the memory in use. */
	FDINFO_RESIDENT,
	FDINFO_MEMORY,
	FDINFO_TOTAL,
	FDINFO_NR_KEYS,
};

/**
 * struct xpmu_fdinfo - what a file says
 * @has_driver: the driver gives usage statistics.
 * @has_id: there is an @id.
 * @id: of the client.
 * @pci_address: of the GPU, within the text; or NULL.
 * @present: for each key, a bit for each engine or region that has it.
 * @values: by key, and by the index of the engine or region.
 */
struct xpmu_fdinfo {
	bool has_driver;
	bool has_id;
	__u64 id;
	const char *pci_address;
	__u32 present[FDINFO_NR_KEYS];
	__u64 values[FDINFO_NR_KEYS][XPMU_FDINFO_MAX_NAMES];
};

/* Cuts @text up. Lines that are malformed, or lack their end, are left out. */
void xpmu_fdinfo_parse(char *text, struct xpmu_fdinfo_names *engines,
		       struct xpmu_fdinfo_names *regions, struct xpmu_fdinfo *info);

#endif
