// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a set's program, and explains and judges the results. */
#include <math.h>
#include <stdlib.h>

#include "set.h"
#include "userspace/lib/error.h"

/* Counters are not read at the same instant, so a share can overshoot by this much of its range. */
#define RANGE_SLACK 0.05

static inline bool is_worse(const struct result *a, const struct result *b)
{
	if (isnan(a->value) || isnan(b->value))
		return !isnan(b->value);
	if (a->status != b->status)
		return a->status > b->status;
	return a->is_doubtful != b->is_doubtful ? a->is_doubtful : a->counted < b->counted;
}

/* All of a result but its value. */
static inline struct result merge(const struct result *a, const struct result *b)
{
	return (struct result){
		.value = NAN,
		.counted = a->counted < b->counted ? a->counted : b->counted,
		.cause = is_worse(b, a) ? b->cause : a->cause,
		.status = a->status > b->status ? a->status : b->status,
		.is_doubtful = a->is_doubtful | b->is_doubtful,
	};
}

static inline double calculate(enum formula_op op, double a, double b)
{
	switch (op) {
	case OP_NEGATE:
		return -a;
	case OP_NOT:
		return a == 0;
	case OP_ABS:
		return fabs(a);
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return a / b;
	case OP_POWER:
		return b == 2 ? a * a : pow(a, b);
	case OP_MIN:
		return a < b ? a : b;
	case OP_MAX:
		return a > b ? a : b;
	case OP_LESS:
		return a < b;
	case OP_AT_MOST:
		return a <= b;
	case OP_MORE:
		return a > b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_EQUAL:
		return a == b;
	case OP_UNEQUAL:
		return a != b;
	case OP_AND:
		return a != 0 && b != 0;
	default:
		return a != 0 || b != 0;
	}
}

static struct result doubt(struct result result, unsigned int cause)
{
	if (!isnan(result.value) && result.status <= XPMU_STATUS_ESTIMATED) {
		result.status = XPMU_STATUS_ESTIMATED;
		result.is_doubtful = true;
		result.cause = cause;
	}
	return result;
}

static struct result keep_in_range(struct result result, double max, unsigned int index)
{
	if (!(result.value >= -RANGE_SLACK * max && result.value <= (1 + RANGE_SLACK) * max))
		return doubt(result, index);
	result.value = result.value < 0 ? 0 : result.value > max ? max : result.value;
	return result;
}

/* Not for want of arithmetic: a division by zero is no reason to change to another formula. */
static bool lacks_input(const struct metrics_set *set, const struct result *result)
{
	return isnan(result->value) && !formula_arity(set->nodes[result->cause].op);
}

static inline struct result operate(const struct metrics_set *set, unsigned int index)
{
	const struct node *node = &set->nodes[index];
	const struct result *a = &set->results[node->operands[0]];
	const struct result *b = &set->results[node->operands[1]];
	struct result result;

	switch (node->op) {
	case OP_ESTIMATE:
		return doubt(*a, index);
	case OP_RANGE:
		return keep_in_range(*a, node->number, index);
	case OP_FIRST:
		return lacks_input(set, a) && !lacks_input(set, b) ? *b : *a;
	case OP_IF:
		if (isnan(a->value))
			return *a;
		b = a->value != 0 ? b : &set->results[node->operands[2]];
		result = merge(a, b);
		result.value = b->value;
		return result;
	default:
		result = merge(a, b);
		if (isnan(a->value) || isnan(b->value))
			return result;
		result.value = calculate(node->op, a->value, b->value);
		if (!isfinite(result.value)) {
			result.value = NAN;
			result.cause = index;
		}
		return result;
	}
}

static inline struct result take_input(const struct xpmu_value *input, unsigned int index)
{
	struct result result = { input->value, input->counted, index, input->status, false };

	if (!isfinite(result.value)) {
		result.value = NAN;
		if (result.status < XPMU_STATUS_ASLEEP)
			result.status = XPMU_STATUS_NOT_COUNTED;
	}
	return result;
}

static void run(struct metrics_set *set, unsigned int from, unsigned int to,
		const struct xpmu_value *inputs, double elapsed_s)
{
	const struct xpmu_value elapsed = { .value = elapsed_s, .counted = 1 };

	for (unsigned int i = from; i < to; i++) {
		const struct node *node = &set->nodes[i];

		if (formula_arity(node->op))
			set->results[i] = operate(set, i);
		else
			set->results[i] = take_input(node->op == OP_INPUT ?
							     &inputs[node->operands[0]] :
							     &elapsed,
						     i);
	}
}

