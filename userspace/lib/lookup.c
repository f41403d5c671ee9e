// SPDX-License-Identifier: LGPL-2.1-or-later
/* From what users type to counters. */
#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/param.h>

#include "catalog/catalog.h"
#include "context.h"
#include "error.h"
#include "lookup.h"
#include "note.h"

#define PERF_PREFIX "xpmu_"

/* @full is "DEVICE.COUNTER", or has no dot. Then @device is all of it, and @counter is NULL. */
struct name {
	const char *typed;
	char full[XPMU_MAX_NAME + 1];
	char device[XPMU_MAX_NAME + 1];
	const char *counter;
};

/* Turns perf's "xpmu_drm_0/jobs/" and "cpu/cycles/u" into "drm_0.jobs" and "cpu.cycles:u". */
static int parse_name(struct name *name, const char *typed)
{
	char *slash, *dot;

	if (strlen(typed) > XPMU_MAX_NAME)
		return xpmu_fail(-EINVAL, "a counter's name is longer than %d characters",
				 XPMU_MAX_NAME);
	name->typed = typed;
	if (!strncasecmp(typed, PERF_PREFIX, strlen(PERF_PREFIX)))
		typed += strlen(PERF_PREFIX);
	snprintf(name->full, sizeof(name->full), "%s", typed);
	slash = strchr(name->full, '/');
	if (slash) {
		*slash = '.';
		slash = strchr(slash, '/');
	}
	if (slash)
		*slash = slash[1] ? ':' : '\0';

	memcpy(name->device, name->full, sizeof(name->device));
	dot = strchr(name->device, '.');
	name->counter = dot ? dot + 1 : NULL;
	if (dot)
		*dot = '\0';
	return 0;
}

static int fold(char c)
{
	return c == '-' ? '_' : tolower((unsigned char)c);
}

unsigned int xpmu_edit_distance(const char *from, const char *to)
{
	size_t from_length = strnlen(from, XPMU_MAX_NAME), to_length = strnlen(to, XPMU_MAX_NAME);
	unsigned int rows[3][XPMU_MAX_NAME + 1] = {};

	for (size_t i = 0; i <= from_length; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i + 2) % 3];

		for (size_t j = 0; j <= to_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + (fold(from[i - 1]) != fold(to[j - 1])));
			if (i > 1 && j > 1 && fold(from[i - 1]) == fold(to[j - 2]) &&
			    fold(from[i - 2]) == fold(to[j - 1]))
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[from_length % 3][to_length];
}

static const struct xpmu_counter *nearest(const struct xpmu_context *context,
					  const struct name *name)
{
	const struct xpmu_counter *best = NULL;
	unsigned int least = strlen(name->counter ?: name->full) / 3 + 2;

	for (size_t i = 0; i < context->nr_devices; i++) {
		const struct xpmu_device *device = context->devices[i];

		for (size_t j = 0; j < device->info.nr_counters; j++) {
			const struct xpmu_counter *counter = device->counters[j];
			unsigned int distance =
				MIN(xpmu_edit_distance(name->full, counter->name),
				    xpmu_edit_distance(name->full, counter->spec.name));

			if (distance < least) {
				least = distance;
				best = counter;
			}
		}
	}
	return best;
}

static const struct xpmu_note *note_on(const struct xpmu_context *context, const char *device)
{
	for (const struct xpmu_note *note = context->notes;
	     note < context->notes + context->nr_notes; note++) {
		if (!strncasecmp(device, note->provider, strlen(note->provider)))
			return note;
	}
	return NULL;
}

static int fail_unknown(struct xpmu_context *context, const struct name *name)
{
	bool no_device = name->counter && !xpmu_context_find_device(context, name->device);
	const struct xpmu_counter *near = nearest(context, name);
	const struct xpmu_note *note = note_on(context, name->device);

	if (no_device && note)
		return xpmu_fail(-ENOENT, "unknown counter '%s': %s", name->typed,
				 xpmu_note_text(note));
	if (near)
		return xpmu_fail(-ENOENT, "unknown counter '%s'; did you mean '%s'?", name->typed,
				 near->name);
	if (no_device)
		return xpmu_fail(-ENOENT, "unknown counter '%s': there is no device '%s'; %s",
				 name->typed, name->device,
				 context->refusal[0] ? context->refusal : "see `xpmu list`");
	return xpmu_fail(-ENOENT, "unknown counter '%s'; see `xpmu list`", name->typed);
}

/* Here and below, finding nothing is no error. */
static int find_cpu(struct xpmu_context *context, const char *name, struct xpmu_counter **counter)
{
	struct xpmu_cpu_counter found;
	char reason[XPMU_TEXT_SIZE];
	int error = xpmu_cpu_resolve(name, &found, reason);

	if (error)
		return error == -ENOENT ? 0 : xpmu_fail(error, "%s", reason);
	*counter = xpmu_device_find_counter(context->cpu, found.spec.name);
	if (*counter)
		return 0;
	*counter = xpmu_device_add_spec(context->cpu, &found.spec);
	if (!*counter)
		return xpmu_no_memory();
	(*counter)->event = found.event;
	return 0;
}

