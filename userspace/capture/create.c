// SPDX-License-Identifier: GPL-2.0-or-later
/* The writing half of file.h. SQLite's write-ahead log is what survives a kill or a crash. */
#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checkpointer.h"
#include "driver/model/env.h"

#define WAL_MAGIC 0x377f0683
#define TEMPORARY_ENDING ".xpmu-tmp"

/* An empty file, or one that starts with either magic number of a write-ahead log. */
static bool is_log(const char *name)
{
	int fd = open(name, O_RDONLY | O_NOFOLLOW | CAPTURE_OPEN_FLAGS);
	__u32 magic = 0;
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, &magic, sizeof(magic));
	close(fd);
	return !length || (be32toh(magic) | 1) == WAL_MAGIC;
}

/* SQLite would take these files for its own. With @remove, an earlier capture's log goes. */
static int check_companions(const char *path, bool remove)
{
	static const char *const endings[] = { "-wal", "-journal" };

	for (size_t i = 0; i < XPMU_COUNT(endings); i++) {
		char name[PATH_MAX + sizeof("-journal")];

		snprintf(name, sizeof(name), "%s%s", path, endings[i]);
		if (access(name, F_OK))
			continue;
		if (!is_log(name))
			return xpmu_fail(-EEXIST,
					 "%s: recording would destroy %s; choose another name",
					 path, name);
		if (remove && unlink(name))
			return xpmu_fail(-errno, "%s: cannot remove: %m", name);
	}
	return 0;
}

static bool is_live(const char *path)
{
	int fd = open(path, O_RDONLY | CAPTURE_OPEN_FLAGS);
	bool is_locked = fd >= 0 && capture_is_being_recorded(fd);

	if (fd >= 0)
		close(fd);
	return is_locked;
}

static int check_replaceable(const struct capture_file *file)
{
	const char *path = file->path;
	struct stat old;

	if (lstat(path, &old))
		return 0;
	if (!S_ISREG(old.st_mode))
		return xpmu_fail(-EINVAL, "%s: it exists, and is not a regular file", path);
	if (old.st_size && !file->may_overwrite)
		return xpmu_fail(-EEXIST, "%s: it exists; choose another name, or give --overwrite",
				 path);
	if (is_live(path))
		return xpmu_fail(-EBUSY, "%s: another process is recording into it", path);
	return 0;
}

/* Only the owner may read it, since counters can tell what other users do. */
static int open_private(const char *path)
{
	return open(path, O_RDWR | O_CREAT | O_EXCL | CAPTURE_OPEN_FLAGS, 0600);
}

/* The name is fixed, so that the next run finds what a killed one has left. */
static int clear_temporary(const struct capture_file *file)
{
	if (is_live(file->temporary))
		return xpmu_fail(-EBUSY, "%s: another process is about to replace it", file->path);
	unlink(file->temporary);
	return 0;
}

static int open_temporary(struct capture_file *file)
{
	int error = check_replaceable(file) ?: clear_temporary(file);

	if (error)
		return error;
	file->fd = open_private(file->temporary);
	return file->fd < 0 ? xpmu_fail(-errno, "%s: cannot create: %m", file->temporary) : 0;
}

static void remove_temporary(struct capture_file *file)
{
	unlink(file->temporary);
	close(file->fd);
	file->fd = -1;
}

static int open_new(struct capture_file *file)
{
	int error;

	if (asprintf(&file->temporary, "%s" TEMPORARY_ENDING, file->path) < 0) {
		file->temporary = NULL;
		return xpmu_no_memory();
	}
	error = clear_temporary(file);
	if (error)
		return error;
	file->fd = open_private(file->path);
	if (file->fd >= 0) {
		free(file->temporary);
		file->temporary = NULL;
		return 0;
	}
	if (errno != EEXIST)
		return xpmu_fail(-errno, "%s: cannot create: %m", file->path);
	/* Only a trial. Left through a long wait, it would outlast a SIGKILL. */
	error = open_temporary(file);
	if (!error)
		remove_temporary(file);
	return error;
}

/* Only one that waits needs a large cache, which keeps it off the disk. */
static int connect_writer(struct capture_file *file)
{
	int error = capture_file_connect(file, CAPTURE_WRITER_OPTIONS, &file->db);

	if (error)
		return error;
	error = capture_file_execute(file, "PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE;"
					   "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;"
					   "PRAGMA cache_size = 64; PRAGMA wal_autocheckpoint = 0");
	return error || file->fd >= 0 ? error :
					capture_file_execute(file, "PRAGMA cache_size = 4096");
}

int capture_file_create(const char *path, bool overwrite, struct capture_file **file)
{
	int error = capture_file_new(path, file);

	if (error)
		return error;
	(*file)->is_new = true;
	(*file)->may_overwrite = overwrite;
	return open_new(*file) ?: check_companions(path, false) ?: connect_writer(*file);
}

static int copy_database(struct capture_file *file, sqlite3 *from)
{
	sqlite3_backup *backup = sqlite3_backup_init(file->db, "main", from, "main");

	if (backup)
		sqlite3_backup_step(backup, -1);
	return !backup || sqlite3_backup_finish(backup) ? capture_file_error(file) : 0;
}

/* Until the rename has succeeded, the old file and its log are as they were, and the new one waits. */
static int replace(struct capture_file *file)
{
	sqlite3 *waiting = file->db;
	int error = open_temporary(file);

	if (error)
		return error;
	file->db = NULL;
	error = connect_writer(file) ?: copy_database(file, waiting);
	error = error ?: check_companions(file->path, false);
	if (!error && rename(file->temporary, file->path))
		error = xpmu_fail(-errno, "%s: cannot replace it: %m", file->path);
	if (error) {
		sqlite3_close(file->db);
		file->db = waiting;
		remove_temporary(file);
		return error;
	}
	sqlite3_close(waiting);
	free(file->temporary);
	file->temporary = NULL;
	file->is_kept = true;
	return check_companions(file->path, true) ?: connect_writer(file);
}

/* The log is named after the file, and so cannot begin before that has its name. */
int capture_file_keep(struct capture_file *file)
{
	int error = file->temporary ? replace(file) : check_companions(file->path, true);

	if (error)
		return error;
	file->is_kept = true;
	error = capture_file_execute(
		file,
		"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version");
	return error ?: capture_checkpointer_start(file);
}

/* The file gets its room first, so that on a full disk the log can still be folded into it. */
int capture_file_commit(struct capture_file *file)
{
	sqlite3_int64 nr_pages = 0, page_size = 0;
	int error = capture_file_query(file, "PRAGMA page_count", &nr_pages) ?:
			    capture_file_query(file, "PRAGMA page_size", &page_size);
	off_t size = lseek(file->fd, 0, SEEK_END), needed = nr_pages * page_size;

	if (error)
		return error;
	error = file->checkpointer && size < needed ?
			posix_fallocate(file->fd, size, needed - size) :
			0;
	if (error)
		return xpmu_fail(-error, "%s: cannot write: %s", file->path, strerror(error));
	error = capture_file_execute(file, "COMMIT");
	capture_checkpointer_wake(file);
	return error;
}

int capture_file_fold(struct capture_file *file)
{
	capture_checkpointer_stop(file);
	return (capture_file_has_transaction(file) ? capture_file_execute(file, "ROLLBACK") : 0) ?:
		       capture_file_execute(file, "PRAGMA journal_mode = MEMORY");
}
