/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Metrics: formulas over counters, with advice. docs/metrics.md describes the language.
 *
 * A library holds definitions. Binding it to a list of inputs compiles a set, which is evaluated
 * once for each interval. Errors are as in libxpmu. Each object is for one thread at a time.
 *
 *	live:		metrics_select(), metrics_bind_selection(), and metrics_save() for a capture
 *	a capture:	metrics_library_load_text() of what was saved, then metrics_bind()
 */
#ifndef XPMU_METRICS_H
#define XPMU_METRICS_H

#include <stdbool.h>
#include <xpmu.h>

struct metrics_library;
struct metrics_set;

/* The counters are of this machine, so define cpu_cores and clock_hz. */
#define METRICS_THIS_MACHINE (1U << 0)
/* Task counters count every task, and so task_clock counts idle time too. */
#define METRICS_ALL_TASKS (1U << 1)
/* Leave out the user's config folder. */
#define METRICS_NO_CONFIG (1U << 2)
/* The inputs cover an unknown span of time. */
#define METRICS_NO_ELAPSED (1U << 3)

/**
 * struct metrics_options - what a library starts with, besides the shipped metrics
 * @catalog: the user's --catalog, or NULL. It gives Mali counters their other names.
 * @gpu: the user's --gpu, or NULL. It stands in where an input has no model.
 * @flags: METRICS_* bits.
 */
struct metrics_options {
	const char *catalog;
	const char *gpu;
	unsigned int flags;
};

/* @options may be NULL. Free a library's sets before it. */
int metrics_library_open(const struct metrics_options *options, struct metrics_library **library);
void metrics_library_close(struct metrics_library *library);

/* Both add YAML, whose definitions replace earlier ones. @path may be a folder. */
int metrics_library_load(struct metrics_library *library, const char *path);
int metrics_library_load_text(struct metrics_library *library, const char *origin,
			      const char *text);

/* Adds or replaces one metric, which then has no unit and no advice. */
int metrics_define(struct metrics_library *library, const char *name, const char *formula);

enum metrics_direction {
	METRICS_NEITHER,
	METRICS_HIGH_IS_GOOD,
	METRICS_LOW_IS_GOOD,
};

/**
 * struct metrics_info - a metric as it is defined; no string is NULL
 * @name: such as "fpk_util".
 * @group: the groups that it is in, such as "mali geometry"; may be empty.
 * @formula: on one line.
 * @unit: such as "%"; may be empty.
 * @meaning: one line; may be empty.
 * @direction: which way is good.
 * @is_verdict: its formula is a condition, so 1 means yes and 0 no.
 */
struct metrics_info {
	const char *name;
	const char *group;
	const char *formula;
	const char *unit;
	const char *meaning;
	enum metrics_direction direction;
	bool is_verdict;
};

/* A group's metrics, whatever counters exist; NULL past the last. */
const struct metrics_info *metrics_in_group(const struct metrics_library *library,
					    const char *group, size_t index);

/**
 * struct metrics_input - a counter that formulas can read; NULL stands for an empty string
 * @device: such as "mali_0" or "cpu"; empty if unknown.
 * @provider: such as "mali" or "cpu"; empty if unknown.
 * @gpu: the physical GPU. A metric can join the devices of one, and the CPU.
 * @model: such as "Mali-G77".
 * @counter: without the device, such as "gpu_active".
 * @group: where a counter is listed twice, a metric takes its inputs from one group. May be 0.
 * @simulated: its values are made up.
 */
struct metrics_input {
	const char *device;
	const char *provider;
	const char *gpu;
	const char *model;
	const char *counter;
	unsigned int group;
	bool simulated;
};

/*
 * A request is what -M takes: a comma-separated list of metrics' names ("overdraw",
 * "mali_0.overdraw"), globs, groups and NAME=FORMULA, which also adds NAME to the library.
 * EINVAL: a bad formula or a cycle. ENOENT: no metric has that name.
 */

/*
 * Adds to @selection the counters that the requests need on the live devices, each metric's in one
 * group where the hardware has room. ENOENT also: no device has what a request needs.
 */
