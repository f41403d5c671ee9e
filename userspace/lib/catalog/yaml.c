// SPDX-License-Identifier: LGPL-2.1-or-later
/* Catalogs in xpmu's own format, which docs/mali.md describes. */
#include <stdlib.h>

#include "file.h"
#include "reader.h"
#include "userspace/lib/error.h"

extern const struct xpmu_asset xpmu_mali_catalogs[];

struct document {
	const char **gpus;
	unsigned int gpus_count;
	const char *include;
	struct xpmu_catalog_row *counters;
	unsigned int counters_count;
};

#define OPTIONAL (CYAML_FLAG_POINTER | CYAML_FLAG_OPTIONAL)
/* Numbers too are taken as text: libcyaml reads "010" as 8, and "6.5" as 6. */
#define TEXT(type, key, flags) CYAML_FIELD_STRING_PTR(#key, flags, type, key, 0, CYAML_UNLIMITED)

static const cyaml_schema_value_t text_schema = {
	CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED),
};

static const cyaml_schema_field_t row_fields[] = {
	TEXT(struct xpmu_catalog_row, name, CYAML_FLAG_POINTER),
	TEXT(struct xpmu_catalog_row, block, CYAML_FLAG_POINTER),
	TEXT(struct xpmu_catalog_row, index, CYAML_FLAG_POINTER),
	TEXT(struct xpmu_catalog_row, shift, OPTIONAL),
	TEXT(struct xpmu_catalog_row, unit, OPTIONAL),
	TEXT(struct xpmu_catalog_row, description, OPTIONAL),
	TEXT(struct xpmu_catalog_row, machine_name, OPTIONAL),
	TEXT(struct xpmu_catalog_row, streamline_name, OPTIONAL),
	CYAML_FIELD_SEQUENCE("aliases", OPTIONAL, struct xpmu_catalog_row, aliases, &text_schema, 0,
			     XPMU_CATALOG_MAX_ALIASES),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t row_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, struct xpmu_catalog_row, row_fields),
};

static const cyaml_schema_field_t document_fields[] = {
	CYAML_FIELD_SEQUENCE("gpus", OPTIONAL, struct document, gpus, &text_schema, 0,
			     XPMU_CATALOG_MAX_GPUS),
	TEXT(struct document, include, OPTIONAL),
	CYAML_FIELD_SEQUENCE("counters", OPTIONAL, struct document, counters, &row_schema, 0,
			     XPMU_MAX_COUNTERS),
	CYAML_FIELD_END,
};

static const cyaml_schema_value_t document_schema = {
	CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, struct document, document_fields),
};

static int load(const struct xpmu_asset *file, struct document **document)
{
	return xpmu_yaml_load(file, &document_schema, (void **)document);
}

static const struct xpmu_asset *find_shipped(const char *name)
{
	for (const struct xpmu_asset *file = xpmu_mali_catalogs; file->name; file++) {
		size_t length = strcspn(file->name, ".");

		if (!strncasecmp(file->name, name, length) && !name[length])
			return file;
	}
	return NULL;
}

static int add_counters(struct xpmu_catalog *catalog, const char *path,
			const struct document *document)
{
	int error = 0;

	if (document->include) {
		const struct xpmu_asset *file = find_shipped(document->include);
		struct document *included;

		if (!file)
			return xpmu_fail(-EINVAL,
					 "%s: cannot include '%s'; name mali-g77, mali-g610 or "
					 "mali-valhall",
					 path, document->include);
		error = load(file, &included) ?: add_counters(catalog, path, included);
		xpmu_yaml_free(&document_schema, included);
	}
	for (unsigned int i = 0; i < document->counters_count && !error; i++)
		error = xpmu_catalog_add_counter(catalog, path, &document->counters[i]);
	return error;
}

static int search_document(struct xpmu_catalog_search *search, const char *path,
			   const struct document *document)
{
	search->nr_catalogs++;
	for (unsigned int i = 0; i < document->gpus_count; i++) {
		int result = xpmu_catalog_offer(search, path, document->gpus[i], true);

		if (result > 0)
			result = add_counters(search->catalog, path, document);
		if (result)
			return result;
	}
	return 0;
}

static bool covers(const struct document *document, const char *gpu)
{
	for (unsigned int i = 0; i < document->gpus_count; i++) {
		if (!gpu || xpmu_catalog_same_gpu(document->gpus[i], gpu))
			return true;
	}
	return false;
}

int xpmu_catalog_search_shipped(struct xpmu_catalog_search *search, const char *name)
{
	int error = 0;

	for (const struct xpmu_asset *file = xpmu_mali_catalogs; file->name && !error; file++) {
		struct document *document;

		error = load(file, &document);
		if (!error && covers(document, name)) {
			search->gpu = search->gpu ?: name;
			error = search_document(search, file->name, document);
		}
		xpmu_yaml_free(&document_schema, document);
	}
	return error;
}

int xpmu_catalog_search_file(struct xpmu_catalog_search *search, const char *path)
{
	struct document *document;
	struct xpmu_asset file;
	int error = xpmu_file_read(path, &file);

	if (error)
		return error;
	error = load(&file, &document);
	free((char *)file.data);
	if (error)
		return error;
	if (document->gpus_count)
		error = search_document(search, path, document);
	else
		error = xpmu_fail(-EINVAL,
				  "%s: it names no GPU; add a line like 'gpus: [Mali-G52]'", path);
	xpmu_yaml_free(&document_schema, document);
	return error;
}
