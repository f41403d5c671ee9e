// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls through the jump of tracer_jumps.c that is glMany, and prints the arguments that arrive. */
#include <stdio.h>

#include "userspace/gl/injected/tracer_jumps.h"

#define PARAMETERS \
	int a, float b, int c, int d, int e, int f, int g, int h, int i, int j, double k, int l

int glMany(PARAMETERS);

static int print(PARAMETERS)
{
	return printf("%d %g %d %d %d %d %d %d %d %d %g %d\n", a, b, c, d, e, f, g, h, i, j, k, l);
}

int main(void)
{
	*gl_jumps->to = print;
	return glMany(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) <= 0;
}
