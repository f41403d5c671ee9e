/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SQLite database under every kind of capture. Errors are as in libxpmu. */
#ifndef XPMU_CAPTURE_FILE_H
#define XPMU_CAPTURE_FILE_H

#include <fcntl.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <sys/types.h>

#include "userspace/lib/error.h"

/* "XPMU" */
#define CAPTURE_APPLICATION_ID 0x58504d55
#define CAPTURE_VERSION 1
#define CAPTURE_MAX_ROW_BYTES (64 << 20)

/* Without O_NONBLOCK, a FIFO would hang before it could be refused. */
#define CAPTURE_OPEN_FLAGS (O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/**
 * struct capture_file
 * @db: the connection.
 * @path: as the user gave it.
 * @fd: the file, or -1 while it waits to replace another. Closing any descriptor of it would drop SQLite's lock.
 * @crc_seed: each row's CRC starts from it.
 * @is_live: another process was recording into it when it was opened.
 * @is_new: it was created, and can be written.
 * @is_kept: it has its name for good.
 * @may_overwrite: it may replace a file that is not empty.
 * @temporary: until then, if it is to replace a file, the name that it will pass through; else NULL.
 * @checkpointer: runs from then until the recording ends; else NULL.
 */
struct capture_file {
	sqlite3 *db;
	char *path;
	int fd;
	unsigned int crc_seed;
	bool is_live;
	bool is_new;
	bool is_kept;
	bool may_overwrite;
	char *temporary;
	struct capture_checkpointer *checkpointer;
};

/* Opens a capture of a known version, read-only. Close @file even after a failure to open or create. */
int capture_file_open(const char *path, struct capture_file **file);

/*
 * After a failed read, with no statement left: connects anew and returns true if a recording may
 * have changed the file meanwhile. @attempts starts at 0.
 */
bool capture_file_retry(struct capture_file *file, int *attempts);

/*
 * EEXIST: a file that is not empty is there, and @overwrite is false. Until capture_file_keep(),
 * an old file is untouched, while the new one waits with no name; and closing removes the new one.
 * From then on, whatever stops the process, the file has all that was committed. No statement may
 * be left when it is called.
 */
int capture_file_create(const char *path, bool overwrite, struct capture_file **file);
int capture_file_keep(struct capture_file *file);

/* A write that fails can take the whole of its transaction with it. */
static inline bool capture_file_has_transaction(const struct capture_file *file)
{
	return !sqlite3_get_autocommit(file->db);
}

/* Ends the transaction that "BEGIN" started. */
int capture_file_commit(struct capture_file *file);

/*
 * Drops a failed transaction, and makes it one plain file. After that, only a change within one
 * page is safe; it needs no room on the disk, and is synced.
 */
int capture_file_fold(struct capture_file *file);

void capture_file_close(struct capture_file *file);

/* For the two halves of this interface. @options are those of an SQLite URI. */
int capture_file_new(const char *path, struct capture_file **file);
int capture_file_connect(struct capture_file *file, const char *options, sqlite3 **db);
bool capture_is_being_recorded(int fd);

int capture_file_execute(struct capture_file *file, const char *sql);

/* The first column of a query's first row. */
int capture_file_query(struct capture_file *file, const char *sql, sqlite3_int64 *result);

/* Whether there is a table or a view called @name. */
int capture_file_has(struct capture_file *file, const char *name, bool *is_there);

/* Explains the connection's last error, and returns it as an errno. */
int capture_file_error(const struct capture_file *file);

#define capture_damaged(file, format, ...) \
	xpmu_fail(-EBADMSG, "%s: the capture is damaged: " format, (file)->path, ##__VA_ARGS__)

#endif
