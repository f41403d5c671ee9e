// SPDX-License-Identifier: GPL-2.0-or-later
#include <gelf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "modules.h"
#include "regs.h"
#include "userspace/lib/error.h"

#define LOADER_FUNCTION "_dl_debug_state"
/* It is empty, so few names need a look. */
#define MAX_LOADER_FUNCTION_SIZE 32

static bool is_loader_function(const char *name, const void *data)
{
	(void)data;
	return !strcmp(name, LOADER_FUNCTION);
}

static long find_loader_function(const struct symbols_module *symbols)
{
	const struct symbols_info *info = symbols_info(symbols);

	for (size_t i = 0; i < info->nr_functions; i++) {
		if (info->functions[i].size <= MAX_LOADER_FUNCTION_SIZE &&
		    symbols_any_name(symbols, i, is_loader_function, NULL))
			return i;
	}
	return -1;
}

/* Returns whether the loader writes to the module's code. */
static bool read_dynamic_section(struct module *module, Elf *elf)
{
	Elf_Scn *section = NULL;
	bool is_written = false;
	GElf_Shdr header;
	GElf_Dyn entry;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
			continue;
		for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
			if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
				module->search_path =
					elf_strptr(elf, header.sh_link, entry.d_un.d_val);
			is_written |= entry.d_tag == DT_TEXTREL ||
				      (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL);
		}
	}
	return is_written;
}

static const char *find_refusal(struct module *module)
{
	const struct symbols_info *info = symbols_info(module->public.symbols);
	GElf_Ehdr header;

	if (info->refusal)
		return info->refusal;
	if (!gelf_getehdr(info->elf, &header) || header.e_machine != REGS_MACHINE)
		return "it is code for another processor";
	if (read_dynamic_section(module, info->elf))
		return "it has text relocations, so the loader would write over the hooks";
	return NULL;
}

static int refuse(struct module *module, const char *reason)
{
	module->public.refusal = strdup(reason);
	return module->public.refusal ? 0 : xpmu_no_memory();
}

static int plan_module(struct modules *modules, struct module *module)
{
	const struct hooks_options *options = modules->options;
	struct hooks_module *public = &module->public;
	size_t count = symbols_info(public->symbols)->nr_functions;
	const char *refusal = find_refusal(module);
	__u8 *wishes = public->wishes;
	int error;

	if (refusal)
		return refuse(module, refusal);
	if (module->uses & MODULE_CHOSEN) {
		memset(wishes, PLAN_HOOK, count);
		error = options->choose ? options->choose(public->symbols, wishes, options->data) :
					  0;
		modules->choice_failed = error;
		if (error)
			return error;
	}
	if (module->uses & MODULE_LOADER)
		module->loader_function = find_loader_function(public->symbols);
	if (module->loader_function >= 0)
		wishes[module->loader_function] = PLAN_WAIT;
	else if (!(module->uses & MODULE_CHOSEN))
		return 0;
	if (plan_create(public->symbols, wishes, &public->plan))
		return refuse(module, xpmu_error());
	return 0;
}

static void free_module(struct module *module)
{
	if (module->public.plan)
		plan_free(module->public.plan);
	symbols_close(module->public.symbols);
	free(module->public.wishes);
	free(module->public.skipped);
	free(module->public.refusal);
	free(module);
}

/* Takes @symbols over. */
static int add_module(struct modules *modules, struct symbols_module *symbols, unsigned int uses,
		      struct module **added)
{
	size_t count = symbols_info(symbols)->nr_functions;
	struct module *module = calloc(1, sizeof(*module));
	struct hooks_module **last = &modules->chosen;

