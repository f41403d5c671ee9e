// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "describe.h"
#include "userspace/lib/array.h"
#include "userspace/lib/error.h"

int profile_numbering_create(const struct hooks_module *modules,
			     struct profile_numbering *numbering)
{
	__u32 count = 0;

	for (const struct hooks_module *module = modules; module; module = module->next)
		count = MAX(count,
			    module->first_function + symbols_info(module->symbols)->nr_functions);
	*numbering = (struct profile_numbering){ calloc(count + 1, sizeof(__u32)), count };
	if (!numbering->rows)
		return xpmu_no_memory();
	for (__u32 i = 0; i < count; i++)
		numbering->rows[i] = PROFILE_NONE;
	return 0;
}

const char *profile_skip_reason(const struct hooks_module *module, size_t function)
{
	if (!module->plan)
		return module->refusal ?: "its module was refused";
	if (module->wishes[function] == PLAN_LEAVE)
		return "it is excluded";
	return plan_skip_reason(module->plan, function) ?: module->skipped[function];
}

static bool is_fragment(const struct hooks_module *module, size_t function)
{
	return module->plan ? plan_is_fragment(module->plan, function) :
			      symbols_info(module->symbols)->functions[function].is_fragment;
}

static int add_site(const char *name, const char *file, __u32 line, void *data)
{
	struct profile *profile = data;
	struct profile_inline *site = xpmu_append(profile->inlines, profile->nr_inlines);

	if (!site)
		return xpmu_no_memory();
	*site = (struct profile_inline){ profile->nr_functions - 1, strdup(name), strdup(file),
					 line, 1 };
	return site->name && site->file ? 0 : xpmu_no_memory();
}

static int compare_sites(const void *a, const void *b)
{
	const struct profile_inline *first = a, *second = b;

	if (first->line != second->line)
		return first->line < second->line ? -1 : 1;
	return strcmp(first->name, second->name) ?: strcmp(first->file, second->file);
}

static int add_inlines(struct profile *profile, struct symbols_module *symbols, size_t function)
{
	size_t first = profile->nr_inlines, last = first;
	int error = symbols_inlined(symbols, function, add_site, profile);
	struct profile_inline *sites = profile->inlines;

	if (error || first == profile->nr_inlines)
		return error;
	qsort(sites + first, profile->nr_inlines - first, sizeof(*sites), compare_sites);
	for (size_t i = first + 1; i < profile->nr_inlines; i++) {
		if (compare_sites(&sites[last], &sites[i])) {
			sites[++last] = sites[i];
			continue;
		}
		sites[last].sites++;
		free(sites[i].name);
		free(sites[i].file);
	}
	profile->nr_inlines = last + 1;
	return 0;
}

/* Only a function that ran gets its source, so that the rest of the DWARF is never read. */
static int add_function(struct profile *profile, const struct hooks_module *module, size_t index,
			bool has_run)
{
	const struct symbols_function *range = &symbols_info(module->symbols)->functions[index];
	struct profile_function *function = &profile->functions[profile->nr_functions++];

	*function = (struct profile_function){
		.module = profile->nr_modules - 1,
		.address = range->address,
		.size = range->size,
		.name = symbols_display_name(module->symbols, index),
		.symbol = strdup(range->name ?: ""),
		.skipped = strdup(profile_skip_reason(module, index) ?: ""),
	};
	if (!has_run ||
	    !symbols_definition(module->symbols, index, &function->file, &function->line))
		function->file = strdup("");
	if (!function->name || !function->symbol || !function->skipped || !function->file)
		return xpmu_no_memory();
	return has_run ? add_inlines(profile, module->symbols, index) : 0;
}

static int add_module(struct profile *profile, const struct hooks_module *module, __u32 *rows)
{
	const struct symbols_info *info = symbols_info(module->symbols);
	struct profile_module *row = &profile->modules[profile->nr_modules++];

	for (size_t i = 0; i < info->nr_functions; i++) {
		bool is_whole = !is_fragment(module, i), has_run = rows[i] != PROFILE_NONE;
		bool is_skipped = is_whole && profile_skip_reason(module, i);
		int error;

		row->nr_functions += is_whole;
		row->nr_hooked += is_whole && !is_skipped;
		if (!has_run && !is_skipped)
			continue;
		rows[i] = profile->nr_functions;
		error = add_function(profile, module, i, has_run);
		if (error)
			return error;
	}

	/* Last, since looking for lines can add a notice. */
	row->path = strdup(info->path);
	row->build_id = strdup(info->build_id);
	row->source = strdup(info->source);
	row->notice = strdup(module->refusal ?: info->notice ?: "");
	return row->path && row->build_id && row->source && row->notice ? 0 : xpmu_no_memory();
}

static void mark(struct profile_numbering *numbering, __u32 number)
{
	if (number < numbering->count)
		numbering->rows[number] = 0;
}

static void renumber(const struct profile_numbering *numbering, __u32 *number)
{
	*number = *number < numbering->count ? numbering->rows[*number] : PROFILE_NONE;
}

int profile_describe(struct profile *profile, const struct hooks_module *modules,
		     struct profile_numbering *numbering)
{
	size_t nr_modules = 0;

	for (size_t i = 0; i < profile->nr_edges; i++) {
		mark(numbering, profile->edges[i].function);
		mark(numbering, profile->edges[i].caller);
	}
	for (size_t i = 0; i < profile->nr_buckets; i++)
		mark(numbering, profile->buckets[i].function);

	for (const struct hooks_module *module = modules; module; module = module->next)
		nr_modules++;
	profile->modules = calloc(nr_modules + 1, sizeof(*profile->modules));
	profile->functions = calloc(numbering->count + 1, sizeof(*profile->functions));
	if (!profile->modules || !profile->functions)
		return xpmu_no_memory();
	for (const struct hooks_module *module = modules; module; module = module->next) {
		int error = add_module(profile, module, numbering->rows + module->first_function);

		if (error)
			return error;
	}

	for (size_t i = 0; i < profile->nr_edges; i++) {
		renumber(numbering, &profile->edges[i].function);
		renumber(numbering, &profile->edges[i].caller);
	}
	for (size_t i = 0; i < profile->nr_buckets; i++)
		renumber(numbering, &profile->buckets[i].function);
	return 0;
}
