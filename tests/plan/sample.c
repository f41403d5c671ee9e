// SPDX-License-Identifier: GPL-2.0-or-later
/* What compilers make hard code of. Each function counts its own calls, which are printed. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X) \
	X(pick)      \
	X(interpret) \
	X(by_offset) \
	X(ping)      \
	X(pong)      \
	X(rare) X(split) X(dive) X(jump_out) X(release) X(leave) X(unwind) X(compare) X(sized)
#define COUNTER(name) static long name##_calls;
#define PRINT(name) printf(#name " %ld\n", name##_calls);
#define APART __attribute__((noinline, used))

FUNCTIONS(COUNTER)

static jmp_buf escape;
static long total;

APART long pick(long value)
{
	pick_calls++;
	switch (value % 8) {
	case 0:
		return value + 9;
	case 1:
		return value * 3;
	case 2:
		return labs(value - 50);
	case 3:
		total++;
		return 0;
	case 4:
		return value >> 1;
	case 6:
		return total;
	default:
		return -value;
	}
}

APART long interpret(const char *program)
{
	static const void *const steps[] = { &&stop, &&add, &&twice };
	long value = interpret_calls++;

	goto *steps[(int)*program++];
add:
	value++;
	goto *steps[(int)*program++];
twice:
	value *= 2;
	goto *steps[(int)*program++];
stop:
	return value + total % 2;
}

APART long by_offset(long value)
{
	static const int offsets[] = { 0, &&second - &&first, &&third - &&first };

	by_offset_calls++;
	goto *(&&first + offsets[value % 3]);
first:
	value += pick(value);
second:
	value ^= 5;
third:
	return value + 3;
}

long pong(long left);

APART long ping(long left)
{
	ping_calls++;
	return left ? pong(left - 1) : 1;
}

APART long pong(long left)
{
	pong_calls++;
	return left ? ping(left - 1) : 2;
}

APART __attribute__((cold)) long rare(long value)
{
	return value + rare_calls++;
}

APART long split(long value)
{
	split_calls++;
	if (value % 7 == 0)
		return rare(value) + rare(total);
	return pick(value) + 1;
}

long dive(long depth);
long (*deeper)(long depth) = dive;

APART long dive(long depth)
{
	dive_calls++;
	if (!depth)
		longjmp(escape, 1);
	return deeper(depth - 1) + 1;
}

APART long jump_out(void)
{
	jump_out_calls++;
	return setjmp(escape) ? 1 : dive(5);
}

APART void release(const long *value)
{
	release_calls++;
	total += *value;
}

APART void leave(void *result)
{
	leave_calls++;
	pthread_exit(result);
}

APART void *unwind(void *result)
{
	long held __attribute__((cleanup(release))) = ++unwind_calls;

	leave(result);
	return (void *)held;
}

APART int compare(const void *a, const void *b)
{
	compare_calls++;
	return *(const char *)a - *(const char *)b;
}

APART long sized(long size)
{
	char *text = memset(alloca(size), 0, size);

	sized_calls++;
	for (long i = 0; i < size; i++)
		text[i] = i * 37 % 101;
	qsort(text, size, 1, compare);
	return text[size / 2];
}

int main(void)
{
	pthread_t thread;

	for (long i = 0; i < 100; i++)
		total += pick(i) % 9 + interpret("\1\2\1\2") + by_offset(i) % 9 + ping(i) +
			 split(i) % 9 + jump_out() + sized(i + 1);
	if (pthread_create(&thread, NULL, unwind, NULL) || pthread_join(thread, NULL))
		return 1;
	FUNCTIONS(PRINT)
	printf("total %ld\n", total);
	return 0;
}
