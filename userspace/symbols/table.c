// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes one list of functions out of the symbol tables and the unwind tables. */
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "module.h"

#define MAX_STUB_SECTIONS 8

struct span {
	__u64 start;
	__u64 end;
};

/**
 * struct listing
 * @module: whose functions are being listed.
 * @functions: those so far.
 * @count: how many.
 * @stubs: the parts of the PLT.
 * @nr_stubs: how many.
 */
struct listing {
	struct symbols_module *module;
	struct symbols_function *functions;
	size_t count;
	struct span stubs[MAX_STUB_SECTIONS];
	size_t nr_stubs;
};

static void find_stubs(struct listing *listing)
{
	static const char *const names[MAX_STUB_SECTIONS] = { ".plt", ".plt.got", ".plt.sec",
							      ".plt.bnd", ".iplt" };

	for (size_t i = 0; names[i]; i++) {
		Elf_Scn *section = symbols_section(listing->module->file.elf, names[i]);
		const Elf64_Shdr *header = elf64_getshdr(section);

		if (header)
			listing->stubs[listing->nr_stubs++] =
				(struct span){ header->sh_addr, header->sh_addr + header->sh_size };
	}
}

/* How many bytes a function at @address can have at most. */
static size_t room_at(const struct listing *listing, __u64 address)
{
	size_t room;

	if (!symbols_segment_bytes(listing->module, address, PF_X, &room))
		return 0;
	for (size_t i = 0; i < listing->nr_stubs; i++) {
		const struct span *stubs = &listing->stubs[i];

		if (address < stubs->start)
			room = MIN(room, stubs->start - address);
		else if (address < stubs->end)
			return 0;
	}
	return room;
}

/* Of several names for one address, the lowest rank is the one that people know. */
static unsigned int rank_of(const Elf64_Sym *symbol, const char *name)
{
	return (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) << 4 | !!strchr(name, '@') << 3 |
	       (name[0] == '_' && name[1] != 'Z' && name[1] != 'R') << 2 |
	       (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) << 1 |
	       (ELF64_ST_BIND(symbol->st_info) == STB_WEAK);
}

/* Assembly often has no size. It ends with its unwind entry, or else its section at the latest. */
static __u64 guess_size(const struct listing *listing, Elf *elf, const Elf64_Sym *symbol)
{
	const struct unwind_range *range = symbols_find_unwind(listing->module, symbol->st_value);
	const Elf64_Shdr *section = elf64_getshdr(elf_getscn(elf, symbol->st_shndx));

	if (range)
		return range->address + range->size - symbol->st_value;
	if (section && symbol->st_value - section->sh_addr < section->sh_size)
		return section->sh_addr + section->sh_size - symbol->st_value;
	return 0;
}

#define RANK_GUESSED_SIZE (1U << 5)

/* Returns 1 if @elf has a table called @name. */
static int add_symbols(struct listing *listing, Elf *elf, const char *name)
{
	struct symbols_module *module = listing->module;
	Elf_Scn *section = elf ? symbols_section(elf, name) : NULL;
	const Elf64_Shdr *header = elf64_getshdr(section);
	const Elf_Data *data = header ? elf_getdata(section, NULL) : NULL;
	struct function_symbol *symbols;
	size_t count;

	if (!data || !data->d_buf || data->d_type != ELF_T_SYM)
		return 0;
	count = data->d_size / sizeof(Elf64_Sym);
	symbols = reallocarray(module->symbols, module->nr_symbols + count + 1, sizeof(*symbols));
	if (!symbols)
		return xpmu_no_memory();
	module->symbols = symbols;

	for (size_t i = 0; i < count; i++) {
		const Elf64_Sym *symbol = (const Elf64_Sym *)data->d_buf + i;
		int type = ELF64_ST_TYPE(symbol->st_info);
		const char *text;
		__u64 size;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_shndx == SHN_UNDEF)
			continue;
		text = elf_strptr(elf, header->sh_link, symbol->st_name);
		size = symbol->st_size ?: guess_size(listing, elf, symbol);
		size = MIN(size, room_at(listing, symbol->st_value));
		if (!text || !*text || !size)
			continue;
		symbols[module->nr_symbols++] = (struct function_symbol){
			.address = symbol->st_value,
			.size = size,
			.name = text,
			.rank = rank_of(symbol, text) | (symbol->st_size ? 0 : RANK_GUESSED_SIZE),
		};
	}
	return 1;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct function_symbol *first = a, *second = b;

	return ordered_compare(a, b)			    ?:
		       (int)first->rank - (int)second->rank ?:
							      strcmp(first->name, second->name);
}

