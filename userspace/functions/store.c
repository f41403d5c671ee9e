// SPDX-License-Identifier: GPL-2.0-or-later
/* The plain tables of docs/capture-format-functions.md. Stored captures depend on every column. */
#include <stdlib.h>

#include "store.h"
#include "userspace/capture/run.h"

#define ROW struct profile
static const struct capture_column profile_columns[] = {
	CAPTURE_FIELD("options", options, STRING),
	CAPTURE_NUMBER("elapsed_ns", elapsed_ns, 0),
	CAPTURE_NUMBER("hook_cost_ps", hook_cost_ps, 0),
	CAPTURE_NUMBER("lost", lost, 0),
	CAPTURE_NUMBER("nr_counters", nr_counters, PROFILE_MAX_COUNTERS),
	CAPTURE_NUMBER("nr_modules", nr_modules, PROFILE_MAX_ROWS),
	CAPTURE_NUMBER("nr_functions", nr_functions, PROFILE_MAX_ROWS),
	CAPTURE_NUMBER("nr_threads", nr_threads, PROFILE_MAX_ROWS),
	CAPTURE_NUMBER("nr_inlines", nr_inlines, PROFILE_MAX_ROWS),
	CAPTURE_NUMBER("nr_edges", nr_edges, PROFILE_MAX_ROWS),
	CAPTURE_NUMBER("nr_buckets", nr_buckets, PROFILE_MAX_ROWS),
	{},
};
#undef ROW

#define ROW struct profile_counter
static const struct capture_column counter_columns[] = {
	CAPTURE_FIELD("name", spec.name, TEXT),
	CAPTURE_FIELD("unit", spec.unit, TEXT),
	CAPTURE_FIELD("description", spec.description, TEXT),
	CAPTURE_NUMBER("status", status, XPMU_STATUS_GONE),
	CAPTURE_NUMBER("user_only", user_only, 1),
	CAPTURE_FIELD("reason", reason, TEXT),
	CAPTURE_NUMBER("hook_cost", hook_cost, 0),
	{},
};
#undef ROW

#define ROW struct profile_module
static const struct capture_column module_columns[] = {
	CAPTURE_FIELD("path", path, STRING),
	CAPTURE_FIELD("build_id", build_id, STRING),
	CAPTURE_FIELD("source", source, STRING),
	CAPTURE_FIELD("notice", notice, STRING),
	CAPTURE_NUMBER("nr_functions", nr_functions, 0),
	CAPTURE_NUMBER("nr_hooked", nr_hooked, 0),
	{},
};
#undef ROW

#define ROW struct profile_function
static const struct capture_column function_columns[] = {
	CAPTURE_NUMBER("module", module, 0),
	CAPTURE_NUMBER("address", address, 0),
	CAPTURE_NUMBER("size", size, 0),
	CAPTURE_FIELD("name", name, STRING),
	CAPTURE_FIELD("symbol", symbol, STRING),
	CAPTURE_FIELD("file", file, STRING),
	CAPTURE_NUMBER("line", line, 0),
	CAPTURE_FIELD("skipped", skipped, STRING),
	{},
};
#undef ROW

#define ROW struct profile_thread
static const struct capture_column thread_columns[] = {
	CAPTURE_NUMBER("pid", pid, 0),
	CAPTURE_NUMBER("tid", tid, 0),
	CAPTURE_FIELD("process", process, TEXT),
	CAPTURE_FIELD("name", name, TEXT),
	CAPTURE_FIELD("affinity", affinity, TEXT),
	CAPTURE_NUMBER("elapsed_ns", elapsed_ns, 0),
	{},
};
#undef ROW

#define ROW struct profile_inline
static const struct capture_column inline_columns[] = {
	CAPTURE_NUMBER("function", function, 0), CAPTURE_FIELD("name", name, STRING),
	CAPTURE_FIELD("file", file, STRING),	 CAPTURE_NUMBER("line", line, 0),
	CAPTURE_NUMBER("sites", sites, 0),	 {},
};
#undef ROW

static const struct capture_table profile_table = { "profile", profile_columns, false };
static const struct capture_table counter_table = { "cpu_counters", counter_columns, false };
static const struct capture_table module_table = { "modules", module_columns, false };
static const struct capture_table function_table = { "functions", function_columns, false };
static const struct capture_table thread_table = { "threads", thread_columns, false };
static const struct capture_table inline_table = { "inlines", inline_columns, false };

/* One of a profile's arrays. */
struct part {
	const struct capture_table *table;
	void *rows;
	size_t count;
	size_t size;
};

#define PART(table, name)                                                                   \
	{                                                                                   \
		&(table), (void *)profile->name, profile->nr_##name, sizeof(*profile->name) \
	}
