// SPDX-License-Identifier: GPL-2.0-only
/* Reads a block's description from the device tree, and touches no register. */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/of.h>
#include <linux/string.h>

#include "driver/model/names.h"
#include "driver/model/total.h"
#include "mmio.h"

/* The kinds of node. */
#define BLOCK BIT(0)
#define COUNTER BIT(1)
#define BANK BIT(2)
#define EVENT BIT(3)

static const struct {
	const char *name;
	unsigned int nodes;
} properties[] = {
	{ "xpmu,enable", BLOCK },
	{ "xpmu,disable", BLOCK },
	{ "xpmu,width", BLOCK | COUNTER | BANK },
	{ "xpmu,overflow", BLOCK | COUNTER | BANK },
	{ "xpmu,max-rate", BLOCK | COUNTER | BANK | EVENT },
	{ "xpmu,offset", COUNTER | BANK },
	{ "xpmu,high-offset", COUNTER | BANK },
	{ "xpmu,latch", COUNTER | BANK },
	{ "xpmu,shift", COUNTER | BANK },
	{ "xpmu,select", BANK },
	{ "xpmu,idle-event", BANK },
	{ "xpmu,event", EVENT },
	{ "xpmu,unit", COUNTER | EVENT },
	{ "xpmu,description", COUNTER | EVENT },
};

/**
 * struct parser - the state of one block's parsing
 * @block: what is being filled in.
 * @source: likewise.
 * @counters: the source's table.
 * @nr_banks: how many there are so far.
 * @error: the first. Parsing goes on harmlessly after it, to the end of the node.
 */
struct parser {
	struct mmio_block *block;
	struct xpmu_source *source;
	struct xpmu_counter_desc *counters;
	unsigned int nr_banks;
	int error;
};

static __printf(3, 4) void reject(struct parser *parser, const struct device_node *node,
				  const char *format, ...)
{
	va_list arguments;
	struct va_format cause = { format, &arguments };

	if (parser->error)
		return;
	parser->error = -EINVAL;
	va_start(arguments, format);
	dev_err(parser->block->dev, "%pOF: %pV\n", node, &cause);
	va_end(arguments);
}

static void *allocate(struct parser *parser, size_t count, size_t size)
{
	void *memory = devm_kcalloc(parser->block->dev, count, size, GFP_KERNEL);

	if (!memory)
		parser->error = -ENOMEM;
	return memory;
}

/* A misspelt property would otherwise give wrong counts without a word. */
static void check_properties(struct parser *parser, const struct device_node *node,
			     unsigned int kind)
{
	for (const struct property *found = node->properties; found; found = found->next) {
		bool valid = !strstarts(found->name, "xpmu,");

		for (unsigned int i = 0; i < ARRAY_SIZE(properties); i++)
			valid |= (properties[i].nodes & kind) &&
				 !strcmp(properties[i].name, found->name);
		if (!valid)
			reject(parser, node, "%s is not a property of such a node", found->name);
	}
}

static bool has(const struct device_node *node, const char *name)
{
	return of_find_property(node, name, NULL);
}

/* The nearest node up to the block's that has the property, or else the block's. */
static const struct device_node *giver_of(const struct parser *parser,
					  const struct device_node *node, const char *name)
{
	while (node != parser->block->dev->of_node && !has(node, name))
		node = node->parent;
	return node;
}

static void expect_cells(struct parser *parser, const struct device_node *node, const char *name,
			 int count)
{
	if (!has(node, name))
		reject(parser, node, "%s is missing", name);
	else if (of_property_count_u32_elems(node, name) != count)
		reject(parser, node, "%s must have %d cell%s", name, count, count == 1 ? "" : "s");
}

static u32 cell(const struct device_node *node, const char *name, unsigned int index)
{
	u32 value = 0;

	of_property_read_u32_index(node, name, index, &value);
	return value;
}

static u32 number_or(struct parser *parser, const struct device_node *node, const char *name,
		     u32 fallback)
{
	node = giver_of(parser, node, name);
	if (!has(node, name))
		return fallback;
	expect_cells(parser, node, name, 1);
	return parser->error ? fallback : cell(node, name, 0);
}

static const char *text_or(struct parser *parser, const struct device_node *node, const char *name,
			   size_t size, const char *fallback)
{
	const char *text = fallback;

	node = giver_of(parser, node, name);
	if (has(node, name) &&
	    (of_property_read_string(node, name, &text) || !xpmu_text_is_plain(text, size)))
		reject(parser, node, "%s must be one line of under %zu bytes", name, size);
	return text;
}

