// SPDX-License-Identifier: GPL-2.0-or-later
/* The tests build this in many ways. They know the lines of its functions. */
#ifndef ROUNDS
#define ROUNDS 7
#endif

static volatile int sink;

static inline __attribute__((always_inline)) void note(int value)
{
	sink += value;
}

static __attribute__((noinline)) void leaf(int value)
{
	note(value);
	note(value + 1);
}

int main(void)
{
	for (int i = 0; i < ROUNDS; i++)
		leaf(i);
	return 0;
}