/* A Mali counter also goes by the names that Arm's tools give it, which its catalog knows. */
static struct xpmu_counter *find_by_alias(struct xpmu_device *device, const char *name)
{
	const struct xpmu_context_options *options = &device->context->options;
	const struct xpmu_catalog_counter *known;

	if (strcmp(device->info.id.provider, "mali"))
		return NULL;
	if (!device->catalog &&
	    xpmu_catalog_load(options->catalog, device->info.id.model, &device->catalog) &&
	    (!options->gpu_model ||
	     xpmu_catalog_load(options->catalog, options->gpu_model, &device->catalog)))
		return NULL;
	known = xpmu_catalog_find(device->catalog, name + (name[0] == '$'));
	return known ? xpmu_device_find_counter(device, known->name) : NULL;
}

static struct xpmu_counter *find_by_any_name(struct xpmu_device *device, const char *name)
{
	return xpmu_device_find_counter(device, name) ?: find_by_alias(device, name);
}

static int find_on_device(struct xpmu_context *context, const struct name *name,
			  struct xpmu_counter **counter)
{
	struct xpmu_device *device = xpmu_context_find_device(context, name->device);
	int error;

	if (device == context->cpu)
		return find_cpu(context, name->counter, counter);
	if (device && !device->is_vacant)
		*counter = xpmu_device_find_counter(device, name->counter);
	if (*counter)
		return 0;
	error = xpmu_context_search(context, name->device);
	if (error)
		return error;
	device = xpmu_context_find_device(context, name->device);
	/* Vendors' names for CPU events have dots too. */
	if (!device)
		return find_cpu(context, name->full, counter);
	*counter = find_by_any_name(device, name->counter);
	return 0;
}

static int find_on_any_device(struct xpmu_context *context, const char *name,
			      struct xpmu_counter **counter)
{
	for (size_t i = 0; i < context->nr_devices; i++) {
		struct xpmu_counter *found = find_by_any_name(context->devices[i], name);

		if (found && *counter)
			return xpmu_fail(-ENOTUNIQ,
					 "'%s' could be %s or %s; name one, or all with '*.%s'",
					 name, (*counter)->name, found->name, name);
		*counter = found ?: *counter;
	}
	return 0;
}

static int find(struct xpmu_context *context, const struct name *name,
		struct xpmu_counter **counter)
{
	int error;

	*counter = NULL;
	error = name->counter ? find_on_device(context, name, counter) :
				find_cpu(context, name->full, counter);
	if (error || *counter)
		return error;
	error = xpmu_context_search(context, "*");
	if (!error && !name->counter)
		error = find_on_any_device(context, name->full, counter);
	if (error || *counter)
		return error;
	return fail_unknown(context, name);
}

int xpmu_counter_find(struct xpmu_context *context, const char *name, struct xpmu_counter **counter)
{
	struct name parsed;

	return parse_name(&parsed, name) ?: find(context, &parsed, counter);
}

static bool matches(const struct name *name, const struct xpmu_counter *counter)
{
	if (!fnmatch(name->full, counter->name, FNM_CASEFOLD))
		return true;
	return !name->counter && (!fnmatch(name->full, counter->spec.name, FNM_CASEFOLD) ||
				  !fnmatch(name->full, counter->device->info.name, FNM_CASEFOLD));
}

static int visit_matches(struct xpmu_context *context, const struct name *name,
			 int (*visit)(void *argument, struct xpmu_counter *counter), void *argument)
{
	bool found = false;

	for (size_t i = 0; i < context->nr_devices; i++) {
		const struct xpmu_device *device = context->devices[i];

		for (size_t j = 0; j < device->info.nr_counters; j++) {
			int error;

			if (!matches(name, device->counters[j]))
				continue;
			found = true;
			error = visit(argument, device->counters[j]);
			if (error < 0)
				return error;
		}
	}
	if (!found)
		return xpmu_fail(-ENOENT, "no counter matches '%s'; see `xpmu list`", name->typed);
	return 0;
}

int xpmu_lookup(struct xpmu_context *context, const char *name,
		int (*visit)(void *argument, struct xpmu_counter *counter), void *argument)
{
	bool is_glob = strpbrk(name, "*?[");
	struct xpmu_counter *counter;
	struct name parsed;
	int error = parse_name(&parsed, name);

	if (!error && (is_glob || !parsed.counter))
		error = xpmu_context_search(context,
					    is_glob && !parsed.counter ? "*" : parsed.device);
	if (error)
		return error;
	if (is_glob || (!parsed.counter && xpmu_context_find_device(context, parsed.device)))
		return visit_matches(context, &parsed, visit, argument);
	error = find(context, &parsed, &counter) ?: visit(argument, counter);
	return MIN(error, 0);
}