int metrics_select(struct metrics_library *library, struct xpmu_context *context,
		   struct xpmu_selection *selection, enum xpmu_mode mode,
		   const char *const *requests, size_t nr_requests);

/*
 * Compiles the requested metrics, once for each device that has their inputs. With no requests it
 * takes all that the inputs allow, which may be none. A metric that is requested by name and lacks
 * an input is kept, and is always n/a. Nothing of @inputs is used after the call.
 */
int metrics_bind(struct metrics_library *library, const struct metrics_input *inputs,
		 size_t nr_inputs, const char *const *requests, size_t nr_requests,
		 struct metrics_set **set);

/* The same, with a selection's counters as the inputs. */
int metrics_bind_selection(struct metrics_library *library, const struct xpmu_selection *selection,
			   const char *const *requests, size_t nr_requests,
			   struct metrics_set **set);

/* For a listing: every metric that the live devices have the counters for. Not for evaluating. */
int metrics_bind_context(struct metrics_library *library, struct xpmu_context *context,
			 struct metrics_set **set);

void metrics_set_free(struct metrics_set *set);

/* Describes one of a selection's counters. The strings last as long as its context. */
struct metrics_input metrics_input_of(const struct xpmu_selection *selection, size_t index);

/**
 * struct metrics_metric - a metric of one device; no string is NULL
 * @name: unique in its set, such as "mali_0.fpk_util" or "cpu.clocks_per_instruction".
 * @device: the part before the dot; empty if there is none.
 * @gpu: that device's physical GPU; may be empty.
 * @info: its definition.
 * @inputs: the indices of the inputs that it or its advice reads.
 * @nr_inputs: how many.
 * @simulated: one of those is.
 * @unavailable: from metrics_bind_context(): one of those cannot be counted now.
 */
struct metrics_metric {
	const char *name;
	const char *device;
	const char *gpu;
	const struct metrics_info *info;
	const size_t *inputs;
	size_t nr_inputs;
	bool simulated;
	bool unavailable;
};

size_t metrics_count(const struct metrics_set *set);
const struct metrics_metric *metrics_get(const struct metrics_set *set, size_t index);

/*
 * Takes one value for each input, over @elapsed_s seconds, and returns one for each metric, which
 * last until the next call. It allocates nothing and cannot fail.
 *
 * An input needs value, status and counted. A result has the worst status and the least counted of
 * its inputs, and no count. Its value is NaN if it is n/a, which after a division by zero it can
 * be with any status.
 */
const struct xpmu_value *metrics_evaluate(struct metrics_set *set, const struct xpmu_value *inputs,
					  double elapsed_s);

/* As xpmu_status_name(), but "n/a" where that would promise a value and there is none. */
const char *metrics_status_name(const struct xpmu_value *result);

/* Why the last result is n/a or not exact. Returns @reason, which is otherwise empty. */
const char *metrics_reason(const struct metrics_set *set, size_t index,
			   char reason[XPMU_TEXT_SIZE]);

enum metrics_level {
	METRICS_SILENT,
	METRICS_GOOD,
	METRICS_NORMAL,
	METRICS_WARNING,
};

/**
 * struct metrics_finding - what a result means
 * @level: %METRICS_SILENT if no rule holds, or the inputs cannot be trusted.
 * @advice: one paragraph, which lasts as long as the library; empty if silent.
 */
struct metrics_finding {
	enum metrics_level level;
	const char *advice;
};

/* Judges the last result. */
struct metrics_finding metrics_judge(struct metrics_set *set, size_t index);

/* "", "good", "normal" or "warning"; and "", "high" or "low". */
const char *metrics_level_name(enum metrics_level level);
const char *metrics_direction_name(enum metrics_direction direction);

/*
 * Writes the set's definitions as YAML, with their advice and all the metrics, aliases and machine
 * constants that they refer to. The caller frees @text. Once it is loaded, requesting each
 * metric's name gives the same set on any machine.
 */
int metrics_save(const struct metrics_set *set, char **text);

#endif
