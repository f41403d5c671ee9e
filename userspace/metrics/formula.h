/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syntax of formulas. A parsed one is a list of steps in postfix order. */
#ifndef XPMU_METRICS_FORMULA_H
#define XPMU_METRICS_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

#define FORMULA_MAX_LENGTH 4096
#define FORMULA_MAX_NESTING 64
#define FORMULA_MAX_NAME 255

/* In the order of how many operands they take. Those with a comment exist only once bound. */
enum formula_op {
	OP_NUMBER,
	OP_NAME,
	OP_MISSING, /* a name that nothing has */
	OP_INPUT, /* a counter */
	OP_ELAPSED, /* the interval's length */

	OP_NEGATE,
	OP_NOT,
	OP_ABS,
	OP_ESTIMATE,
	OP_RANGE, /* a definition's max */

	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_POWER,
	OP_MIN,
	OP_MAX,
	OP_FIRST,
	OP_LESS,
	OP_AT_MOST,
	OP_MORE,
	OP_AT_LEAST,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_AND,
	OP_OR,

	OP_IF,
};

static inline unsigned int formula_arity(enum formula_op op)
{
	return (op >= OP_NEGATE) + (op >= OP_ADD) + (op >= OP_IF);
}

/**
 * struct formula_step - pushes a value, or replaces its operands with their result
 * @op: what it does.
 * @start: where in the text it is, or for an operator its last operand.
 * @end: where that ends.
 * @number: of %OP_NUMBER.
 * @name: of %OP_NAME, without a dollar sign or quotes; else NULL.
 */
struct formula_step {
	enum formula_op op;
	unsigned short start;
	unsigned short end;
	double number;
	char *name;
};

/* @text has blanks for line ends and tabs, and none at its end. */
struct formula {
	char *text;
	struct formula_step *steps;
	size_t nr_steps;
};

static inline bool formula_is_condition(const struct formula *formula)
{
	enum formula_op last = formula->steps[formula->nr_steps - 1].op;

	return last == OP_NOT || (last >= OP_LESS && last <= OP_OR);
}

/* Call formula_free() even after a failure. */
int formula_parse(struct formula *formula, const char *text);
void formula_free(struct formula *formula);

/* Fails with @problem, the column of @offset, and the text with a caret under it. */
int formula_fail(int error, const struct formula *formula, size_t offset, const char *problem);

/* The length of the plain name at @text: a letter or underscore, then those or digits. */
size_t formula_name_length(const char *text);

#endif
