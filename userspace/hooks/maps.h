/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's mappings, as they were at one moment. Errors are as in libxpmu. */
#ifndef XPMU_HOOKS_MAPS_H
#define XPMU_HOOKS_MAPS_H

#include "proc.h"

/**
 * struct mapping
 * @start: its address.
 * @end: the first one after it.
 * @offset: in its file.
 * @device: of the file. It is not always what stat() gives.
 * @inode: likewise, or 0 without a file.
 * @is_code: it is private and executable.
 * @is_data: it is private and writable.
 * @path: of the file, without " (deleted)"; or a name in brackets; or empty.
 */
struct mapping {
	__u64 start;
	__u64 end;
	__u64 offset;
	dev_t device;
	__u64 inode;
	bool is_code;
	bool is_data;
	const char *path;
};

struct maps {
	pid_t tid;
	struct mapping *items;
	size_t count;
	char *text;
};

/* @maps is zeroed or was read before. */
int maps_read(pid_t tid, struct maps *maps);
void maps_free(struct maps *maps);

const struct mapping *maps_find(const struct maps *maps, __u64 address);

/* Returns a descriptor of the very file that is mapped, wherever the process has its root. */
int maps_open(const struct maps *maps, const struct mapping *mapping);

/* A free address for @size bytes within @low and @high, away from the heap and the stack; or 0. */
__u64 maps_find_room(const struct maps *maps, __u64 low, __u64 high, __u64 size);

/* Cuts the kernel's remark off the path of a file that was deleted. */
void maps_trim_path(char *path);

static inline bool mappings_share_file(const struct mapping *a, const struct mapping *b)
{
	return a->inode == b->inode && a->device == b->device;
}

#endif
