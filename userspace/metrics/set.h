/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The insides of a set: one program for all its metrics, with each shared part in it once. */
#ifndef XPMU_METRICS_SET_H
#define XPMU_METRICS_SET_H

#include "library.h"

/**
 * struct node - one operation; its operands come before it
 * @op: what it does.
 * @operands: indices of nodes. That of an input for %OP_INPUT.
 * @number: of %OP_NUMBER and %OP_RANGE.
 * @text: what a reason calls it: an input's name, a divisor, or all that is to be said.
 * @length: of @text, which need not end there.
 */
struct node {
	enum formula_op op;
	unsigned int operands[3];
	double number;
	const char *text;
	int length;
};

/**
 * struct result - a node's
 * @value: NaN if there is none.
 * @counted: the least of its inputs.
 * @cause: the node that lost the value, or else that gave the status.
 * @status: the worst of its inputs.
 * @is_doubtful: it deserves no advice, whatever the status.
 */
struct result {
	double value;
	double counted;
	unsigned int cause;
	unsigned char status;
	bool is_doubtful;
};

/* @root and each of @conditions are indices of nodes. */
struct metric {
	struct metrics_metric public;
	const struct definition *definition;
	unsigned int root;
	unsigned int conditions[METRICS_MAX_RULES];
};

/**
 * struct metrics_set
 * @library: whose definitions it points into.
 * @arena: holds all but @metrics.
 * @metrics: in the order of the requests.
 * @count: how many.
 * @values: one for each.
 * @nodes: first the constants, then what the metrics need, then what only their advice needs.
 * @results: one for each.
 * @first_variable: where the constants end.
 * @first_advice: where the third part starts.
 * @nr_nodes: where it ends.
 * @is_judged: the third part has run since the second did.
 */
struct metrics_set {
	const struct metrics_library *library;
	struct arena arena;
	struct metric *metrics;
	size_t count;
	struct xpmu_value *values;
	struct node *nodes;
	struct result *results;
	unsigned int first_variable;
	unsigned int first_advice;
	unsigned int nr_nodes;
	bool is_judged;
};

#endif
