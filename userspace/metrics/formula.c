// SPDX-License-Identifier: GPL-2.0-or-later
/* A recursive-descent parser. Each function reads what its name says, and the blanks after it. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "formula.h"
#include "userspace/lib/error.h"

/* How much of a formula a message shows on each side of the fault. */
#define SHOWN_BYTES 60

enum precedence {
	BINDS_OR,
	BINDS_AND,
	BINDS_COMPARISON,
	BINDS_SUM,
	BINDS_PRODUCT,
	BINDS_UNARY
};

/* A symbol comes before those that it starts with. */
static const struct infix {
	const char *symbol;
	enum precedence precedence;
	enum formula_op op;
} infixes[] = {
	{ "||", BINDS_OR, OP_OR },
	{ "&&", BINDS_AND, OP_AND },
	{ "<=", BINDS_COMPARISON, OP_AT_MOST },
	{ ">=", BINDS_COMPARISON, OP_AT_LEAST },
	{ "==", BINDS_COMPARISON, OP_EQUAL },
	{ "!=", BINDS_COMPARISON, OP_UNEQUAL },
	{ "<", BINDS_COMPARISON, OP_LESS },
	{ ">", BINDS_COMPARISON, OP_MORE },
	{ "+", BINDS_SUM, OP_ADD },
	{ "-", BINDS_SUM, OP_SUBTRACT },
	{ "*", BINDS_PRODUCT, OP_MULTIPLY },
	{ "/", BINDS_PRODUCT, OP_DIVIDE },
};

/* One with two operands takes any number of arguments, and folds them from the left. */
static const struct function {
	const char *name;
	enum formula_op op;
} functions[] = {
	{ "min", OP_MIN }, { "max", OP_MAX }, { "first", OP_FIRST },
	{ "abs", OP_ABS }, { "if", OP_IF },   { "estimate", OP_ESTIMATE },
};

struct parser {
	struct formula *formula;
	const char *at;
	unsigned int depth;
};

static bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

static int count_characters(const char *from, const char *to)
{
	int count = 0;

	for (; from < to; from++)
		count += !continues_character(*from);
	return count;
}

int formula_fail(int error, const struct formula *formula, size_t offset, const char *problem)
{
	const char *text = formula->text, *at = text + offset;
	const char *from = offset > SHOWN_BYTES ? at - SHOWN_BYTES : text;
	const char *to = at + strnlen(at, SHOWN_BYTES);

	while (from < at && continues_character(*from))
		from++;
	while (to > at && continues_character(*to))
		to--;
	return xpmu_fail(error, "column %d: %s\n%s%.*s%s\n   %*s^", count_characters(text, at) + 1,
			 problem, from > text ? "..." : "   ", (int)(to - from), from,
			 *to ? "..." : "", count_characters(from, at), "");
}

static int fail_at(const struct parser *parser, const char *at, const char *problem)
{
	return formula_fail(-EINVAL, parser->formula, at - parser->formula->text, problem);
}

static void advance(struct parser *parser, const char *to)
{
	parser->at = to + strspn(to, " ");
}

static bool take(struct parser *parser, const char *symbol)
{
	if (strncmp(parser->at, symbol, strlen(symbol)) != 0)
		return false;
	advance(parser, parser->at + strlen(symbol));
	return true;
}

/* The step covers what has been read since @start. No formula has more steps than bytes. */
static struct formula_step *add_step(struct parser *parser, enum formula_op op, const char *start)
{
	struct formula *formula = parser->formula;
	struct formula_step *step = &formula->steps[formula->nr_steps++];
	const char *end = parser->at;

	while (end > start && end[-1] == ' ')
		end--;
	*step = (struct formula_step){ .op = op,
				       .start = start - formula->text,
				       .end = end - formula->text };
	return step;
}

size_t formula_name_length(const char *text)
{
	size_t length = 0;

	if (isdigit((unsigned char)*text))
		return 0;
	while (isascii(text[length]) && (isalnum(text[length]) || text[length] == '_'))
		length++;
	return length;
}

static int parse_binary(struct parser *parser, enum precedence precedence);

static int parse_closing(struct parser *parser, const char *problem)
{
	if (take(parser, ")"))
		return 0;
	return fail_at(parser, parser->at, *parser->at ? problem : "a ')' is missing");
}

static int parse_number(struct parser *parser)
{
	const char *start = parser->at;
	char *end;
	double number = strtod(start, &end);

	if (!isfinite(number))
		return fail_at(parser, start, "the number is too large");
	advance(parser, end);
	add_step(parser, OP_NUMBER, start)->number = number;
	return 0;
}

static const struct function *find_function(const char *name, size_t length)
{
	for (size_t i = 0; i < XPMU_COUNT(functions); i++) {
		if (!strncasecmp(functions[i].name, name, length) && !functions[i].name[length])
			return &functions[i];
	}
	return NULL;
}

static int parse_arguments(struct parser *parser, const char *name, size_t length)
{
	const struct function *function = find_function(name, length);
	unsigned int arity, count = 0;
	int error;

	if (!function)
		return fail_at(parser, name,
			       "the functions are min, max, abs, if, first and estimate");
	arity = formula_arity(function->op);
	do {
		error = parse_binary(parser, BINDS_OR);
		if (error)
			return error;
		if (count++ && arity == 2)
			add_step(parser, function->op, name);
	} while (take(parser, ","));
	error = parse_closing(parser, "expected an operator, ',' or ')'");
	if (error || arity == 2)
		return error;
	if (count != arity)
		return fail_at(parser, name,
			       arity == 1 ? "this takes one argument" :
					    "this takes three arguments");
	add_step(parser, function->op, name);
	return 0;
}

