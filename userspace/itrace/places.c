// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "places.h"
#include "userspace/hooks/maps.h"
#include "userspace/lib/array.h"

/*
 * Whatever code is mapped from. @symbols is NULL if it is no ELF file. @rows has one more than each
 * function's index in the trace, or 0, and ends in that for the code between functions.
 */
struct module {
	struct module *next;
	char *path;
	__u64 inode;
	struct symbols_module *symbols;
	__u32 *rows;
};

/* @address is the file's, and @function -1 for none. */
struct place {
	struct module *module;
	__u64 address;
	long function;
	bool may_change;
};

/* @found has one for each of the trace's instructions. */
struct places {
	pid_t tid;
	char root[32];
	struct symbols_options options;
	struct itrace *trace;
	struct maps maps;
	struct module *modules;
	struct place *found;
	size_t nr_found;
};

int places_create(pid_t tid, const struct symbols_options *options, struct itrace *trace,
		  struct places **created)
{
	struct places *places = calloc(1, sizeof(*places));

	if (!places)
		return xpmu_no_memory();
	*places = (struct places){ .tid = tid, .options = *options, .trace = trace };
	snprintf(places->root, sizeof(places->root), "/proc/%d/root", tid);
	places->options.root = places->root;
	*created = places;
	return 0;
}

void places_forget_maps(struct places *places)
{
	maps_free(&places->maps);
}

void places_free(struct places *places)
{
	if (!places)
		return;
	while (places->modules) {
		struct module *module = places->modules;

		places->modules = module->next;
		symbols_close(module->symbols);
		free(module->path);
		free(module->rows);
		free(module);
	}
	places_forget_maps(places);
	free(places->found);
	free(places);
}

static const struct mapping *find_mapping(struct places *places, __u64 address)
{
	const struct mapping *mapping = maps_find(&places->maps, address);

	if (mapping)
		return mapping;
	maps_read(places->tid, &places->maps);
	return maps_find(&places->maps, address);
}

__u64 places_mapping_end(struct places *places, __u64 address)
{
	const struct mapping *mapping = find_mapping(places, address);

	return mapping ? mapping->end : 0;
}

/* The kernel's own library is in no file, but it is the same in this process. */
static int open_vdso(const struct mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	const void *own = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, own, size) != (ssize_t)size) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_file(const struct places *places, const struct mapping *mapping)
{
	if (!strcmp(mapping->path, "[vdso]"))
		return open_vdso(mapping);
	return mapping->inode ? maps_open(&places->maps, mapping) : -1;
}

static size_t count_functions(const struct module *module)
{
	return module->symbols ? symbols_info(module->symbols)->nr_functions : 0;
}

static struct module *find_module(struct places *places, const struct mapping *mapping)
{
	const char *path = *mapping->path ? mapping->path : "[anonymous]";
	struct module *module = places->modules;
	int fd;

	while (module && (module->inode != mapping->inode || strcmp(module->path, path) != 0))
		module = module->next;
	if (module)
		return module;

	module = calloc(1, sizeof(*module));
	if (!module)
		return NULL;
	*module = (struct module){ places->modules, strdup(path), mapping->inode, NULL, NULL };
	places->modules = module;
	/* Without symbols, its instructions are still worth having. */
	fd = open_file(places, mapping);
	if (fd >= 0)
		symbols_open(fd, path, &places->options, &module->symbols);
	module->rows = calloc(count_functions(module) + 1, sizeof(*module->rows));
	return module->path && module->rows ? module : NULL;
}

static int locate(struct places *places, __u64 address, struct place *place)
{
	const struct mapping unmapped = { .start = address, .path = "" };
	const struct mapping *mapping = find_mapping(places, address) ?: &unmapped;
	__u64 offset = address - mapping->start + mapping->offset;
	struct module *module = find_module(places, mapping);

	if (!module)
		return xpmu_no_memory();
	*place = (struct place){ module, offset, -1, !mapping->is_code || !module->symbols };
	if (module->symbols && symbols_address_of(module->symbols, offset, &place->address))
		place->function = symbols_find(module->symbols, place->address);
	return 0;
}

static __u64 offset_in_function(const struct place *place)
{
	if (place->function < 0)
		return place->address;
	return place->address -
	       symbols_info(place->module->symbols)->functions[place->function].address;
}

/* The code between functions, such as the PLT's, goes by its module's name. */
static int add_function(struct itrace *trace, const struct place *place, __u32 *index)
{
	struct module *module = place->module;
	__u32 *row = &module->rows[place->function < 0 ? count_functions(module) :
							 (size_t)place->function];
	struct itrace_function *function;

	if (!*row) {
		function = xpmu_append(trace->functions, trace->nr_functions);
		if (!function)
			return xpmu_no_memory();
		function->name = place->function < 0 ?
					 strdup(basename(module->path)) :
					 symbols_display_name(module->symbols, place->function);
		function->module = strdup(module->path);
		if (!function->name || !function->module)
			return xpmu_no_memory();
		*row = trace->nr_functions;
	}
	*index = *row - 1;
	return 0;
}

int places_add(struct places *places, __u64 address, const struct cpu_instruction *instruction,
	       bool *may_change)
{
	struct itrace *trace = places->trace;
	struct itrace_instruction *row;
	struct place place;
	__u32 function;
	int error = locate(places, address, &place) ?: add_function(trace, &place, &function);

	if (error)
		return error;
	row = xpmu_append(trace->instructions, trace->nr_instructions);
	if (!row || !xpmu_append(places->found, places->nr_found))
		return xpmu_no_memory();
	places->found[places->nr_found - 1] = place;
	*may_change = place.may_change;
	*row = (struct itrace_instruction){
		.address = address,
		.function = function,
		.offset = offset_in_function(&place),
		.class = instruction->class,
		.mnemonic = strdup(instruction->mnemonic),
		.text = strdup(instruction->text),
	};
	return row->mnemonic && row->text ? 0 : xpmu_no_memory();
}

bool places_jumps_within_other(struct places *places, __u64 from, __u64 to)
{
	struct place source, target;

	if (locate(places, from, &source) || locate(places, to, &target))
		return false;
	return target.function >= 0 && offset_in_function(&target) &&
	       (target.module != source.module || target.function != source.function);
}

void places_add_lines(struct places *places)
{
	for (size_t i = 0; i < places->nr_found; i++) {
		struct itrace_instruction *instruction = &places->trace->instructions[i];
		const struct place *place = &places->found[i];

		if (place->function >= 0)
			symbols_line(place->module->symbols, place->address, &instruction->file,
				     &instruction->line);
	}
}
