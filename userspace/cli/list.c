// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu list */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "counters.h"
#include "driver/model/cpu_events.h"
#include "formulas.h"
#include "table.h"
#include "userspace/lib/catalog/catalog.h"
#include "userspace/lib/note.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] [PATTERN...]",
	.description =
		"Shows the devices of each physical GPU and the CPU with their counters, then the metrics.\n"
		"A PATTERN is a glob that matches anywhere in a name, in any case.\n"
		"With --catalog or --gpu, and without --devices, shows a catalog and needs no hardware.",
};

/* clang-format off */
#define DEVICE_COLUMNS(flags) \
	{ "gpu", flags, 0 }, { "device", flags, 0 }, { "provider", flags, 0 }, \
	{ "driver", flags, 0 }, { "model", flags, 0 }, { "version", (flags) | CLI_OPTIONAL, 0 }, \
	{ "instance", (flags) | CLI_OPTIONAL, 0 }, { "runs_in", flags, 0 }, \
	{ "refresh_ns", CLI_DATA_ONLY, 0 }, { "evidence", flags, 0 }, \
	{ "simulated", (flags) | CLI_OPTIONAL, 0 }, { "state", flags, 0 }, \
	{ "reason", (flags) | CLI_OPTIONAL, 0 }
/* clang-format on */

static const struct cli_column device_columns[] = { DEVICE_COLUMNS(0), {} };

static const struct cli_column counter_columns[] = {
	DEVICE_COLUMNS(CLI_DATA_ONLY),
	{ "counter", 0, 32 },
	{ "scope", 0, 6 },
	{ "kind", 0, 5 },
	{ "unit", 0, 5 },
	{ "status", 0, 11 },
	{ "description", 0, 0 },
	{},
};

static const struct cli_column catalog_columns[] = {
	{ "gpu", CLI_DATA_ONLY, 0 },
	{ "counter", 0, 0 },
	{ "block", 0, 0 },
	{ "index", CLI_RIGHT, 0 },
	{ "shift", CLI_DATA_ONLY, 0 },
	{ "unit", 0, 0 },
	{ "machine_name", CLI_OPTIONAL, 0 },
	{ "streamline_name", CLI_DATA_ONLY, 0 },
	{ "description", 0, 0 },
	{},
};

struct listing {
	struct xpmu_context_options discovery;
	struct cli_formulas formulas;
	char **patterns;
	bool devices_only;
	bool metrics_only;
	enum cli_format format;
	struct cli_table *table;
	const char *last_gpu;
	bool found;
};

static bool contains(const char *name, const char *pattern)
{
	char *glob;
	bool found;

	if (asprintf(&glob, "*%s*", pattern) < 0)
		cli_need(NULL);
	found = !fnmatch(glob, name, FNM_CASEFOLD);
	/* Perf's spelling. */
	for (char *dash = glob; (dash = strchr(dash, '-'));)
		*dash = '_';
	found = found || !fnmatch(glob, name, FNM_CASEFOLD);
	free(glob);
	return found;
}

static bool is_wanted(const struct listing *listing, const char *name)
{
	for (char **pattern = listing->patterns; *pattern; pattern++) {
		if (contains(name, *pattern))
			return true;
	}
	return !listing->patterns[0];
}

static const char *place_of(const struct xpmu_device *device, const struct xpmu_device_info *info)
{
	if (!xpmu_device_in_module(device))
		return "process";
	return info->flags & XPMU_DEVICE_SUPPLIED ? "daemon" : "kernel";
}

static void add_device_cells(struct cli_table *table, const struct xpmu_device *device,
			     const struct xpmu_device_info *info)
{
	cli_table_text(table, info->id.gpu);
	cli_table_text(table, info->name);
	cli_table_text(table, info->id.provider);
	cli_table_text(table, info->id.driver);
	cli_table_text(table, info->id.model);
	cli_table_text(table, info->id.version);
	cli_table_text(table, info->id.instance);
	cli_table_text(table, place_of(device, info));
	cli_table_integer(table, info->refresh_ns);
	cli_table_text(table, xpmu_evidence_name(info->evidence));
	cli_table_bool(table, info->flags & XPMU_DEVICE_SIMULATED);
	cli_table_text(table, xpmu_state_name(info->state));
	cli_table_text(table, info->reason);
}

static void add_counter_cells(struct cli_table *table, const struct xpmu_counter *counter)
{
	const struct xpmu_counter_spec *spec = xpmu_counter_describe(counter);
	enum xpmu_status status = xpmu_counter_status(counter);

	cli_table_text(table, xpmu_counter_name(counter));
	cli_table_text(table, xpmu_scope_name(spec->scope));
	cli_table_text(table, spec->kind == XPMU_KIND_GAUGE ? "gauge" : "count");
	cli_table_text(table, spec->unit);
	cli_table_text(table, status == XPMU_STATUS_EXACT ? "available" : xpmu_status_name(status));
	cli_table_text(table, spec->description);
}