static u32 parse_io_width(struct parser *parser, const struct device_node *node)
{
	u32 width = number_or(parser, node, "reg-io-width", 4);

	if (is_power_of_2(width) && width <= sizeof(long))
		return width;
	reject(parser, node, "reg-io-width must be 1, 2, 4 or, on a 64-bit kernel, 8");
	return 4;
}

static u32 parse_offset(struct parser *parser, const struct device_node *node, const char *name,
			unsigned int index, u32 io_width)
{
	u32 offset = cell(node, name, index);

	if ((u64)offset + io_width > parser->block->size)
		reject(parser, node, "%s %#x is outside reg", name, offset);
	if (!IS_ALIGNED((unsigned long)parser->block->registers + offset, io_width))
		reject(parser, node, "%s %#x is not aligned to %u bytes", name, offset, io_width);
	return offset;
}

static u32 parse_mask(struct parser *parser, const struct device_node *node, const char *name,
		      unsigned int index)
{
	u32 mask = cell(node, name, index);

	if (!mask || fls(mask) > 8 * parser->block->io_width)
		reject(parser, node, "%s mask %#x is empty or wider than a register", name, mask);
	return mask;
}

static void parse_sequence(struct parser *parser, const char *name, struct mmio_sequence *sequence)
{
	const struct device_node *node = parser->block->dev->of_node;
	int cells = of_property_count_u32_elems(node, name);

	if (cells <= 0 || cells % 3) {
		reject(parser, node, "%s must be a list of <offset mask value>", name);
		return;
	}
	sequence->count = cells / 3;
	sequence->writes = allocate(parser, sequence->count, sizeof(*sequence->writes));
	for (unsigned int i = 0; !parser->error && i < sequence->count; i++) {
		struct mmio_write *write = &sequence->writes[i];

		write->offset = parse_offset(parser, node, name, 3 * i, parser->block->io_width);
		write->mask = parse_mask(parser, node, name, 3 * i + 1);
		write->value = cell(node, name, 3 * i + 2);
		if (write->value & ~write->mask)
			reject(parser, node, "%s value %#x is outside its mask", name,
			       write->value);
	}
}

static enum xpmu_kind parse_kind(struct parser *parser, const struct device_node *node)
{
	const char *name = text_or(parser, node, "xpmu,overflow", XPMU_NAME_SIZE, "wrapping");
	int kind = match_string(xpmu_kind_names, XPMU_KIND_GAUGE + 1, name);

	if (kind >= 0)
		return kind;
	reject(parser, node, "xpmu,overflow must be wrapping, saturating, clear-on-read or gauge");
	return XPMU_KIND_WRAPPING;
}

static enum mmio_halves parse_halves(struct parser *parser, const struct device_node *node)
{
	static const char *const latches[] = {
		[MMIO_LATCHED_BY_LOW] = "low",
		[MMIO_LATCHED_BY_HIGH] = "high",
	};
	const char *latch = text_or(parser, node, "xpmu,latch", XPMU_NAME_SIZE, NULL);
	int halves = latch ? match_string(latches, ARRAY_SIZE(latches), latch) : MMIO_UNLATCHED;

	if (!has(node, "xpmu,high-offset")) {
		if (latch)
			reject(parser, node, "xpmu,latch needs xpmu,high-offset");
		return MMIO_ONE_REGISTER;
	}
	if (halves < 0)
		reject(parser, node, "xpmu,latch must be low or high");
	/* Only of a value that counts up can a second look at the high half tell anything. */
	if (!latch && parse_kind(parser, node) > XPMU_KIND_SATURATING)
		reject(parser, node, "the halves of such a value tear without xpmu,latch");
	return halves < 0 ? MMIO_UNLATCHED : halves;
}

/* A bank lists @count offsets, and this takes those at @index. */
static void parse_field(struct parser *parser, const struct device_node *node, unsigned int index,
			unsigned int count, struct mmio_field *field)
{
	u32 low_bits, width, least = 1, most;

	field->io_width = parse_io_width(parser, node);
	field->halves = parse_halves(parser, node);
	field->shift = number_or(parser, node, "xpmu,shift", 0);
	expect_cells(parser, node, "xpmu,offset", count);
	field->offset = parse_offset(parser, node, "xpmu,offset", index, field->io_width);

	low_bits = 8 * field->io_width;
	most = low_bits - field->shift;
	if (field->shift >= low_bits)
		reject(parser, node, "xpmu,shift must be below %u", low_bits);
	if (field->shift && parse_kind(parser, node) == XPMU_KIND_CLEAR_ON_READ)
		reject(parser, node,
		       "a clear-on-read value cannot share its register (xpmu,shift)");

	if (field->halves != MMIO_ONE_REGISTER) {
		expect_cells(parser, node, "xpmu,high-offset", count);
		field->high_offset =
			parse_offset(parser, node, "xpmu,high-offset", index, field->io_width);
		if (field->shift || field->io_width == 8 || field->high_offset == field->offset)
			reject(parser, node, "halves must be two whole registers of up to 32 bits");
		least = low_bits + 1;
		most = 2 * low_bits;
	}

	width = number_or(parser, node, "xpmu,width", most);
	if (width < least || width > most)
		reject(parser, node, "xpmu,width must be %u to %u here, not %u", least, most,
		       width);
	if (!parser->error)
		field->mask = GENMASK_ULL(width - 1, 0);
}

