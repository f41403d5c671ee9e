// SPDX-License-Identifier: LGPL-2.1-or-later
/* A catalog's counters: checking, keeping and finding them. */
#include <ctype.h>
#include <stdlib.h>

#include "reader.h"
#include "userspace/lib/error.h"

#define HEADER_WORDS 4
#define MAX_SHIFT 16

const struct xpmu_counter_desc xpmu_catalog_constants[XPMU_NR_CONSTANTS] = {
	[XPMU_CONSTANT_SHADER_CORES] = { XPMU_CATALOG_SHADER_CORES, "Shader cores in the GPU",
					 .kind = XPMU_KIND_GAUGE },
	[XPMU_CONSTANT_L2_SLICES] = { XPMU_CATALOG_L2_SLICES, "Slices of the L2 cache",
				      .kind = XPMU_KIND_GAUGE },
	[XPMU_CONSTANT_BUS_BYTES] = { XPMU_CATALOG_BUS_BYTES, "Size of one beat on the memory bus",
				      "bytes", .kind = XPMU_KIND_GAUGE },
};

static const struct {
	const char *ours;
	const char *arms;
} block_names[XPMU_NR_BLOCKS] = {
	[XPMU_BLOCK_FRONT_END] = { "front_end", "GPU Front-end" },
	[XPMU_BLOCK_TILER] = { "tiler", "Tiler" },
	[XPMU_BLOCK_MEMORY] = { "memory", "Memory System" },
	[XPMU_BLOCK_SHADER_CORE] = { "shader_core", "Shader Core" },
};

const char *xpmu_block_name(enum xpmu_block block)
{
	return block_names[block].ours;
}

char *xpmu_catalog_copy_line(const char *text)
{
	char *line = strdup(text ?: ""), *end = line;

	if (!line)
		return NULL;
	for (const char *c = line; *c; c++) {
		if (!isspace((unsigned char)*c))
			*end++ = *c;
		else if (end > line && c[1] && !isspace((unsigned char)c[1]))
			*end++ = ' ';
	}
	*end = '\0';
	return line;
}

static char *copy_name(const char *text)
{
	char *name = xpmu_catalog_copy_line(text);

	for (char *c = name; c && *c; c++)
		*c = *c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c;
	return name;
}

