// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: make_capture FILE [KEY=VALUE...]
 *
 * Writes a capture of made-up samples. The keys are counters, samples, hz, seed, noise, gain,
 * spike, stall, flaws, brackets and text, as in struct recipe. The metric "ratio" is c0 over c1, and
 * low is good.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/generated.h"

static const char metrics[] =
	"metrics:\n"
	"  - name: ratio\n"
	"    formula: c0 / c1\n"
	"    good: low\n"
	"    meaning: c0 for each c1\n"
	"    advice:\n"
	"      - {when: value > 1.2, level: warning, say: Use <b>less</b> c0.}\n";

static const char *text_of(char **words, const char *key)
{
	for (size_t length = strlen(key); *words; words++) {
		if (!strncmp(*words, key, length) && (*words)[length] == '=')
			return *words + length + 1;
	}
	return NULL;
}

static double number_of(char **words, const char *key, double fallback)
{
	const char *text = text_of(words, key);

	return text ? strtod(text, NULL) : fallback;
}

int main(int argc, char **argv)
{
	const struct recipe recipe = {
		.nr_counters = (size_t)number_of(argv, "counters", 5),
		.nr_samples = (__u64)number_of(argv, "samples", 2000),
		.period_ns = (__u64)(1e9 / number_of(argv, "hz", 1000)),
		.seed = (__u64)number_of(argv, "seed", 1),
		.noise = number_of(argv, "noise", 0),
		.gain = number_of(argv, "gain", 0),
		.spike = (__u64)number_of(argv, "spike", 0),
		.stall = (__u64)number_of(argv, "stall", 0),
		.has_flaws = text_of(argv, "flaws"),
		.has_brackets = text_of(argv, "brackets"),
		.text = text_of(argv, "text"),
		.metrics = metrics,
		.metric_names = "sim_0.ratio",
	};

	if (argc < 2)
		errx(2, "usage: make_capture FILE [KEY=VALUE...]");
	if (generate_capture(argv[1], &recipe))
		errx(EXIT_FAILURE, "%s", xpmu_error());
	return EXIT_SUCCESS;
}
