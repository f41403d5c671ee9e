/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SQLite database under every kind of capture. Errors are as in libxpmu. */
#ifndef XPMU_CAPTURE_FILE_H
#define XPMU_CAPTURE_FILE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <sys/types.h>

#include "userspace/lib/error.h"

/* "XPMU" */
#define CAPTURE_APPLICATION_ID 0x58504d55
#define CAPTURE_VERSION 1
#define CAPTURE_MAX_ROW_BYTES (64 << 20)

/**
 * struct capture_file
 * @db: the connection.
 * @path: as the user gave it.
 * @fd: the file.
 * @is_new: it was created, and can be written.
 * @is_kept: it has its name for good.
 * @temporary: its name until then, if it is to replace another file; else NULL.
 * @system_error: the errno of the call that failed SQLite, or 0.
 * @size: after the last commit.
 * @held: pages that wait for the commit.
 * @vfs: through which @db reaches @fd.
 * @vfs_name: under which that is registered.
 */
struct capture_file {
	sqlite3 *db;
	char *path;
	int fd;
	bool is_new;
	bool is_kept;
	char *temporary;
	int system_error;
	off_t size;
	struct capture_page *held;
	sqlite3_vfs vfs;
	char vfs_name[32];
};

/* Opens a capture of a known version, read-only. */
int capture_file_open(const char *path, struct capture_file **file);

/*
 * EEXIST: a file that is not empty is there, and @overwrite is false. Until capture_file_keep(),
 * an old file is untouched, and closing removes the new one.
 */
int capture_file_create(const char *path, bool overwrite, struct capture_file **file);
int capture_file_keep(struct capture_file *file);
void capture_file_close(struct capture_file *file);

int capture_file_execute(struct capture_file *file, const char *sql);

/* The first column of a query's first row. */
int capture_file_query(struct capture_file *file, const char *sql, sqlite3_int64 *result);

/*
 * Makes what SQLite has committed part of the file. If that was one row appended to one table, the
 * file is valid at every moment in between.
 */
int capture_file_commit(struct capture_file *file);

/* After a failed write: goes back to the last commit. Finalize all statements first. */
int capture_file_recover(struct capture_file *file);

/* Explains the connection's last error, and returns it as an errno. */
int capture_file_error(const struct capture_file *file);

#define capture_damaged(file, format, ...) \
	xpmu_fail(-EBADMSG, "%s: the capture is damaged: " format, (file)->path, ##__VA_ARGS__)

#endif
