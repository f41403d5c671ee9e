// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies each commit from the write-ahead log into the capture. That waits for the disk, which the
 * thread that takes the samples must not.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "checkpointer.h"

struct capture_checkpointer {
	sqlite3 *db;
	pthread_t thread;
	sem_t commits;
	atomic_bool should_stop;
};

/* A failure loses nothing, since the log keeps it all. capture_file_fold() reports one that lasts. */
static void *run(void *data)
{
	struct capture_checkpointer *checkpointer = data;

	while (!checkpointer->should_stop) {
		sqlite3_wal_checkpoint(checkpointer->db, NULL);
		sem_wait(&checkpointer->commits);
	}
	return NULL;
}

static int start_thread(struct capture_checkpointer *checkpointer)
{
	sigset_t all, before;
	int error;

	sem_init(&checkpointer->commits, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&checkpointer->thread, NULL, run, checkpointer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error ? xpmu_fail(-error, "cannot start a thread: %s", strerror(error)) : 0;
}

int capture_checkpointer_start(struct capture_file *file)
{
	struct capture_checkpointer *checkpointer = calloc(1, sizeof(*checkpointer));
	int error;

	if (!checkpointer)
		return xpmu_no_memory();
	error = capture_file_connect(file, CAPTURE_WRITER_OPTIONS, &checkpointer->db);
	/* A connection opens the log when it first reads. */
	if (!error &&
	    sqlite3_exec(checkpointer->db, "PRAGMA synchronous = NORMAL; PRAGMA user_version", NULL,
			 NULL, NULL))
		error = xpmu_fail(-EIO, "%s: %s", file->path, sqlite3_errmsg(checkpointer->db));
	error = error ?: start_thread(checkpointer);
	if (error) {
		sqlite3_close(checkpointer->db);
		free(checkpointer);
		return error;
	}
	file->checkpointer = checkpointer;
	return 0;
}

void capture_checkpointer_wake(struct capture_file *file)
{
	if (file->checkpointer)
		sem_post(&file->checkpointer->commits);
}

void capture_checkpointer_stop(struct capture_file *file)
{
	struct capture_checkpointer *checkpointer = file->checkpointer;

	if (!checkpointer)
		return;
	checkpointer->should_stop = true;
	capture_checkpointer_wake(file);
	pthread_join(checkpointer->thread, NULL);
	sem_destroy(&checkpointer->commits);
	sqlite3_close(checkpointer->db);
	free(checkpointer);
	file->checkpointer = NULL;
}
