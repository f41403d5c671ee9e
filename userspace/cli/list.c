// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu list */
#include <fnmatch.h>
#include <string.h>

#include "driver/model/cpu_events.h"
#include "options.h"
#include "table.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] [PATTERN...]",
	.description =
		"Shows the devices of each physical GPU, then the CPU, with their counters.\n"
		"A PATTERN is a glob that matches anywhere in a counter's name, in any case.",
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

struct listing {
	char **patterns;
	bool devices_only;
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

int cmd_list(int argc, char **argv)
{
	struct listing listing = {};
	const struct cli_option options[] = {
		{ "devices", 'd', NULL, "show one row for each device, without its counters",
		  cli_set_flag, &listing.devices_only },
		CLI_FORMAT_OPTIONS(&listing.format),
		{},
	};
	struct xpmu_context *context;
	struct xpmu_device *device;

	listing.patterns = cli_parse(argc, argv, &usage, options);
	cli_check(xpmu_context_open(NULL, &context));
	if (listing.format != CLI_TEXT || listing.devices_only)
		listing.table =
			cli_table_new(stdout, listing.format,
				      listing.devices_only ? device_columns : counter_columns);
	for (size_t i = 0; (device = xpmu_context_device(context, i)); i++)
		list_device(&listing, device);
	if (listing.table)
		cli_table_end(listing.table);
	fflush(stdout);

	if (!listing.found)
		warnx("no counter matches; `xpmu list` shows all");
	if (xpmu_context_note(context, 0))
		warnx("a GPU is left out; `xpmu doctor` says why");
	else if (!xpmu_context_device(context, 1) && !listing.patterns[0])
		warnx("no GPU counters were found; `xpmu doctor` says why");
	xpmu_context_close(context);
	return listing.found ? EXIT_SUCCESS : EXIT_FAILURE;
}
