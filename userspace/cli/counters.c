// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "counters.h"
#include "userspace/lib/catalog/catalog.h"
#include "userspace/stat/stat.h"

#define MAX_NAMES 3

void cli_check_catalog(const struct xpmu_context_options *options)
{
	struct xpmu_catalog *catalog = NULL;
	int error;

	if (!options->catalog && !options->gpu_model)
		return;
	error = xpmu_catalog_load(options->catalog, options->gpu_model, &catalog);
	/* The hardware can choose among several. */
	if (error && error != -ENOTUNIQ)
		errx(EXIT_USAGE, "%s", xpmu_error());
	xpmu_catalog_free(catalog);
}

struct xpmu_context *cli_open_context(struct xpmu_context_options *options)
{
	struct xpmu_context *context;

	cli_check_catalog(options);
	options->size = sizeof(*options);
	cli_check(xpmu_context_open(options, &context));
	return context;
}

struct xpmu_selection *cli_select(struct xpmu_context *context, const struct cli_list *events,
				  enum xpmu_mode mode)
{
	struct xpmu_selection *selection;

	cli_check(xpmu_selection_new(context, &selection));
	for (size_t i = 0; i < events->count; i++) {
		if (xpmu_selection_parse(selection, events->items[i]))
			errx(EXIT_USAGE, "%s", xpmu_error());
	}
	if (!events->count)
		cli_check(stat_select_defaults(context, selection, mode));
	return selection;
}

static bool is_new(struct cli_reasons *printed, const char *reason)
{
	for (size_t i = 0; i < printed->count; i++) {
		if (!strcmp(printed->said[i], reason))
			return false;
	}
	printed->said =
		cli_need(reallocarray(printed->said, printed->count + 1, sizeof(*printed->said)));
	snprintf(printed->said[printed->count++], XPMU_TEXT_SIZE, "%s", reason);
	return true;
}

void cli_explain_each(struct cli_reasons *printed, const struct cli_explanation *items,
		      size_t count)
{
	for (size_t first = 0; first < count; first++) {
		size_t names = 0;

		if (!items[first].reason[0] || !is_new(printed, items[first].reason))
			continue;
		for (size_t i = first; i < count; i++) {
			if (!strcmp(items[i].reason, items[first].reason) && names++ < MAX_NAMES)
				fprintf(stderr, "%s%s", i == first ? "xpmu: " : ", ",
					items[i].name);
		}
		if (names > MAX_NAMES)
			fprintf(stderr, " and %zu more", names - MAX_NAMES);
		fprintf(stderr, ": %s\n", items[first].reason);
	}
}

void cli_explain(struct cli_reasons *printed, const struct xpmu_selection *selection,
		 char (*reasons)[XPMU_TEXT_SIZE])
{
	size_t count = xpmu_selection_count(selection);
	struct cli_explanation *items = cli_need(calloc(count, sizeof(*items)));

	for (size_t i = 0; i < count; i++)
		items[i] = (struct cli_explanation){
			xpmu_counter_name(xpmu_selection_counter(selection, i)), reasons[i]
		};
	cli_explain_each(printed, items, count);
	free(items);
}
