// SPDX-License-Identifier: GPL-2.0-or-later
/* Ordinary calls, whose times and counts are known. */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

OPAQUE static long mix(long value)
{
	return value * 31 + (value >> 7) + 1;
}

/* Also the benchmark's loop, so it tells its time. */
int scene_empty(long count)
{
	struct timespec start, end;
	long value = 0;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	for (long i = 0; i < count; i++)
		value = mix(value & 0xffffff);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	printf("%ld\n", value);
	fprintf(stderr, "ns per call: %.2f\n",
		((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / count);
	return 0;
}

OPAQUE static void inner(void)
{
	burn_us(3000);
	STAY();
}

OPAQUE static void outer(void)
{
	burn_us(1000);
	inner();
	inner();
	STAY();
}

int scene_nested(long count)
{
	for (long i = 0; i < count; i++)
		outer();
	inner();
	return 0;
}

OPAQUE static long descend(long depth)
{
	long below = depth ? descend(depth - 1) : (burn_us(20000), 0);

	STAY();
	return below + 1;
}

int scene_recursion(long count)
{
	printf("%ld\n", descend(count - 1));
	return 0;
}

OPAQUE static void rarely_slow(int is_slow)
{
	if (is_slow)
		usleep(300000);
	STAY();
}

int scene_spike(long count)
{
	for (long i = 0; i < count; i++)
		rarely_slow(i == count / 2);
	return 0;
}

OPAQUE static void *short_lived(void *argument)
{
	return argument;
}

static int run_threads(long count, void *(*body)(void *))
{
	pthread_t thread;

	while (count--) {
		if (pthread_create(&thread, NULL, body, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}

int scene_threads(long count)
{
	return run_threads(count, short_lived);
}

OPAQUE static void *busy_briefly(void *argument)
{
	for (int i = 0; i < 100; i++)
		argument = short_lived(argument);
	STAY();
	return argument;
}

int scene_busy_threads(long count)
{
	return run_threads(count, busy_briefly);
}

OPAQUE static void on_one_cpu(void)
{
	burn_us(2000);
	STAY();
}

/* Makes one call on the first CPU that it may use and two on the second, and prints those. */
int scene_migration(long count)
{
	cpu_set_t allowed, one;
	int nr_calls = 0;

	(void)count;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE && nr_calls < 2; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		printf("%d\n", cpu);
		nr_calls++;
		for (int i = 0; i < nr_calls; i++)
			on_one_cpu();
	}
	return 0;
}

OPAQUE static void touch(volatile char *memory, long nr_pages, long page_size)
{
	for (long i = 0; i < nr_pages; i++)
		memory[i * page_size] = 1;
}

OPAQUE static void touch_all(volatile char *memory, long nr_pages, long page_size)
{
	touch(memory + page_size, nr_pages, page_size);
	memory[0] = 1;
}

/* touch() takes @count page faults, and touch_all() one more. */
int scene_faults(long count)
{
	long page_size = getpagesize(), size = (count + 1) * page_size;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, size, MADV_NOHUGEPAGE);
	touch_all(memory, count, page_size);
	return munmap(memory, size);
}

/* It limits itself to @count MiB of addresses, and takes half of those. */
int scene_confined(long count)
{
	return setrlimit(RLIMIT_AS, &(struct rlimit){ count << 20, count << 20 }) ||
	       mmap(NULL, count << 19, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}

/* Prints how many MiB it takes with all its mappings filled. */
int scene_locked(long count)
{
	struct rusage usage;

	(void)count;
	if (mlockall(MCL_CURRENT) || getrusage(RUSAGE_SELF, &usage))
		return 1;
	printf("%ld\n", usage.ru_maxrss >> 10);
	return 0;
}
