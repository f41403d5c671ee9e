/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Binding, in stages: devices.c sorts the inputs, request.c picks definitions, compile.c turns each
 * into terms for each device, and bind.c keeps the terms that are needed as a set's nodes.
 */
#ifndef XPMU_METRICS_BINDER_H
#define XPMU_METRICS_BINDER_H

#include "set.h"

/* One input, as a device has it. @next is another with the same @spelling.name. */
struct source {
	size_t input;
	struct spelling spelling;
	struct source *next;
};

/**
 * struct device - inputs that belong together; no string is NULL
 * @name: may be empty. CPU counters with a modifier make a device of their own, of the same name.
 * @modifier: such as ":u".
 * @provider: empty if it could be any.
 * @gpu: may be empty.
 * @model: may be empty.
 * @is_cpu: going by @provider.
 * @counters: each item is a name and its first source.
 * @nr_inputs: how many sources.
 * @view: where its metrics look for a name: itself, its GPU's other providers, the CPU, and inputs
 *	of no device. It ends in NULL.
 * @compiled: each item is a definition's name with a group, and its term.
 */
struct device {
	const char *name;
	const char *modifier;
	const char *provider;
	const char *gpu;
	const char *model;
	bool is_cpu;
	struct index counters;
	size_t nr_inputs;
	struct device **view;
	struct index compiled;
};

/* A metric is named after the first device that it reads with the highest of these. */
enum claim {
	CLAIM_NONE,
	CLAIM_NAMELESS,
	CLAIM_CPU,
	CLAIM_OTHER_GPU,
	CLAIM_OWN_GPU
};

/**
 * struct term - a node, and what compiling knows of it
 * @node: its operands are terms.
 * @owner: the device that it would be named after, or NULL.
 * @claim: why.
 * @cores: it lacks this power of the number of shader cores, which is unknown and may cancel out.
 * @is_unavailable: a live counter that it needs cannot be counted.
 * @formula: where %OP_MISSING is, or NULL.
 * @step: the same.
 * @mark: for walks.
 */
struct term {
	struct node node;
	const struct device *owner;
	enum claim claim;
	int cores;
	bool is_unavailable;
	const struct formula *formula;
	const struct formula_step *step;
	unsigned int mark;
};

/**
 * struct binder
 * @library: gains the catalogs of the inputs' GPUs.
 * @inputs: the caller's.
 * @nr_inputs: how many.
 * @unavailable: NULL, or when choosing among live counters, one flag for each.
 * @set: being built. Its metrics refer to terms until the end.
 * @arena: for all that the set does not keep.
 * @devices: the last has no inputs, and is the home of constants.
 * @nr_devices: how many.
 * @terms: term 0 is missing, and stands for any result once @error is set.
 * @nr_terms: how many.
 * @names: those of the set's metrics.
 * @nr_taken: how often binder_add_metric() was called.
 * @group: whose copy of a counter to prefer.
 * @chain: the definitions that are being compiled, from the innermost out.
 * @mark: the last that a walk used.
 * @error: the first.
 */
struct binder {
	struct metrics_library *library;
	const struct metrics_input *inputs;
	size_t nr_inputs;
	const bool *unavailable;
	struct metrics_set *set;
	struct arena arena;
	struct device *devices;
	size_t nr_devices;
	struct term *terms;
	size_t nr_terms;
	struct index names;
	size_t nr_taken;
	unsigned int group;
	const struct link *chain;
	unsigned int mark;
	int error;
};

/* @binder has its first four fields set. The set is then its caller's, also after a failure. */
int binder_run(struct binder *binder, const char *const *requests, size_t nr_requests);

struct request;

/* Adds the lists' formulas to the library: all of them first, so that one can use a later one. */
int requests_parse(struct metrics_library *library, struct arena *arena, const char *const *lists,
		   size_t nr_lists, struct request **last);

int binder_add_devices(struct binder *binder);
int binder_add_requests(struct binder *binder, const char *const *requests, size_t nr_requests);

/* Adds a metric to the set, unless that has its name. @root is a term of @home's. */
void binder_add_metric(struct binder *binder, const struct definition *definition,
		       struct device *home, unsigned int root);

/* These give a term, which is %OP_MISSING if an input is. */
unsigned int binder_compile(struct binder *binder, const struct definition *definition,
			    struct device *home);
unsigned int binder_compile_condition(struct binder *binder, const struct formula *condition,
				      struct device *home, unsigned int value);
unsigned int binder_add_missing(struct binder *binder, const char *reason);

/* A counter's name taken apart. @device is empty if there is none. */
struct counter_name {
	char device[FORMULA_MAX_NAME + 1];
	char counter[FORMULA_MAX_NAME + 1];
};

/* Takes "drm_0.jobs", "xpmu_drm_0/jobs/" and "cpu/cycles/u", and tells if it was perf's form. */
bool counter_name_split(struct counter_name *name, const char *text);

/* xpmu's name for a generic CPU event, given any of its names without a modifier; or NULL. */
const char *counter_name_of_cpu(const char *name);

/* The source that @name is on @device, or NULL. Sets @wanted to what the name asks for. */
const struct source *device_find(const struct binder *binder, const struct device *device,
				 const char *name, struct spelling *wanted);

#endif