/* Returns 1 if the symbols are all that the linker had. @origin says where they are from. */
static int read_symbols(struct listing *listing, const char **origin)
{
	struct symbols_module *module = listing->module;
	int found = add_symbols(listing, module->file.elf, ".symtab");

	*origin = "symbol table";
	if (found)
		return found;

	symbols_seek_debug_file(module);
	found = add_symbols(listing, module->debug.elf, ".symtab");
	*origin = module->debug.path;
	if (found)
		return found;

	/* That leaves out what the dynamic symbols have. */
	symbols_open_mini(module);
	found = add_symbols(listing, module->mini, ".symtab");
	*origin = found ? "MiniDebugInfo" : "dynamic symbols and unwind tables";
	return MIN(MIN(found, 0) ?: add_symbols(listing, module->file.elf, ".dynsym"), 0);
}

/* GCC, LLVM and BOLT name the blocks that they move out of a function so. */
static bool names_a_fragment(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		if (!strncmp(dot, ".cold", 5) && (!dot[5] || dot[5] == '.') && dot > name &&
		    dot[-1] != '.')
			return true;
		if (!strncmp(dot, ".__part.", 8) || !strcmp(dot, ".eh") || !strcmp(dot, ".warm"))
			return true;
	}
	return false;
}

/* A symbol within another function is a second way in, so it starts a range of its own. */
static void append(struct listing *listing, __u64 address, __u64 size, const char *name,
		   bool follows_guess)
{
	struct symbols_function *next = &listing->functions[listing->count];

	if (listing->count && address - next[-1].address < next[-1].size) {
		if (!follows_guess)
			size = MAX(size, next[-1].address + next[-1].size - address);
		next[-1].size = address - next[-1].address;
	}
	*next = (struct symbols_function){
		.address = address,
		.size = size,
		.name = name,
		.is_fragment = name && names_a_fragment(name),
		.has_unwind = symbols_find_unwind(listing->module, address),
	};
	listing->count++;
}

static bool is_covered(const struct listing *listing, __u64 address)
{
	const struct symbols_function *next = &listing->functions[listing->count];

	return listing->count && address - next[-1].address < next[-1].size;
}

static void merge(struct listing *listing)
{
	const struct symbols_module *module = listing->module;
	size_t s = 0, r = 0;
	bool guessed = false;

	while (s < module->nr_symbols || r < module->nr_ranges) {
		const struct function_symbol *symbol = &module->symbols[s];
		const struct unwind_range *range = &module->ranges[r];
		__u64 size;

		if (r == module->nr_ranges ||
		    (s < module->nr_symbols && symbol->address <= range->address)) {
			append(listing, symbol->address, symbol->size, symbol->name, guessed);
			guessed = symbol->rank & RANK_GUESSED_SIZE;
			while (s < module->nr_symbols &&
			       module->symbols[s].address == symbol->address)
				s++;
			continue;
		}

		r++;
		size = MIN(range->size, room_at(listing, range->address));
		if (!size || range->is_signal)
			continue;
		if (is_covered(listing, range->address) &&
		    (!guessed || listing->functions[listing->count - 1].address == range->address))
			continue;
		append(listing, range->address, size, NULL, guessed);
		guessed = false;
	}
}

int symbols_list_functions(struct symbols_module *module)
{
	struct listing listing = { .module = module };
	const char *origin;
	int is_full;

	find_stubs(&listing);
	is_full = read_symbols(&listing, &origin);
	if (is_full < 0)
		return is_full;
	if (module->nr_symbols)
		qsort(module->symbols, module->nr_symbols, sizeof(*module->symbols),
		      compare_symbols);
	else if (!is_full)
		origin = module->nr_ranges ? "unwind tables" : "nothing";
	module->info.source = origin;

	listing.functions =
		calloc(module->nr_symbols + module->nr_ranges + 1, sizeof(*listing.functions));
	if (!listing.functions)
		return xpmu_no_memory();
	merge(&listing);
	module->info.functions = listing.functions;
	module->info.nr_functions = listing.count;
	return 0;
}
