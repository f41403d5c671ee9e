// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Matches a module's functions against an exclusion list, in a time that hardly depends on the
 * list's length. Names are looked up whole. A glob is filed under a few characters that all its
 * matches must contain, and is tried only on names that do.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "exclusions.h"
#include "userspace/lib/error.h"

#define MAX_KEY 8
#define BUCKET_BITS 16

struct glob {
	const char *pattern;
	const struct glob *next;
	__u64 key;
	size_t depth;
};

/* @lengths has a bit for each length of key in use. A key may be empty. */
struct matcher {
	const char **names;
	size_t nr_names;
	struct glob *globs;
	size_t nr_globs;
	unsigned int lengths;
	const struct glob *buckets[1 << BUCKET_BITS];
};

static __u64 key_of(const char *text, size_t length)
{
	__u64 key = 0;

	for (size_t i = 0; i < length; i++)
		key = key << 8 | (__u8)text[i];
	return key;
}

static size_t bucket_of(__u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL >> (64 - BUCKET_BITS);
}

static size_t depth_of(const struct matcher *matcher, __u64 key)
{
	const struct glob *first = matcher->buckets[bucket_of(key)];

	return first ? first->depth : 0;
}

/* Takes the least used of the longest keys, since a team's globs tend to start alike. */
static void file_glob(struct matcher *matcher, const char *pattern)
{
	const char *end = pattern + strcspn(pattern, "[\\");
	struct glob *glob = &matcher->globs[matcher->nr_globs++];
	size_t best = 0;

	*glob = (struct glob){ .pattern = pattern };
	for (const char *start = pattern; start < end; start++) {
		size_t length = 0;
		__u64 key;

		while (length < MAX_KEY && start + length < end && !strchr("*?", start[length]))
			length++;
		key = key_of(start, length);
		if (length > best ||
		    (length == best && depth_of(matcher, key) < depth_of(matcher, glob->key))) {
			best = length;
			glob->key = key;
		}
	}
	matcher->lengths |= 1U << best;
	glob->depth = depth_of(matcher, glob->key) + 1;
	glob->next = matcher->buckets[bucket_of(glob->key)];
	matcher->buckets[bucket_of(glob->key)] = glob;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool fits_a_glob(const struct matcher *matcher, const char *name, __u64 key)
{
	for (const struct glob *glob = matcher->buckets[bucket_of(key)]; glob; glob = glob->next) {
		if (glob->key == key && !fnmatch(glob->pattern, name, 0))
			return true;
	}
	return false;
}

static bool is_listed(const char *name, const void *data)
{
	const struct matcher *matcher = data;

	if (bsearch(&name, matcher->names, matcher->nr_names, sizeof(name), compare_names) ||
	    fits_a_glob(matcher, name, 0))
		return true;

	for (size_t length = 1; length <= MAX_KEY; length++) {
		__u64 key = 0, mask = ~0ULL >> (64 - 8 * length);

		for (size_t i = 0; matcher->lengths >> length & 1 && name[i]; i++) {
			key = (key << 8 | (__u8)name[i]) & mask;
			if (fits_a_glob(matcher, name, key))
				return true;
		}
	}
	return false;
}

static bool is_about(const struct exclusion *line, const char *path)
{
	return *line->entry && (!line->module || !fnmatch(line->module, basename(path), 0) ||
				!fnmatch(line->module, path, 0));
}

static void match(struct matcher *matcher, const struct exclusions *list,
		  const struct symbols_module *module, bool *excluded)
{
	const struct symbols_info *info = symbols_info(module);

	for (size_t i = 0; i < list->nr_lines; i++) {
		const struct exclusion *line = &list->lines[i];

		if (!is_about(line, info->path))
			continue;
		matcher->names[matcher->nr_names++] = line->function;
		if (symbols_is_glob(line->function))
			file_glob(matcher, line->function);
	}
	qsort(matcher->names, matcher->nr_names, sizeof(*matcher->names), compare_names);
	for (size_t i = 0; matcher->nr_names && i < info->nr_functions; i++)
		excluded[i] |= symbols_any_name(module, i, is_listed, matcher);
}

int exclusions_match(const struct exclusions *list, const struct symbols_module *module,
		     bool *excluded)
{
	struct matcher *matcher;
	int error = 0;

	if (!list->nr_entries)
		return 0;
	matcher = calloc(1, sizeof(*matcher));
	if (!matcher)
		return xpmu_no_memory();
	matcher->names = calloc(list->nr_entries, sizeof(*matcher->names));
	matcher->globs = calloc(list->nr_entries, sizeof(*matcher->globs));
	if (matcher->names && matcher->globs)
		match(matcher, list, module, excluded);
	else
		error = xpmu_no_memory();
	free(matcher->names);
	free(matcher->globs);
	free(matcher);
	return error;
}
