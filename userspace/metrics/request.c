// SPDX-License-Identifier: GPL-2.0-or-later
/* What -M takes, and on which devices each metric that it names is computed. */
#include <ctype.h>
#include <fnmatch.h>

#include "binder.h"
#include "driver/model/env.h"
#include "userspace/lib/error.h"
#include "userspace/lib/lookup.h"

/* One item of a list. @device is a glob, and NULL if the item has none. */
struct request {
	const char *text;
	const char *device;
	const char *name;
	struct request *next;
};

static const struct request everything = { .text = "*", .name = "*" };

/* The first comma that is not in a call or a quoted name, or the end. */
static const char *end_of_item(const char *text)
{
	bool is_quoted = false;
	int depth = 0;

	for (; *text && (*text != ',' || depth > 0 || is_quoted); text++) {
		is_quoted ^= *text == '"';
		if (!is_quoted)
			depth += !!strchr("({", *text) - !!strchr(")}", *text);
	}
	return text;
}

static bool is_pattern(const char *text)
{
	for (const char *c = text; *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr("_.*?[]", *c))
			return false;
	}
	return !isdigit((unsigned char)*text);
}

/* @text has no blanks at its ends. A formula without a name gets one from @nr_unnamed. */
static int parse_item(struct metrics_library *library, struct arena *arena, struct request *request,
		      char *text, unsigned int *nr_unnamed)
{
	size_t length = formula_name_length(text);
	char *equals = text + length + strspn(text + length, " "), *dot = strrchr(text, '.');
	const char *formula = text;
	int error;

	request->text = text;
	if (is_pattern(text)) {
		request->name = dot ? dot + 1 : text;
		if (dot)
			request->device = arena_printf(arena, "%.*s", (int)(dot - text), text);
		return arena->failed ? -ENOMEM : 0;
	}
	if (length && equals[0] == '=' && equals[1] != '=') {
		formula = equals + 1 + strspn(equals + 1, " ");
		text[length] = '\0';
		request->name = text;
	} else {
		request->name = arena_printf(arena, "formula_%u", ++*nr_unnamed);
	}
	error = request->name ? metrics_define(library, request->name, formula) : -ENOMEM;
	return error == -EINVAL ? xpmu_fail(error, "%.80s: %s", request->name, xpmu_error()) :
				  error;
}

static char *copy_trimmed(struct arena *arena, const char *from, const char *to)
{
	while (from < to && isspace((unsigned char)*from))
		from++;
	while (to > from && isspace((unsigned char)to[-1]))
		to--;
	return arena_printf(arena, "%.*s", (int)(to - from), from);
}

int requests_parse(struct metrics_library *library, struct arena *arena, const char *const *lists,
		   size_t nr_lists, struct request **last)
{
	unsigned int nr_unnamed = 0;

	*last = NULL;
	for (size_t i = 0; i < nr_lists; i++) {
		struct request **first = last;

		for (const char *at = lists[i], *end; *at; at = end + !!*end) {
			char *text;
			int error;

			end = end_of_item(at);
			text = copy_trimmed(arena, at, end);
			if (text && !text[0])
				continue;
			*last = arena_new(arena, struct request);
			error = text && *last ?
					parse_item(library, arena, *last, text, &nr_unnamed) :
					-ENOMEM;
			if (error)
				return error;
			last = &(*last)->next;
		}
		if (!*first)
			return xpmu_fail(-EINVAL, "a list of metrics is empty");
	}
	return 0;
}

static bool is_on(const struct request *request, const struct device *home)
{
	return !request->device || !fnmatch(request->device, home->name, FNM_CASEFOLD) ||
	       !strcasecmp(request->device, home->provider);
}

static bool is_matched(const struct request *request, const struct definition *definition)
{
	return !definition->row.hidden &&
	       (definition_is_in_group(definition, request->name) ||
		!fnmatch(request->name, definition->row.name, FNM_CASEFOLD));
}

/* How a name fares on one device. */
struct attempt {
	const struct definition *definition;
	unsigned int root;
};

/* What a formula reads on some GPU, it is not also worked out without. */
static int rank_of(const struct term *root)
{
	if (root->node.op == OP_MISSING)
		return -1;
	return root->claim < CLAIM_OTHER_GPU ? root->claim : CLAIM_OTHER_GPU;
}

static bool lacks_own_name(const struct binder *binder, const struct attempt *attempt)
{
	const struct term *root = &binder->terms[attempt->root];

	return root->step && root->formula == &attempt->definition->formula;
}

/* Of two that fail, the one that got further names what is really missing. */
static bool is_better(const struct binder *binder, const struct attempt *a, const struct attempt *b)
{
	const struct term *first = &binder->terms[a->root], *second = &binder->terms[b->root];

	if (rank_of(first) != rank_of(second))
		return rank_of(first) > rank_of(second);
	return a->definition == b->definition && lacks_own_name(binder, a) &&
	       lacks_own_name(binder, b) && first->step > second->step;
}

static bool has_provider(const struct binder *binder, const char *provider)
{
	for (size_t i = 0; i < binder->nr_devices; i++) {
		if (!strcasecmp(binder->devices[i].provider, provider))
			return true;
	}
	return false;
}

