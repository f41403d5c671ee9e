// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "maps.h"
#include "userspace/lib/error.h"

/* Keeps null pointers with large offsets faulting. */
#define LOWEST_ADDRESS (1ULL << 20)

void maps_trim_path(char *path)
{
	static const char remark[] = " (deleted)";
	size_t length = strlen(path);

	if (length > strlen(remark) && !strcmp(path + length - strlen(remark), remark))
		path[length - strlen(remark)] = '\0';
}

/* Such as "400000-401000 r-xp 00001000 fe:00 1234   /bin/true". */
static bool parse_line(char *line, struct mapping *mapping)
{
	unsigned int major, minor;
	char rights[5] = "";
	int length;

	// NOLINTNEXTLINE(cert-err34-c): the kernel prints no number that does not fit.
	if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &mapping->start, &mapping->end, rights,
		   &mapping->offset, &major, &minor, &mapping->inode, &length) != 7)
		return false;
	mapping->is_code = rights[2] == 'x' && rights[3] == 'p';
	mapping->is_data = rights[1] == 'w' && rights[3] == 'p';
	mapping->device = makedev(major, minor);
	maps_trim_path(line + length);
	mapping->path = line + length;
	return true;
}

int maps_read(pid_t tid, struct maps *maps)
{
	int fd = proc_open(tid, O_RDONLY, "maps");
	size_t room = 0, nr_lines = 0;
	ssize_t length;
	char *line, *end;
	FILE *file;

	maps_free(maps);
	if (fd < 0)
		return xpmu_fail(fd == -ENOENT ? -ESRCH : fd, "cannot read its mappings: %s",
				 strerror(-fd));
	file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return xpmu_no_memory();
	}
	length = getdelim(&maps->text, &room, '\0', file);
	fclose(file);
	if (length <= 0)
		return xpmu_fail(-ESRCH, "it has ended");

	for (line = maps->text; (end = strchr(line, '\n')); line = end + 1)
		nr_lines++;
	maps->items = calloc(nr_lines + 1, sizeof(*maps->items));
	if (!maps->items)
		return xpmu_no_memory();
	for (line = maps->text; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		maps->count += parse_line(line, &maps->items[maps->count]);
	}
	maps->tid = tid;
	return 0;
}

void maps_free(struct maps *maps)
{
	free(maps->items);
	free(maps->text);
	*maps = (struct maps){ 0 };
}

static int compare_address(const void *key, const void *item)
{
	const struct mapping *mapping = item;
	__u64 address = *(const __u64 *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *maps_find(const struct maps *maps, __u64 address)
{
	if (!maps->count)
		return NULL;
	return bsearch(&address, maps->items, maps->count, sizeof(*maps->items), compare_address);
}

/* On overlayfs and btrfs, a file has other numbers in a mapping than stat() gives it. */
static bool is_mapped_file(int fd, const struct stat *status, const struct mapping *mapping)
{
	const struct mapping *own = NULL;
	struct maps maps = { 0 };
	bool is_same;
	void *page;

	if (status->st_dev == mapping->device && status->st_ino == mapping->inode)
		return true;
	page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (page == MAP_FAILED)
		return false;
	if (!maps_read(getpid(), &maps))
		own = maps_find(&maps, (unsigned long)page);
	is_same = own && mappings_share_file(own, mapping);
	maps_free(&maps);
	munmap(page, 1);
	return is_same;
}

/* Takes @path_fd over. The process may have put anything there, so only a plain file is opened. */
static int open_if_mapped(int path_fd, const struct mapping *mapping)
{
	struct stat status;
	int fd = -ESTALE;

	if (path_fd < 0)
		return path_fd;
	if (!fstat(path_fd, &status) && S_ISREG(status.st_mode))
		fd = proc_open(getpid(), O_RDONLY, "fd/%d", path_fd);
	close(path_fd);
	if (fd < 0 || is_mapped_file(fd, &status, mapping))
		return fd;
	close(fd);
	return -ESTALE;
}

int maps_open(const struct maps *maps, const struct mapping *mapping)
{
	pid_t tid = maps->tid;
	int fd;

	/* This needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. */
	fd = open_if_mapped(proc_open(tid, O_PATH, "map_files/%llx-%llx", mapping->start,
				      mapping->end),
			    mapping);
	if (fd < 0)
		fd = open_if_mapped(proc_open(tid, O_PATH, "root%s", mapping->path), mapping);
	if (fd < 0)
		fd = open_if_mapped(proc_open(tid, O_PATH, "exe"), mapping);
	/* After chroot(), paths are still shown from our root. */
	if (fd < 0)
		fd = open_if_mapped(open(mapping->path, O_PATH | O_CLOEXEC), mapping);
	if (fd < 0)
		return xpmu_fail(-ESTALE,
				 "its file has been replaced or deleted, or may not be read");
	return fd;
}

/* Lower is better. Memory right after the heap or before the stack would keep them from growing. */
enum room_rank {
	ROOM_FREE,
	ROOM_AFTER_HEAP,
	ROOM_BEFORE_STACK,
	ROOM_NONE,
};

__u64 maps_find_room(const struct maps *maps, __u64 low, __u64 high, __u64 size)
{
	__u64 page = getpagesize(), heap = proc_heap_start(maps->tid), middle = low / 2 + high / 2;
	__u64 best = 0, best_distance = 0, gap_start = 0;
	enum room_rank best_rank = ROOM_NONE;
	bool follows_heap = false;

	low = roundup(MAX(low, LOWEST_ADDRESS), page);
	high -= high % page;
	for (size_t i = 0; i < maps->count; i++) {
		const struct mapping *next = &maps->items[i];
		__u64 start = MAX(gap_start, low), end = MIN(next->start, high), address, distance;
		enum room_rank rank = ROOM_FREE;

		if (!strcmp(next->path, "[vsyscall]"))
			break;
		if (!strcmp(next->path, "[stack]"))
			rank = ROOM_BEFORE_STACK;
		else if (follows_heap || (gap_start <= heap && heap < next->start))
			rank = ROOM_AFTER_HEAP;
		follows_heap = !strcmp(next->path, "[heap]");
		gap_start = next->end;
		if (end < start + size)
			continue;
		if (rank == ROOM_FREE)
			address = start >= middle ? start : end - size;
		else
			address = rank == ROOM_BEFORE_STACK ? start : end - size;
		distance = MAX(address, middle) - MIN(address, middle);
		if (rank < best_rank || (rank == best_rank && distance < best_distance)) {
			best = address;
			best_rank = rank;
			best_distance = distance;
		}
	}
	return best;
}
