// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#include "library.h"
#include "userspace/lib/catalog/reader.h"
#include "userspace/lib/error.h"

#define MAX_ROWS 65536
#define MAX_TEXT 1024
#define MAX_ALIAS_STEPS 8
#define DEFAULT_MIN_COUNTED_PERCENT 25

static struct entry *get_entry(struct metrics_library *library, const char *name)
{
	struct entry *entry = index_get(&library->names, &library->arena, name, sizeof(*entry));

	if (entry && !entry->definitions && !entry->aliases) {
		entry->number = library->nr_entries++;
		*library->last = entry;
		library->last = &entry->next;
	}
	return entry;
}

static int admit(struct metrics_library *library, const char *name)
{
	size_t length = formula_name_length(name);

	if (!length || name[length] || length >= XPMU_NAME_SIZE * 2)
		return xpmu_fail(
			-EINVAL,
			"a name is a letter and up to 126 more letters, digits and underscores");
	if (library->nr_rows++ >= MAX_ROWS)
		return xpmu_fail(-E2BIG, "there are more than %d metrics and aliases", MAX_ROWS);
	return 0;
}

/* Replaces each text with a checked copy. */
static int keep_texts(struct arena *arena, const char **const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		*texts[i] = arena_line(arena, *texts[i]);
		if (!*texts[i])
			return -ENOMEM;
		if (!xpmu_text_is_plain(*texts[i], MAX_TEXT + 1))
			return xpmu_fail(-EINVAL,
					 "a text has a control character, or over %d bytes",
					 MAX_TEXT);
	}
	return 0;
}

/* An empty @text leaves @number alone. */
static int parse_positive(const char *key, const char *text, double *number)
{
	char *end;

	if (!text[0])
		return 0;
	*number = strtod(text, &end);
	if (*end || !isfinite(*number) || *number <= 0)
		return xpmu_fail(-EINVAL, "%s must be a plain number above 0, not '%s'", key, text);
	return 0;
}

static int keep_gpus(struct arena *arena, struct metric_row *row)
{
	const char **gpus = arena_array(arena, row->gpus_count, sizeof(*gpus));
	int error = gpus ? 0 : -ENOMEM;

	for (unsigned int i = 0; !error && i < row->gpus_count; i++) {
		gpus[i] = row->gpus[i];
		error = keep_texts(arena, (const char **[]){ &gpus[i] }, 1);
	}
	row->gpus = row->gpus_count ? gpus : NULL;
	return error;
}

static int keep_advice(struct arena *arena, struct definition *definition,
		       const struct metric_row *given)
{
	struct rule_row *rules = arena_array(arena, given->advice_count, sizeof(*rules));
	struct formula *conditions = arena_array(arena, given->advice_count, sizeof(*conditions));

	if (!rules || !conditions)
		return -ENOMEM;
	definition->conditions = conditions;
	for (unsigned int i = 0; i < given->advice_count; i++) {
		int error = formula_parse(&conditions[i], given->advice[i].when ?: "1");

		definition->row.advice = rules;
		definition->row.advice_count++;
		rules[i] = given->advice[i];
		rules[i].when = conditions[i].text;
		error = error ?: keep_texts(arena, (const char **[]){ &rules[i].say }, 1);
		if (error)
			return xpmu_fail(error, "advice %u: %s", i + 1, xpmu_error());
	}
	return 0;
}