	if (!module) {
		symbols_close(symbols);
		return xpmu_no_memory();
	}
	*module = (struct module){
		.public = {
			.symbols = symbols,
			.wishes = calloc(count + 1, sizeof(*module->public.wishes)),
			.skipped = calloc(count + 1, sizeof(*module->public.skipped)),
			.first_function = modules->nr_functions,
		},
		.next = modules->all,
		.uses = uses,
		.loader_function = -1,
	};
	if (!module->public.wishes || !module->public.skipped) {
		free_module(module);
		return xpmu_no_memory();
	}
	modules->all = module;
	modules->nr_functions += count;
	while (*last)
		last = &(*last)->next;
	if (uses & MODULE_CHOSEN)
		*last = &module->public;
	*added = module;
	return plan_module(modules, module);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return is_same_file(a, b) && a->st_size == b->st_size &&
	       !memcmp(&a->st_ctim, &b->st_ctim, sizeof(a->st_ctim));
}

/* A build id alone says too little, since it survives stripping and patching. */
static bool is_copy(const struct symbols_info *a, const struct symbols_info *b)
{
	const char *a_bytes, *b_bytes;
	size_t a_size, b_size;

	if (!*a->build_id || strcmp(a->build_id, b->build_id) != 0)
		return false;
	a_bytes = elf_rawfile(a->elf, &a_size);
	b_bytes = elf_rawfile(b->elf, &b_size);
	return a_bytes && b_bytes && a_size == b_size && !memcmp(a_bytes, b_bytes, a_size);
}

static struct module *find_copy(const struct modules *modules, const struct symbols_module *symbols,
				unsigned int uses)
{
	struct module *module = modules->all;

	while (module && (module->uses != uses ||
			  !is_copy(symbols_info(module->public.symbols), symbols_info(symbols))))
		module = module->next;
	return module;
}

int modules_get(struct modules *modules, const struct maps *maps, const struct mapping *mapping,
		unsigned int uses, struct module **found)
{
	struct symbols_options options = modules->options->symbols;
	int fd = maps_open(maps, mapping), error;
	struct symbols_module *symbols;
	struct stat file = { 0 };
	char root[32];

	modules->choice_failed = false;
	if (fd < 0)
		return fd;
	fstat(fd, &file);
	for (*found = modules->all; *found; *found = (*found)->next) {
		if ((*found)->uses == uses && is_unchanged(&(*found)->file, &file)) {
			close(fd);
			return 0;
		}
	}

	snprintf(root, sizeof(root), "/proc/%d/root", maps->tid);
	options.root = root;
	error = symbols_open(fd, mapping->path, &options, &symbols);
	if (error)
		return error;
	*found = find_copy(modules, symbols, uses);
	if (*found)
		symbols_close(symbols);
	else
		error = add_module(modules, symbols, uses, found);
	if (*found)
		(*found)->file = file;
	return error;
}

void modules_mark_unpatched(struct modules *modules)
{
	for (struct module *module = modules->all; module; module = module->next) {
		size_t count = symbols_info(module->public.symbols)->nr_functions;

		for (size_t i = 0; i < count && !module->was_patched; i++)
			module->public.skipped[i] =
				"its module could not be patched in any process";
	}
}

void modules_free(struct modules *modules)
{
	while (modules->all) {
		struct module *module = modules->all;

		modules->all = module->next;
		free_module(module);
	}
}

struct module *modules_find(const struct modules *modules, __u32 function)
{
	for (struct module *module = modules->all; module; module = module->next) {
		if (function - module->public.first_function <
		    symbols_info(module->public.symbols)->nr_functions)
			return module;
	}
	return NULL;
}

bool module_locate(const struct module *module, const struct mapping *code, __u64 *bias,
		   __u64 *start, __u64 *end)
{
	Elf *elf = symbols_info(module->public.symbols)->elf;
	__u64 low = XPMU_U64_MAX, high = 0;
	bool is_found = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		low = MIN(low, segment.p_vaddr);
		high = MAX(high, segment.p_vaddr + segment.p_memsz);
		if (is_found || code->offset + getpagesize() <= segment.p_offset ||
		    code->offset >= segment.p_offset + segment.p_filesz)
			continue;
		*bias = code->start - code->offset + segment.p_offset - segment.p_vaddr;
		is_found = true;
	}
	if (is_found) {
		*start = *bias + low;
		*end = *bias + high;
	}
	return is_found;
}