/* Leading zeros do not make a number octal. */
static bool parse_number(const char *text, unsigned int min, unsigned int max, unsigned int *number)
{
	char *end;
	long value = strtol(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	*number = value;
	return end > text && !*end && value >= (long)min && value <= (long)max;
}

static bool parse_block(const char *text, enum xpmu_block *block)
{
	for (*block = 0; *block < XPMU_NR_BLOCKS; (*block)++) {
		if (!strcasecmp(text, block_names[*block].ours) ||
		    !strcasecmp(text, block_names[*block].arms))
			return true;
	}
	return false;
}

static bool copy_texts(struct xpmu_catalog_counter *counter, const struct xpmu_catalog_row *row)
{
	counter->name = copy_name(row->name);
	counter->unit = xpmu_catalog_copy_line(row->unit);
	counter->description = xpmu_catalog_copy_line(row->description);
	counter->machine_name = xpmu_catalog_copy_line(row->machine_name);
	counter->streamline_name = xpmu_catalog_copy_line(row->streamline_name);
	counter->aliases = calloc(row->aliases_count + 1, sizeof(*counter->aliases));
	for (unsigned int i = 0; counter->aliases && i < row->aliases_count; i++) {
		counter->aliases[counter->nr_aliases] = copy_name(row->aliases[i]);
		if (!counter->aliases[counter->nr_aliases++])
			return false;
	}
	return counter->name && counter->unit && counter->description && counter->machine_name &&
	       counter->streamline_name && counter->aliases;
}

/* Gives what is wrong with a counter in itself, or NULL. */
static const char *parse_counter(struct xpmu_catalog_counter *counter,
				 const struct xpmu_catalog_row *row)
{
	struct xpmu_counter_spec spec;

	if (xpmu_spec_from_desc(&spec, &(struct xpmu_counter_desc){ .name = counter->name }))
		return "a name is a letter and up to 62 more letters, digits and underscores";
	for (size_t i = 0; i < XPMU_NR_CONSTANTS; i++) {
		if (!strcmp(counter->name, xpmu_catalog_constants[i].name))
			return "every device has a constant of that name";
	}
	if (!parse_block(row->block ?: "", &counter->block))
		return "its block must be front_end, tiler, memory or shader_core";
	if (!parse_number(row->index ?: "", HEADER_WORDS, XPMU_CATALOG_BLOCK_COUNTERS - 1,
			  &counter->index))
		return "its index must be a whole number from 4 to 127";
	if (row->shift && row->shift[0] && !parse_number(row->shift, 0, MAX_SHIFT, &counter->shift))
		return "its shift must be a whole number from 0 to 16";
	if (!xpmu_text_is_plain(counter->unit, XPMU_UNIT_SIZE))
		return "its unit must be text of at most 15 bytes";
	if (!xpmu_text_is_plain(counter->description, XPMU_TEXT_SIZE))
		return "its description must be text of at most 255 bytes";
	return NULL;
}

int xpmu_catalog_add_counter(struct xpmu_catalog *catalog, const char *file,
			     const struct xpmu_catalog_row *row)
{
	struct xpmu_catalog_counter *counter;
	const char *fault;

	counter = reallocarray(catalog->counters, catalog->nr_counters + 1, sizeof(*counter));
	if (!counter)
		return xpmu_no_memory();
	catalog->counters = counter;
	counter += catalog->nr_counters++;
	*counter = (struct xpmu_catalog_counter){};
	if (!copy_texts(counter, row))
		return xpmu_no_memory();
	fault = parse_counter(counter, row);
	if (fault)
		return xpmu_fail(-EINVAL, "%s: counter '%.80s': %s", file, counter->name, fault);

	for (const struct xpmu_catalog_counter *other = catalog->counters; other < counter;
	     other++) {
		if (!strcmp(other->name, counter->name))
			return xpmu_fail(-EINVAL, "%s: two counters are called '%s'", file,
					 counter->name);
		if (other->block == counter->block && other->index == counter->index)
			return xpmu_fail(-EINVAL, "%s: '%s' and '%s' are both at index %u of %s",
					 file, other->name, counter->name, counter->index,
					 xpmu_block_name(counter->block));
	}
	return 0;
}

static bool is_also_called(const struct xpmu_catalog_counter *counter, const char *name)
{
	for (unsigned int i = 0; i < counter->nr_aliases; i++) {
		if (!strcasecmp(counter->aliases[i], name))
			return true;
	}
	return !strcasecmp(counter->machine_name, name) ||
	       !strcasecmp(counter->streamline_name, name);
}

const struct xpmu_catalog_counter *xpmu_catalog_find(const struct xpmu_catalog *catalog,
						     const char *name)
{
	const struct xpmu_catalog_counter *found = NULL;

	for (unsigned int i = 0; i < catalog->nr_counters && name[0]; i++) {
		if (!strcasecmp(catalog->counters[i].name, name))
			return &catalog->counters[i];
		if (!found && is_also_called(&catalog->counters[i], name))
			found = &catalog->counters[i];
	}
	return found;
}

void xpmu_catalog_free(struct xpmu_catalog *catalog)
{
	if (!catalog)
		return;
	for (unsigned int i = 0; i < catalog->nr_counters; i++) {
		struct xpmu_catalog_counter *counter = &catalog->counters[i];

		for (unsigned int j = 0; j < counter->nr_aliases; j++)
			free(counter->aliases[j]);
		free(counter->aliases);
		free(counter->name);
		free(counter->unit);
		free(counter->description);
		free(counter->machine_name);
		free(counter->streamline_name);
	}
	for (unsigned int i = 0; i < catalog->nr_derived; i++) {
		struct xpmu_catalog_derived *derived = &catalog->derived[i];

		free(derived->machine_name);
		free(derived->streamline_name);
		free(derived->equation);
		free(derived->unit);
		free(derived->description);
	}
	free(catalog->counters);
	free(catalog->derived);
	free(catalog->gpu);
	free(catalog);
}
