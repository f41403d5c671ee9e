/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Captures of made-up samples, which go through the real writer faster than real time. */
#ifndef XPMU_TESTS_GENERATED_H
#define XPMU_TESTS_GENERATED_H

#include "userspace/capture/capture.h"

#define GENERATED_COUNT 10000
#define GENERATED_SPIKE 1000000

/**
 * struct recipe - sim_0.c0 and so on, which count about %GENERATED_COUNT in each sample
 * @nr_counters: how many.
 * @nr_samples: how many.
 * @period_ns: between them.
 * @cut_ns: the last is shorter by this.
 * @seed: of the noise.
 * @noise: its standard deviation, as a share of the count.
 * @likeness: its correlation from one sample to the next.
 * @gain: c0 counts this share more.
 * @spike: if not 0, the sample, from 1, in which c0 counts %GENERATED_SPIKE.
 * @stall: if not 0, the sample after which nothing counts.
 * @has_flaws: in the second quarter c1 is asleep, and in the third c2 is estimated. c3 refreshes
 *	with every tenth sample. c4 is a gauge in thousandths.
 * @has_brackets: a frame lasts ten samples. In each, "update" lasts from 2.5 to 7.5 samples in, and
 *	counts the frame's number on c0. It calls draw() once, which every fourth frame unwinds.
 * @text: NULL, or what stands in for each text that users or devices choose.
 * @metrics: NULL, or YAML.
 * @metric_names: those of its metrics.
 */
struct recipe {
	size_t nr_counters;
	__u64 nr_samples;
	__u64 period_ns;
	__u64 cut_ns;
	__u64 seed;
	double noise;
	double likeness;
	double gain;
	__u64 spike;
	__u64 stall;
	bool has_flaws;
	bool has_brackets;
	const char *text;
	const char *metrics;
	const char *metric_names;
};

/* Replaces the file. Errors are as in libxpmu. */
int generate_capture(const char *path, const struct recipe *recipe);

#endif
