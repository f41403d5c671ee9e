// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture.h"
#include "checkpointer.h"
#include "file.h"

#define SQLITE_MAGIC "SQLite format 3"
#define SQLITE_HEADER_SIZE 100
#define SQLITE_FORMAT_WAL 2

#define MAX_ATTEMPTS 100
#define RETRY_US 20000

/* The start of an SQLite file. Numbers are big-endian. */
struct header {
	char magic[sizeof(SQLITE_MAGIC)];
	__u16 page_size;
	__u8 format;
	__u8 unused0[9];
	__u32 nr_pages;
	__u8 unused1[28];
	__u32 user_version;
	__u8 unused2[4];
	__u32 application_id;
	__u8 unused3[28];
};

_Static_assert(sizeof(struct header) == SQLITE_HEADER_SIZE, "as in SQLite's file format");

bool capture_is_database(const char *path)
{
	char magic[sizeof(SQLITE_MAGIC)] = "";
	struct stat status;
	bool matches;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | CAPTURE_OPEN_FLAGS);
	if (fd < 0)
		return false;
	matches = read(fd, magic, sizeof(magic)) > 0 && !memcmp(magic, SQLITE_MAGIC, sizeof(magic));
	close(fd);
	return matches;
}

bool capture_is_being_recorded(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

int capture_file_error(const struct capture_file *file)
{
	int code = sqlite3_errcode(file->db), cause = code == SQLITE_FULL ? ENOSPC : 0;

	if (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
		cause = sqlite3_system_errno(file->db) ?: EIO;
	if (cause && file->is_new && file->fd < 0)
		return xpmu_fail(
			-cause,
			"%s: cannot write its replacement to the temporary folder: %s; set TMPDIR to another",
			file->path, strerror(cause));
	if (cause)
		return xpmu_fail(-cause, "%s: cannot %s: %s", file->path,
				 file->is_new ? "write" : "read", strerror(cause));
	if (code == SQLITE_NOMEM)
		return xpmu_no_memory();
	if (file->is_new)
		return xpmu_fail(-EIO, "%s: cannot write: %s", file->path,
				 sqlite3_errmsg(file->db));
	/* The full message can quote the file. */
	return capture_damaged(file, "%s",
			       code == SQLITE_ERROR ? "a table or column is missing" :
						      sqlite3_errstr(code));
}

int capture_file_execute(struct capture_file *file, const char *sql)
{
	return sqlite3_exec(file->db, sql, NULL, NULL, NULL) ? capture_file_error(file) : 0;
}

int capture_file_query(struct capture_file *file, const char *sql, sqlite3_int64 *result)
{
	sqlite3_stmt *statement;
	int error = 0;

	if (sqlite3_prepare_v2(file->db, sql, -1, &statement, NULL) ||
	    sqlite3_step(statement) != SQLITE_ROW)
		error = capture_file_error(file);
	*result = error ? 0 : sqlite3_column_int64(statement, 0);
	sqlite3_finalize(statement);
	return error;
}

int capture_file_has(struct capture_file *file, const char *name, bool *is_there)
{
	char sql[128];
	sqlite3_int64 count;
	int error;

	sqlite3_snprintf(sizeof(sql), sql, "SELECT count(*) FROM sqlite_master WHERE name = %Q",
			 name);
	error = capture_file_query(file, sql, &count);
	*is_there = count;
	return error;
}

int capture_file_connect(struct capture_file *file, const char *options, sqlite3 **db)
{
	int flags = file->is_new ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, result;
	/* Without a name, SQLite keeps it in its cache, and what is too much in an unlinked file. */
	const char *path = file->fd < 0 ? "" : file->temporary ?: file->path;
	sqlite3_str *text = sqlite3_str_new(NULL);
	char *uri;

	/* No name may mean something to SQLite, as ":memory:" and "a?b" would. */
	sqlite3_str_appendall(text, !path[0] || path[0] == '/' ? "file:" : "file:./");
	for (; *path; path++)
		sqlite3_str_appendf(text, "%%%02x", (unsigned char)*path);
	sqlite3_str_appendf(text, "?%s", options);
	uri = sqlite3_str_finish(text);
	if (!uri)
		return xpmu_no_memory();
	sqlite3_close(*db);
	result = sqlite3_open_v2(uri, db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
	sqlite3_free(uri);
	if (result)
		return xpmu_fail(-EIO, "%s: %s", file->path, sqlite3_errstr(result));
	/* A file's schema must not get to run anything. */
	sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !file->is_new, NULL);
	sqlite3_drop_modules(*db, NULL);
	sqlite3_limit(*db, SQLITE_LIMIT_LENGTH, CAPTURE_MAX_ROW_BYTES);
	return 0;
}

/* SQLite keeps the log beside the file that a link leads to. */
static bool has_log(const char *path)
{
	char real[PATH_MAX], log[PATH_MAX + sizeof("-wal")];
	struct stat status;

	if (!realpath(path, real))
		return false;
	snprintf(log, sizeof(log), "%s-wal", real);
	return !stat(log, &status) && S_ISREG(status.st_mode) && status.st_size;
}

/* Sets @needs_log if the recorder has died and left one. */
static int check_header(const struct capture_file *file, bool *needs_log)
{
	struct header header = {};
	struct stat status;
	/* In this order, because a recording's file grows before its header says so. */
	ssize_t length = pread(file->fd, &header, sizeof(header), 0);
	int read_error = errno;
	__u64 page_size = be16toh(header.page_size) == 1 ? 65536 : be16toh(header.page_size);
	__u64 size = page_size * be32toh(header.nr_pages);

	if (fstat(file->fd, &status) || !S_ISREG(status.st_mode))
		return xpmu_fail(-EINVAL, "%s: not a regular file", file->path);
	if (length < 0)
		return xpmu_fail(-read_error, "%s: cannot read: %s", file->path,
				 strerror(read_error));
	if (!length)
		return xpmu_fail(-EBADMSG, "%s: the file is empty", file->path);
	if (strncmp(header.magic, SQLITE_MAGIC, length < 16 ? length : 16) != 0)
		return xpmu_fail(-EINVAL, "%s: not an xpmu capture", file->path);
	if (length < SQLITE_HEADER_SIZE)
		return xpmu_fail(-EBADMSG, "%s: the file is truncated", file->path);
	if (be32toh(header.application_id) != CAPTURE_APPLICATION_ID)
		return xpmu_fail(-EINVAL, "%s: not an xpmu capture, but another SQLite database",
				 file->path);
	if (be32toh(header.user_version) > CAPTURE_VERSION)
		return xpmu_fail(
			-ENOTSUP,
			"%s: the capture has version %u, and this xpmu reads up to %d; use a newer xpmu",
			file->path, be32toh(header.user_version), CAPTURE_VERSION);
	if (!header.user_version)
		return capture_damaged(file, "it has no version");
	*needs_log = header.format == SQLITE_FORMAT_WAL && !capture_is_being_recorded(file->fd) &&
		     has_log(file->path);
	if ((__u64)status.st_size < size && !*needs_log)
		return xpmu_fail(-EBADMSG,
				 "%s: the capture is truncated: it has %lld of %llu bytes",
				 file->path, (long long)status.st_size, size);
	return 0;
}

/*
 * A reader takes no lock and writes nothing, so it works in a read-only folder and cannot stall a
 * recording. In the exclusive mode, SQLite keeps its index of the log in memory.
 */
static int connect_reader(struct capture_file *file)
{
	bool needs_log = false;
	int error = check_header(file, &needs_log);

	error = error ?:
			capture_file_connect(file, needs_log ? "vfs=unix-none" : "immutable=1",
					     &file->db);
	return error ?:
		       capture_file_execute(
			       file, "PRAGMA locking_mode = EXCLUSIVE;"
				     "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY");
}

bool capture_file_retry(struct capture_file *file, int *attempts)
{
	if (!file->is_live || ++*attempts > MAX_ATTEMPTS)
		return false;
	usleep(RETRY_US);
	return !connect_reader(file);
}

int capture_file_new(const char *path, struct capture_file **file)
{
	*file = calloc(1, sizeof(**file));
	if (!*file)
		return xpmu_no_memory();
	(*file)->fd = -1;
	(*file)->path = strdup(path);
	return (*file)->path ? 0 : xpmu_no_memory();
}

int capture_file_open(const char *path, struct capture_file **file)
{
	int error = capture_file_new(path, file);

	if (error)
		return error;
	(*file)->fd = open(path, O_RDONLY | CAPTURE_OPEN_FLAGS);
	if ((*file)->fd < 0)
		return xpmu_fail(-errno, "%s: cannot open: %m", path);
	(*file)->is_live = capture_is_being_recorded((*file)->fd);
	return connect_reader(*file);
}

void capture_file_close(struct capture_file *file)
{
	if (!file)
		return;
	capture_checkpointer_stop(file);
	sqlite3_close(file->db);
	if (file->is_new && !file->is_kept && file->fd >= 0)
		unlink(file->path);
	if (file->fd >= 0)
		close(file->fd);
	free(file->temporary);
	free(file->path);
	free(file);
}
