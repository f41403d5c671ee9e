/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_LIB_UNIT_H
#define XPMU_LIB_UNIT_H

#include <stdlib.h>

/* A raw value in its counter's unit. Dividing keeps 1500 thousandths exactly 1.5. */
static inline double xpmu_in_unit(double value, int scale)
{
	double factor = 1;

	for (int i = 0; i < abs(scale); i++)
		factor *= 10;
	return scale < 0 ? value / factor : value * factor;
}

#endif
