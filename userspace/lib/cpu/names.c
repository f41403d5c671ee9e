// SPDX-License-Identifier: LGPL-2.1-or-later
/* From what people type to a perf event. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <strings.h>

#include "cores.h"
#include "site.h"
#include "vendor.h"

#define MAX_RAW_DIGITS 16

/* Perf's names, or the starts of them, where they differ from the table's by more than hyphens. */
static const struct {
	const char *perfs;
	const char *ours;
	bool is_prefix;
} aliases[] = {
	{ "cpu_cycles", "cycles", false },
	{ "branch_instructions", "branches", false },
	{ "idle_cycles_", "stalled_cycles_", true },
	{ "faults", "page_faults", false },
	{ "cs", "context_switches", false },
	{ "migrations", "cpu_migrations", false },
	{ "l1_dcache_", "l1d_", true },
	{ "l1_icache_", "l1i_", true },
};

int xpmu_cpu_find_row(const char *name)
{
	char folded[XPMU_NAME_SIZE] = "";
	const char *start = "", *rest = folded;

	/* Not tolower(), which in a Turkish locale would spoil "INSTRUCTIONS". */
	for (size_t i = 0; name[i]; i++) {
		bool upper = name[i] >= 'A' && name[i] <= 'Z';

		folded[i] = name[i] == '-' ? '_' : name[i] + (upper ? 'a' - 'A' : 0);
	}
	for (size_t i = 0; i < XPMU_COUNT(aliases); i++) {
		size_t length = strlen(aliases[i].perfs);

		if (!strncmp(folded, aliases[i].perfs, length) &&
		    (aliases[i].is_prefix || !folded[length])) {
			start = aliases[i].ours;
			rest = folded + length;
		}
	}
	for (int row = 0; row < XPMU_NR_CPU_ROWS; row++) {
		const char *ours = xpmu_cpu_rows[row].name;

		if (!strncmp(ours, start, strlen(start)) && !strcmp(ours + strlen(start), rest))
			return row;
	}
	return -1;
}

void xpmu_cpu_describe(unsigned int row, struct xpmu_cpu_counter *counter)
{
	const struct xpmu_cpu_row *generic = &xpmu_cpu_rows[row];
	struct xpmu_perf_part part = { .type = generic->type, .config = generic->config };
	struct xpmu_counter_desc desc = xpmu_cpu_row_desc(generic);

	*counter = (struct xpmu_cpu_counter){ .row = row };
	xpmu_spec_from_desc(&counter->spec, &desc);
	xpmu_cores_spread(xpmu_cores_get(), &part, &counter->event);
}

static bool parse_raw(const char *name, __u64 *config)
{
	size_t digits;

	if (name[0] != 'r' && name[0] != 'R')
		return false;
	name += strncasecmp(name + 1, "0x", 2) ? 1 : 3;
	digits = strspn(name, "0123456789abcdefABCDEF");
	*config = strtoull(name, NULL, 16);
	return digits && digits <= MAX_RAW_DIGITS && !name[digits];
}

static int resolve_vendor(const char *name, struct xpmu_cpu_counter *counter, char *reason)
{
	const struct xpmu_cores *cores = xpmu_cores_get();
	struct xpmu_perf_event *event = &counter->event;
	struct xpmu_perf_part part;
	int err;

	err = xpmu_vendor_encode(name, &part, &event->exclude, counter->spec.description, reason);
	if (err)
		return err;
	if (part.type < PERF_TYPE_RAW) {
		xpmu_cores_spread(cores, &part, event);
		return 0;
	}
	/* The code is that of one type of core, and would count something else on another. */
	event->parts[event->nr_parts++] = part;
	event->partial = cores->count > 1;
	return 0;
}

static int resolve_plain(char *name, struct xpmu_cpu_counter *counter, char *reason)
{
	struct xpmu_perf_part raw = { .type = PERF_TYPE_RAW };
	char *colon = strchr(name, ':');
	int row = xpmu_cpu_find_row(name);

	if (row >= 0) {
		xpmu_cpu_describe(row, counter);
		return 0;
	}

	*counter = (struct xpmu_cpu_counter){ .spec.scope = XPMU_SCOPE_TASK, .row = -1 };
	memcpy(counter->spec.name, name, strlen(name) + 1);
	if (parse_raw(name, &raw.config)) {
		snprintf(counter->spec.description, XPMU_TEXT_SIZE, "Raw event %#llx", raw.config);
		xpmu_cores_spread(xpmu_cores_get(), &raw, &counter->event);
		return 0;
	}
	if (colon) {
		*colon = '\0';
		if (xpmu_cpu_find_row(name) >= 0 || parse_raw(name, &raw.config)) {
			snprintf(reason, XPMU_TEXT_SIZE,
				 "'%s' takes the modifiers :u and :k, not ':%s'", name, colon + 1);
			return -EINVAL;
		}
	}
	return resolve_vendor(counter->spec.name, counter, reason);
}

/* Cuts ":u", ":k" or ":uk" off @name, and returns what it excludes. */
static unsigned int cut_modifier(char *name)
{
	char *colon = strrchr(name, ':');
	unsigned int exclude;

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "ukUK")])
		return 0;
	exclude = (strpbrk(colon, "uU") ? 0 : XPMU_EXCLUDE_USER) |
		  (strpbrk(colon, "kK") ? 0 : XPMU_EXCLUDE_KERNEL);
	*colon = '\0';
	return exclude;
}

int xpmu_cpu_resolve(const char *name, struct xpmu_cpu_counter *counter, char *reason)
{
	const struct xpmu_perf_part *part = &counter->event.parts[0];
	char plain[XPMU_NAME_SIZE];
	unsigned int exclude;
	int err;

	if (!name[0] || !xpmu_text_is_plain(name, sizeof(plain))) {
		snprintf(reason, XPMU_TEXT_SIZE,
			 "a CPU counter's name is 1 to %zu printable characters",
			 sizeof(plain) - 1);
		return -ENOENT;
	}
	memcpy(plain, name, strlen(name) + 1);
	exclude = cut_modifier(plain);
	err = resolve_plain(plain, counter, reason);
	if (err)
		return err;

	/* Perf prints "task-clock:u", so people type it. The whole time must not go by that name. */
	if (!exclude || xpmu_cpu_event_is_clock(part->type, part->config))
		return 0;
	if (exclude == XPMU_EXCLUDE_KERNEL && xpmu_part_is_kernel_only(part)) {
		snprintf(reason, XPMU_TEXT_SIZE,
			 "'%s' happens only in the kernel, so ':u' would always read 0",
			 counter->spec.name);
		return -EINVAL;
	}
	counter->event.exclude = exclude;
	strncat(counter->spec.name, exclude == XPMU_EXCLUDE_KERNEL ? ":u" : ":k",
		sizeof(counter->spec.name) - strlen(counter->spec.name) - 1);
	return 0;
}
