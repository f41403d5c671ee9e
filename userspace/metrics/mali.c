// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a Mali counter catalog into aliases and definitions, which hold for that GPU alone. */
#include "library.h"
#include "userspace/lib/catalog/reader.h"
#include "userspace/lib/error.h"

static int add_spelling(struct metrics_library *library, const struct xpmu_catalog *catalog,
			const struct xpmu_catalog_counter *counter, const char *name,
			const char *model)
{
	const struct alias_row row = { .name = name, .target = counter->name, .gpu = model };

	/* One GPU's name for a counter can be another counter's here. */
	if (xpmu_catalog_find(catalog, name) != counter || name[formula_name_length(name)])
		return 0;
	/* With no model, two catalogs each call the other's name an alias. */
	if (!strcasecmp(library_spell(library, counter->name, "mali", model).name, name))
		return 0;
	return library_add_alias(library, &row, true);
}

static int add_counter(struct metrics_library *library, const struct xpmu_catalog *catalog,
		       const struct xpmu_catalog_counter *counter, const char *model)
{
	int error = add_spelling(library, catalog, counter, counter->machine_name, model);

	error = error ?: add_spelling(library, catalog, counter, counter->streamline_name, model);
	for (unsigned int i = 0; !error && i < counter->nr_aliases; i++)
		error = add_spelling(library, catalog, counter, counter->aliases[i], model);
	return error;
}

static int add_derived(struct metrics_library *library, const struct xpmu_catalog_derived *derived,
		       const char *model)
{
	const struct metric_row row = {
		.name = derived->machine_name,
		.formula = derived->equation,
		.unit = strcmp(derived->unit, "percent") != 0 ? derived->unit : "%",
		.good = derived->higher_is_better ? METRICS_HIGH_IS_GOOD : METRICS_LOW_IS_GOOD,
		.meaning = derived->description,
		.group = "arm",
		.provider = "mali",
		.gpus = &model,
		.gpus_count = 1,
	};
	int error = library_add_metric(library, &row, true);

	return error ? xpmu_fail(error, "%s: %s", row.name, xpmu_error()) : 0;
}

/* Frees @catalog. */
static int add_catalog(struct metrics_library *library, struct xpmu_catalog *catalog,
		       const char *model)
{
	int error = 0;

	if (!index_get(&library->models, &library->arena, model, sizeof(const char *)))
		error = -ENOMEM;
	for (unsigned int i = 0; !error && i < catalog->nr_counters; i++)
		error = add_counter(library, catalog, &catalog->counters[i], model);
	for (unsigned int i = 0; !error && i < catalog->nr_derived; i++)
		error = add_derived(library, &catalog->derived[i], model);
	xpmu_catalog_free(catalog);
	return error;
}

static int add_shipped(struct metrics_library *library, const char *name)
{
	struct xpmu_catalog *catalog;

	return xpmu_catalog_load(name, NULL, &catalog) ?: add_catalog(library, catalog, "");
}

int library_add_mali(struct metrics_library *library, const char *model)
{
	const struct metrics_options *options = &library->options;
	struct xpmu_catalog *catalog;
	int error;

	if (index_find(&library->models, model))
		return 0;
	/* The shipped GPUs agree on what each name means. */
	if (!model[0])
		return add_shipped(library, "mali-g77") ?: add_shipped(library, "mali-g610");
	error = xpmu_catalog_load(options->catalog, model, &catalog);
	if (error == -ENODEV)
		error = xpmu_catalog_load(NULL, model, &catalog);
	if (error == -ENODEV && options->gpu && !strncmp(model, "unknown", strlen("unknown")))
		error = xpmu_catalog_load(options->catalog, options->gpu, &catalog);
	/* Its counters still have their own names, and those that a capture has stored. */
	if (error)
		return error == -ENODEV ? 0 : error;
	return add_catalog(library, catalog, model);
}

int library_choose_model(struct metrics_library *library)
{
	const struct metrics_options *options = &library->options;
	struct xpmu_catalog *catalog;
	const char *model;
	int error;

	if (library->model[0] || (!options->catalog && !options->gpu))
		return 0;
	error = xpmu_catalog_load(options->catalog, options->gpu, &catalog);
	if (error)
		return error;
	model = arena_line(&library->arena, catalog->gpu);
	if (!model || index_find(&library->models, model)) {
		xpmu_catalog_free(catalog);
		error = model ? 0 : -ENOMEM;
	} else {
		error = add_catalog(library, catalog, model);
	}
	library->model = error ? "" : model;
	return error;
}