static int fill_definition(struct arena *arena, struct definition *definition,
			   const struct metric_row *given)
{
	struct metric_row *row = &definition->row;
	const char **const texts[] = { &row->name,     &row->unit, &row->meaning,    &row->group,
				       &row->provider, &row->max,  &row->min_counted };
	double percent = DEFAULT_MIN_COUNTED_PERCENT;
	int error;

	*row = *given;
	row->advice = NULL;
	row->advice_count = 0;
	error = formula_parse(&definition->formula, given->formula);
	error = error ?: keep_texts(arena, texts, XPMU_COUNT(texts));
	error = error ?: keep_gpus(arena, row);
	error = error ?: keep_advice(arena, definition, given);
	error = error ?: parse_positive("max", row->max, &definition->max);
	error = error ?: parse_positive("min_counted", row->min_counted, &percent);
	if (error)
		return error;
	row->formula = definition->formula.text;
	definition->min_counted = percent / 100;
	definition->info = (struct metrics_info){
		.name = row->name,
		.group = row->group,
		.formula = arena_line(arena, row->formula),
		.unit = row->unit,
		.meaning = row->meaning,
		.direction = row->good,
		.is_verdict = formula_is_condition(&definition->formula),
	};
	return definition->info.formula ? 0 : -ENOMEM;
}

static void free_formulas(struct definition *definition)
{
	formula_free(&definition->formula);
	for (unsigned int i = 0; i < definition->row.advice_count; i++)
		formula_free(&definition->conditions[i]);
}

int library_add_metric(struct metrics_library *library, const struct metric_row *row, bool fallback)
{
	struct definition *definition = arena_new(&library->arena, struct definition), **place;
	struct entry *entry;
	int error;

	if (!definition)
		return -ENOMEM;
	error = admit(library, row->name) ?: fill_definition(&library->arena, definition, row);
	entry = error ? NULL : get_entry(library, row->name);
	if (!entry) {
		free_formulas(definition);
		return error ?: -ENOMEM;
	}
	for (place = &entry->definitions; fallback && *place;)
		place = &(*place)->next;
	definition->next = *place;
	*place = definition;
	return 0;
}

int library_add_alias(struct metrics_library *library, const struct alias_row *row, bool fallback)
{
	struct arena *arena = &library->arena;
	struct alias *alias = arena_new(arena, struct alias), **place;
	struct entry *entry;
	int error;

	if (!alias)
		return -ENOMEM;
	*alias = (struct alias){ .row = *row, .times = 1 };
	error = admit(library, row->name);
	error = error ?:
			keep_texts(arena,
				   (const char **[]){ &alias->row.name, &alias->row.target,
						      &alias->row.times, &alias->row.gpu },
				   4);
	error = error ?: parse_positive("times", alias->row.times, &alias->times);
	entry = error ? NULL : get_entry(library, row->name);
	if (!entry)
		return error ?: -ENOMEM;
	for (place = &entry->aliases; fallback && *place;)
		place = &(*place)->next;
	alias->next = *place;
	*place = alias;
	return 0;
}

int metrics_define(struct metrics_library *library, const char *name, const char *formula)
{
	const struct entry *entry = index_find(&library->names, name);
	const struct metric_row row = { .name = name, .formula = formula };
	const struct metric_row *old = entry && entry->definitions ? &entry->definitions->row :
								     NULL;

	/* Selecting and binding see the same requests. */
	if (old && !old->provider[0] && !old->gpus && !strcmp(old->formula, formula))
		return 0;
	return library_add_metric(library, &row, false);
}

static bool applies(const struct metric_row *row, const char *provider, const char *model)
{
	if (row->provider[0] && provider[0] && strcasecmp(row->provider, provider) != 0)
		return false;
	for (unsigned int i = 0; i < row->gpus_count; i++) {
		if (xpmu_catalog_same_gpu(row->gpus[i], model))
			return true;
	}
	return !row->gpus_count;
}

const struct definition *library_find(const struct metrics_library *library, const char *name,
				      const char *provider, const char *model)
{
	const struct entry *entry = index_find(&library->names, name);
	const struct definition *definition = entry ? entry->definitions : NULL;

	while (definition && !applies(&definition->row, provider, model))
		definition = definition->next;
	return definition;
}

static const struct alias *find_alias(const struct metrics_library *library, const char *name,
				      const char *model)
{
	const struct entry *entry = index_find(&library->names, name);
	const struct alias *alias = entry ? entry->aliases : NULL;

	while (alias && alias->row.gpu[0] && !xpmu_catalog_same_gpu(alias->row.gpu, model))
		alias = alias->next;
	return alias;
}

