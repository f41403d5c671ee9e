// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "describe.h"
#include "target.h"
#include "userspace/lib/error.h"
#include "userspace/lib/lookup.h"

#define MAX_CHOICES 4
/* So that the longest message has room for them. */
#define MAX_CHOICE_LENGTH 200

struct choices {
	char text[MAX_CHOICES * (MAX_CHOICE_LENGTH + 4) + 1];
	size_t count;
};

/* Adds the name that a function shares with the compiler's copies of it, unless that is there. */
static int add_choice(struct choices *choices, const struct symbols_module *module, size_t function)
{
	const char *symbol = symbols_info(module)->functions[function].name;
	char *name = symbols_display_name(module, function), quoted[MAX_CHOICE_LENGTH + 3], *copy;

	if (!name)
		return xpmu_no_memory();
	copy = symbol && !strcmp(name, symbol) ? strpbrk(name, ".@") : strstr(name, " [clone ");
	if (copy)
		*copy = '\0';
	snprintf(quoted, sizeof(quoted), "'%.*s'", MAX_CHOICE_LENGTH, name);
	free(name);

	if (!strstr(choices->text, quoted) && choices->count++ < MAX_CHOICES)
		snprintf(choices->text + strlen(choices->text), sizeof(quoted) + 2, "%s%s",
			 choices->count > 1 ? ", " : "", quoted);
	return 0;
}

int target_find(const struct symbols_module *module, const char *name, bool *meant)
{
	const struct symbols_info *info = symbols_info(module);
	struct choices choices = {};
	int count = 0, error = 0;

	for (size_t i = 0; !error && i < info->nr_functions; i++) {
		if (info->functions[i].is_fragment || !symbols_matches(module, i, name))
			continue;
		meant[i] = true;
		count++;
		if (!symbols_is_glob(name))
			error = add_choice(&choices, module, i);
	}
	if (!error && choices.count > 1)
		return xpmu_fail(-ENOTUNIQ,
				 "'%s' is ambiguous; write '%s(*)' for any, or one of %s%s", name,
				 name, choices.text, choices.count > MAX_CHOICES ? ", ..." : "");
	return error ?: count;
}

/* The length of a name without the template arguments at its end. */
static size_t stem_length(const char *name)
{
	size_t whole = strlen(name), depth = 0;

	for (size_t i = whole; i--;) {
		depth += (name[i] == '>') - (name[i] == '<');
		if (!depth)
			return name[i] == '<' ? i : whole;
	}
	return whole;
}

/* A slip of the keyboard, or a name without its class, namespace or template arguments. */
static bool is_near(const char *candidate, const void *typed)
{
	size_t length = strlen(typed), slack = length / 4 + (length > 2), whole = strlen(candidate);
	size_t stem = stem_length(candidate);

	if (stem >= length && !strncasecmp(candidate + stem - length, typed, length) &&
	    (stem == length || candidate[stem - length - 1] == ':'))
		return true;
	return whole <= length + slack && length <= whole + slack &&
	       xpmu_edit_distance(typed, candidate) <= slack;
}

static int suggest(const struct hooks_module *modules, const char *name)
{
	struct choices choices = {};

	if (!modules)
		return xpmu_fail(-ENOENT, "no function is called '%s', since no %s", name,
				 "executable or library was chosen; check --process and --module");
	for (const struct hooks_module *module = modules; module; module = module->next) {
		for (size_t i = 0; i < symbols_info(module->symbols)->nr_functions; i++) {
			if (choices.count < MAX_CHOICES &&
			    symbols_any_name(module->symbols, i, is_near, name))
				add_choice(&choices, module->symbols, i);
		}
	}
	if (choices.count)
		return xpmu_fail(-ENOENT, "no function is called '%s'; did you mean %s?", name,
				 choices.text);
	return xpmu_fail(-ENOENT, "no function is called '%s' in %s%s; %s", name,
			 basename(symbols_info(modules->symbols)->path),
			 modules->next ? " or the other modules" : "",
			 "it may be inlined, stripped (--symbol-path) or the system's (--module)");
}

int target_check(const struct hooks_module *modules, const char *name)
{
	const char *reason = NULL;

	for (const struct hooks_module *module = modules; module; module = module->next) {
		const struct symbols_info *info = symbols_info(module->symbols);

		for (size_t i = 0; i < info->nr_functions; i++) {
			if (info->functions[i].is_fragment ||
			    !symbols_matches(module->symbols, i, name))
				continue;
			reason = profile_skip_reason(module, i);
			if (!reason)
				return 0;
		}
	}
	if (reason)
		return xpmu_fail(-EOPNOTSUPP, "'%s' cannot be hooked: %s", name, reason);
	return suggest(modules, name);
}
