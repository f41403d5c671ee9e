// SPDX-License-Identifier: GPL-2.0-or-later
/* Libraries as YAML, in both directions. */
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "set.h"
#include "userspace/lib/catalog/file.h"
#include "userspace/lib/catalog/reader.h"
#include "userspace/lib/config.h"
#include "userspace/lib/error.h"

extern const struct xpmu_asset xpmu_metric_catalogs[];

struct document {
	const char *group;
	const char *provider;
	const char *min_counted;
	const char **gauges;
	unsigned int gauges_count;
	struct alias_row *aliases;
	unsigned int aliases_count;
	struct metric_row *metrics;
	unsigned int metrics_count;
};

#define MAYBE (CYAML_FLAG_POINTER | CYAML_FLAG_OPTIONAL)
#define STRING(type, key, flags) \
	CYAML_FIELD_STRING_PTR(#key, flags, struct type, key, 0, CYAML_UNLIMITED)
#define WORD(type, key, flags, words)                                                \
	CYAML_FIELD_ENUM(#key, (flags) | CYAML_FLAG_STRICT, struct type, key, words, \
			 XPMU_COUNT(words))
#define LIST(type, key, schema, max) \
	CYAML_FIELD_SEQUENCE(#key, MAYBE, struct type, key, &(schema), 0, max)

/* libcyaml's own booleans take any misspelling for true. */
static const cyaml_strval_t truths[] = {
	{ "false", 0 },
	{ "true", 1 },
	{ "no", 0 },
	{ "yes", 1 },
};

static const cyaml_strval_t directions[] = {
	{ "neither", METRICS_NEITHER },
	{ "high", METRICS_HIGH_IS_GOOD },
	{ "low", METRICS_LOW_IS_GOOD },
};

static const cyaml_strval_t levels[] = {
	{ "silent", METRICS_SILENT },
	{ "good", METRICS_GOOD },
	{ "normal", METRICS_NORMAL },
	{ "warning", METRICS_WARNING },
};

static const cyaml_schema_value_t string_schema = {
	CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED),
};

static const cyaml_schema_field_t rule_fields[] = {
	STRING(rule_row, when, MAYBE),
	WORD(rule_row, level, CYAML_FLAG_DEFAULT, levels),
	STRING(rule_row, say, MAYBE),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t rule_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, struct rule_row, rule_fields),
};

static const cyaml_schema_field_t metric_fields[] = {
	STRING(metric_row, name, CYAML_FLAG_POINTER),
	STRING(metric_row, formula, CYAML_FLAG_POINTER),
	STRING(metric_row, unit, MAYBE),
	WORD(metric_row, good, CYAML_FLAG_OPTIONAL, directions),
	STRING(metric_row, meaning, MAYBE),
	STRING(metric_row, group, MAYBE),
	STRING(metric_row, provider, MAYBE),
	LIST(metric_row, gpus, string_schema, XPMU_CATALOG_MAX_GPUS),
	WORD(metric_row, hidden, CYAML_FLAG_OPTIONAL, truths),
	STRING(metric_row, max, MAYBE),
	STRING(metric_row, min_counted, MAYBE),
	LIST(metric_row, advice, rule_schema, METRICS_MAX_RULES),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t metric_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, struct metric_row, metric_fields),
};

static const cyaml_schema_field_t alias_fields[] = {
	STRING(alias_row, name, CYAML_FLAG_POINTER),
	CYAML_FIELD_STRING_PTR("is", CYAML_FLAG_POINTER, struct alias_row, target, 1,
			       FORMULA_MAX_NAME),
	WORD(alias_row, per_core, CYAML_FLAG_OPTIONAL, truths),
	STRING(alias_row, times, MAYBE),
	STRING(alias_row, gpu, MAYBE),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t alias_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_FLOW, struct alias_row, alias_fields),
};

static const cyaml_schema_field_t file_fields[] = {
	STRING(document, group, MAYBE),
	STRING(document, provider, MAYBE),
	STRING(document, min_counted, MAYBE),
	LIST(document, gauges, string_schema, XPMU_MAX_COUNTERS),
	LIST(document, aliases, alias_schema, CYAML_UNLIMITED),
	LIST(document, metrics, metric_schema, CYAML_UNLIMITED),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t file_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, struct document, file_fields),
};

static int add_gauges(struct metrics_library *library, const struct document *document)
{
	for (unsigned int i = 0; i < document->gauges_count; i++) {
		struct gauge_glob *gauge = arena_new(&library->arena, struct gauge_glob);
		const char *glob = arena_line(&library->arena, document->gauges[i]);

		if (!gauge || !glob)
			return -ENOMEM;
		*gauge = (struct gauge_glob){ glob, library->gauges };
		library->gauges = gauge;
	}
	return 0;
}

static int add_rows(struct metrics_library *library, const char *origin,
		    const struct document *document)
{
	const char *name = NULL;
	int error = 0;

	for (unsigned int i = 0; !error && i < document->aliases_count; i++) {
		name = document->aliases[i].name;
		error = library_add_alias(library, &document->aliases[i], false);
	}
	for (unsigned int i = 0; !error && i < document->metrics_count; i++) {
		struct metric_row row = document->metrics[i];

		name = row.name;
		row.group = row.group ?: document->group;
		row.provider = row.provider ?: document->provider;
		row.min_counted = row.min_counted ?: document->min_counted;
		error = library_add_metric(library, &row, false);
	}
	if (!error)
		return 0;
	return xpmu_fail(error, "%s: %.80s: %s", origin,
			 xpmu_text_is_plain(name, strlen(name) + 1) ? name : "?", xpmu_error());
}