static void print_heading(struct listing *listing, const struct xpmu_device *device,
			  const struct xpmu_device_info *info)
{
	const char *parts[] = { info->id.model, info->id.version, info->id.instance };

	if (listing->last_gpu)
		putchar('\n');
	if (!strcmp(info->name, XPMU_CPU_PROVIDER))
		puts("CPU");
	else if (!listing->last_gpu || strcmp(listing->last_gpu, info->id.gpu) != 0)
		printf("GPU %s\n", info->id.gpu);
	listing->last_gpu = info->id.gpu;

	printf("%s: %s", info->name, info->id.driver);
	for (size_t i = 0; i < XPMU_COUNT(parts); i++)
		printf("%s%s", parts[i][0] ? " " : "", parts[i]);
	printf("; %s; runs in %s; evidence: %s%s\n", xpmu_state_name(info->state),
	       place_of(device, info), xpmu_evidence_name(info->evidence),
	       info->flags & XPMU_DEVICE_SIMULATED ? "; SIMULATED" : "");
	if (info->reason[0])
		puts(info->reason);
	putchar('\n');
}

static void list_device(struct listing *listing, struct xpmu_device *device)
{
	const struct xpmu_device_info *info = xpmu_device_describe(device);
	bool has_heading = listing->format == CLI_TEXT && !listing->devices_only;
	struct cli_table *table = listing->table;
	struct xpmu_counter *counter;

	for (size_t i = 0; (counter = xpmu_device_counter(device, i)); i++) {
		if (!is_wanted(listing, xpmu_counter_name(counter)))
			continue;
		listing->found = true;
		if (!table) {
			print_heading(listing, device, info);
			table = cli_table_new(stdout, CLI_TEXT, counter_columns);
		}
		add_device_cells(table, device, info);
		if (listing->devices_only)
			return;
		add_counter_cells(table, counter);
	}
	if (has_heading && table)
		cli_table_end(table);
}

static bool shows_metrics(const struct listing *listing)
{
	return listing->metrics_only || (listing->format == CLI_TEXT && !listing->devices_only);
}

static void list_metric(struct listing *listing, const char *name, const struct metrics_info *info,
			const char *status)
{
	static const struct cli_column columns[] = {
		{ "metric", 0, 32 },
		{ "unit", 0, 5 },
		{ "better", 0, 0 },
		{ "groups", CLI_DATA_ONLY, 0 },
		{ "status", CLI_OPTIONAL, 11 },
		{ "meaning", 0, 0 },
		{ "formula", CLI_DATA_ONLY, 0 },
		{},
	};

	if (!is_wanted(listing, name))
		return;
	if (!listing->table && !listing->metrics_only)
		printf("%sMetrics, for -M\n\n", listing->found ? "\n" : "");
	listing->table = listing->table ?: cli_table_new(stdout, listing->format, columns);
	listing->found = true;
	cli_table_text(listing->table, name);
	cli_table_text(listing->table, info->unit);
	cli_table_text(listing->table, metrics_direction_name(info->direction));
	cli_table_text(listing->table, info->group);
	cli_table_text(listing->table, status);
	cli_table_text(listing->table, info->meaning[0] ? info->meaning : info->formula);
	cli_table_text(listing->table, info->formula);
}

static void end_table(struct listing *listing)
{
	if (listing->table)
		cli_table_end(listing->table);
	listing->table = NULL;
	fflush(stdout);
}

/* Frees @set. */
static void list_metrics(struct listing *listing, struct metrics_set *set, bool is_live)
{
	const struct metrics_metric *metric;

	for (size_t i = 0; (metric = metrics_get(set, i)); i++) {
		const char *status = metric->unavailable ? "unavailable" : "available";

		list_metric(listing, metric->name, metric->info, is_live ? status : NULL);
	}
	end_table(listing);
	metrics_set_free(set);
}

static void list_devices(struct listing *listing, struct xpmu_context *context)
{
	struct xpmu_device *device;

	if (listing->format != CLI_TEXT || listing->devices_only)
		listing->table =
			cli_table_new(stdout, listing->format,
				      listing->devices_only ? device_columns : counter_columns);
	for (size_t i = 0; (device = xpmu_context_device(context, i)); i++)
		list_device(listing, device);
	end_table(listing);
}

static void list_machine(struct listing *listing)
{
	struct xpmu_context *context = cli_open_context(&listing->discovery);
	const struct xpmu_note *note;
	struct metrics_set *set;

	if (!listing->metrics_only)
		list_devices(listing, context);
	if (shows_metrics(listing)) {
		cli_check(metrics_bind_context(listing->formulas.library, context, &set));
		list_metrics(listing, set, true);
	}

	for (size_t i = 0; (note = xpmu_context_note(context, i)); i++)
		warnx("%s: %s", note->provider, xpmu_note_text(note));
	if (!xpmu_context_note(context, 0) && !xpmu_context_device(context, 1) &&
	    !listing->patterns[0])
		warnx("no GPU counters were found; `xpmu doctor` says why");
	xpmu_context_close(context);
}

