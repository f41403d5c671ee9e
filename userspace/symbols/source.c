// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined calls, from DWARF. A unit is read when an address in it is asked for. */
#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "module.h"
#include "userspace/lib/array.h"

/* Deeper entries are left out. */
#define MAX_DEPTH 512

struct unit {
	Dwarf_Die die;
	bool is_indexed;
};

/* @reach is the highest end of this range and those before it, since ranges can overlap. */
struct unit_range {
	__u64 address;
	__u64 end;
	__u64 reach;
	size_t unit;
};

/**
 * struct source
 * @dwarf: NULL if the module has none.
 * @common: what dwz moved into @common_file.
 * @common_file: if there is one.
 * @units: NULL until asked for.
 * @nr_units: how many.
 * @ranges: of their code, in order. Not every compiler writes .debug_aranges.
 * @nr_ranges: how many.
 * @entries: for each function of a unit that has been indexed, its own; otherwise zeroes.
 */
struct source {
	Dwarf *dwarf;
	Dwarf *common;
	struct elf_file common_file;
	struct unit *units;
	size_t nr_units;
	struct unit_range *ranges;
	size_t nr_ranges;
	Dwarf_Die *entries;
};

Dwarf *symbols_dwarf(struct symbols_module *module)
{
	const struct elf_file *file = &module->file;
	struct source *source;

	if (module->source)
		return module->source->dwarf;
	source = calloc(1, sizeof(*source));
	module->source = source;
	if (!source || !module->segments)
		return NULL;

	if (!symbols_has_dwarf(file->elf)) {
		symbols_seek_debug_file(module);
		file = &module->debug;
		if (!file->elf || !symbols_has_dwarf(file->elf))
			return NULL;
	}
	source->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!source->dwarf) {
		symbols_notice(module, "the DWARF in %s cannot be read: %s", file->path,
			       dwarf_errmsg(-1));
		return NULL;
	}

	symbols_seek_common_file(module, source->dwarf, file, &source->common_file);
	if (source->common_file.elf)
		source->common = dwarf_begin_elf(source->common_file.elf, DWARF_C_READ, NULL);
	if (source->common)
		dwarf_setalt(source->dwarf, source->common);
	return source->dwarf;
}

void symbols_close_source(struct source *source)
{
	if (!source)
		return;
	dwarf_end(source->dwarf);
	dwarf_end(source->common);
	symbols_close_file(&source->common_file);
	free(source->units);
	free(source->ranges);
	free(source->entries);
	free(source);
}

static bool add_ranges(struct symbols_module *module, size_t unit)
{
	struct source *source = module->source;
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;
	size_t room;

	while ((offset = dwarf_ranges(&source->units[unit].die, offset, &base, &start, &end)) > 0) {
		/* Linkers leave code that they dropped at 0 or 1. */
		if (start <= 1 || start >= end ||
		    !symbols_segment_bytes(module, start, PF_X, &room))
			continue;
		/* There can only be more ranges than bytes if many units claim one list. */
		if (source->nr_ranges > module->image_size ||
		    !xpmu_append(source->ranges, source->nr_ranges))
			return false;
		source->ranges[source->nr_ranges - 1] =
			(struct unit_range){ .address = start, .end = end, .unit = unit };
	}
	return true;
}

static void list_units(struct symbols_module *module)
{
	struct source *source = module->source;
	size_t count = 0;
	Dwarf_CU *unit = NULL;
	__u64 reach = 0;

	while (!dwarf_get_units(source->dwarf, unit, &unit, NULL, NULL, NULL, NULL))
		count++;
	source->units = calloc(count + 1, sizeof(*source->units));
	source->entries = calloc(module->info.nr_functions + 1, sizeof(*source->entries));
	if (!source->units || !source->entries)
		return;

	for (unit = NULL; source->nr_units < count; source->nr_units++) {
		if (dwarf_get_units(source->dwarf, unit, &unit, NULL, NULL,
				    &source->units[source->nr_units].die, NULL) ||
		    !add_ranges(module, source->nr_units))
			break;
	}
	ordered_sort(source->ranges, source->nr_ranges, sizeof(*source->ranges));
	for (size_t i = 0; i < source->nr_ranges; i++) {
		reach = MAX(reach, source->ranges[i].end);
		source->ranges[i].reach = reach;
	}
}

static struct unit *find_unit(struct symbols_module *module, __u64 address)
{
	struct source *source;
	size_t i;

	if (!symbols_dwarf(module))
		return NULL;
	source = module->source;
	if (!source->units && !source->entries)
		list_units(module);