const struct xpmu_value *metrics_evaluate(struct metrics_set *set, const struct xpmu_value *inputs,
					  double elapsed_s)
{
	run(set, set->first_variable, set->first_advice, inputs, elapsed_s);
	set->is_judged = false;
	for (size_t i = 0; i < set->count; i++) {
		const struct result *result = &set->results[set->metrics[i].root];

		/* Adding zero turns -0 into 0. */
		set->values[i] = (struct xpmu_value){ .value = result->value + 0.0,
						      .counted = result->counted,
						      .status = result->status };
	}
	return set->values;
}

const char *metrics_status_name(const struct xpmu_value *result)
{
	return isnan(result->value) && result->status < XPMU_STATUS_ASLEEP ?
		       "n/a" :
		       xpmu_status_name(result->status);
}

static void explain_input(const struct node *node, const struct result *input, char *reason)
{
	if (input->status == XPMU_STATUS_ESTIMATED && input->counted < 1)
		xpmu_set_reason(reason, "%s was counted %.3g%% of the time", node->text,
				floor(1000 * input->counted) / 10);
	else
		xpmu_set_reason(reason, "%s is %s", node->text, xpmu_status_name(input->status));
}

const char *metrics_reason(const struct metrics_set *set, size_t index, char reason[XPMU_TEXT_SIZE])
{
	const struct result *result = &set->results[set->metrics[index].root];
	const struct node *node = &set->nodes[result->cause];

	if (!isnan(result->value) && result->status == XPMU_STATUS_EXACT)
		reason[0] = '\0';
	else if (node->op == OP_INPUT)
		explain_input(node, &set->results[result->cause], reason);
	else if (node->op == OP_MISSING || node->op == OP_ELAPSED)
		xpmu_set_reason(reason, "%s", node->text);
	else if (node->op == OP_ESTIMATE)
		xpmu_set_reason(reason, "it rests on %.*s", node->length, node->text);
	else if (node->op == OP_RANGE)
		xpmu_set_reason(reason, "%s is outside 0 to %g, so its inputs disagree", node->text,
				node->number);
	else if (node->op == OP_DIVIDE && set->results[node->operands[1]].value == 0)
		xpmu_set_reason(reason, "division by zero: %.*s is 0", node->length, node->text);
	else
		xpmu_set_reason(reason, "the result is not a finite real number");
	return reason;
}

static bool is_trustworthy(const struct result *result, const struct definition *definition)
{
	if (isnan(result->value) || result->is_doubtful)
		return false;
	return result->status == XPMU_STATUS_EXACT || (result->status == XPMU_STATUS_ESTIMATED &&
						       result->counted >= definition->min_counted);
}

struct metrics_finding metrics_judge(struct metrics_set *set, size_t index)
{
	const struct metric *metric = &set->metrics[index];
	const struct definition *definition = metric->definition;
	const struct metrics_finding silence = { METRICS_SILENT, "" };

	if (!is_trustworthy(&set->results[metric->root], definition))
		return silence;
	/* The third part reads no inputs. */
	for (unsigned int i = set->first_advice; !set->is_judged && i < set->nr_nodes; i++)
		set->results[i] = operate(set, i);
	set->is_judged = true;

	for (unsigned int i = 0; i < definition->row.advice_count; i++) {
		const struct result *condition = &set->results[metric->conditions[i]];
		const struct rule_row *rule = &definition->row.advice[i];

		/* A later rule counts on this one being false. */
		if (!is_trustworthy(condition, definition))
			break;
		if (condition->value != 0)
			return rule->level ? (struct metrics_finding){ rule->level, rule->say } :
					     silence;
	}
	return silence;
}

size_t metrics_count(const struct metrics_set *set)
{
	return set->count;
}

const struct metrics_metric *metrics_get(const struct metrics_set *set, size_t index)
{
	return index < set->count ? &set->metrics[index].public : NULL;
}

void metrics_set_free(struct metrics_set *set)
{
	if (!set)
		return;
	arena_free(&set->arena);
	free(set->metrics);
	free(set);
}
