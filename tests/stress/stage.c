// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "stress.h"
#include "tests/support/perf.h"

struct stage_counter stage_counters[STAGE_MAX_COUNTERS];
unsigned int stage_nr_counters;

/* One source of each sort: direct, sleeping, multiplexed, and off the allowlist. */
static const char *const sims[STAGE_NR_SIMS] = { "", "refresh_ns=20000000", "slots=2",
						 "model=unlisted" };

static const struct {
	const char *name;
	const char *settings;
	unsigned int traits;
	/* A bit for each device that has it. */
	unsigned int sims;
} counters[] = {
	{ "clock", "rate=1000000000", TRAIT_STEADY | TRAIT_CLOCK, 0xd },
	{ "late", "rate=1000000000", TRAIT_STEADY, 0x2 },
	{ "steps", "step=4294967297", TRAIT_STEPS, 0xb },
	{ "narrow", "rate=1000000 max=262143 max_rate=2000000", TRAIT_STEADY, 0x3 },
	{ "cleared", "rate=1000000 kind=clear-on-read", 0, 0x3 },
	{ "reset", "rate=1000", 0, 0x3 },
	{ "level", "rate=1000 kind=gauge", TRAIT_STEADY | TRAIT_GAUGE, 0x3 },
	{ "charged", "scope=task", TRAIT_TASK, 0x1 },
	{ "first", "rate=1000000 bank=1", TRAIT_STEADY | TRAIT_BANKED, 0x4 },
	{ "second", "rate=2000000 bank=1", TRAIT_STEADY | TRAIT_BANKED, 0x4 },
	{ "third", "rate=3000000 bank=1", TRAIT_STEADY | TRAIT_BANKED, 0x4 },
	{ "fourth", "rate=4000000 bank=1", TRAIT_STEADY | TRAIT_BANKED, 0x4 },
};

void stage_add_counter(const char *device, const char *name, unsigned int traits)
{
	struct stage_counter *counter = &stage_counters[stage_nr_counters++];

	ck_assert_uint_le(stage_nr_counters, STAGE_MAX_COUNTERS);
	*counter = (struct stage_counter){
		.name = name,
		.traits = traits,
		.request = raw_request(device, name),
		.perf_type = strcmp(device, "cpu") ? perf_attr(device, name).type : 0,
	};
	snprintf(counter->device, sizeof(counter->device), "%s", device);
}

void stage_add_sim(unsigned int number)
{
	char folder[16], device[16], path[64];

	snprintf(folder, sizeof(folder), "gpu%u", number);
	snprintf(device, sizeof(device), "sim_%u", number);
	for (size_t i = 0; i < XPMU_COUNT(counters); i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, counters[i].name);
		if (counters[i].sims & 1U << number)
			sim_set(path, "%s", counters[i].settings);
	}
	sim_set(folder, "%s", sims[number]);
	sim_set(folder, "live=1");
	for (size_t i = 0; i < XPMU_COUNT(counters); i++) {
		if (counters[i].sims & 1U << number)
			stage_add_counter(device, counters[i].name, counters[i].traits);
	}
}

const struct stage_counter *stage_pick(struct actor *self, unsigned int unwanted_traits)
{
	const struct stage_counter *counter;

	do
		counter = &stage_counters[actor_below(self, stage_nr_counters)];
	while (counter->traits & unwanted_traits);
	return counter;
}

int stage_write(const char *text, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	return try_write_text(path, text);
}
