// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls that end by longjmp or by a tail jump. */
#include <setjmp.h>
#include <unistd.h>

#include "calls.h"

static jmp_buf way_out;

OPAQUE static int sink(int depth)
{
	if (depth == 1)
		longjmp(way_out, 1);
	depth = depth > 0 ? sink(depth - 1) : 0;
	STAY();
	return depth;
}

OPAQUE static int jump_to_sink(void)
{
	return sink(5);
}

OPAQUE static void after_jump(void)
{
	STAY();
}

int scene_longjmp(long count)
{
	static long done;

	if (setjmp(way_out))
		after_jump();
	if (done++ < count)
		sink(5);
	printf("%ld\n", done);
	return 0;
}

int scene_tail_longjmp(long count)
{
	static long done;

	if (setjmp(way_out))
		after_jump();
	if (done++ < count)
		jump_to_sink();
	return 0;
}

static long pong(long left, long sum);

OPAQUE static long ping(long left, long sum)
{
	return left ? pong(left - 1, sum + 3) : sum;
}

OPAQUE static long pong(long left, long sum)
{
	return ping(left, sum ^ left);
}

int scene_tail(long count)
{
	printf("%ld\n", ping(count, 0));
	return 0;
}

OPAQUE static int nap_by_jump(void)
{
	return usleep(20000);
}

OPAQUE static int long_nap_by_jump(void)
{
	return usleep(40000);
}

/* Each nap belongs to the function that jumped to it, and the rest to this one. */
int scene_tail_away(long count)
{
	int (*volatile through_pointer)(void) = long_nap_by_jump;

	for (long i = 0; i < count; i++) {
		nap_by_jump();
		usleep(100000);
		through_pointer();
		usleep(100000);
	}
	return 0;
}
