// SPDX-License-Identifier: GPL-2.0-or-later
/* From a definition and a device to terms: what each name means there. */
#include <stdlib.h>

#include "binder.h"
#include "userspace/lib/array.h"
#include "userspace/lib/catalog/catalog.h"
#include "userspace/lib/error.h"

#define MAX_CHAIN 32
#define MAX_TERMS (1U << 20)
#define MAX_CORES_POWER 64

/* From the functions that look for a name. */
#define NOT_FOUND (~0U)

struct link {
	const struct definition *definition;
	const struct device *home;
	const struct link *outer;
	unsigned int depth;
};

struct compiled {
	const char *key;
	unsigned int term;
	bool is_done;
};

static unsigned int fail(struct binder *binder, int error)
{
	binder->error = binder->error ?: error;
	return 0;
}

static unsigned int add_term(struct binder *binder, const struct term *term)
{
	unsigned int count = binder->nr_terms;

	if (binder->error)
		return 0;
	if (count == MAX_TERMS)
		return fail(binder, xpmu_fail(-E2BIG, "the metrics take more than %u operations",
					      MAX_TERMS));
	if (!xpmu_append(binder->terms, binder->nr_terms))
		return fail(binder, xpmu_no_memory());
	binder->terms[count] = *term;
	return count;
}

unsigned int binder_add_missing(struct binder *binder, const char *reason)
{
	if (!reason)
		return fail(binder, -ENOMEM);
	return add_term(binder, &(struct term){ .node = { .op = OP_MISSING, .text = reason } });
}

static unsigned int add_number(struct binder *binder, double number)
{
	return add_term(binder, &(struct term){ .node = { .op = OP_NUMBER, .number = number } });
}

static unsigned int lack_cores(struct binder *binder)
{
	return binder_add_missing(binder, "missing input: " XPMU_CATALOG_SHADER_CORES);
}

static bool is_missing(const struct binder *binder, unsigned int term)
{
	return binder->terms[term].node.op == OP_MISSING;
}

/* Sets the result's power of the core count, and tells whether it has one. */
static bool combine_cores(struct term *result, const struct term *a, const struct term *b,
			  const struct term *c)
{
	enum formula_op op = result->node.op;

	if (op == OP_MULTIPLY || op == OP_DIVIDE) {
		result->cores = a->cores + (op == OP_MULTIPLY ? b->cores : -b->cores);
		return abs(result->cores) <= MAX_CORES_POWER;
	}
	if (op == OP_POWER || op == OP_RANGE)
		return !a->cores && !b->cores;
	if (op == OP_NOT || op == OP_AND || op == OP_OR)
		return true;
	if (op == OP_IF) {
		result->cores = b->cores;
		return b->cores == c->cores;
	}
	result->cores = op >= OP_LESS ? 0 : a->cores;
	return a->cores == b->cores;
}

/* Gives the one of first()'s two operands that will do, or NOT_FOUND if the run must decide. */
static unsigned int choose_first(const struct binder *binder, unsigned int a, unsigned int b)
{
	const struct term *terms = binder->terms;

	if (is_missing(binder, a) || is_missing(binder, b))
		return is_missing(binder, b) ? a : b;
	if (terms[a].cores != terms[b].cores)
		return terms[b].cores ? a : b;
	/* Counting both would waste scarce counters. */
	if (binder->unavailable)
		return terms[a].is_unavailable && !terms[b].is_unavailable ? b : a;
	return NOT_FOUND;
}

static unsigned int add_operation(struct binder *binder, struct node node)
{
	unsigned int *operands = node.operands, arity = formula_arity(node.op);
	struct term term = {};

	if (node.op == OP_FIRST && choose_first(binder, operands[0], operands[1]) != NOT_FOUND)
		return choose_first(binder, operands[0], operands[1]);
	/* Spare operands repeat the first, so that a run need not tell. */
	for (unsigned int i = 0; i < XPMU_COUNT(node.operands); i++) {
		const struct term *operand;

		operands[i] = operands[i < arity ? i : 0];
		if (is_missing(binder, operands[i]))
			return operands[i];
		operand = &binder->terms[operands[i]];
		term.is_unavailable |= operand->is_unavailable;
		if (operand->claim > term.claim) {
			term.claim = operand->claim;
			term.owner = operand->owner;
		}
	}
	term.node = node;
	if (!combine_cores(&term, &binder->terms[operands[0]], &binder->terms[operands[1]],
			   &binder->terms[operands[2]]))
		return lack_cores(binder);
	return add_term(binder, &term);
}

