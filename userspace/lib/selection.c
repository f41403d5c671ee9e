// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lists of counters, and the syntax of -e. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "array.h"
#include "context.h"
#include "error.h"
#include "lookup.h"
#include "selection.h"

struct parser {
	struct xpmu_selection *selection;
	const char *text;
	const char *at;
	unsigned int group;
	bool found_name;
};

int xpmu_selection_new(struct xpmu_context *context, struct xpmu_selection **selection)
{
	*selection = calloc(1, sizeof(**selection));
	if (!*selection)
		return xpmu_no_memory();
	(*selection)->context = context;
	return 0;
}

void xpmu_selection_free(struct xpmu_selection *selection)
{
	if (selection)
		free(selection->choices);
	free(selection);
}

size_t xpmu_selection_count(const struct xpmu_selection *selection)
{
	return selection->count;
}

struct xpmu_counter *xpmu_selection_counter(const struct xpmu_selection *selection, size_t index)
{
	return index < selection->count ? selection->choices[index].counter : NULL;
}

unsigned int xpmu_selection_new_group(struct xpmu_selection *selection)
{
	return ++selection->last_group;
}

int xpmu_selection_add(struct xpmu_selection *selection, struct xpmu_counter *counter,
		       unsigned int group)
{
	struct xpmu_choice *choices = selection->choices, *added;

	if (!counter || counter->device->context != selection->context)
		return xpmu_fail(-EINVAL, "the counter is not of the selection's context");
	for (size_t i = 0; i < selection->count; i++) {
		if (choices[i].counter == counter && choices[i].group == group)
			return i;
	}
	if (selection->count == XPMU_MAX_SELECTED)
		return xpmu_fail(-E2BIG, "more than %d counters are selected", XPMU_MAX_SELECTED);
	added = xpmu_append(selection->choices, selection->count);
	if (!added)
		return xpmu_no_memory();
	*added = (struct xpmu_choice){ counter, group };
	selection->last_group = MAX(selection->last_group, group);
	return selection->count - 1;
}

static int add_found(void *argument, struct xpmu_counter *counter)
{
	struct parser *parser = argument;

	return xpmu_selection_add(parser->selection, counter, parser->group);
}

static int fail_syntax(const struct parser *parser, const char *problem)
{
	return xpmu_fail(-EINVAL, "%s at column %td of '%s'", problem,
			 parser->at - parser->text + 1, parser->text);
}

static bool separates(char c)
{
	return c == ',' || isspace((unsigned char)c);
}

static int parse_name(struct parser *parser)
{
	char name[XPMU_MAX_NAME + 2];
	size_t length = 0;

	while (length <= XPMU_MAX_NAME && !separates(*parser->at) && !strchr("{}", *parser->at))
		name[length++] = *parser->at++;
	name[length] = '\0';
	parser->found_name = true;
	return xpmu_lookup(parser->selection->context, name, add_found, parser);
}

static int parse_item(struct parser *parser)
{
	if (*parser->at == '{') {
		if (parser->group)
			return fail_syntax(parser, "a group inside a group");
		parser->group = xpmu_selection_new_group(parser->selection);
	} else if (*parser->at == '}') {
		if (!parser->group)
			return fail_syntax(parser, "a '}' without a '{'");
		if (parser->at[1] == ':')
			return fail_syntax(parser, "a modifier on a group, not on its counters,");
		parser->group = 0;
	} else if (!separates(*parser->at)) {
		return parse_name(parser);
	}
	parser->at++;
	return 0;
}

int xpmu_selection_parse(struct xpmu_selection *selection, const char *text)
{
	struct parser parser = { .selection = selection, .text = text, .at = text };
	size_t count = selection->count;
	int error = 0;

	while (*parser.at && !error)
		error = parse_item(&parser);
	if (!error && parser.group)
		error = fail_syntax(&parser, "a missing '}'");
	if (!error && !parser.found_name)
		error = xpmu_fail(-EINVAL, "'%s' names no counter", text);
	if (error)
		selection->count = count;
	return error;
}
