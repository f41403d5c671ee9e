// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: sim_load ADD_FILE (threads|forks) WORKERS ROUNDS [GATE]
 *
 * Each worker adds 1 to a simulated counter in each round, and yields. With GATE, a FIFO, they
 * wait until it is opened for writing, and "ready" is printed once they exist.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORKERS 64

static const char *add_file;
static long rounds;
static int gate[2];

static void *work(void *unused)
{
	int fd = open(add_file, O_WRONLY | O_CLOEXEC);
	char byte;

	if (fd < 0 || read(gate[0], &byte, 1) != 1)
		err(EXIT_FAILURE, "%s", add_file);
	for (long i = 0; i < rounds; i++) {
		if (pwrite(fd, "1", 1, 0) != 1)
			err(EXIT_FAILURE, "%s", add_file);
		sched_yield();
	}
	return unused;
}

int main(int argc, char **argv)
{
	static const char tickets[MAX_WORKERS];
	long workers = argc >= 5 ? strtol(argv[3], NULL, 10) : 0;
	pthread_t threads[MAX_WORKERS];
	int use_threads, status = 0;

	if (workers < 1 || workers > MAX_WORKERS || pipe(gate))
		errx(EXIT_FAILURE,
		     "usage: sim_load ADD_FILE (threads|forks) WORKERS ROUNDS [GATE]");
	add_file = argv[1];
	use_threads = !strcmp(argv[2], "threads");
	rounds = strtol(argv[4], NULL, 10);

	for (long i = 0; i < workers; i++) {
		if (use_threads)
			pthread_create(&threads[i], NULL, work, NULL);
		else if (!fork())
			_exit(work(NULL) != NULL);
	}
	if (argv[5] && (puts("ready") < 0 || fflush(stdout) || open(argv[5], O_RDONLY) < 0))
		err(EXIT_FAILURE, "%s", argv[5]);
	if (write(gate[1], tickets, workers) != workers)
		err(EXIT_FAILURE, "write");

	for (long i = 0; i < workers && !status; i++) {
		if (use_threads)
			pthread_join(threads[i], NULL);
		else
			wait(&status);
	}
	return status != 0;
}