static int load_asset(struct metrics_library *library, const struct xpmu_asset *file)
{
	struct document *document;
	int error = xpmu_yaml_load(file, &file_schema, (void **)&document);

	if (error)
		return error;
	error = add_gauges(library, document) ?: add_rows(library, file->name, document);
	xpmu_yaml_free(&file_schema, document);
	return error;
}

int metrics_library_load_text(struct metrics_library *library, const char *origin, const char *text)
{
	return load_asset(library, &(struct xpmu_asset){ origin, text, strlen(text) });
}

static int load_file(struct metrics_library *library, const char *path)
{
	struct xpmu_asset file;
	int error = xpmu_file_read(path, &file);

	if (error)
		return error;
	error = load_asset(library, &file);
	free((char *)file.data);
	return error;
}

static bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* Returns how many files there were. */
static int load_folder(struct metrics_library *library, const char *dir)
{
	glob_t paths;
	int error = xpmu_file_list(dir, "*.[yY]{[aA],}[mM][lL]", &paths);
	int count = paths.gl_pathc;

	for (int i = 0; !error && i < count; i++)
		error = load_file(library, paths.gl_pathv[i]);
	globfree(&paths);
	return error ?: count;
}

int metrics_library_load(struct metrics_library *library, const char *path)
{
	int count;

	if (!is_folder(path))
		return load_file(library, path);
	count = load_folder(library, path);
	if (!count)
		return xpmu_fail(-ENOENT, "%s has no *.yaml file", path);
	return count < 0 ? count : 0;
}

int library_load_shipped(struct metrics_library *library)
{
	int error = 0;

	for (const struct xpmu_asset *file = xpmu_metric_catalogs; file->name && !error; file++)
		error = load_asset(library, file);
	return error;
}

int library_load_config(struct metrics_library *library)
{
	char dir[PATH_MAX];
	int count;

	if (!xpmu_config_path("metrics", dir))
		return 0;
	count = is_folder(dir) ? load_folder(library, dir) : 0;
	return count < 0 ? count : 0;
}

/* The names that are to be saved: @queue holds each once. */
struct closure {
	const struct metrics_library *library;
	bool *is_queued;
	const struct entry **queue;
	size_t length;
};

static void need_name(struct closure *closure, const char *name)
{
	const char *dot = strchr(name, '.');
	const struct entry *entry = index_find(&closure->library->names, dot ? dot + 1 : name);

	if (entry && !closure->is_queued[entry->number]) {
		closure->is_queued[entry->number] = true;
		closure->queue[closure->length++] = entry;
	}
}

static void need_names_of(struct closure *closure, const struct formula *formula)
{
	for (size_t i = 0; i < formula->nr_steps; i++) {
		if (formula->steps[i].name)
			need_name(closure, formula->steps[i].name);
	}
}

static void follow(struct closure *closure, const struct entry *entry)
{
	for (const struct alias *alias = entry->aliases; alias; alias = alias->next)
		need_name(closure, alias->row.target);
	for (const struct definition *each = entry->definitions; each; each = each->next) {
		need_names_of(closure, &each->formula);
		for (unsigned int i = 0; i < each->row.advice_count; i++)
			need_names_of(closure, &each->conditions[i]);
	}
}

/* Loading lets the later of two rows win, so each name's go in from the back. */
static void append_entry(struct document *document, const struct entry *entry)
{
	unsigned int place;

	for (const struct alias *alias = entry->aliases; alias; alias = alias->next)
		document->aliases_count++;
	place = document->aliases_count;
	for (const struct alias *alias = entry->aliases; alias; alias = alias->next)
		document->aliases[--place] = alias->row;

	for (const struct definition *each = entry->definitions; each; each = each->next)
		document->metrics_count++;
	place = document->metrics_count;
	for (const struct definition *each = entry->definitions; each; each = each->next)
		document->metrics[--place] = each->row;
}

static int write_document(const struct document *document, char **text)
{
	static const cyaml_config_t config = { .mem_fn = cyaml_mem };
	size_t length;
	char *data;
	cyaml_err_t result = cyaml_save_data(&data, &length, &config, &file_schema, document, 0);

	if (result)
		return xpmu_fail(-EINVAL, "cannot save the metrics, which must be UTF-8: %s",
				 cyaml_strerror(result));
	*text = strndup(data, length);
	free(data);
	return *text ? 0 : xpmu_no_memory();
}

int metrics_save(const struct metrics_set *set, char **text)
{
	const struct metrics_library *library = set->library;
	struct arena arena = {};
	struct closure closure = {
		.library = library,
		.is_queued = arena_array(&arena, library->nr_entries, sizeof(bool)),
		.queue = arena_array(&arena, library->nr_entries, sizeof(*closure.queue)),
	};
	struct document document = {
		.aliases = arena_array(&arena, library->nr_rows, sizeof(*document.aliases)),
		.metrics = arena_array(&arena, library->nr_rows, sizeof(*document.metrics)),
	};
	int error = -ENOMEM;

	if (!arena.failed) {
		need_name(&closure, "all_tasks");
		need_name(&closure, "cpu_cores");
		need_name(&closure, "clock_hz");
		for (size_t i = 0; i < set->count; i++)
			need_name(&closure, set->metrics[i].definition->row.name);
		for (size_t i = 0; i < closure.length; i++)
			follow(&closure, closure.queue[i]);
		for (const struct entry *entry = library->entries; entry; entry = entry->next) {
			if (closure.is_queued[entry->number])
				append_entry(&document, entry);
		}
		error = write_document(&document, text);
	}
	arena_free(&arena);
	return error;
}
