// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The module's reading of a block's node. Changing a blob's bytes would mostly break its framing,
 * so an input is the node's contents as dtc prints them, loosely read: a line is "NAME {", "}" or
 * "NAME = VALUE".
 */
#include <glob.h>
#include <linux/device.h>
#include <linux/of.h>
#include <linux/string.h>
#include <utlist.h>

#include "driver/providers/mmio.h"
#include "fuzz.h"

#define MAX_KNOWN_SIZE (1 << 17)

/* Each is an allocation of its own, so that ASan sees an access past its end. */
static void *copy_of(struct device *owner, const void *bytes, size_t size)
{
	void *copy = devm_kcalloc(owner, size, 1, GFP_KERNEL);

	return size ? memcpy(copy, bytes, size) : copy;
}

/* Numbers are cells. A string without its closing quote has no NUL, and so gives any bytes. */
static void read_value(struct device *owner, struct property *property, char *at, const char *end)
{
	char *bytes;
	size_t size;
	FILE *value = open_memstream(&bytes, &size);

	while (at < end) {
		if (*at >= '0' && *at <= '9') {
			fwrite(&(__be32){ htobe32(strtoul(at, &at, 0)) }, sizeof(__be32), 1, value);
		} else if (*at++ == '"') {
			while (at < end && *at != '"')
				fputc(*at++, value);
			if (at++ < end)
				fputc('\0', value);
		}
	}
	assert(!fclose(value));
	property->value = copy_of(owner, bytes, size);
	property->length = size;
	free(bytes);
}

/* Returns the node that the next line is in. */
static struct device_node *read_line(struct device *owner, struct device_node *node, char *line,
				     const char *end)
{
	char *word = line + strspn(line, " \t"), *rest = word + strcspn(word, " ;\n"), *name;
	struct device_node *child;
	struct property *property;

	if (word == rest)
		return node;
	if (*word == '}')
		return node->parent ?: node;
	name = copy_of(owner, word, rest - word + 1);
	name[rest - word] = '\0';
	if (strstarts(rest, " {")) {
		child = copy_of(owner, &(struct device_node){ .full_name = name, .parent = node },
				sizeof(*child));
		LL_APPEND2(node->child, child, sibling);
		return child;
	}
	property = copy_of(owner, &(struct property){ .name = name }, sizeof(*property));
	read_value(owner, property, rest, end);
	LL_APPEND(node->properties, property);
	return node;
}

static void read_tree(struct device *owner, struct device_node *node, const __u8 *data, size_t size)
{
	char *text = devm_kcalloc(owner, size + 1, 1, GFP_KERNEL);

	memcpy(text, data, size);
	for (char *line = text, *end; line < text + size; line = end + 1) {
		end = memchr(line, '\n', text + size - line) ?: text + size;
		node = read_line(owner, node, line, end);
	}
}

/* Every access that the driver would make. */
__u64 mmio_read_register(const struct mmio_block *block, __u32 offset, __u32 io_width)
{
	assert(io_width == 1 || io_width == 2 || io_width == 4 || io_width == 8);
	assert((u64)offset + io_width <= block->size);
	assert(!(((unsigned long)block->registers + offset) % io_width));
	return GENMASK_ULL(8 * io_width - 1, 0);
}

static void check_write(const struct mmio_block *block, u32 offset, u64 mask, u64 value)
{
	assert(mask && !(mask & ~mmio_read_register(block, offset, block->io_width)));
	assert(!(value & ~mask));
}

static void check_sequence(const struct mmio_block *block, const struct mmio_sequence *sequence)
{
	for (unsigned int i = 0; i < sequence->count; i++) {
		const struct mmio_write *write = &sequence->writes[i];

		check_write(block, write->offset, write->mask, write->value);
	}
}

/* Registers that are all ones give a counter's largest value. */
static void check_field(const struct mmio_block *block, const struct mmio_field *field, u64 max)
{
	assert(max && field->mask == max && mmio_read_field(block, field) == max);
}

static void check_event(const struct mmio_block *block, const struct mmio_slot *slot, u64 event)
{
	check_write(block, slot->select_offset, slot->select_mask,
		    event << __ffs(slot->select_mask));
}

static void check_row(const struct mmio_block *block, const struct xpmu_source *source,
		      unsigned int row)
{
	const struct xpmu_counter_desc *desc = &source->counters[row];
	struct xpmu_counter_spec spec;

	assert(!xpmu_spec_from_desc(&spec, desc));
	for (unsigned int other = 0; other < row; other++)
		assert(strcmp(source->counters[other].name, desc->name) != 0);
	check_field(block, block->rows[row].field, desc->max);
	if (!desc->bank)
		return;
	assert(source->slots[desc->bank - 1] && source->slots[desc->bank - 1] <= XPMU_MAX_SLOTS);
	for (unsigned int i = 0; i < source->slots[desc->bank - 1]; i++) {
		const struct mmio_bank *bank = &block->banks[desc->bank - 1];

		check_field(block, &bank->slots[i].field, desc->max);
		check_event(block, &bank->slots[i], block->rows[row].event);
		check_event(block, &bank->slots[i], bank->idle_event);
	}
}

static u32 cell_of(const struct device_node *node, const char *name, u32 index)
{
	u32 value = 0;

	of_property_read_u32_index(node, name, index, &value);
	return value;
}

/* The property "fail-nth" makes that allocation fail. Returns whether the block is accepted. */
static bool parses(const __u8 *data, size_t size)
{
	struct device_node node = { .full_name = "block" };
	struct device dev = { .of_node = &node };
	struct mmio_block block = { .dev = &dev };
	struct xpmu_source source = {};
	bool was_armed;
	int error;

	read_tree(&dev, &node, data, size);
	block.registers = (void *)(unsigned long)cell_of(&node, "reg", 1);
	block.size = cell_of(&node, "reg", 3);
	dev.fail_nth = cell_of(&node, "fail-nth", 0);
	was_armed = dev.fail_nth;

	error = mmio_parse(&block, &source);
	if (was_armed && !dev.fail_nth)
		assert(error == -ENOMEM && dev.nr_messages <= 1);
	else
		assert(error ? error == -EINVAL && dev.nr_messages == 1 : !dev.nr_messages);
	if (!error) {
		assert(source.nr_counters && source.nr_counters <= XPMU_MAX_COUNTERS);
		assert(!block.enable.count == !block.disable.count);
		check_sequence(&block, &block.enable);
		check_sequence(&block, &block.disable);
		for (unsigned int row = 0; row < source.nr_counters; row++)
			check_row(&block, &source, row);
	}
	devres_release_all(&dev);
	return !error;
}

/* Fuzzing would show nothing if a fault of the stand-ins had every input refused. */
static void check_known(const char *pattern, bool is_good)
{
	static __u8 data[MAX_KNOWN_SIZE];
	glob_t paths;

	assert(!glob(pattern, 0, NULL, &paths));
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		FILE *file = fopen(paths.gl_pathv[i], "re");
		size_t size = file ? fread(data, 1, sizeof(data), file) : 0;

		assert(size && size < sizeof(data) && !fclose(file));
		assert(parses(data, size) == is_good);
	}
	globfree(&paths);
}

void fuzz_device_tree(const __u8 *data, size_t size)
{
	static bool is_checked;

	if (!is_checked) {
		check_known("good-*", true);
		check_known("bad-*", false);
		is_checked = true;
	}
	parses(data, size);
}
