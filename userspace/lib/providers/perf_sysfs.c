// SPDX-License-Identifier: LGPL-2.1-or-later
#include <locale.h>
#include <stdlib.h>

#include "perf_sysfs.h"
#include "userspace/lib/sysfs.h"

#define MIN_SCALE 1e-12
#define MAX_SCALE 1e12

static int read_attribute(const char *pmu, const char *folder, const char *name, const char *suffix,
			  char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%s", folder, name, suffix);
	return xpmu_sysfs_read_line(pmu, path, text, size);
}

static __u64 *find_word(struct xpmu_perf_part *part, const char *name)
{
	if (!strcmp(name, "config"))
		return &part->config;
	if (!strcmp(name, "config1"))
		return &part->config1;
	return !strcmp(name, "config2") ? &part->config2 : NULL;
}

/* A format reads "config:0-7,32,40-43", and takes a value's bits from the lowest up. */
int xpmu_pmu_set_term(const char *pmu, const char *term, __u64 value, struct xpmu_perf_part *part)
{
	char format[XPMU_TEXT_SIZE], *ranges = format, *end;
	__u64 *word = find_word(part, term);
	int error;

	if (word) {
		*word = value;
		return 0;
	}
	error = read_attribute(pmu, "format", term, "", format, sizeof(format));
	if (error)
		return error;
	word = find_word(part, strsep(&ranges, ":"));
	if (!word || !ranges)
		return -EINVAL;
	while (ranges) {
		char *range = strsep(&ranges, ",");
		unsigned long first = strtoul(range, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (end == range || *end || last < first || last >= 64)
			return -EINVAL;
		for (unsigned long bit = first; bit <= last; bit++, value >>= 1)
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return value ? -ERANGE : 0;
}

int xpmu_pmu_event(const char *pmu, const char *name, struct xpmu_perf_event *event)
{
	char text[XPMU_TEXT_SIZE], *terms = text;
	long long type = 0;
	int error;

	*event = (struct xpmu_perf_event){ .nr_parts = 1, .device_wide = true };
	error = xpmu_sysfs_read_number(pmu, "type", &type);
	event->parts[0].type = type;
	/* Any CPU of the list will do, and any at all if there is none. */
	xpmu_sysfs_read_line(pmu, "cpumask", text, sizeof(text));
	event->cpu = strtol(text, NULL, 10);

	error = error ?: read_attribute(pmu, "events", name, "", text, sizeof(text));
	while (!error && terms) {
		char *value = strsep(&terms, ","), *term = strsep(&value, "="), *end = "";
		__u64 number = value ? strtoull(value, &end, 0) : 1;

		error = *end ? -EINVAL : xpmu_pmu_set_term(pmu, term, number, &event->parts[0]);
	}
	return error;
}

int xpmu_pmu_event_unit(const char *pmu, const char *name, struct xpmu_pmu_unit *unit)
{
	char text[XPMU_NAME_SIZE];
	locale_t plain;

	*unit = (struct xpmu_pmu_unit){ .factor = 1 };
	read_attribute(pmu, "events", name, ".unit", unit->unit, sizeof(unit->unit));
	if (read_attribute(pmu, "events", name, ".scale", text, sizeof(text)))
		return 0;
	plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
	if (!plain)
		return -ENOMEM;
	unit->factor = strtod_l(text, NULL, plain);
	freelocale(plain);
	if (!(unit->factor >= MIN_SCALE && unit->factor <= MAX_SCALE))
		return -ERANGE;

	/* A factor of at least 1 loses no counts. The margin lets 1e-3 come out as 1, not 10. */
	for (; unit->factor < 1 - 1e-9; unit->scale--)
		unit->factor *= 10;
	if (unit->factor < 1 + 1e-9)
		unit->factor = 1;
	return 0;
}
