// SPDX-License-Identifier: GPL-2.0-or-later
/* Welford's method, which keeps its precision where large counts differ little. */
#include <math.h>

#include "stat.h"

void stat_moments_add(struct stat_moments *moments, double value)
{
	double deviation = value - moments->mean;

	if (isnan(value))
		return;
	moments->mean += deviation / ++moments->count;
	moments->squares += deviation * (value - moments->mean);
}

double stat_moments_mean(const struct stat_moments *moments)
{
	return moments->count ? moments->mean : NAN;
}

double stat_moments_stddev(const struct stat_moments *moments)
{
	return moments->count > 1 ? sqrt(moments->squares / (moments->count - 1)) : NAN;
}
