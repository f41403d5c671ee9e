// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SQLite's access to a capture. A journal would be a second file, which a copy leaves behind and
 * a reader has to write back. Instead, pages that the file already has are held until all new
 * ones are written. A full disk then fails before anything old has changed, and a kill finds
 * nothing that points at a missing page.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "vfs.h"

struct capture_page {
	struct capture_page *prev, *next;
	off_t offset;
	size_t size;
	char data[];
};

struct handle {
	sqlite3_file base;
	struct capture_file *file;
};

static struct capture_file *file_of(sqlite3_file *handle)
{
	return ((struct handle *)handle)->file;
}

static bool write_all(struct capture_file *file, const char *data, size_t size, off_t offset)
{
	while (size) {
		ssize_t done = pwrite(file->fd, data, size, offset);

		if (done < 0) {
			file->system_error = errno;
			return false;
		}
		data += done;
		offset += done;
		size -= done;
	}
	return true;
}

/* SQLite writes in ascending order, so the header's page count grows before a pointer needs it. */
bool capture_vfs_release(struct capture_file *file, bool write)
{
	bool written = true;

	while (file->held) {
		struct capture_page *page = file->held;

		if (write && written)
			written = write_all(file, page->data, page->size, page->offset);
		file->held = page->next;
		free(page);
	}
	return written;
}

static int write_page(sqlite3_file *handle, const void *data, int size, sqlite3_int64 offset)
{
	struct capture_file *file = file_of(handle);
	struct capture_page *page;

	if (offset >= file->size)
		return write_all(file, data, size, offset) ? SQLITE_OK : SQLITE_IOERR_WRITE;
	page = malloc(sizeof(*page) + size);
	if (!page)
		return SQLITE_IOERR_NOMEM;
	page->offset = offset;
	page->size = size;
	memcpy(page->data, data, size);
	DL_APPEND(file->held, page);
	return SQLITE_OK;
}

static int read_page(sqlite3_file *handle, void *data, int size, sqlite3_int64 offset)
{
	struct capture_file *file = file_of(handle);
	ssize_t done = pread(file->fd, data, size, offset);

	if (done < 0) {
		file->system_error = errno;
		return SQLITE_IOERR_READ;
	}
	memset((char *)data + done, 0, size - done);
	return done == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int get_size(sqlite3_file *handle, sqlite3_int64 *size)
{
	struct stat status;

	if (fstat(file_of(handle)->fd, &status))
		return SQLITE_IOERR_FSTAT;
	*size = status.st_size;
	return SQLITE_OK;
}

/* Immutable keeps a reader from looking for journals and locks, and so from stalling a writer. */
static int get_traits(sqlite3_file *handle)
{
	return file_of(handle)->is_new ? 0 : SQLITE_IOCAP_IMMUTABLE;
}

static int refuse_truncation(sqlite3_file *handle, sqlite3_int64 size)
{
	(void)handle;
	(void)size;
	return SQLITE_IOERR_TRUNCATE;
}

static int refuse_control(sqlite3_file *handle, int operation, void *argument)
{
	(void)handle;
	(void)operation;
	(void)argument;
	return SQLITE_NOTFOUND;
}

static int skip_close(sqlite3_file *handle)
{
	(void)handle;
	return SQLITE_OK;
}

static int skip(sqlite3_file *handle, int level)
{
	(void)level;
	return skip_close(handle);
}

static int find_no_lock(sqlite3_file *handle, int *found)
{
	*found = 0;
	return skip_close(handle);
}

static int find_no_file(sqlite3_vfs *vfs, const char *name, int flags, int *found)
{
	(void)vfs;
	(void)name;
	(void)flags;
	*found = 0;
	return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs, const char *name, int size, char *full)
{
	(void)vfs;
	snprintf(full, size, "%s", name);
	return SQLITE_OK;
}

static int open_handle(sqlite3_vfs *vfs, const char *name, sqlite3_file *handle, int flags,
		       int *granted)
{
	static const sqlite3_io_methods methods = {
		.iVersion = 1,
		.xClose = skip_close,
		.xRead = read_page,
		.xWrite = write_page,
		.xTruncate = refuse_truncation,
		.xSync = skip,
		.xFileSize = get_size,
		.xLock = skip,
		.xUnlock = skip,
		.xCheckReservedLock = find_no_lock,
		.xFileControl = refuse_control,
		.xDeviceCharacteristics = get_traits,
	};

	(void)name;
	*(struct handle *)handle = (struct handle){ .file = vfs->pAppData };
	if (!(flags & SQLITE_OPEN_MAIN_DB))
		return SQLITE_CANTOPEN;
	handle->pMethods = &methods;
	if (granted)
		*granted = flags;
	return SQLITE_OK;
}

int capture_vfs_register(struct capture_file *file)
{
	const sqlite3_vfs *system = sqlite3_vfs_find(NULL);

	if (!system)
		return SQLITE_ERROR;
	snprintf(file->vfs_name, sizeof(file->vfs_name), "xpmu-%d", file->fd);
	file->vfs = *system;
	file->vfs.zName = file->vfs_name;
	file->vfs.pAppData = file;
	file->vfs.szOsFile = sizeof(struct handle);
	file->vfs.xOpen = open_handle;
	file->vfs.xAccess = find_no_file;
	file->vfs.xFullPathname = keep_name;
	return sqlite3_vfs_register(&file->vfs, false);
}