static void parse_rate(struct parser *parser, const struct device_node *node,
		       struct xpmu_counter_desc *desc)
{
	const struct device_node *giver = giver_of(parser, node, "xpmu,max-rate");
	int size = 0;
	const __be32 *cells = of_get_property(giver, "xpmu,max-rate", &size);

	if (cells && size != sizeof(u32) && size != sizeof(u64))
		reject(parser, giver, "xpmu,max-rate must have 32 or 64 bits");
	else if (size == sizeof(u32))
		desc->max_rate = be32_to_cpu(cells[0]);
	else if (size == sizeof(u64))
		desc->max_rate = (u64)be32_to_cpu(cells[0]) << 32 | be32_to_cpu(cells[1]);
	if (desc->kind != XPMU_KIND_GAUGE && desc->max != U64_MAX && !desc->max_rate)
		reject(parser, node, "a counter of under 64 bits needs xpmu,max-rate");
}

/* What follows the kind in the node's name, with underscores for hyphens. */
static const char *parse_name(struct parser *parser, const struct device_node *node)
{
	char *name = devm_kstrdup(parser->block->dev, strchr(kbasename(node->full_name), '-') + 1,
				  GFP_KERNEL);

	if (!name) {
		parser->error = -ENOMEM;
		return NULL;
	}
	strreplace(name, '-', '_');
	if (!islower(name[0]) || strlen(name) >= XPMU_NAME_SIZE ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
		reject(parser, node,
		       "a name is a lower-case letter, then up to %d of a-z, 0-9 and -",
		       XPMU_NAME_SIZE - 2);
	for (unsigned int i = 0; i < parser->source->nr_counters; i++) {
		if (!strcmp(parser->counters[i].name, name))
			reject(parser, node, "there is a counter called %s already", name);
	}
	return name;
}

static void add_row(struct parser *parser, const struct device_node *node, unsigned int bank,
		    struct mmio_row row)
{
	struct xpmu_counter_desc desc = { .max = row.field->mask, .bank = bank };
	struct xpmu_counter_spec spec;

	desc.name = parse_name(parser, node);
	desc.description = text_or(parser, node, "xpmu,description", XPMU_TEXT_SIZE, NULL);
	desc.unit = text_or(parser, node, "xpmu,unit", XPMU_UNIT_SIZE, NULL);
	desc.kind = parse_kind(parser, node);
	parse_rate(parser, node, &desc);
	if (bank && desc.kind == XPMU_KIND_GAUGE)
		reject(parser, node, "a gauge cannot take turns in a bank");
	if (parser->source->nr_counters == XPMU_MAX_COUNTERS)
		reject(parser, node, "a block has at most %d counters", XPMU_MAX_COUNTERS);
	/* That leaves one thing that the core can object to. */
	if (!parser->error && xpmu_spec_from_desc(&spec, &desc))
		reject(parser, node, "at its xpmu,max-rate it overflows in under %llu us",
		       4 * XPMU_MIN_POLL_NS / XPMU_NS_PER_US);
	if (parser->error)
		return;
	parser->block->rows[parser->source->nr_counters] = row;
	parser->counters[parser->source->nr_counters++] = desc;
}

static void parse_counter(struct parser *parser, const struct device_node *node)
{
	struct mmio_field *field = allocate(parser, 1, sizeof(*field));

	if (!field)
		return;
	check_properties(parser, node, COUNTER);
	parse_field(parser, node, 0, 1, field);
	add_row(parser, node, 0, (struct mmio_row){ .field = field });
}

static u32 parse_event_number(struct parser *parser, const struct device_node *node,
			      const char *name, unsigned int bank)
{
	const struct mmio_slot *slots = parser->block->banks[bank].slots;
	u32 event = cell(node, name, 0);

	expect_cells(parser, node, name, 1);
	for (unsigned int i = 0; !parser->error && i < parser->source->slots[bank]; i++) {
		if (event & ~(slots[i].select_mask >> __ffs(slots[i].select_mask)))
			reject(parser, node, "%s %#x does not fit the mask %#x of xpmu,select",
			       name, event, slots[i].select_mask);
	}
	return event;
}

static void parse_slots(struct parser *parser, const struct device_node *node,
			struct mmio_slot *slots, unsigned int count)
{
	expect_cells(parser, node, "xpmu,select", 2 * count);
	for (unsigned int i = 0; i < count; i++) {
		struct mmio_slot *slot = &slots[i];

		parse_field(parser, node, i, count, &slot->field);
		slot->select_offset =
			parse_offset(parser, node, "xpmu,select", 2 * i, parser->block->io_width);
		slot->select_mask = parse_mask(parser, node, "xpmu,select", 2 * i + 1);
		for (const struct mmio_slot *other = slots; other < slot; other++) {
			if (other->select_offset == slot->select_offset &&
			    (other->select_mask & slot->select_mask))
				reject(parser, node, "two slots share bits of xpmu,select");
		}
	}
}

static void parse_bank(struct parser *parser, const struct device_node *node)
{
	int nr_slots = of_property_count_u32_elems(node, "xpmu,offset");
	unsigned int index = parser->nr_banks++;
	struct device_node *child;
	struct mmio_bank *bank;

	check_properties(parser, node, BANK);
	if (index == XPMU_MAX_BANKS)
		reject(parser, node, "a block has at most %d banks", XPMU_MAX_BANKS);
	if (nr_slots < 1 || nr_slots > XPMU_MAX_SLOTS)
		reject(parser, node, "xpmu,offset must list 1 to %d registers", XPMU_MAX_SLOTS);
	if (parser->error)
		return;

	bank = &parser->block->banks[index];
	bank->slots = allocate(parser, nr_slots, sizeof(*bank->slots));
	if (!bank->slots)
		return;
	parser->source->slots[index] = nr_slots;
	parse_slots(parser, node, bank->slots, nr_slots);
	bank->has_idle_event = has(node, "xpmu,idle-event");
	if (bank->has_idle_event)
		bank->idle_event = parse_event_number(parser, node, "xpmu,idle-event", index);

	for_each_available_child_of_node(node, child) {
		struct mmio_row row = { .field = &bank->slots[0].field };

		if (!of_node_name_prefix(child, "event-"))
			reject(parser, child, "a bank's nodes are called event-NAME");
		check_properties(parser, child, EVENT);
		row.event = parse_event_number(parser, child, "xpmu,event", index);
		if (!parser->error)
			add_row(parser, child, index + 1, row);
	}
}

static void parse_identity(struct parser *parser, const struct device_node *node)
{
	struct xpmu_identity *id = &parser->source->id;

	strscpy(id->model, text_or(parser, node, "compatible", sizeof(id->model), ""),
		sizeof(id->model));
	strscpy(id->gpu, dev_name(parser->block->dev), sizeof(id->gpu));
}

static unsigned int count_nodes(const struct device_node *node)
{
	struct device_node *child;
	unsigned int count = 0;

	for_each_available_child_of_node(node, child)
		count += 1 + of_get_available_child_count(child);
	return min_t(unsigned int, count, XPMU_MAX_COUNTERS);
}

int mmio_parse(struct mmio_block *block, struct xpmu_source *source)
{
	struct parser parser = { .block = block, .source = source };
	struct device_node *child, *node = block->dev->of_node;

	if (!node)
		return -ENODEV;
	check_properties(&parser, node, BLOCK);
	parse_identity(&parser, node);
	block->big_endian = of_device_is_big_endian(node);
	block->io_width = parse_io_width(&parser, node);
	if (has(node, "xpmu,enable") || has(node, "xpmu,disable")) {
		parse_sequence(&parser, "xpmu,enable", &block->enable);
		parse_sequence(&parser, "xpmu,disable", &block->disable);
	}

	block->rows = allocate(&parser, count_nodes(node), sizeof(*block->rows));
	parser.counters = allocate(&parser, count_nodes(node), sizeof(*parser.counters));
	source->counters = parser.counters;
	for_each_available_child_of_node(node, child) {
		if (parser.error)
			continue;
		if (of_node_name_prefix(child, "counter-"))
			parse_counter(&parser, child);
		else if (of_node_name_prefix(child, "bank-"))
			parse_bank(&parser, child);
		else
			reject(&parser, child,
			       "a block's nodes are called counter-NAME or bank-NAME");
	}
	if (!source->nr_counters)
		reject(&parser, node, "it describes no counter");
	return parser.error;
}
