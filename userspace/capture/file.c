// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture.h"
#include "vfs.h"

#define SQLITE_MAGIC "SQLite format 3"
#define SQLITE_HEADER_SIZE 100

/* The start of an SQLite file. Numbers are big-endian. */
struct header {
	char magic[sizeof(SQLITE_MAGIC)];
	__u16 page_size;
	__u8 unused0[10];
	__u32 nr_pages;
	__u8 unused1[28];
	__u32 user_version;
	__u8 unused2[4];
	__u32 application_id;
	__u8 unused3[28];
};

_Static_assert(sizeof(struct header) == SQLITE_HEADER_SIZE, "as in SQLite's file format");

/* Without O_NONBLOCK, a FIFO would hang before it could be refused. */
#define OPEN_FLAGS (O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

bool capture_is_database(const char *path)
{
	char magic[sizeof(SQLITE_MAGIC)] = "";
	struct stat status;
	bool matches;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | OPEN_FLAGS);
	if (fd < 0)
		return false;
	matches = read(fd, magic, sizeof(magic)) > 0 && !memcmp(magic, SQLITE_MAGIC, sizeof(magic));
	close(fd);
	return matches;
}

int capture_file_error(const struct capture_file *file)
{
	const char *verb = file->is_new ? "write" : "read";

	if (file->system_error)
		return xpmu_fail(-file->system_error, "%s: cannot %s: %s", file->path, verb,
				 strerror(file->system_error));
	if (sqlite3_errcode(file->db) == SQLITE_NOMEM)
		return xpmu_no_memory();
	if (file->is_new)
		return xpmu_fail(-EIO, "%s: cannot write: %s", file->path,
				 sqlite3_errmsg(file->db));
	/* The full message can quote the file. */
	return capture_damaged(file, "%s",
			       sqlite3_errcode(file->db) == SQLITE_ERROR ?
				       "a table or column is missing" :
				       sqlite3_errstr(sqlite3_errcode(file->db)));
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

static int connect_database(struct capture_file *file)
{
	/* With no spilling, SQLite writes only as it commits, and never reads a held page back. */
	static const char for_writing[] =
		"PRAGMA page_size = 4096; PRAGMA journal_mode = OFF;"
		"PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_spill = OFF;"
		"PRAGMA auto_vacuum = NONE; PRAGMA cache_size = 64";
	static const char for_reading[] = "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY";
	int flags = file->is_new ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;

	if (sqlite3_open_v2("capture", &file->db, flags | SQLITE_OPEN_NOMUTEX, file->vfs_name))
		return capture_file_error(file);
	/* A file's schema must not get to run anything. */
	sqlite3_db_config(file->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(file->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_drop_modules(file->db, NULL);
	sqlite3_limit(file->db, SQLITE_LIMIT_LENGTH, CAPTURE_MAX_ROW_BYTES);
	return capture_file_execute(file, file->is_new ? for_writing : for_reading);
}

static int check_header(const struct capture_file *file)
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
	if ((__u64)status.st_size < size)
		return xpmu_fail(-EBADMSG,
				 "%s: the capture is truncated: it has %lld of %llu bytes",
				 file->path, (long long)status.st_size, size);
	return 0;
}

static int open_old(struct capture_file *file)
{
	file->fd = open(file->path, O_RDONLY | OPEN_FLAGS);
	return file->fd < 0 ? xpmu_fail(-errno, "%s: cannot open: %m", file->path) :
			      check_header(file);
}

/* Only the owner may read it, since counters can tell what other users do. */
static int open_new(struct capture_file *file, bool overwrite)
{
	struct stat old;

	file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
	if (file->fd < 0 && errno == EEXIST && !lstat(file->path, &old)) {
		if (!S_ISREG(old.st_mode))
			return xpmu_fail(-EINVAL, "%s: it exists, and is not a regular file",
					 file->path);
		if (old.st_size && !overwrite)
			return xpmu_fail(-EEXIST,
					 "%s: it exists; choose another name, or give --overwrite",
					 file->path);
		if (asprintf(&file->temporary, "%s.XXXXXX", file->path) < 0) {
			file->temporary = NULL;
			return xpmu_no_memory();
		}
		file->fd = mkostemp(file->temporary, O_CLOEXEC);
	}
	file->is_new = file->fd >= 0;
	return file->is_new ? 0 : xpmu_fail(-errno, "%s: cannot create: %m", file->path);
}

static int open_file(const char *path, bool create, bool overwrite, struct capture_file **opened)
{
	struct capture_file *file = calloc(1, sizeof(*file));
	int error;

	if (!file)
		return xpmu_no_memory();
	file->fd = -1;
	file->path = strdup(path);
	if (!file->path)
		error = xpmu_no_memory();
	else
		error = create ? open_new(file, overwrite) : open_old(file);
	if (!error)
		error = capture_vfs_register(file) ? xpmu_no_memory() : connect_database(file);
	if (error)
		capture_file_close(file);
	*opened = error ? NULL : file;
	return error;
}

int capture_file_open(const char *path, struct capture_file **file)
{
	return open_file(path, false, false, file);
}

int capture_file_create(const char *path, bool overwrite, struct capture_file **file)
{
	return open_file(path, true, overwrite, file);
}

int capture_file_keep(struct capture_file *file)
{
	file->is_kept = true;
	if (file->temporary && rename(file->temporary, file->path))
		return xpmu_fail(-errno, "%s: cannot replace it with %s: %m", file->path,
				 file->temporary);
	return 0;
}

void capture_file_close(struct capture_file *file)
{
	if (!file)
		return;
	sqlite3_close(file->db);
	capture_vfs_release(file, false);
	if (file->vfs.zName)
		sqlite3_vfs_unregister(&file->vfs);
	if (file->is_new && !file->is_kept)
		unlink(file->temporary ?: file->path);
	if (file->fd >= 0)
		close(file->fd);
	free(file->temporary);
	free(file->path);
	free(file);
}

int capture_file_commit(struct capture_file *file)
{
	if (!capture_vfs_release(file, true))
		return capture_file_error(file);
	file->size = lseek(file->fd, 0, SEEK_END);
	return 0;
}

int capture_file_recover(struct capture_file *file)
{
	struct header header;
	off_t size = file->size;

	sqlite3_close(file->db);
	file->db = NULL;
	capture_vfs_release(file, false);
	/* A file system that copies on write can also fail among the held pages. */
	if (pread(file->fd, &header, sizeof(header), 0) != sizeof(header) ||
	    (off_t)be16toh(header.page_size) * be32toh(header.nr_pages) != size ||
	    ftruncate(file->fd, size))
		return capture_file_error(file);
	file->system_error = 0;
	return connect_database(file);
}
