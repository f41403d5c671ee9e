// SPDX-License-Identifier: GPL-2.0-or-later
/* This machine's constants. They are definitions, so that a capture stores them with the rest. */
#include <stdlib.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "library.h"

#define CPUFREQ "/sys/devices/system/cpu/cpu0/cpufreq/"

/* The first number after @key at the start of a line, or 0. */
static double read_number(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	double number = 0;
	char line[128];

	if (!file)
		return 0;
	while (!number && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key)))
			number = strtod(line + strcspn(line, "0123456789"), NULL);
	}
	fclose(file);
	return number;
}

static double read_clock_hz(void)
{
	double khz = read_number(CPUFREQ "base_frequency", "") ?:
			     read_number(CPUFREQ "cpuinfo_max_freq", "");

	return khz ? khz * 1e3 : read_number("/proc/cpuinfo", "cpu MHz") * 1e6;
}

static int add_constant(struct metrics_library *library, const char *name, double value)
{
	char text[32];
	const struct metric_row row = { .name = name, .formula = text, .hidden = true };

	snprintf(text, sizeof(text), "%.15g", value);
	return value > 0 ? library_add_metric(library, &row, false) : 0;
}

int library_add_machine(struct metrics_library *library)
{
	unsigned int flags = library->options.flags;
	int error = add_constant(library, "all_tasks", !!(flags & METRICS_ALL_TASKS));

	if (error || !(flags & METRICS_THIS_MACHINE))
		return error;
	return add_constant(library, "cpu_cores", sysconf(_SC_NPROCESSORS_ONLN)) ?:
		       add_constant(library, "clock_hz", read_clock_hz());
}