static int add_name(struct parser *parser, const char *start, const char *name, size_t length)
{
	struct formula_step *step;

	if (!length || length > FORMULA_MAX_NAME)
		return fail_at(parser, start, "expected a name of 1 to 255 characters");
	step = add_step(parser, OP_NAME, start);
	step->name = strndup(name, length);
	return step->name ? 0 : xpmu_no_memory();
}

static int parse_quoted_name(struct parser *parser)
{
	const char *start = parser->at, *name = start + (*start == '$' ? 2 : 1);
	const char *end = strchr(name, *start == '$' ? '}' : '"');

	if (!end)
		return fail_at(parser, start, "the name has no end");
	advance(parser, end + 1);
	return add_name(parser, start, name, end - name);
}

/* Such as $MaliGPUCyclesGPUActive, drm_0.jobs or cycles:u. */
static int parse_name_or_call(struct parser *parser)
{
	const char *start = parser->at, *name = start + (*start == '$');
	const char *end = name + formula_name_length(name);

	while (end > name && (*end == '.' || *end == ':') && formula_name_length(end + 1))
		end += 1 + formula_name_length(end + 1);
	advance(parser, end);
	if (take(parser, "("))
		return parse_arguments(parser, name, end - name);
	return add_name(parser, start, name, end - name);
}

static int parse_value(struct parser *parser)
{
	const char *at = parser->at;

	if (isdigit((unsigned char)at[at[0] == '.']))
		return parse_number(parser);
	if (at[0] == '"' || (at[0] == '$' && at[1] == '{'))
		return parse_quoted_name(parser);
	if (at[0] == '$' || formula_name_length(at))
		return parse_name_or_call(parser);
	if (take(parser, "("))
		return parse_binary(parser, BINDS_OR) ?:
			       parse_closing(parser, "expected an operator or ')'");
	return fail_at(parser, at, "expected a number, a name or '('");
}

static int parse_unary(struct parser *parser);

static int parse_operand_of(struct parser *parser, enum formula_op op)
{
	const char *start = parser->at;
	int error = parse_unary(parser);

	if (!error)
		add_step(parser, op, start);
	return error;
}

/* As in mathematics, -2^2 is -4 and 2^3^2 is 512. */
static int parse_power(struct parser *parser)
{
	int error = parse_value(parser);

	if (!error && (take(parser, "^") || take(parser, "**")))
		return parse_operand_of(parser, OP_POWER);
	return error;
}

/* All recursion passes through here. */
static int parse_unary(struct parser *parser)
{
	int error;

	if (parser->depth > FORMULA_MAX_NESTING)
		return fail_at(parser, parser->at, "the formula is nested more than 64 deep");
	parser->depth++;
	if (take(parser, "-"))
		error = parse_operand_of(parser, OP_NEGATE);
	else if (take(parser, "!"))
		error = parse_operand_of(parser, OP_NOT);
	else
		error = take(parser, "+") ? parse_unary(parser) : parse_power(parser);
	parser->depth--;
	return error;
}

static const struct infix *take_infix(struct parser *parser, enum precedence precedence)
{
	for (size_t i = 0; i < XPMU_COUNT(infixes); i++) {
		if (infixes[i].precedence == precedence && take(parser, infixes[i].symbol))
			return &infixes[i];
	}
	return NULL;
}

static int parse_binary(struct parser *parser, enum precedence precedence)
{
	int error;

	if (precedence == BINDS_UNARY)
		return parse_unary(parser);
	error = parse_binary(parser, precedence + 1);
	for (unsigned int count = 0; !error; count++) {
		const char *symbol = parser->at, *operand;
		const struct infix *infix = take_infix(parser, precedence);

		if (!infix)
			break;
		if (count && precedence == BINDS_COMPARISON)
			return fail_at(parser, symbol, "join two comparisons with &&");
		operand = parser->at;
		error = parse_binary(parser, precedence + 1);
		if (!error)
			add_step(parser, infix->op, operand);
	}
	return error;
}

static int parse_all(struct parser *parser)
{
	char *text = parser->formula->text;
	int error;

	/* Messages show the text, and must not send control characters to a terminal. */
	for (char *c = text; *c; c++) {
		if (isascii(*c) && iscntrl(*c))
			*c = isspace(*c) ? ' ' : '?';
	}
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
	advance(parser, text);
	error = parse_binary(parser, BINDS_OR);
	if (error || !*parser->at)
		return error;
	return fail_at(parser, parser->at,
		       *parser->at == ')' ? "this ')' has no '('" : "expected an operator");
}

int formula_parse(struct formula *formula, const char *text)
{
	size_t length = strnlen(text, FORMULA_MAX_LENGTH + 1);
	struct parser parser = { .formula = formula };

	*formula = (struct formula){};
	if (length > FORMULA_MAX_LENGTH)
		return xpmu_fail(-EINVAL, "the formula is longer than %d bytes; name a part of it",
				 FORMULA_MAX_LENGTH);
	formula->text = strdup(text);
	formula->steps = reallocarray(NULL, length + 1, sizeof(*formula->steps));
	return formula->text && formula->steps ? parse_all(&parser) : xpmu_no_memory();
}

void formula_free(struct formula *formula)
{
	for (size_t i = 0; i < formula->nr_steps; i++)
		free(formula->steps[i].name);
	free(formula->steps);
	free(formula->text);
}
