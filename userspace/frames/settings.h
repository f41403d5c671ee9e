/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings, variants and verdicts of frame analysis. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_SETTINGS_H
#define XPMU_FRAMES_SETTINGS_H

#include "backend.h"
#include "store.h"

#define FRAMES_MAX_DEFINITIONS 256

struct frames_variant {
	char *name;
	char *meaning;
	__u32 effects;
};

struct frames_term {
	char *name;
	char *formula;
};

/**
 * struct frames_rule - a verdict that a frame can get
 * @name: such as "fill-rate".
 * @bound_by: the same in words.
 * @needs: the variants without which it cannot be judged.
 * @needs_count: how many.
 * @share: the formula of its part of the frame's time. The largest gives the verdict.
 * @when: unless NULL, the condition under which it does so whatever its share.
 * @advice: what to try.
 * @remedies: the variants that stand for a change which a program could make.
 * @remedies_count: how many.
 */
struct frames_rule {
	char *name;
	char *bound_by;
	char **needs;
	unsigned int needs_count;
	char *share;
	char *when;
	char *advice;
	char **remedies;
	unsigned int remedies_count;
};

/**
 * struct frames_settings
 * @repeats: of each measurement.
 * @passes: that make up a repeat; 0 to go by how long they take.
 * @seed: of the order of the passes.
 * @every: live, how many frames apart the draws are timed; 0 for never.
 * @mode: for counters.
 * @clock: to time with.
 * @backend: the API that the user chose, or NULL.
 * @frames: none for the default.
 * @draws: none for all.
 * @nr_chosen: 0 until "variants" is set, which a replay needs.
 * @chosen: the variants to run, after the baseline.
 * @override: what is left on in a live run.
 * @nr_variants: that are defined.
 * @variants: the baseline first.
 * @nr_terms: that formulas can use.
 * @terms: those.
 * @nr_rules: that there are.
 * @rules: those.
 * @arena: holds the texts.
 */
struct frames_settings {
	__u32 repeats;
	__u32 passes;
	__u32 seed;
	__u32 every;
	enum xpmu_mode mode;
	enum frames_clock clock;
	const struct frames_backend *backend;
	struct frames_ranges frames;
	struct frames_ranges draws;
	size_t nr_chosen;
	struct frames_variant chosen[FRAMES_MAX_VARIANTS];
	struct frames_variant override;
	size_t nr_variants;
	struct frames_variant variants[FRAMES_MAX_DEFINITIONS];
	size_t nr_terms;
	struct frames_term terms[FRAMES_MAX_DEFINITIONS];
	size_t nr_rules;
	struct frames_rule rules[FRAMES_MAX_DEFINITIONS];
	struct arena arena;
};

/* By &enum frames_api. */
extern const struct frames_backend *const frames_backends[FRAMES_NR_APIS];
extern const char *const frames_api_names[];
extern const char *const frames_effect_names[FRAMES_NR_EFFECTS];
extern const char *const frames_clock_names[];

/* What is shipped, then the user's config file, then @path unless NULL. Free it in any case. */
int frames_settings_load(struct frames_settings *settings, const char *path);
void frames_settings_free(struct frames_settings *settings);

/* @key is as in the YAML file, and as the option is called. The message does not repeat it. */
int frames_settings_set(struct frames_settings *settings, const char *key, const char *given);

/* The names of @effects, joined by "+". */
char *frames_name_effects(struct arena *arena, __u32 effects);

/* An order with no effects stays unlimited. */
void frames_limit_order(struct frames_order *order, const struct frames_ranges *draws);

/* Adds the setup and the variants. @trace may be NULL. */
void frames_settings_store(struct frames_settings *settings, struct frames_store *store,
			   bool is_live, const char *trace);

/* For the two halves of this interface: of names, numbers or effects, joined by "+". */
int frames_settings_find(struct frames_settings *settings, const char *text,
			 struct frames_variant *variant);

#endif
