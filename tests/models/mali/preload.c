// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the model in the place of the GPUs' parts of /sys and /dev. */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model.h"

#define MAX_FILES 4096

#define real(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static struct model_file *files[MAX_FILES];

static struct model_file *file_of(int fd)
{
	return fd >= 0 && fd < MAX_FILES ? files[fd] : NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *redirect(const char *path, char inside[PATH_MAX])
{
	const char *root = getenv("MALI_MODEL");

	if (!root ||
	    !(starts_with(path, "/sys/class/drm") || starts_with(path, "/sys/class/misc") ||
	      starts_with(path, "/dev/dri") || starts_with(path, "/dev/mali")))
		return path;
	snprintf(inside, PATH_MAX, "%s%s", root, path);
	return inside;
}

struct model_file *model_adopt(int fd, const char *node,
			       int (*handler)(struct model_file *, unsigned int, void *))
{
	struct model_file *file = calloc(1, sizeof(*file));

	if (!file || fd < 0 || fd >= MAX_FILES)
		abort();
	file->ioctl = handler;
	file->fd = fd;
	snprintf(file->node, sizeof(file->node), "%s", node);
	files[fd] = file;
	return file;
}

DIR *opendir(const char *name)
{
	char inside[PATH_MAX];

	return real(opendir)(redirect(name, inside));
}

char *realpath(const char *name, char *resolved)
{
	/* dlsym() would give the oldest version, which allocates no result. */
	__typeof__(&canonicalize_file_name) resolve = real(canonicalize_file_name);
	char inside[PATH_MAX], *result = resolve(redirect(name, inside));

	if (!result || !resolved)
		return result;
	snprintf(resolved, PATH_MAX, "%s", result);
	free(result);
	return resolved;
}

/* What a fortified program calls instead. */
char *__realpath_chk(const char *name, char *resolved, size_t size)
{
	(void)size;
	return realpath(name, resolved);
}

int open(const char *file, int oflag, ...)
{
	char inside[PATH_MAX];
	const char *path = redirect(file, inside);
	va_list args;
	int fd;

	va_start(args, oflag);
	fd = real(open)(path, oflag, oflag & (O_CREAT | __O_TMPFILE) ? va_arg(args, mode_t) : 0);
	va_end(args);
	if (fd >= 0 && path == inside && starts_with(file, "/dev/"))
		model_adopt(fd, path,
			    starts_with(file, "/dev/mali") ? model_kbase_ioctl :
							     model_panfrost_ioctl);
	return fd;
}

int close(int fd)
{
	struct model_file *file = file_of(fd);

	if (file) {
		files[fd] = NULL;
		free(file);
	}
	return real(close)(fd);
}

int ioctl(int fd, unsigned long request, ...)
{
	struct model_file *file = file_of(fd);
	void *argument;
	va_list args;
	int result;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (!file)
		return real(ioctl)(fd, request, argument);
	result = model_get(file, "unplugged") ? -ENODEV : file->ioctl(file, request, argument);
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	struct model_file *file = file_of(fd);
	size_t page = getpagesize();

	/* vinstr compares the mapping, which is whole pages, with the size of its buffers. */
	if (file && file->is_counting &&
	    (len + page - 1) / page * page > file->nr_buffers * file->buffer_size) {
		errno = EINVAL;
		return MAP_FAILED;
	}
	return real(mmap)(addr, len, prot, flags, fd, offset);
}
