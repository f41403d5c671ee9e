// SPDX-License-Identifier: LGPL-2.1-or-later
/* The numbers are those of the SPIR-V specification, chapters 2.3 and 3. */
#include "spirv.h"

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define HEADER_BOUND 3
#define MAX_BOUND 4194303
#define MAX_ELEMENTS 32
/* As floats. A driver would fold the blending away if the alpha were 1. */
static const uint32_t channels[] = { 0x3f800000, 0, 0x3f800000, 0x3f000000 };

#define MODEL_FRAGMENT 4
#define STORAGE_OUTPUT 3
#define DECORATION_LOCATION 30
#define MODE_ORIGIN_UPPER_LEFT 7
#define MODE_EARLY_FRAGMENT_TESTS 9

enum opcode {
	OP_ENTRY_POINT = 15,
	OP_EXECUTION_MODE = 16,
	OP_TYPE_INT = 21,
	OP_TYPE_FLOAT = 22,
	OP_TYPE_VECTOR = 23,
	OP_TYPE_ARRAY = 28,
	OP_TYPE_POINTER = 32,
	OP_CONSTANT = 43,
	OP_CONSTANT_COMPOSITE = 44,
	OP_FUNCTION = 54,
	OP_FUNCTION_END = 56,
	OP_VARIABLE = 59,
	OP_STORE = 62,
	OP_DECORATE = 71,
	OP_IMAGE_SAMPLE_FIRST = 87,
	OP_IMAGE_FETCH = 95,
	OP_IMAGE_SAMPLE_LAST = 97,
	OP_LABEL = 248,
	OP_RETURN = 253,
	OP_SPARSE_SAMPLE_FIRST = 305,
	OP_SPARSE_FETCH = 313,
	OP_SPARSE_SAMPLE_LAST = 315,
	OP_EXECUTION_MODE_ID = 331,
};

#define OPCODE(instruction) ((instruction)[0] & 0xffff)
#define LENGTH(instruction) ((instruction)[0] >> 16)

/* Stops at an instruction that is empty or cut short. */
// NOLINTBEGIN(bugprone-macro-parentheses): it takes a name to declare
#define spirv_for_each(instruction, code, size)                                               \
	for (const uint32_t *instruction = (code) + HEADER_WORDS, *end = (code) + (size) / 4; \
	     instruction < end && LENGTH(instruction) &&                                      \
	     LENGTH(instruction) <= (size_t)(end - instruction);                              \
	     instruction += LENGTH(instruction))
// NOLINTEND(bugprone-macro-parentheses)

struct id {
	const uint32_t *definition;
	bool has_location;
};

struct words {
	VECTOR(uint32_t) vector;
	bool is_broken;
};

/* @stores is the body of the new function. */
struct rewrite {
	struct id *ids;
	uint32_t nr_ids, bound;
	struct words out, stores;
};

struct spirv_facts spirv_inspect(const uint32_t *code, size_t size)
{
	struct spirv_facts facts = {};

	if (size < 4 * HEADER_WORDS || code[0] != MAGIC)
		return facts;
	spirv_for_each(instruction, code, size) {
		uint32_t op = OPCODE(instruction);

		if (op == OP_ENTRY_POINT && LENGTH(instruction) > 3)
			facts.is_fragment |= instruction[1] == MODEL_FRAGMENT;
		else if (op != OP_IMAGE_FETCH && op != OP_SPARSE_FETCH)
			facts.samples |=
				(op >= OP_IMAGE_SAMPLE_FIRST && op <= OP_IMAGE_SAMPLE_LAST) ||
				(op >= OP_SPARSE_SAMPLE_FIRST && op <= OP_SPARSE_SAMPLE_LAST);
	}
	return facts;
}

static void put(struct words *words, const uint32_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t *word = vector_add(&words->vector);

		if (word)
			*word = from[i];
		else
			words->is_broken = true;
	}
}

static void emit(struct words *words, enum opcode op, const uint32_t *operands, size_t count)
{
	put(words, &(uint32_t){ (count + 1) << 16 | op }, 1);
	put(words, operands, count);
}

#define EMIT(words, op, ...) \
	emit(words, op, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }) / 4)

/* The instruction that defines @id, if it is an @op of at least @length words. */
static const uint32_t *defined(const struct rewrite *rewrite, uint32_t id, enum opcode op,
			       uint32_t length)
{
	const uint32_t *found = id < rewrite->nr_ids ? rewrite->ids[id].definition : NULL;

	return found && OPCODE(found) == op && LENGTH(found) >= length ? found : NULL;
}

/* Emits a constant of @type, for colour @channel if that is a scalar, and returns its id. */
static uint32_t magenta(struct rewrite *rewrite, uint32_t type, uint32_t channel, int depth)
{
	const uint32_t *real = defined(rewrite, type, OP_TYPE_FLOAT, 3);
	const uint32_t *scalar = real ?: defined(rewrite, type, OP_TYPE_INT, 3);
	const uint32_t *vector = defined(rewrite, type, OP_TYPE_VECTOR, 4);
	const uint32_t *array = defined(rewrite, type, OP_TYPE_ARRAY, 4);
	const uint32_t *length = array ? defined(rewrite, array[3], OP_CONSTANT, 4) : NULL;
	uint32_t count = vector ? vector[3] : length ? length[3] : 0;
	uint32_t operands[2 + MAX_ELEMENTS] = { type, rewrite->bound++ };

	if (scalar && scalar[2] == 32) {
		EMIT(&rewrite->out, OP_CONSTANT, type, operands[1],
		     real ? channels[channel % 4] : !!channels[channel % 4]);
	} else if (count && count <= MAX_ELEMENTS && depth < 3) {
		for (uint32_t i = 0; i < count; i++)
			operands[2 + i] = magenta(rewrite, (vector ?: array)[2], i, depth + 1);
		emit(&rewrite->out, OP_CONSTANT_COMPOSITE, operands, 2 + count);
	} else {
		rewrite->out.is_broken = true;
	}
	return operands[1];
}