static unsigned int add_input(struct binder *binder, const struct device *device, size_t index,
			      enum claim claim)
{
	const char *text = arena_printf(&binder->set->arena, "%s%s%s", device->name,
					device->name[0] ? "." : "", binder->inputs[index].counter);
	const struct term term = {
		.node = { .op = OP_INPUT, .operands = { index }, .text = text },
		.owner = device,
		.claim = device->is_cpu	 ? CLAIM_CPU :
			 device->name[0] ? claim :
					   CLAIM_NAMELESS,
		.is_unavailable = binder->unavailable && binder->unavailable[index],
	};

	return text ? add_term(binder, &term) : fail(binder, -ENOMEM);
}

static unsigned int resolve(struct binder *binder, struct device *home, const char *name);

/* Turns a value that is spelled @from into one that is spelled @to. */
static unsigned int convert(struct binder *binder, struct device *device, unsigned int term,
			    const struct spelling *from, const struct spelling *to)
{
	struct node node = { .op = OP_MULTIPLY, .text = XPMU_CATALOG_SHADER_CORES };

	node.length = strlen(node.text);
	if (from->times != to->times) {
		node.operands[0] = term;
		node.operands[1] = add_number(binder, to->times / from->times);
		term = add_operation(binder, node);
	}
	if (from->per_core == to->per_core)
		return term;
	node.op = to->per_core ? OP_DIVIDE : OP_MULTIPLY;
	node.operands[0] = term;
	node.operands[1] = strcasecmp(to->name, node.text) != 0 ?
				   resolve(binder, device, node.text) :
				   NOT_FOUND;
	return node.operands[1] == NOT_FOUND ? lack_cores(binder) : add_operation(binder, node);
}

static unsigned int find_counter(struct binder *binder, struct device *device, const char *name,
				 enum claim claim)
{
	struct spelling wanted;
	const struct source *source = device_find(binder, device, name, &wanted);

	if (!source)
		return NOT_FOUND;
	return convert(binder, device, add_input(binder, device, source->input, claim),
		       &source->spelling, &wanted);
}

/* Among all tasks the clock also runs while a CPU idles. */
static unsigned int find_cpu_time(struct binder *binder, struct device *home)
{
	if (library_find(binder->library, "all_tasks", "", ""))
		return binder_add_missing(binder, "it needs a command or a process to follow");
	if (home->is_cpu || find_counter(binder, home, "task_clock", CLAIM_CPU) != NOT_FOUND)
		return find_counter(binder, home, "task_clock", CLAIM_CPU);
	for (size_t i = 0; i < binder->nr_devices; i++) {
		struct device *device = &binder->devices[i];
		unsigned int term = find_counter(binder, device, "task_clock", CLAIM_CPU);

		if (term != NOT_FOUND)
			return term;
	}
	return NOT_FOUND;
}

static unsigned int find_builtin(struct binder *binder, struct device *home, const char *name)
{
	static const struct term elapsed = {
		.node = { .op = OP_ELAPSED, .text = "missing input: elapsed" },
	};
	static const struct term cores = { .node = { .op = OP_NUMBER, .number = 1 }, .cores = 1 };

	if (!strcasecmp(name, "elapsed") && !(binder->library->options.flags & METRICS_NO_ELAPSED))
		return add_term(binder, &elapsed);
	if (!strcasecmp(name, XPMU_CATALOG_SHADER_CORES))
		return add_term(binder, &cores);
	return strcasecmp(name, "cpu_time") != 0 ? NOT_FOUND : find_cpu_time(binder, home);
}

static unsigned int compile_definition(struct binder *binder, const struct definition *definition,
				       struct device *home);

static unsigned int find_formula(struct binder *binder, struct device *device, const char *name,
				 bool with_builtins)
{
	const struct metrics_library *library = binder->library;
	const struct spelling wanted =
		library_spell(library, name, device->provider, device->model);
	const struct definition *definition =
		library_find(library, wanted.name, device->provider, device->model);
	unsigned int term = NOT_FOUND;

	if (definition)
		term = compile_definition(binder, definition, device);
	else if (with_builtins)
		term = find_builtin(binder, device, wanted.name);
	if (term == NOT_FOUND)
		return term;
	return convert(binder, device, term, &(struct spelling){ .times = 1 }, &wanted);
}

static unsigned int find_on(struct binder *binder, struct device *device, const char *name,
			    enum claim claim)
{
	unsigned int term = find_counter(binder, device, name, claim);

	return term != NOT_FOUND ? term : find_formula(binder, device, name, false);
}

/* In front of the dot is a provider that @home can see, or any device. */
static unsigned int resolve_qualified(struct binder *binder, struct device *home,
				      const struct counter_name *name)
{
	unsigned int term = NOT_FOUND;

	for (struct device **each = home->view; *each && term == NOT_FOUND; each++) {
		if (!(*each)->provider[0] || !strcasecmp((*each)->provider, name->device))
			term = find_on(binder, *each, name->counter, CLAIM_OWN_GPU);
	}
	for (size_t i = 0; i < binder->nr_devices && term == NOT_FOUND; i++) {
		struct device *device = &binder->devices[i];

		if (!strcasecmp(device->name, name->device) && !device->modifier[0])
			term = find_on(binder, device, name->counter, CLAIM_OTHER_GPU);
	}
	return term;
}

