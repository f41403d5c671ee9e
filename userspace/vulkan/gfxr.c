// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout and the numbers are those of format.h and api_call_id.h in gfxreconstruct. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gfxr.h"
#include "injected/bounds.h"
#include "userspace/lib/error.h"

#define BLOCK_STATE_MARKER 2
#define BLOCK_METADATA 3
#define BLOCK_CALL 4
#define BLOCK_COMPRESSED 0x80000000U
#define MARKER_BEGIN 1
#define METADATA_DEVICE_PROPERTIES 0x1000b
#define CALL_GET_FORMAT_PROPERTIES 0x11004
#define CALL_PRESENT 0x110ae
/* A pointer to one structure, of which only the address was kept. */
#define POINTER_TO_OUTPUT 0x62

struct file_header {
	char magic[4];
	__u32 major, minor, nr_options;
};

/* @size counts from @what on. Calls and metadata go on with a thread, state markers with a frame. */
struct block {
	__u64 size;
	__u32 type;
	__u32 what;
	__u64 thread_or_frame;
	__u64 handle;
} __attribute__((packed));

#define BLOCK_HEAD offsetof(struct block, what)

/**
 * struct scan - how far a capture has been read
 * @first: the first frame that it has.
 * @count: the frames that have ended, with those that were trimmed off.
 * @physical_device: the capture's name for one, or 0.
 * @begin: where the last of those frames begins.
 * @present: where its present begins.
 * @end: and where that ends.
 */
struct scan {
	__u32 first, count;
	__u64 physical_device;
	off_t begin, present, end;
};

/* A program that was killed leaves its last block unfinished, which only ends the file. */
static void scan_blocks(FILE *file, off_t at, off_t size, __u32 enough, struct scan *scan)
{
	off_t frame_begin = at;
	bool is_in_state = false;
	struct block block;

	for (; at + (off_t)BLOCK_HEAD <= size; at += BLOCK_HEAD + block.size) {
		block = (struct block){};
		if (fseeko(file, at, SEEK_SET) ||
		    fread(&block, 1, sizeof(block), file) < BLOCK_HEAD ||
		    block.size > (__u64)(size - at) - BLOCK_HEAD)
			return;
		if (block.type == BLOCK_METADATA && block.what == METADATA_DEVICE_PROPERTIES) {
			scan->physical_device = scan->physical_device ?: block.handle;
		} else if (block.type == BLOCK_STATE_MARKER) {
			is_in_state = block.what == MARKER_BEGIN;
			scan->first = block.thread_or_frame ? block.thread_or_frame - 1 : 0;
			scan->count = scan->first;
			frame_begin = at + BLOCK_HEAD + block.size;
		} else if ((block.type & ~BLOCK_COMPRESSED) == BLOCK_CALL &&
			   block.what == CALL_PRESENT && !is_in_state) {
			scan->begin = frame_begin;
			scan->present = at;
			scan->end = frame_begin = at + BLOCK_HEAD + block.size;
			if (++scan->count >= enough && enough > scan->first)
				return;
		}
		/* The frame that starts the program must not begin before there is a device. */
		if (!scan->physical_device || (block.type == BLOCK_METADATA && !scan->count &&
					       block.what == METADATA_DEVICE_PROPERTIES))
			frame_begin = at + BLOCK_HEAD + block.size;
	}
}

static int scan_file(const char *path, __u32 enough, struct scan *scan)
{
	FILE *file = fopen(path, "rbe");
	struct file_header header;
	struct stat status;
	int error = 0;

	*scan = (struct scan){};
	if (!file)
		return xpmu_fail(-EIO, "cannot read %s: %m", path);
	if (fstat(fileno(file), &status) || fread(&header, sizeof(header), 1, file) != 1 ||
	    memcmp(header.magic, GFXR_MAGIC, sizeof(header.magic)))
		error = xpmu_fail(-EINVAL, "%s is not a gfxreconstruct capture", path);
	else
		scan_blocks(file, sizeof(header) + 8 * (off_t)header.nr_options, status.st_size,
			    enough, scan);
	fclose(file);
	if (!error && (scan->count == scan->first || !scan->physical_device))
		return xpmu_fail(-ENODATA, "%s holds no whole Vulkan frame", path);
	return error;
}

int gfxr_count_frames(const char *path, __u32 enough, __u32 *count)
{
	struct scan scan;
	int error = scan_file(path, enough, &scan);

	*count = scan.count;
	return error;
}

static bool copy_part(int to, int from, off_t start, off_t end)
{
	while (start < end) {
		if (sendfile(to, from, &start, end - start) <= 0)
			return false;
	}
	return true;
}

static bool write_mark(int fd, const struct scan *scan, __u32 format)
{
	struct {
		struct block block;
		__u32 format, pointer_kind;
		__u64 address;
	} __attribute__((packed)) call = {
		{ sizeof(call) - BLOCK_HEAD, BLOCK_CALL, CALL_GET_FORMAT_PROPERTIES, 1,
		  scan->physical_device },
		format,
		POINTER_TO_OUTPUT,
		1,
	};

	return write(fd, &call, sizeof(call)) == sizeof(call);
}

int gfxr_mark_frame(const char *path, __u32 frame, const char *copy_path)
{
	struct scan scan;
	int error = scan_file(path, frame + 1, &scan), from, to;

	if (error)
		return error;
	if (scan.count != frame + 1 || frame < scan.first)
		return xpmu_fail(-ERANGE, "%s has no frame %u; it has frames %u to %u", path, frame,
				 scan.first, scan.count - 1);
	from = open(path, O_RDONLY | O_CLOEXEC);
	to = open(copy_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (from < 0 || to < 0 || !copy_part(to, from, 0, scan.begin) ||
	    !write_mark(to, &scan, VULKAN_FRAME_BEGINS) ||
	    !copy_part(to, from, scan.begin, scan.present) ||
	    !write_mark(to, &scan, VULKAN_FRAME_ENDS) ||
	    !copy_part(to, from, scan.present, scan.end))
		error = xpmu_fail(-EIO, "cannot copy %s to %s: %m", path, copy_path);
	if (from >= 0)
		close(from);
	if (to >= 0)
		close(to);
	return error;
}
