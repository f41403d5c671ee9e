// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: slow_frame FRAMES [DECODES]
 *
 * One frame, the middle one, waits for a worker and then for 0.4 s. With 0 frames it runs until it
 * is killed, and none is slow.
 */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "tests/calls/calls.h"

static sem_t wanted, decoded;
static long nr_decodes = 7;

OPAQUE static void decode(void)
{
	STAY();
}

OPAQUE static void *worker(void *unused)
{
	while (sem_wait(&wanted))
		;
	for (long i = 0; i < nr_decodes; i++)
		decode();
	sem_post(&decoded);
	pause();
	STAY();
	return unused;
}

OPAQUE static void load_assets(void)
{
	sem_post(&wanted);
	while (sem_wait(&decoded))
		;
	usleep(400000);
	STAY();
}

OPAQUE static void step(void)
{
	STAY();
}

OPAQUE static void update(int is_slow)
{
	for (int i = 0; i < 3; i++)
		step();
	if (is_slow)
		load_assets();
	STAY();
}

OPAQUE static void frame(int is_slow)
{
	update(is_slow);
	step();
	STAY();
}

int main(int argc, char **argv)
{
	long nr_frames = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_t thread;

	if (argc > 2)
		nr_decodes = strtol(argv[2], NULL, 10);
	if (sem_init(&wanted, 0, 0) || sem_init(&decoded, 0, 0) ||
	    pthread_create(&thread, NULL, worker, NULL))
		return EXIT_FAILURE;
	pthread_setname_np(thread, "worker");
	for (long i = 0; i < nr_frames; i++)
		frame(i == nr_frames / 2);
	puts("done");
	fflush(stdout);
	if (nr_frames)
		return EXIT_SUCCESS;
	for (;;) {
		frame(0);
		usleep(1000);
	}
}
