/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The small files and folders of sysfs and procfs. */
#ifndef XPMU_LIB_SYSFS_H
#define XPMU_LIB_SYSFS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Makes @dir/@name. Returns 0 or -ENAMETOOLONG. */
int xpmu_path_join(char path[PATH_MAX], const char *dir, const char *name);

/* Reads up to @size bytes of @dir/@name in one call. Returns how many, or a negative errno. */
ssize_t xpmu_sysfs_read(const char *dir, const char *name, void *data, size_t size);

/* Reads the first line, without its end. Returns 0, or a negative errno and an empty @text. */
int xpmu_sysfs_read_line(const char *dir, const char *name, char *text, size_t size);

/* Reads a line that is one number, decimal or with 0x. -EBADMSG: it is anything else. */
int xpmu_sysfs_read_number(const char *dir, const char *name, long long *number);

bool xpmu_sysfs_has(const char *dir, const char *name);

/*
 * Lists the names in @dir that match a shell @pattern, in version order. Returns how many, which is
 * 0 if there is no such folder, or a negative errno. The caller frees @names.
 */
int xpmu_sysfs_list(const char *dir, const char *pattern, char (**names)[NAME_MAX + 1]);

#endif
