// SPDX-License-Identifier: GPL-2.0-or-later
/* What users type or save. */
#include <sys/stat.h>

#include "fuzz.h"
#include "tests/support/fake_gpu.h"
#include "userspace/frames/settings.h"
#include "userspace/functions/exclusions.h"
#include "userspace/lib/catalog/catalog.h"
#include "userspace/metrics/values.h"

static void load_catalog(const char *source, const char *gpu)
{
	struct xpmu_catalog *catalog;
	char **gpus;

	if (succeeds(xpmu_catalog_gpus(source, &gpus)))
		xpmu_catalog_free_gpus(gpus);
	if (!succeeds(xpmu_catalog_load(source, gpu, &catalog)))
		return;
	for (unsigned int i = 0; i < catalog->nr_counters; i++) {
		const struct xpmu_catalog_counter *counter = &catalog->counters[i];

		assert(counter->block < XPMU_NR_BLOCKS && counter->shift < 64);
		assert(counter->index < XPMU_CATALOG_BLOCK_COUNTERS);
		assert(xpmu_catalog_find(catalog, counter->name));
	}
	xpmu_catalog_free(catalog);
}

void fuzz_catalog_yaml(const __u8 *data, size_t size)
{
	load_catalog(write_file("./catalog.yaml", data, size), NULL);
}

void fuzz_catalog_xml(const __u8 *data, size_t size)
{
	static const char *const files[] = { "db/Mali-ProductInfo.xml", "db/hardwarelayout/K.xml",
					     "db/counterinfo/all.xml" };
	struct input input = { data, size };

	mkdir("db", 0700);
	mkdir("db/hardwarelayout", 0700);
	mkdir("db/counterinfo", 0700);
	for (size_t i = 0; i < XPMU_COUNT(files); i++) {
		struct input part = take_part(&input);

		write_file(files[i], part.data, part.size);
	}
	load_catalog("./db", "Mali-G1");
}

void fuzz_csv(const __u8 *data, size_t size)
{
	static struct metrics_library *library;
	struct metrics_values values = {};

	if (!library)
		assert(!metrics_library_open(NULL, &library));
	succeeds(metrics_values_read_csv(&values, library, write_file("values.csv", data, size),
					 size % 4 ? 0 : ',', size % 3));
	metrics_values_free(&values);
}

void fuzz_selection(const __u8 *data, size_t size)
{
	struct xpmu_context *context = fake_context(0);
	struct xpmu_selection *selection;
	char *text = text_of(data, size);

	assert(!xpmu_selection_new(context, &selection));
	succeeds(xpmu_selection_parse(selection, text));
	for (size_t i = 0; i < xpmu_selection_count(selection); i++)
		assert(xpmu_selection_counter(selection, i));
	xpmu_selection_free(selection);
	xpmu_context_close(context);
	free(text);
}

/* What is printed reads back as the same entries. */
void fuzz_exclusions(const __u8 *data, size_t size)
{
	struct exclusions list = {}, again = {};

	if (succeeds(exclusions_read(&list, write_file("list", data, size)))) {
		FILE *out = fopen("list", "we");

		assert(out);
		exclusions_print(&list, out);
		fclose(out);
		assert(exclusions_read(&again, "list") >= 0 && again.nr_entries == list.nr_entries);
	}
	exclusions_free(&again);
	exclusions_free(&list);
}

/* A file, and then the text of an option. */
void fuzz_frame_settings(const __u8 *data, size_t size)
{
	static const char *const keys[] = { "frames", "draws", "variants", "override", "repeat" };
	struct input input = { data, size }, file = take_part(&input);
	struct frames_settings *settings = calloc(1, sizeof(*settings));
	char *text = text_of(input.data, input.size);

	assert(settings);
	if (succeeds(frames_settings_load(settings, write_file("s.yaml", file.data, file.size)))) {
		for (size_t i = 0; i < XPMU_COUNT(keys); i++)
			succeeds(frames_settings_set(settings, keys[i], text));
	}
	frames_settings_free(settings);
	free(settings);
	free(text);
}
