// SPDX-License-Identifier: GPL-2.0-or-later
/* usage: calls SCENE [COUNT [THREADS]] */
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "calls.h"

#define MAX_THREADS 64

static const struct scene {
	const char *name;
	int (*run)(long count);
} scenes[] = {
#define ROW(name) { #name, scene_##name },
	SCENES(ROW){},
};

static const struct scene *scene;
static long count;

OPAQUE void burn_us(long us)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < us);
}

static void *run_scene(void *unused)
{
	(void)unused;
	if (scene->run(count))
		exit(EXIT_FAILURE);
	return NULL;
}

int main(int argc, char **argv)
{
	long nr_threads = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
	pthread_t threads[MAX_THREADS];

	for (scene = scenes; argc > 1 && scene->name && strcmp(scene->name, argv[1]) != 0;)
		scene++;
	if (argc < 2 || !scene->name || nr_threads > MAX_THREADS) {
		fputs("usage: calls SCENE [COUNT [THREADS]]\n", stderr);
		return 2;
	}
	count = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	for (long i = 1; i < nr_threads; i++)
		pthread_create(&threads[i], NULL, run_scene, NULL);
	run_scene(NULL);
	for (long i = 1; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	return EXIT_SUCCESS;
}