static void store_outputs(struct rewrite *rewrite, const uint32_t *entry, size_t name_length)
{
	for (size_t i = 3 + name_length / 4 + 1; i < LENGTH(entry); i++) {
		const uint32_t *variable = defined(rewrite, entry[i], OP_VARIABLE, 4);
		const uint32_t *pointer;
		uint32_t colour;

		if (!variable || variable[3] != STORAGE_OUTPUT ||
		    !rewrite->ids[entry[i]].has_location)
			continue;
		pointer = defined(rewrite, variable[1], OP_TYPE_POINTER, 4);
		colour = magenta(rewrite, pointer ? pointer[3] : 0, 0, 0);
		EMIT(&rewrite->stores, OP_STORE, entry[i], colour);
	}
}

/* Notes the definitions that matter here, and returns the entry point. */
static const uint32_t *survey(struct rewrite *rewrite, const uint32_t *code, size_t size,
			      const char *name)
{
	const uint32_t *entry = NULL;

	spirv_for_each(instruction, code, size) {
		uint32_t op = OPCODE(instruction), id;

		if (LENGTH(instruction) < 3)
			continue;
		id = instruction[op == OP_DECORATE || op <= OP_TYPE_POINTER ? 1 : 2];
		if (op == OP_ENTRY_POINT) {
			if (instruction[1] == MODEL_FRAGMENT &&
			    strlen(name) < 4 * (LENGTH(instruction) - 3) &&
			    !strcmp((const char *)&instruction[3], name))
				entry = instruction;
		} else if (id >= rewrite->nr_ids) {
			continue;
		} else if (op == OP_DECORATE) {
			rewrite->ids[id].has_location |= instruction[2] == DECORATION_LOCATION;
		} else if ((op >= OP_TYPE_INT && op <= OP_TYPE_POINTER) || op == OP_CONSTANT ||
			   op == OP_VARIABLE || op == OP_FUNCTION) {
			rewrite->ids[id].definition = instruction;
		}
	}
	return entry;
}

/* The old function stays, since names and decorations refer to its ids, but nothing calls it. */
static void write_module(struct rewrite *rewrite, const uint32_t *code, size_t size,
			 const uint32_t *entry, const char *name)
{
	const uint32_t *old = defined(rewrite, entry[2], OP_FUNCTION, 5);
	uint32_t function = rewrite->bound++, label = rewrite->bound++;
	struct words *out = &rewrite->out;
	bool has_constants = false;

	if (!old) {
		out->is_broken = true;
		return;
	}
	put(out, code, HEADER_WORDS);
	spirv_for_each(instruction, code, size) {
		uint32_t op = OPCODE(instruction);

		if (op == OP_FUNCTION && !has_constants) {
			store_outputs(rewrite, entry, strlen(name));
			has_constants = true;
		}
		if (instruction == entry) {
			put(out, instruction, 2);
			put(out, &function, 1);
			put(out, instruction + 3, LENGTH(instruction) - 3);
		} else if ((op != OP_EXECUTION_MODE && op != OP_EXECUTION_MODE_ID) ||
			   LENGTH(instruction) < 3 || instruction[1] != entry[2]) {
			put(out, instruction, LENGTH(instruction));
		} else if (instruction[2] == MODE_ORIGIN_UPPER_LEFT ||
			   instruction[2] == MODE_EARLY_FRAGMENT_TESTS) {
			EMIT(out, OP_EXECUTION_MODE, function, instruction[2]);
		}
	}
	EMIT(out, OP_FUNCTION, old[1], function, 0, old[4]);
	EMIT(out, OP_LABEL, label);
	put(out, rewrite->stores.vector.items, rewrite->stores.vector.count);
	emit(out, OP_RETURN, NULL, 0);
	emit(out, OP_FUNCTION_END, NULL, 0);
}

const uint32_t *spirv_simplify(struct arena *arena, const uint32_t *code, size_t *size,
			       const char *name)
{
	struct rewrite rewrite = { .nr_ids = code[HEADER_BOUND], .bound = code[HEADER_BOUND] };
	const uint32_t *entry = NULL;
	uint32_t *simple = NULL;

	if (rewrite.nr_ids <= MAX_BOUND)
		rewrite.ids = calloc(rewrite.nr_ids, sizeof(*rewrite.ids));
	if (rewrite.ids)
		entry = survey(&rewrite, code, *size, name);
	if (entry)
		write_module(&rewrite, code, *size, entry, name);
	if (entry && !rewrite.out.is_broken && !rewrite.stores.is_broken) {
		*size = 4 * (size_t)rewrite.out.vector.count;
		simple = arena_copy(arena, rewrite.out.vector.items, *size);
	}
	if (simple)
		simple[HEADER_BOUND] = rewrite.bound;
	free(rewrite.ids);
	free(rewrite.out.vector.items);
	free(rewrite.stores.vector.items);
	return simple;
}
