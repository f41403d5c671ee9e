// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds a set: its metrics, the inputs of each, and a program of only the terms that they need. */
#include <math.h>
#include <stdlib.h>

#include "binder.h"
#include "driver/model/env.h"
#include "userspace/lib/array.h"
#include "userspace/lib/error.h"

/* The parts of a set's program, in order. */
enum part {
	PART_NONE,
	PART_CONSTANT,
	PART_VALUE,
	PART_ADVICE
};

struct taken {
	const char *name;
};

static void compile_advice(struct binder *binder, struct metric *metric, struct device *home)
{
	const struct definition *definition = metric->definition;

	for (unsigned int i = 0; i < definition->row.advice_count; i++)
		metric->conditions[i] = binder_compile_condition(binder, &definition->conditions[i],
								 home, metric->root);
}

static void visit(struct binder *binder, unsigned int term, unsigned int *queue, size_t *length)
{
	if (binder->terms[term].mark != binder->mark) {
		binder->terms[term].mark = binder->mark;
		queue[(*length)++] = term;
	}
}

static int compare_indices(const void *left, const void *right)
{
	const size_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int list_inputs(struct binder *binder, struct metric *metric)
{
	unsigned int *queue = reallocarray(NULL, binder->nr_terms, sizeof(*queue));
	size_t length = 0, count = 0, *inputs;

	if (!queue)
		return xpmu_no_memory();
	binder->mark++;
	visit(binder, metric->root, queue, &length);
	for (unsigned int i = 0; i < metric->definition->row.advice_count; i++)
		visit(binder, metric->conditions[i], queue, &length);
	for (size_t i = 0; i < length; i++) {
		const struct node *node = &binder->terms[queue[i]].node;

		for (unsigned int j = 0; j < formula_arity(node->op); j++)
			visit(binder, node->operands[j], queue, &length);
		/* The front of the queue is done with. */
		if (node->op == OP_INPUT)
			queue[count++] = node->operands[0];
	}
	inputs = arena_array(&binder->set->arena, count, sizeof(*inputs));
	for (size_t i = 0; inputs && i < count; i++)
		inputs[i] = queue[i];
	free(queue);
	if (!inputs)
		return -ENOMEM;

	qsort(inputs, count, sizeof(*inputs), compare_indices);
	length = 0;
	for (size_t i = 0; i < count; i++) {
		if (!length || inputs[i] != inputs[length - 1])
			inputs[length++] = inputs[i];
		metric->public.simulated |= binder->inputs[inputs[i]].simulated;
	}
	metric->public.inputs = inputs;
	metric->public.nr_inputs = length;
	return 0;
}

static bool is_same_counter(const struct metrics_input *a, const struct metrics_input *b)
{
	return !strcmp(a->counter, b->counter) && !strcmp(a->device ?: "", b->device ?: "");
}

/* How many of the metric's inputs have a copy in @group. */
static size_t count_in_group(const struct binder *binder, const struct metrics_metric *metric,
			     unsigned int group)
{
	size_t count = 0;

	for (size_t i = 0; i < binder->nr_inputs; i++) {
		for (size_t j = 0; binder->inputs[i].group == group && j < metric->nr_inputs; j++)
			count += is_same_counter(&binder->inputs[i],
						 &binder->inputs[metric->inputs[j]]);
	}
	return count;
}

/* The group that has the most of the metric's inputs, or 0. */
static unsigned int find_group(const struct binder *binder, const struct metrics_metric *metric)
{
	unsigned int best = 0, last = 0;
	size_t most = 1;

	for (size_t i = 0; i < binder->nr_inputs; i++) {
		unsigned int group = binder->inputs[i].group;
		size_t count = group && group != last ? count_in_group(binder, metric, group) : 0;

		last = group;
		if (count > most) {
			most = count;
			best = group;
		}
	}
	return best;
}

static int fill_metric(struct binder *binder, struct metric *metric, struct device *home)
{
	int error;

	compile_advice(binder, metric, home);
	error = binder->error ?: list_inputs(binder, metric);
	binder->group = error ? 0 : find_group(binder, &metric->public);
	if (!binder->group)
		return error;
	metric->root = binder_compile(binder, metric->definition, home);
	compile_advice(binder, metric, home);
	binder->group = 0;
	return binder->error ?: list_inputs(binder, metric);
}

static int add_metric(struct binder *binder, const struct definition *definition,
		      struct device *home, unsigned int root)
{
	const struct device *owner = binder->terms[root].owner;
	struct metrics_set *set = binder->set;
	const char *device = arena_printf(&set->arena, "%s", owner ? owner->name : "");
	const char *gpu = arena_printf(&set->arena, "%s", owner ? owner->gpu : "");
	const char *name = arena_printf(&set->arena, "%s%s%s", owner ? owner->name : "",
					owner && owner->name[0] ? "." : "", definition->row.name);
	struct metric *metric;

	if (set->arena.failed)
		return -ENOMEM;
	if (index_find(&binder->names, name))
		return 0;
	if (!index_get(&binder->names, &binder->arena, name, sizeof(struct taken)))
		return -ENOMEM;
	metric = xpmu_append(set->metrics, set->count);
	if (!metric)
		return xpmu_no_memory();
	*metric = (struct metric){
		.public = { .name = name, .device = device, .gpu = gpu, .info = &definition->info },
		.definition = definition,
		.root = root,
	};
	metric->public.unavailable = binder->terms[root].is_unavailable;
	return fill_metric(binder, metric, home);
}

void binder_add_metric(struct binder *binder, const struct definition *definition,
		       struct device *home, unsigned int root)
{
	binder->nr_taken++;
	if (!binder->error)
		binder->error = add_metric(binder, definition, home, root);
}

static void need(struct term *term, enum part part)
{
	if (term->node.op == OP_NUMBER || term->node.op == OP_MISSING)
		part = PART_CONSTANT;
	/* Inputs are at hand only while the values are worked out. */
	else if (!formula_arity(term->node.op))
		part = PART_VALUE;
	if (!term->mark || part < term->mark)
		term->mark = part;
}

/* Leaves each term's part in its mark, and returns how many have one. */
static unsigned int mark_parts(struct binder *binder)
{
	const struct metrics_set *set = binder->set;
	struct term *terms = binder->terms;
	unsigned int count = 0;

	for (unsigned int i = 0; i < binder->nr_terms; i++)
		terms[i].mark = PART_NONE;
	for (const struct metric *each = set->metrics; each < set->metrics + set->count; each++) {
		need(&terms[each->root], PART_VALUE);
		for (unsigned int i = 0; i < each->definition->row.advice_count; i++)
			need(&terms[each->conditions[i]], PART_ADVICE);
	}
	for (unsigned int i = binder->nr_terms; i--;) {
		for (unsigned int j = 0; terms[i].mark && j < formula_arity(terms[i].node.op); j++)
			need(&terms[terms[i].node.operands[j]], terms[i].mark);
		count += !!terms[i].mark;
	}
	return count;
}

static void append_part(struct binder *binder, enum part part, unsigned int *places)
{
	struct metrics_set *set = binder->set;

	for (unsigned int i = 0; i < binder->nr_terms; i++) {
		struct result result = { .value = NAN, .status = XPMU_STATUS_NOT_COUNTED };
		struct node node = binder->terms[i].node;

		if (binder->terms[i].mark != part)
			continue;
		for (size_t j = 0; formula_arity(node.op) && j < XPMU_COUNT(node.operands); j++)
			node.operands[j] = places[node.operands[j]];
		if (node.op == OP_MISSING)
			node.text = arena_printf(&set->arena, "%s", node.text);
		if (node.op == OP_NUMBER)
			result = (struct result){ .value = node.number, .counted = 1 };
		places[i] = set->nr_nodes++;
		result.cause = places[i];
		set->nodes[places[i]] = node;
		set->results[places[i]] = result;
	}
}

static int lay_out(struct binder *binder)
{
	unsigned int *places = arena_array(&binder->arena, binder->nr_terms, sizeof(*places));
	struct metrics_set *set = binder->set;
	unsigned int count = mark_parts(binder);

	set->nodes = arena_array(&set->arena, count, sizeof(*set->nodes));
	set->results = arena_array(&set->arena, count, sizeof(*set->results));
	set->values = arena_array(&set->arena, set->count, sizeof(*set->values));
	if (!places || set->arena.failed)
		return -ENOMEM;
	append_part(binder, PART_CONSTANT, places);
	set->first_variable = set->nr_nodes;
	append_part(binder, PART_VALUE, places);
	set->first_advice = set->nr_nodes;
	append_part(binder, PART_ADVICE, places);
	for (struct metric *each = set->metrics; each < set->metrics + set->count; each++) {
		each->root = places[each->root];
		for (unsigned int i = 0; i < each->definition->row.advice_count; i++)
			each->conditions[i] = places[each->conditions[i]];
	}
	return set->arena.failed ? -ENOMEM : 0;
}

int binder_run(struct binder *binder, const char *const *requests, size_t nr_requests)
{
	int error;

	binder->set = calloc(1, sizeof(*binder->set));
	if (!binder->set)
		return xpmu_no_memory();
	binder->set->library = binder->library;
	binder_add_missing(binder, "");
	error = binder->error ?: binder_add_devices(binder);
	error = error ?: binder_add_requests(binder, requests, nr_requests);
	error = error ?: lay_out(binder);

	for (size_t i = 0; i < binder->nr_devices; i++) {
		index_free(&binder->devices[i].counters);
		index_free(&binder->devices[i].compiled);
	}
	index_free(&binder->names);
	arena_free(&binder->arena);
	free(binder->terms);
	return error;
}

int metrics_bind(struct metrics_library *library, const struct metrics_input *inputs,
		 size_t nr_inputs, const char *const *requests, size_t nr_requests,
		 struct metrics_set **set)
{
	struct binder binder = { .library = library, .inputs = inputs, .nr_inputs = nr_inputs };
	int error = binder_run(&binder, requests, nr_requests);

	if (error)
		metrics_set_free(binder.set);
	else
		*set = binder.set;
	return error;
}