static unsigned int resolve(struct binder *binder, struct device *home, const char *name)
{
	unsigned int term = NOT_FOUND;
	struct counter_name parts;

	/* The whole name first, because vendors' names for CPU events have dots too. */
	for (struct device **each = home->view; *each && term == NOT_FOUND; each++)
		term = find_counter(binder, *each, name, CLAIM_OWN_GPU);
	for (struct device **each = home->view; *each && term == NOT_FOUND; each++)
		term = find_formula(binder, *each, name, false);
	if (term != NOT_FOUND)
		return term;
	counter_name_split(&parts, name);
	return parts.device[0] ? resolve_qualified(binder, home, &parts) :
				 find_formula(binder, home, name, true);
}

static unsigned int compile_name(struct binder *binder, struct device *home,
				 const struct formula *formula, const struct formula_step *step)
{
	unsigned int term = resolve(binder, home, step->name);

	if (term != NOT_FOUND)
		return term;
	term = binder_add_missing(binder,
				  arena_printf(&binder->arena, "missing input: %s", step->name));
	binder->terms[term].formula = formula;
	binder->terms[term].step = step;
	return term;
}

/* @value is what the name "value" stands for, or NOT_FOUND. */
static unsigned int compile_formula(struct binder *binder, const struct formula *formula,
				    struct device *home, unsigned int value)
{
	unsigned int *stack = calloc(formula->nr_steps, sizeof(*stack)), *top = stack, term = 0;

	if (!stack)
		return fail(binder, xpmu_no_memory());
	for (size_t i = 0; i < formula->nr_steps && !binder->error; i++) {
		const struct formula_step *step = &formula->steps[i];
		struct node node = { .op = step->op,
				     .text = formula->text + step->start,
				     .length = step->end - step->start };

		top -= formula_arity(step->op);
		memcpy(node.operands, top, formula_arity(step->op) * sizeof(*top));
		if (step->op == OP_NUMBER)
			term = add_number(binder, step->number);
		else if (step->op != OP_NAME)
			term = add_operation(binder, node);
		else if (value != NOT_FOUND && !strcasecmp(step->name, "value"))
			term = value;
		else
			term = compile_name(binder, home, formula, step);
		*top++ = term;
	}
	free(stack);
	return binder->error ? 0 : term;
}

static unsigned int refuse_cycle(struct binder *binder, const struct link *last)
{
	const struct link *link = last;

	xpmu_set_error("%s", last->definition->row.name);
	do {
		link = link->outer;
		xpmu_set_error("%s -> %s", link->definition->row.name, xpmu_error());
	} while (link->definition != last->definition || link->home != last->home);
	return fail(binder, xpmu_fail(-EINVAL, "the metrics form a cycle: %s", xpmu_error()));
}

static unsigned int compile_definition(struct binder *binder, const struct definition *definition,
				       struct device *home)
{
	const struct link link = { definition, home, binder->chain,
				   binder->chain ? binder->chain->depth + 1 : 1 };
	struct node range = { .op = OP_RANGE, .number = definition->max };
	char key[XPMU_TEXT_SIZE];
	struct compiled *compiled;

	if (binder->error)
		return 0;
	snprintf(key, sizeof(key), "%s %u", definition->row.name, binder->group);
	compiled = index_find(&home->compiled, key);
	if (compiled)
		return compiled->is_done ? compiled->term : refuse_cycle(binder, &link);
	if (link.depth > MAX_CHAIN)
		return fail(binder, xpmu_fail(-EINVAL, "metrics are nested more than %d deep at %s",
					      MAX_CHAIN, definition->row.name));
	compiled = index_get(&home->compiled, &binder->arena, key, sizeof(*compiled));
	if (!compiled)
		return fail(binder, -ENOMEM);

	binder->chain = &link;
	range.text = definition->row.name;
	range.operands[0] = compile_formula(binder, &definition->formula, home, NOT_FOUND);
	binder->chain = link.outer;
	compiled->term = definition->max ? add_operation(binder, range) : range.operands[0];
	compiled->is_done = true;
	return compiled->term;
}

static unsigned int require_no_cores(struct binder *binder, unsigned int term)
{
	return binder->terms[term].cores ? lack_cores(binder) : term;
}

unsigned int binder_compile(struct binder *binder, const struct definition *definition,
			    struct device *home)
{
	return require_no_cores(binder, compile_definition(binder, definition, home));
}

unsigned int binder_compile_condition(struct binder *binder, const struct formula *condition,
				      struct device *home, unsigned int value)
{
	return require_no_cores(binder, compile_formula(binder, condition, home, value));
}