/* On a live machine a metric that can never have a value is a mistake. */
static int refuse_missing(const struct binder *binder, const struct attempt *attempt)
{
	const struct term *root = &binder->terms[attempt->root];
	const char *name = attempt->definition->row.name;
	const char *provider = attempt->definition->row.provider;

	if (provider[0] && !has_provider(binder, provider))
		return xpmu_fail(-ENOENT,
				 "%s needs a %s device, and there is none; `xpmu doctor` says why",
				 name, provider);
	if (attempt->definition->row.meaning[0] || !root->formula ||
	    !lacks_own_name(binder, attempt))
		return xpmu_fail(-ENOENT,
				 "%s cannot be computed here: %s; `xpmu list` shows what can", name,
				 root->node.text);
	formula_fail(-ENOENT, root->formula, root->step->start,
		     strchr(root->formula->text, '-') ?
			     "no counter or metric has this name; write a name's '-' as '_'" :
			     "no counter or metric has this name; see `xpmu list`");
	return xpmu_fail(-ENOENT, "%s: %s", name, xpmu_error());
}

/* Returns on how many devices the request names the entry, whether or not they have its inputs. */
static int add_entry(struct binder *binder, const struct request *request,
		     const struct entry *entry, bool is_by_name, struct attempt *attempts)
{
	int best_rank, count = 0;
	size_t best = 0;

	for (size_t i = 0; i < binder->nr_devices; i++) {
		struct device *home = &binder->devices[i];
		const struct definition *definition =
			library_find(binder->library, entry->name, home->provider, home->model);

		attempts[i].definition = NULL;
		if (!definition || !is_on(request, home) ||
		    (!is_by_name && !is_matched(request, definition)))
			continue;
		attempts[i] =
			(struct attempt){ definition, binder_compile(binder, definition, home) };
		if (!count++ || is_better(binder, &attempts[i], &attempts[best]))
			best = i;
	}
	if (binder->error || !count)
		return binder->error;
	best_rank = rank_of(&binder->terms[attempts[best].root]);
	if (!is_by_name && best_rank <= CLAIM_NONE)
		return count;
	if (best_rank < 0 && binder->unavailable)
		return refuse_missing(binder, &attempts[best]);
	for (size_t i = 0; i < binder->nr_devices; i++) {
		if (attempts[i].definition && (best_rank >= 0 || i == best) &&
		    rank_of(&binder->terms[attempts[i].root]) == best_rank)
			binder_add_metric(binder, attempts[i].definition, &binder->devices[i],
					  attempts[i].root);
	}
	return binder->error ?: count;
}

static int refuse_unknown(const struct metrics_library *library, const struct request *request)
{
	unsigned int least = strlen(request->name) / 3 + 2;
	const char *nearest = NULL;

	for (const struct entry *entry = library->entries; entry; entry = entry->next) {
		unsigned int distance = xpmu_edit_distance(request->name, entry->name);

		if (entry->definitions && distance < least) {
			least = distance;
			nearest = entry->name;
		}
	}
	if (!least || metrics_in_group(library, request->name, 0))
		return xpmu_fail(-ENOENT, "no device has the metric '%s'", request->text);
	if (strchr(request->text, '*'))
		return xpmu_fail(-ENOENT,
				 "no metric matches '%s'; to multiply, put blanks around the '*'",
				 request->text);
	if (nearest)
		return xpmu_fail(-ENOENT, "unknown metric '%s'; did you mean '%s'?", request->text,
				 nearest);
	return xpmu_fail(-ENOENT, "unknown metric '%s'; see `xpmu list --metrics`", request->text);
}

static int add_request(struct binder *binder, const struct request *request,
		       struct attempt *attempts)
{
	const struct metrics_library *library = binder->library;
	const struct spelling spelling = library_spell(library, request->name, "", library->model);
	const struct entry *named = index_find(&library->names, spelling.name);
	size_t before = binder->nr_taken;
	int count = 0;

	if (named && named->definitions && spelling.times == 1 && !spelling.per_core) {
		count = add_entry(binder, request, named, true, attempts);
		return count < 0 ? count : count ? 0 : refuse_unknown(library, request);
	}
	for (const struct entry *entry = library->entries; entry; entry = entry->next) {
		int result =
			entry->definitions ? add_entry(binder, request, entry, false, attempts) : 0;

		if (result < 0)
			return result;
		count += result;
	}
	if (!count)
		return refuse_unknown(library, request);
	if (binder->nr_taken == before && binder->unavailable && request != &everything)
		return xpmu_fail(-ENOENT,
				 "no device has the counters for '%s'; `xpmu doctor` says why",
				 request->text);
	return 0;
}

int binder_add_requests(struct binder *binder, const char *const *requests, size_t nr_requests)
{
	struct attempt *attempts =
		arena_array(&binder->arena, binder->nr_devices, sizeof(*attempts));
	struct request *first = NULL;
	int error = attempts ? 0 : -ENOMEM;

	error = error ?:
			requests_parse(binder->library, &binder->arena, requests, nr_requests,
				       &first);
	if (!error && !nr_requests)
		return add_request(binder, &everything, attempts);
	for (const struct request *request = first; request && !error; request = request->next)
		error = add_request(binder, request, attempts);
	return error;
}
