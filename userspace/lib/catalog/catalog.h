/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Counter catalogs: which word of which hardware block is which counter, on one Mali GPU.
 *
 * Errors are negative errnos, with the message in xpmu_error(). Any thread may call.
 */
#ifndef XPMU_LIB_CATALOG_H
#define XPMU_LIB_CATALOG_H

#include <stdbool.h>
#include <stddef.h>

#include "driver/model/source.h"

/* The gauges that every Mali device has besides its catalog's counters, for formulas. */
#define XPMU_CATALOG_SHADER_CORES "shader_cores"
#define XPMU_CATALOG_L2_SLICES "l2_slices"
#define XPMU_CATALOG_BUS_BYTES "bus_bytes"

enum {
	XPMU_CONSTANT_SHADER_CORES,
	XPMU_CONSTANT_L2_SLICES,
	XPMU_CONSTANT_BUS_BYTES,
	XPMU_NR_CONSTANTS,
};

extern const struct xpmu_counter_desc xpmu_catalog_constants[XPMU_NR_CONSTANTS];

#define XPMU_CATALOG_BLOCK_COUNTERS 128

enum xpmu_block {
	XPMU_BLOCK_FRONT_END,
	XPMU_BLOCK_TILER,
	XPMU_BLOCK_MEMORY,
	XPMU_BLOCK_SHADER_CORE,
	XPMU_NR_BLOCKS,
};

/**
 * struct xpmu_catalog_counter - a hardware counter; its value is the sum over its block's instances
 * @name: xpmu's: the source name in lower case, such as "frag_fpk_active".
 * @block: where it is.
 * @index: its word in the block.
 * @shift: the hardware's value is shifted left by this.
 * @unit: such as "cycles"; may be empty.
 * @description: one line; may be empty.
 * @machine_name: Arm's, such as "MaliFragFPKActiveCy"; may be empty.
 * @streamline_name: today's, without the dollar sign; may be empty. It is the sum as
 *	well; only older names stand for the mean over the shader cores.
 * @aliases: its source names on other GPUs, in lower case.
 * @nr_aliases: how many.
 */
struct xpmu_catalog_counter {
	char *name;
	enum xpmu_block block;
	unsigned int index;
	unsigned int shift;
	char *unit;
	char *description;
	char *machine_name;
	char *streamline_name;
	char **aliases;
	unsigned int nr_aliases;
};

/**
 * struct xpmu_catalog_derived - a formula of Arm's database
 * @machine_name: such as "MaliFragFPKBUtil".
 * @streamline_name: without the dollar sign.
 * @equation: on one line, over machine names of both kinds and the MALI_CONFIG_* constants.
 * @unit: such as "percent".
 * @description: one line.
 * @higher_is_better: the database's trend.
 */
struct xpmu_catalog_derived {
	char *machine_name;
	char *streamline_name;
	char *equation;
	char *unit;
	char *description;
	bool higher_is_better;
};

/**
 * struct xpmu_catalog - one GPU's counters; no string in it is NULL
 * @gpu: such as "Mali-G57".
 * @counters: the main ones first.
 * @nr_counters: how many.
 * @derived: only Arm's database has any.
 * @nr_derived: how many.
 */
struct xpmu_catalog {
	char *gpu;
	struct xpmu_catalog_counter *counters;
	unsigned int nr_counters;
	struct xpmu_catalog_derived *derived;
	unsigned int nr_derived;
};

/*
 * @source is the user's --catalog: the name of a shipped one ("mali-g77", "G57"), a YAML file, a
 * folder of those, or the folder of Arm's database. NULL stands for all the shipped ones.
 * @gpu is the user's --gpu, in any letter case, with or without "Mali-". It may be NULL if the
 * source has one catalog (else ENOTUNIQ). ENODEV: the source is sound, and lacks that GPU.
 */
int xpmu_catalog_load(const char *source, const char *gpu, struct xpmu_catalog **catalog);
void xpmu_catalog_free(struct xpmu_catalog *catalog);

/* The GPUs that @source covers, one name for each product, ending in NULL. */
int xpmu_catalog_gpus(const char *source, char ***gpus);
void xpmu_catalog_free_gpus(char **gpus);

/* Finds a counter by any of its spellings, in any letter case, or gives NULL. */
const struct xpmu_catalog_counter *xpmu_catalog_find(const struct xpmu_catalog *catalog,
						     const char *name);

/* As a catalog's YAML spells it, such as "shader_core". */
const char *xpmu_block_name(enum xpmu_block block);

#endif
