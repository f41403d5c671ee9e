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

static int check_replaceable(const char *path, const struct stat *old, bool overwrite)
{
	if (!S_ISREG(old->st_mode))
		return xpmu_fail(-EINVAL, "%s: it exists, and is not a regular file", path);
	if (old->st_size && !overwrite)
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
static int clear_temporary(struct capture_file *file)
{
	if (asprintf(&file->temporary, "%s" TEMPORARY_ENDING, file->path) < 0) {
		file->temporary = NULL;
		return xpmu_no_memory();
	}
	if (is_live(file->temporary))
		return xpmu_fail(-EBUSY, "%s: another process is about to replace it", file->path);
	unlink(file->temporary);
	return 0;
}

static int open_new(struct capture_file *file, bool overwrite)
{
	int error = clear_temporary(file);
	struct stat old;

	if (error)
		return error;
	file->fd = open_private(file->path);
	if (file->fd < 0 && errno == EEXIST && !lstat(file->path, &old)) {
		error = check_replaceable(file->path, &old, overwrite);
		if (error)
			return error;
		file->fd = open_private(file->temporary);
		if (file->fd < 0)
			return xpmu_fail(-errno, "%s: cannot create: %m", file->temporary);
	} else if (file->fd < 0) {
		return xpmu_fail(-errno, "%s: cannot create: %m", file->path);
	} else {
		free(file->temporary);
		file->temporary = NULL;
	}
	file->is_new = true;
	return 0;
}

static int connect_writer(struct capture_file *file)
{
	return capture_file_connect(file, CAPTURE_WRITER_OPTIONS, &file->db) ?:
									       capture_file_execute(
										       file, "PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE;"
																		     "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;"
																		     "PRAGMA cache_size = 64; PRAGMA wal_autocheckpoint = 0");
}

int capture_file_create(const char *path, bool overwrite, struct capture_file **file)
{
	int error = capture_file_new(path, file) ?: open_new(*file, overwrite);

	return error ?: check_companions(path, false) ?: connect_writer(*file);
}

int capture_file_hide(struct capture_file *file)
{
	int error;

	if (!file->temporary)
		return 0;
	error = capture_file_connect(file, "mode=memory", &file->db);
	close(file->fd);
	file->fd = -1;
	unlink(file->temporary);
	return error;
}

static int reveal(struct capture_file *file)
{
	sqlite3_int64 size = 0, done = 0;
	unsigned char *bytes = sqlite3_serialize(file->db, "main", &size, 0);
	ssize_t count;
	int error;

	if (!bytes)
		return xpmu_no_memory();
	if (!is_live(file->temporary))
		unlink(file->temporary);
	file->fd = open_private(file->temporary);
	while (file->fd >= 0 && done < size &&
	       (count = write(file->fd, bytes + done, size - done)) > 0)
		done += count;
	error = done < size ? xpmu_fail(-errno, "%s: cannot write: %m", file->path) : 0;
	sqlite3_free(bytes);
	return error;
}

/* The log is named after the file, and so cannot begin before that has its name. */
int capture_file_keep(struct capture_file *file)
{
	int error = (file->fd < 0 ? reveal(file) : 0) ?: check_companions(file->path, true);

	if (error)
		return error;
	if (file->temporary) {
		if (rename(file->temporary, file->path))
			return xpmu_fail(-errno, "%s: cannot replace it: %m", file->path);
		free(file->temporary);
		file->temporary = NULL;
		error = connect_writer(file);
	}
	file->is_kept = true;
	error = error ?:
			capture_file_execute(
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
	return (sqlite3_get_autocommit(file->db) ? 0 : capture_file_execute(file, "ROLLBACK")) ?:
		       capture_file_execute(file, "PRAGMA journal_mode = MEMORY");
}
