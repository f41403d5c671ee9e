// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Calls each function of the architecture's list with 0, 1, 2 and 3, as many times over as its
 * argument says, and prints "NAME SUM EXPECTED": the last is what the patcher should report.
 */
#include <stdio.h>
#include <stdlib.h>

struct listed {
	long (*function)(long value);
	const char *name;
	const char *expected;
};

extern const struct listed cases[];

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 0) : 1;

	for (const struct listed *listed = cases; listed->function; listed++) {
		unsigned long sum = 0;

		for (long i = 0; i < 4 * rounds; i++)
			sum = sum * 31 + listed->function(i % 4);
		printf("%s %lu %s\n", listed->name, sum, listed->expected);
	}
	return 0;
}