#define PARTS                                                                         \
	{                                                                             \
		PART(counter_table, counters), PART(module_table, modules),           \
			PART(function_table, functions), PART(thread_table, threads), \
			PART(inline_table, inlines),                                  \
		{                                                                     \
		}                                                                     \
	}

static void for_strings(const struct part *part, void (*visit)(char *text))
{
	for (size_t i = 0; part->rows && i < part->count; i++) {
		char *row = (char *)part->rows + i * part->size;

		for (const struct capture_column *each = part->table->columns; each->name; each++) {
			if (each->type == CAPTURE_STRING)
				visit(*(char **)(row + each->offset));
		}
	}
}

static void free_string(char *text)
{
	free(text);
}

void profile_free(struct profile *profile)
{
	const struct part parts[] = PARTS;

	for (const struct part *part = parts; part->table; part++) {
		for_strings(part, free_string);
		if (part->rows != profile->counters)
			free(part->rows);
	}
	free(profile->options);
	free(profile->edges);
	free(profile->buckets);
	capture_run_free(&profile->run);
	*profile = (struct profile){};
}

int profile_write_tables(struct capture_file *file, const struct profile *profile)
{
	const struct capture_table *const tables[] = { &profile_table, NULL };
	const struct part parts[] = PARTS;
	struct profile head = *profile;
	int error = capture_create_tables(file, tables);

	error = error ?: capture_table_write(file, &capture_run_table, &profile->run, 1, 0);
	for (const struct part *part = parts; !error && part->table; part++) {
		error = capture_table_create(file, part->table);
		error = error ?:
				capture_table_write(file, part->table, part->rows, part->count,
						    part->size);
	}
	error = error ?: profile_write_edges(file, profile, &head.nr_edges);
	error = error ?: profile_write_buckets(file, profile, &head.nr_buckets);
	return error ?: capture_table_write(file, &profile_table, &head, 1, 0);
}

int profile_write_ending(struct capture_file *file, const struct profile *profile)
{
	int error = capture_file_commit(file) ?: capture_file_keep(file);

	return error ?: capture_write_ending(file, &profile->ending);
}

int profile_write(struct capture_file *file, const struct profile *profile)
{
	return profile_write_tables(file, profile) ?: profile_write_ending(file, profile);
}

static int read_parts(struct capture_file *file, struct profile *profile)
{
	const struct part parts[] = PARTS;

	for (const struct part *part = parts; part->table; part++) {
		int error = part->rows ? 0 : xpmu_no_memory();

		error = error ?:
				capture_table_read(file, part->table, part->rows, part->count,
						   part->size);
		if (error)
			return error;
		for_strings(part, capture_make_printable);
	}
	return 0;
}

static int check_indices(const struct capture_file *file, const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_functions; i++) {
		if (profile->functions[i].module >= profile->nr_modules)
			return capture_damaged(file, "function %zu has no module", i);
	}
	for (size_t i = 0; i < profile->nr_inlines; i++) {
		if (profile->inlines[i].function >= profile->nr_functions)
			return capture_damaged(file, "row %zu of 'inlines' has no function", i);
	}
	return 0;
}

int profile_read_tables(struct capture_file *file, const char *kind, struct profile *profile)
{
	struct profile head = {};
	int error;

	*profile = head;
	error = capture_read_run(file, kind, &head.run);
	error = error ?: capture_table_read(file, &profile_table, &head, 1, 0);
	if (error) {
		free(head.options);
		capture_run_free(&head.run);
		return error;
	}
	capture_make_printable(head.options);
	*profile = head;
	profile->nr_edges = 0;
	profile->nr_buckets = 0;
	profile->modules = calloc(head.nr_modules + 1, sizeof(*head.modules));
	profile->functions = calloc(head.nr_functions + 1, sizeof(*head.functions));
	profile->threads = calloc(head.nr_threads + 1, sizeof(*head.threads));
	profile->inlines = calloc(head.nr_inlines + 1, sizeof(*head.inlines));
	error = read_parts(file, profile) ?: check_indices(file, profile);
	error = error ?: profile_read_edges(file, profile, head.nr_edges);
	error = error ?: profile_read_buckets(file, profile, head.nr_buckets);
	error = error ?: capture_read_ending(file, &profile->ending);
	return error < 0 ? error : 0;
}

int profile_read(const char *path, struct profile *profile)
{
	struct capture_file *file;
	int error = capture_file_open(path, &file);

	*profile = (struct profile){};
	error = error ?: profile_read_tables(file, PROFILE_KIND, profile);
	capture_file_close(file);
	if (error)
		profile_free(profile);
	return error;
}
