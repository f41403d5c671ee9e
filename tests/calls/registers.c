// SPDX-License-Identifier: GPL-2.0-or-later
/* What registers hold across a hooked call, also on a thread's first. */
#include <string.h>

#include "calls.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* In assembly.S: the general registers and then the flags. */
#define NR_WORDS 32
void call_with_registers(const unsigned long *before, unsigned long *after);
void known_caller(long count);

int scene_registers(long count)
{
	unsigned long before[NR_WORDS], after[NR_WORDS], seed = 1, hash = 0;

	for (long round = 0; round < count; round++) {
		for (int i = 0; i < NR_WORDS; i++)
			before[i] = seed = seed * 6364136223846793005UL + 1442695040888963407UL;
#ifdef __x86_64__
		before[NR_WORDS - 1] = (seed >> 32) & 0x8d5;
#else
		before[NR_WORDS - 1] = seed & 0xf0000000;
#endif
		memcpy(after, before, sizeof(after));
		call_with_registers(before, after);
		if (memcmp(before, after, sizeof(after)) != 0)
			return 1;
		hash ^= seed;
	}
	printf("%lx\n", hash);
	return 0;
}

OPAQUE static double add_doubles(double a, double b, double c, double d, double e, double f,
				 double g, double h, double on_stack)
{
	return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * on_stack;
}

OPAQUE static long double add_long(long double a, long double b)
{
	return a / 3 + b;
}

static void print_bits(const void *value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		printf("%02x", ((const unsigned char *)value)[i]);
	putchar('\n');
}

#ifdef __x86_64__
#define WIDE(bits, feature)                                                              \
	OPAQUE __attribute__((target(feature))) static __m##bits add_##bits(__m##bits a, \
									    __m##bits b) \
	{                                                                                \
		return a * b + a;                                                        \
	}                                                                                \
	__attribute__((target(feature))) static void check_##bits(float step)            \
	{                                                                                \
		__m##bits a = {}, b = {};                                                \
		for (int i = 0; i < (bits) / 32; i++) {                                  \
			a[i] = step * i;                                                 \
			b[i] = step + i;                                                 \
		}                                                                        \
		a = add_##bits(a, b);                                                    \
		print_bits(&a, sizeof(a));                                               \
	}
WIDE(256, "avx")
WIDE(512, "avx512f")
#endif

int scene_vectors(long count)
{
	double x = 1.0 / (count + 2);
	double sum = add_doubles(x, x / 2, x / 3, x / 4, x / 5, x / 6, x / 7, x / 8, x / 9);

	flockfile(stdout);
	print_bits(&sum, sizeof(sum));
	printf("%La\n", add_long(x, sum));
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx"))
		check_256(x);
	if (__builtin_cpu_supports("avx512f"))
		check_512(x);
#endif
	funlockfile(stdout);
	return 0;
}

int scene_known(long count)
{
	for (int i = 0; i < 10; i++)
		known_caller(count);
	return 0;
}