	i = ordered_rank(source->ranges, source->nr_ranges, sizeof(*source->ranges), address + 1);
	while (i-- && source->ranges[i].reach > address) {
		if (source->ranges[i].end > address)
			return &source->units[source->ranges[i].unit];
	}
	return NULL;
}

static char *full_path(Dwarf_Die *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	char *path;

	if (!name)
		return NULL;
	/* libdw has joined the two already where the file lies in that very folder. */
	if (*name == '/' || !folder ||
	    (!strncmp(name, folder, strlen(folder)) && name[strlen(folder)] == '/'))
		return strdup(name);
	while (!strncmp(name, "./", 2))
		name += 2;
	return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

bool symbols_line(struct symbols_module *module, __u64 address, char **file, __u32 *line)
{
	struct unit *unit = find_unit(module, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;

	if (!row || dwarf_lineno(row, &number) || number <= 0)
		return false;
	*file = full_path(&unit->die, dwarf_linesrc(row, NULL, NULL));
	*line = number;
	return *file;
}

/* Calls @visit for the entries below @parent. It returns 1 to leave out an entry's own children. */
static int walk(Dwarf_Die *parent, int (*visit)(Dwarf_Die *entry, void *data), void *data)
{
	Dwarf_Die path[MAX_DEPTH];
	int depth = dwarf_child(parent, path) ? -1 : 0;

	while (depth >= 0) {
		int result = visit(&path[depth], data);

		if (result < 0)
			return result;
		if (!result && depth + 1 < MAX_DEPTH &&
		    !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	}
	return 0;
}

static int index_entry(Dwarf_Die *entry, void *data)
{
	struct symbols_module *module = data;
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;

	switch (dwarf_tag(entry)) {
	case DW_TAG_subprogram:
		break;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_lexical_block:
		return 0;
	default:
		return 1;
	}

	while ((offset = dwarf_ranges(entry, offset, &base, &start, &end)) > 0) {
		long function = symbols_find(module, start);

		if (function >= 0 && module->info.functions[function].address == start &&
		    !module->source->entries[function].addr)
			module->source->entries[function] = *entry;
	}
	/* Lambdas and nested functions lie within. */
	return 0;
}

static Dwarf_Die *find_entry(struct symbols_module *module, size_t function)
{
	struct unit *unit = find_unit(module, module->info.functions[function].address);
	Dwarf_Die split = {};
	uint8_t type;

	if (!unit)
		return NULL;
	if (!unit->is_indexed) {
		unit->is_indexed = true;
		/* With -gsplit-dwarf, this opens the .dwo file and checks its id. */
		if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
			return NULL;
		walk(type == DW_UT_skeleton && split.addr ? &split : &unit->die, index_entry,
		     module);
	}
	return module->source->entries[function].addr ? &module->source->entries[function] : NULL;
}

/* dwarf_decl_file() takes index 0 for none, which it no longer is in DWARF 5. */
static char *declared_at(Dwarf_Die *entry, __u32 *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;
	int number;

	if (dwarf_decl_line(entry, &number) || number <= 0 ||
	    dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	*line = number;
	return full_path(&unit, dwarf_filesrc(files, index, NULL, NULL));
}

bool symbols_definition(struct symbols_module *module, size_t function, char **file, __u32 *line)
{
	Dwarf_Die *entry = find_entry(module, function);

	*file = entry ? declared_at(entry, line) : NULL;
	return *file || symbols_line(module, module->info.functions[function].address, file, line);
}

struct inline_visitor {
	int (*visit)(const char *name, const char *file, __u32 line, void *data);
	void *data;
};

static int visit_inlined(Dwarf_Die *entry, void *data)
{
	const struct inline_visitor *visitor = data;
	int tag = dwarf_tag(entry), error;
	Dwarf_Attribute attribute;
	const char *symbol;
	char *name, *file;
	__u32 line = 0;

	if (tag != DW_TAG_inlined_subroutine)
		return tag == DW_TAG_subprogram;
	symbol = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
	symbol = symbol ?: dwarf_diename(entry);
	if (!symbol)
		return 0;

	name = symbols_demangle(symbol);
	if (!name)
		return xpmu_no_memory();
	file = declared_at(entry, &line);
	error = visitor->visit(name, file ?: "", line, visitor->data);
	free(file);
	free(name);
	return MIN(error, 0);
}

int symbols_inlined(struct symbols_module *module, size_t function,
		    int (*visit)(const char *name, const char *file, __u32 line, void *data),
		    void *data)
{
	struct inline_visitor visitor = { visit, data };
	Dwarf_Die *entry = find_entry(module, function);

	return entry ? walk(entry, visit_inlined, &visitor) : 0;
}