struct spelling library_spell(const struct metrics_library *library, const char *name,
			      const char *provider, const char *model)
{
	struct spelling spelling = { .name = name, .times = 1 };

	for (unsigned int i = 0; i <= MAX_ALIAS_STEPS; i++) {
		const struct alias *alias = find_alias(library, spelling.name, model);

		if (!alias || library_find(library, spelling.name, provider, model))
			return spelling;
		spelling.name = alias->row.target;
		spelling.times *= alias->times;
		spelling.per_core |= alias->row.per_core;
	}
	/* Aliases that go round in a circle stand for nothing else. */
	return (struct spelling){ .name = name, .times = 1 };
}

bool library_is_gauge(const struct metrics_library *library, const char *counter)
{
	const char *name = library_spell(library, counter, "", library->model).name;
	const struct definition *metric = library_find(library, name, "", library->model);

	/* A file can give a metric's value in place of its counters, and shares do not add up. */
	if (metric && (metric->info.is_verdict || !strcmp(metric->info.unit, "%")))
		return true;
	for (const struct gauge_glob *gauge = library->gauges; gauge; gauge = gauge->next) {
		if (!fnmatch(gauge->glob, name, FNM_CASEFOLD))
			return true;
	}
	return false;
}

bool definition_is_in_group(const struct definition *definition, const char *group)
{
	for (const char *word = definition->row.group; *word; word += strspn(word, " ,")) {
		size_t length = strcspn(word, " ,");

		if (length && !strncasecmp(word, group, length) && !group[length])
			return true;
		word += length;
	}
	return false;
}

const struct metrics_info *metrics_in_group(const struct metrics_library *library,
					    const char *group, size_t index)
{
	for (const struct entry *entry = library->entries; entry; entry = entry->next) {
		const struct definition *definition = entry->definitions;

		if (definition && !definition->row.hidden &&
		    definition_is_in_group(definition, group) && !index--)
			return &definition->info;
	}
	return NULL;
}

static int fill_library(struct metrics_library *library)
{
	struct metrics_options *options = &library->options;
	int error;

	if (options->catalog)
		options->catalog = arena_printf(&library->arena, "%s", options->catalog);
	if (options->gpu)
		options->gpu = arena_printf(&library->arena, "%s", options->gpu);
	error = library->arena.failed ? -ENOMEM : library_load_shipped(library);
	error = error ?: library_add_machine(library);
	library->nr_shipped = library->nr_entries;
	if (!error && !(options->flags & METRICS_NO_CONFIG))
		error = library_load_config(library);
	/* Such as "gx" or "cpu": its metrics are here already, and its counters have one name. */
	if (options->catalog && metrics_in_group(library, options->catalog, 0))
		options->catalog = NULL;
	return error;
}

int metrics_library_open(const struct metrics_options *options, struct metrics_library **library)
{
	struct metrics_library *opened = calloc(1, sizeof(*opened));
	int error;

	if (!opened)
		return xpmu_no_memory();
	opened->last = &opened->entries;
	opened->model = "";
	if (options)
		opened->options = *options;
	error = fill_library(opened);
	if (error)
		metrics_library_close(opened);
	else
		*library = opened;
	return error;
}

void metrics_library_close(struct metrics_library *library)
{
	if (!library)
		return;
	for (struct entry *entry = library->entries; entry; entry = entry->next) {
		for (struct definition *each = entry->definitions; each; each = each->next)
			free_formulas(each);
	}
	index_free(&library->names);
	index_free(&library->models);
	arena_free(&library->arena);
	free(library);
}

const char *metrics_level_name(enum metrics_level level)
{
	static const char *const names[] = { "", "good", "normal", "warning" };

	return names[level];
}

const char *metrics_direction_name(enum metrics_direction direction)
{
	static const char *const names[] = { "", "high", "low" };

	return names[direction];
}