static void list_gpus(struct listing *listing)
{
	static const struct cli_column columns[] = { { "gpu", 0, 0 }, {} };
	struct cli_table *table;
	char **gpus;

	cli_check(xpmu_catalog_gpus(listing->discovery.catalog, &gpus));
	table = cli_table_new(stdout, listing->format, columns);
	for (char **gpu = gpus; *gpu; gpu++)
		cli_table_text(table, *gpu);
	cli_table_end(table);
	fflush(stdout);
	warnx("name one with --gpu to see its counters");
	xpmu_catalog_free_gpus(gpus);
	listing->found = true;
}

/* A constant has no place in a block, and so no index. */
static void list_catalog_row(struct listing *listing, const char *gpu,
			     const struct xpmu_catalog_counter *counter)
{
	struct cli_table *table = listing->table;

	if (!is_wanted(listing, counter->name))
		return;
	listing->found = true;
	cli_table_text(table, gpu);
	cli_table_text(table, counter->name);
	cli_table_text(table, counter->index ? xpmu_block_name(counter->block) : NULL);
	cli_table_number(table, counter->index ? (double)counter->index : NAN, 0);
	cli_table_integer(table, counter->shift);
	cli_table_text(table, counter->unit);
	cli_table_text(table, counter->machine_name);
	cli_table_text(table, counter->streamline_name);
	cli_table_text(table, counter->description);
}

static void list_catalog_counters(struct listing *listing, const struct xpmu_catalog *catalog)
{
	listing->table = cli_table_new(stdout, listing->format, catalog_columns);
	for (unsigned int i = 0; i < catalog->nr_counters; i++)
		list_catalog_row(listing, catalog->gpu, &catalog->counters[i]);
	for (size_t i = 0; i < XPMU_NR_CONSTANTS; i++) {
		const struct xpmu_catalog_counter constant = {
			.name = (char *)xpmu_catalog_constants[i].name,
			.unit = (char *)xpmu_catalog_constants[i].unit,
			.description = (char *)xpmu_catalog_constants[i].description,
		};

		list_catalog_row(listing, catalog->gpu, &constant);
	}
	end_table(listing);
}

static void list_catalog_metrics(struct listing *listing, const struct xpmu_catalog *catalog)
{
	size_t count = catalog->nr_counters + XPMU_NR_CONSTANTS;
	struct metrics_input *inputs = cli_need(calloc(count, sizeof(*inputs)));
	struct metrics_set *set;

	for (size_t i = 0; i < count; i++) {
		inputs[i] = (struct metrics_input){ .provider = "mali", .model = catalog->gpu };
		inputs[i].counter = i < XPMU_NR_CONSTANTS ?
					    xpmu_catalog_constants[i].name :
					    catalog->counters[i - XPMU_NR_CONSTANTS].name;
	}
	cli_check(metrics_bind(listing->formulas.library, inputs, count, NULL, 0, &set));
	list_metrics(listing, set, false);
	free(inputs);
}

/* Such as "gx" or "cpu", which have no catalog of counters. */
static bool list_group(struct listing *listing)
{
	const char *group = listing->discovery.catalog;
	const struct metrics_info *info;
	size_t i = 0;

	if (!group || listing->discovery.gpu_model)
		return false;
	for (; (info = metrics_in_group(listing->formulas.library, group, i)); i++) {
		listing->metrics_only = true;
		list_metric(listing, info->name, info, NULL);
	}
	end_table(listing);
	return i;
}

static void list_catalog(struct listing *listing)
{
	const struct xpmu_context_options *options = &listing->discovery;
	struct xpmu_catalog *catalog;
	int error = xpmu_catalog_load(options->catalog, options->gpu_model, &catalog);

	if (error == -ENOTUNIQ && !listing->patterns[0]) {
		list_gpus(listing);
		return;
	}
	if (error)
		errx(EXIT_USAGE, "%s", xpmu_error());
	if (!listing->metrics_only)
		list_catalog_counters(listing, catalog);
	if (shows_metrics(listing))
		list_catalog_metrics(listing, catalog);
	xpmu_catalog_free(catalog);
}

int cmd_list(int argc, char **argv)
{
	struct listing listing = {};
	const struct cli_option options[] = {
		{ "devices", 'd', NULL, "show one row for each device, without its counters",
		  cli_set_flag, &listing.devices_only },
		{ "metrics", 'm', NULL, "show only the metrics, as CSV and JSON otherwise do not",
		  cli_set_flag, &listing.metrics_only },
		CLI_METRIC_FILE_OPTION(&listing.formulas),
		CLI_CATALOG_OPTIONS(&listing.discovery),
		CLI_FORMAT_OPTIONS(&listing.format),
		{},
	};

	listing.patterns = cli_parse(argc, argv, &usage, options);
	if (listing.metrics_only && listing.devices_only)
		cli_usage_error("give only one of --devices and --metrics");
	cli_formulas_open(&listing.formulas, &listing.discovery, METRICS_THIS_MACHINE);
	if ((!listing.discovery.catalog && !listing.discovery.gpu_model) || listing.devices_only)
		list_machine(&listing);
	else if (!list_group(&listing))
		list_catalog(&listing);
	cli_formulas_close(&listing.formulas);
	if (!listing.found)
		warnx("no counter matches; `xpmu list` shows all");
	return listing.found ? EXIT_SUCCESS : EXIT_FAILURE;
}
