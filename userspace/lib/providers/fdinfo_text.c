// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>

#include "fdinfo_text.h"

struct unit {
	const char *name;
	__u64 factor;
};

static const struct unit plain[] = { { "", 1 }, {} };
static const struct unit times[] = { { "ns", 1 }, {} };
static const struct unit rates[] = {
	{ "", 1 }, { "Hz", 1 }, { "KHz", 1000 }, { "MHz", 1000000 }, {}
};
static const struct unit sizes[] = { { "", 1 }, { "KiB", 1 << 10 }, { "MiB", 1 << 20 }, {} };

/* A prefix comes before any that is the start of it. */
static const struct prefix {
	const char *text;
	enum xpmu_fdinfo_key key;
	const struct unit *units;
} prefixes[] = {
	{ "drm-engine-capacity-", FDINFO_CAPACITY, plain },
	{ "drm-engine-", FDINFO_NS, times },
	{ "drm-cycles-", FDINFO_CYCLES, plain },
	{ "drm-total-cycles-", FDINFO_TOTAL_CYCLES, plain },
	{ "drm-maxfreq-", FDINFO_MAX_HZ, rates },
	{ "drm-resident-", FDINFO_RESIDENT, sizes },
	{ "drm-memory-", FDINFO_MEMORY, sizes },
	{ "drm-total-", FDINFO_TOTAL, sizes },
};

int xpmu_fdinfo_name_index(struct xpmu_fdinfo_names *names, const char *name)
{
	size_t size = strlen(name) + 1;

	for (unsigned int i = 0; i < names->count; i++) {
		if (!strcmp(names->names[i], name))
			return i;
	}
	if (names->count == XPMU_FDINFO_MAX_NAMES || size > XPMU_FDINFO_NAME_SIZE)
		return -1;
	memcpy(names->names[names->count], name, size);
	return names->count++;
}

static bool parse_value(char *text, const struct unit *units, __u64 *value)
{
	text += strspn(text, " \t");
	if (*text < '0' || *text > '9')
		return false;
	*value = strtoull(text, &text, 10);
	text += strspn(text, " \t");
	for (; units->name && *value != XPMU_U64_MAX; units++) {
		if (!strcasecmp(text, units->name))
			return !__builtin_mul_overflow(*value, units->factor, value);
	}
	return false;
}

static const struct prefix *find_prefix(const char *key)
{
	for (size_t i = 0; i < XPMU_COUNT(prefixes); i++) {
		if (!strncmp(key, prefixes[i].text, strlen(prefixes[i].text)))
			return &prefixes[i];
	}
	return NULL;
}

void xpmu_fdinfo_parse(char *text, struct xpmu_fdinfo_names *engines,
		       struct xpmu_fdinfo_names *regions, struct xpmu_fdinfo *info)
{
	memset(info, 0, sizeof(*info));
	for (char *rest = strsep(&text, "\n"); text; rest = strsep(&text, "\n")) {
		const char *key = strsep(&rest, ":");
		const struct prefix *prefix = find_prefix(key);
		__u64 value;
		int index;

		if (!rest)
			continue;
		if (!strcmp(key, "drm-driver"))
			info->has_driver = true;
		if (!strcmp(key, "drm-pdev"))
			info->pci_address = rest + strspn(rest, " \t");
		if (!strcmp(key, "drm-client-id"))
			info->has_id = parse_value(rest, plain, &info->id);
		if (!prefix || !parse_value(rest, prefix->units, &value))
			continue;
		index = xpmu_fdinfo_name_index(prefix->key < FDINFO_RESIDENT ? engines : regions,
					       key + strlen(prefix->text));
		if (index >= 0) {
			info->present[prefix->key] |= 1U << index;
			info->values[prefix->key][index] = value;
		}
	}
}
