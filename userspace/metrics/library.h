/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The insides of a library: definitions and aliases, by name. */
#ifndef XPMU_METRICS_LIBRARY_H
#define XPMU_METRICS_LIBRARY_H

#include "arena.h"
#include "formula.h"
#include "metrics.h"

#define METRICS_MAX_RULES 16

/* Rows are what YAML holds: docs/metrics.md describes the keys. An absent one is NULL or 0. */
struct rule_row {
	const char *when;
	enum metrics_level level;
	const char *say;
};

struct metric_row {
	const char *name;
	const char *formula;
	const char *unit;
	enum metrics_direction good;
	const char *meaning;
	const char *group;
	const char *provider;
	const char **gpus;
	unsigned int gpus_count;
	int hidden;
	const char *max;
	const char *min_counted;
	struct rule_row *advice;
	unsigned int advice_count;
};

struct alias_row {
	const char *name;
	const char *target;
	int per_core;
	const char *times;
	const char *gpu;
};

/**
 * struct definition - one meaning of a metric's name
 * @row: as it was given, with no NULL text.
 * @info: the same for callers.
 * @formula: @row's.
 * @conditions: one for each of @row's rules.
 * @max: the most that it can be, with 0 as the least; or 0 if it has no range.
 * @min_counted: the share of the time below which an estimate gets no advice.
 * @next: of the same name, and used where this one does not apply.
 */
struct definition {
	struct metric_row row;
	struct metrics_info info;
	struct formula formula;
	struct formula *conditions;
	double max;
	double min_counted;
	struct definition *next;
};

/* @next is as in a definition. */
struct alias {
	struct alias_row row;
	double times;
	struct alias *next;
};

/* All that a name stands for. @next follows the order in which names were first added. */
struct entry {
	const char *name;
	size_t number;
	struct definition *definitions;
	struct alias *aliases;
	struct entry *next;
};

struct gauge_glob {
	const char *glob;
	struct gauge_glob *next;
};

/**
 * struct metrics_library
 * @arena: holds all but the formulas.
 * @options: with strings of its own.
 * @names: of &struct entry.
 * @entries: the same in order.
 * @last: the end of that list.
 * @nr_entries: its length.
 * @nr_shipped: how many at its start came with xpmu.
 * @nr_rows: of both kinds.
 * @gauges: the counters whose rows in a CSV file are levels, not counts.
 * @models: the Mali GPUs whose catalog has been added.
 * @model: of inputs that have none, once library_choose_model() has found one; else empty.
 */
struct metrics_library {
	struct arena arena;
	struct metrics_options options;
	struct index names;
	struct entry *entries;
	struct entry **last;
	size_t nr_entries;
	size_t nr_shipped;
	size_t nr_rows;
	struct gauge_glob *gauges;
	struct index models;
	const char *model;
};

/* Both copy the row. It replaces what has its name, unless it is a @fallback. */
int library_add_metric(struct metrics_library *library, const struct metric_row *row,
		       bool fallback);
int library_add_alias(struct metrics_library *library, const struct alias_row *row, bool fallback);

/* What a name means on a device. An empty @provider stands for any. */
const struct definition *library_find(const struct metrics_library *library, const char *name,
				      const char *provider, const char *model);

/* A name with its aliases followed: it is @times what @name is, or that over the shader cores. */
struct spelling {
	const char *name;
	double times;
	bool per_core;
};

struct spelling library_spell(const struct metrics_library *library, const char *name,
			      const char *provider, const char *model);

bool library_is_gauge(const struct metrics_library *library, const char *counter);
bool definition_is_in_group(const struct definition *definition, const char *group);

int library_load_shipped(struct metrics_library *library);
int library_load_config(struct metrics_library *library);
int library_add_machine(struct metrics_library *library);

/* Loads the catalog that --catalog and --gpu name, if they name one. */
int library_choose_model(struct metrics_library *library);

/* Adds the other names of a Mali GPU's counters, and Arm's formulas. @model may be empty. */
int library_add_mali(struct metrics_library *library, const char *model);

#endif
