// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "array.h"
#include "sysfs.h"

int xpmu_path_join(char path[PATH_MAX], const char *dir, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", dir, name) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

ssize_t xpmu_sysfs_read(const char *dir, const char *name, void *data, size_t size)
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	if (xpmu_path_join(path, dir, name))
		return -ENAMETOOLONG;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, data, size);
	if (length < 0)
		length = -errno;
	close(fd);
	return length;
}

int xpmu_sysfs_read_line(const char *dir, const char *name, char *text, size_t size)
{
	ssize_t length = xpmu_sysfs_read(dir, name, text, size - 1);

	text[length < 0 ? 0 : length] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return length < 0 ? length : 0;
}

int xpmu_sysfs_read_number(const char *dir, const char *name, long long *number)
{
	char text[64], *end;
	int error = xpmu_sysfs_read_line(dir, name, text, sizeof(text));

	if (error)
		return error;
	errno = 0;
	*number = strtoll(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return end == text || *end || errno ? -EBADMSG : 0;
}

bool xpmu_sysfs_has(const char *dir, const char *name)
{
	char path[PATH_MAX];

	return !xpmu_path_join(path, dir, name) && (!access(path, F_OK) || errno != ENOENT);
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(left, right);
}

int xpmu_sysfs_list(const char *dir, const char *pattern, char (**names)[NAME_MAX + 1])
{
	DIR *stream = opendir(dir);
	struct dirent *entry;
	size_t count = 0;

	*names = NULL;
	if (!stream)
		return errno == ENOENT ? 0 : -errno;
	while ((entry = readdir(stream))) {
		if (fnmatch(pattern, entry->d_name, FNM_PERIOD))
			continue;
		if (!xpmu_append(*names, count)) {
			free(*names);
			*names = NULL;
			closedir(stream);
			return -ENOMEM;
		}
		snprintf((*names)[count - 1], sizeof(**names), "%s", entry->d_name);
	}
	closedir(stream);
	if (count)
		qsort(*names, count, sizeof(**names), compare_names);
	return count;
}
