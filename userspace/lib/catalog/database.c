// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Arm's counter database, which is specification/database in libGPUCounters. A product has a key.
 * The key's layout places source names in blocks, and the entries that list the key describe them.
 */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "reader.h"
#include "userspace/lib/error.h"
#include "xml.h"

#define MAX_DERIVED 4096

#define xml_for_each(child, parent, name)                                                  \
	for (const struct xpmu_xml *(child) = xpmu_xml_child(parent, name, NULL); (child); \
	     (child) = xpmu_xml_child(parent, name, child))

struct product {
	struct xpmu_catalog *catalog;
	const char *key;
	struct xpmu_xml *layout;
};

/* "Mali", then the words of the group and of the name within it, each with a capital. */
static void make_streamline_name(const struct xpmu_xml *entry, char name[XPMU_TEXT_SIZE])
{
	char words[XPMU_TEXT_SIZE - sizeof("Mali_")], *end = stpcpy(name, "Mali");
	bool starts_word = true;

	snprintf(words, sizeof(words), "%s %s", xpmu_xml_text(entry, "GroupName"),
		 xpmu_xml_text(entry, "GroupHumanName"));
	if (isdigit((unsigned char)words[0]))
		*end++ = '_';
	for (const unsigned char *c = (unsigned char *)words; *c; c++) {
		bool in_word = isascii(*c) && (isalnum(*c) || *c == '_');

		if (in_word)
			*end++ = starts_word && islower(*c) ? *c - 'a' + 'A' : *c;
		starts_word = !in_word;
	}
	*end = '\0';
}

static int add_derived(struct xpmu_catalog *catalog, const char *path, const struct xpmu_xml *entry)
{
	struct xpmu_catalog_derived *derived;
	char streamline_name[XPMU_TEXT_SIZE];

	if (catalog->nr_derived == MAX_DERIVED)
		return xpmu_fail(-E2BIG, "%s: more than %d equations", path, MAX_DERIVED);
	derived = reallocarray(catalog->derived, catalog->nr_derived + 1, sizeof(*derived));
	if (!derived)
		return xpmu_no_memory();
	catalog->derived = derived;
	derived += catalog->nr_derived++;
	make_streamline_name(entry, streamline_name);
	*derived = (struct xpmu_catalog_derived){
		.machine_name = strdup(xpmu_xml_text(entry, "MachineName")),
		.streamline_name = strdup(streamline_name),
		.equation = xpmu_catalog_copy_line(xpmu_xml_text(entry, "Equation")),
		.unit = strdup(xpmu_xml_text(entry, "Units")),
		.description = xpmu_catalog_copy_line(xpmu_xml_text(entry, "ShortDescription")),
		.higher_is_better = !strcmp(xpmu_xml_text(entry, "Trend"), "Higher better"),
	};
	if (!derived->machine_name || !derived->streamline_name || !derived->equation ||
	    !derived->unit || !derived->description)
		return xpmu_no_memory();
	return 0;
}

/* Banks other than 0 are the secondary counter sets, which the provider does not select. */
static const struct xpmu_xml *find_place(const struct xpmu_xml *layout, const char *name)
{
	xml_for_each(block, layout, "CounterBlock") {
		if (strtol(xpmu_xml_text(block, "bank"), NULL, 10))
			continue;
		xml_for_each(place, block, "Counter") {
			if (!strcmp(xpmu_xml_text(place, "name"), name))
				return place;
		}
	}
	return NULL;
}

/* The layout has one of the entry's source names. The others become its aliases. */
static int add_counter(const struct product *product, const char *path,
		       const struct xpmu_xml *entry)
{
	const char *names[XPMU_CATALOG_MAX_ALIASES + 1] = { xpmu_xml_text(entry, "SourceName") };
	char streamline_name[XPMU_TEXT_SIZE];
	struct xpmu_catalog_row row = {
		.unit = xpmu_xml_text(entry, "Units"),
		.description = xpmu_xml_text(entry, "ShortDescription"),
		.machine_name = xpmu_xml_text(entry, "MachineName"),
		.streamline_name = streamline_name,
		.aliases = names + 1,
	};

	make_streamline_name(entry, streamline_name);
	xml_for_each(alias, entry, "SourceAlias") {
		if (alias->text && row.aliases_count < XPMU_CATALOG_MAX_ALIASES)
			row.aliases[row.aliases_count++] = alias->text;
	}
	for (unsigned int i = 0; i <= row.aliases_count; i++) {
		const struct xpmu_xml *place = find_place(product->layout, names[i]);

		if (!place)
			continue;
		row.name = names[i];
		names[i] = names[0];
		row.block = xpmu_xml_text(place->parent, "type");
		row.index = xpmu_xml_text(place, "index");
		row.shift = xpmu_xml_text(place, "shift");
		return xpmu_catalog_add_counter(product->catalog, path, &row);
	}
	return xpmu_fail(-EINVAL, "%s: %s is not in the hardware layout of %s", path,
			 row.machine_name, product->key);
}

static bool applies_to(const struct xpmu_xml *entry, const char *key)
{
	const struct xpmu_xml *gpus = xpmu_xml_child(entry, "SupportedGPUs", NULL);

	xml_for_each(gpu, gpus, "GPU") {
		if (gpu->text && !strcmp(gpu->text, key))
			return true;
	}
	return false;
}

static int add_entries(const struct product *product, const char *path)
{
	struct xpmu_xml *list = NULL;
	int error = xpmu_xml_load(path, &list);

	xml_for_each(entry, list, "CounterInfo") {
		if (error || !applies_to(entry, product->key))
			continue;
		if (xpmu_xml_child(entry, "Equation", NULL))
			error = add_derived(product->catalog, path, entry);
		else
			error = add_counter(product, path, entry);
	}
	xpmu_xml_free(list);
	return error;
}

static int fill_catalog(struct xpmu_catalog *catalog, const char *dir, const char *key)
{
	struct product product = { .catalog = catalog, .key = key };
	char path[PATH_MAX];
	glob_t paths;
	int error;

	snprintf(path, sizeof(path), "%s/hardwarelayout/%s.xml", dir, key);
	error = xpmu_xml_load(path, &product.layout);
	if (error)
		return error;
	error = xpmu_file_list(dir, "counterinfo/*.xml", &paths);
	for (size_t i = 0; !error && i < paths.gl_pathc; i++)
		error = add_entries(&product, paths.gl_pathv[i]);
	globfree(&paths);
	xpmu_xml_free(product.layout);
	return error;
}

int xpmu_catalog_search_database(struct xpmu_catalog_search *search, const char *dir)
{
	struct xpmu_xml *products = NULL;
	char path[PATH_MAX];
	int error;

	snprintf(path, sizeof(path), "%s/Mali-ProductInfo.xml", dir);
	if (access(path, F_OK))
		return 0;
	error = xpmu_xml_load(path, &products);
	xml_for_each(product, products, "ProductInfo") {
		const struct xpmu_xml *main_name = xpmu_xml_child(product, "Name", NULL);

		search->nr_catalogs++;
		xml_for_each(name, product, "Name") {
			error = error ?:
					xpmu_catalog_offer(search, path, name->text ?: "",
							   name == main_name);
			if (error > 0)
				error = fill_catalog(search->catalog, dir,
						     xpmu_xml_text(product, "DatabaseKey"));
		}
	}
	xpmu_xml_free(products);
	return error ?: 1;
}
