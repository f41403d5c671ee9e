/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Mali GPUs under panfrost and kbase, for LD_PRELOAD. It follows the drivers' sources, and shares
 * no definition with the provider. tests/support/mali.sh makes its files, under $MALI_MODEL:
 *
 *   sys/...        a sysfs tree
 *   dev/NODE       "KEY NUMBER" lines that describe the GPU; the last of a key counts
 *   dev/NODE.log   what happens on the GPU; a test appends these lines:
 *       count BLOCK INSTANCE INDEX N   blocks are 0 front end, 1 tiler, 2 memory, 3 shader core
 *       reset                          the counters are wiped
 *       reset-in-dump, reset-for-good  the same, during a dump or killing the session
 *       drop-block, bad-offset         the next reply is malformed
 *   dev/NODE.calls "start INTERFACE" and "dump" lines, which the model appends
 */
#ifndef XPMU_TESTS_MODELS_MALI_H
#define XPMU_TESTS_MODELS_MALI_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#define MODEL_BLOCKS 4
#define MODEL_INSTANCES 64
#define MODEL_WORDS 128

enum model_event {
	EVENT_RESET = 1 << 0,
	EVENT_RESET_IN_DUMP = 1 << 1,
	EVENT_RESET_FOR_GOOD = 1 << 2,
	EVENT_DROP_BLOCK = 1 << 3,
	EVENT_BAD_OFFSET = 1 << 4,
};

#define EVENT_ANY_RESET (EVENT_RESET | EVENT_RESET_IN_DUMP | EVENT_RESET_FOR_GOOD)

/* An open file. Its handler returns a negative errno on failure. */
struct model_file {
	int (*ioctl)(struct model_file *file, unsigned int request, void *argument);
	int fd;
	char node[PATH_MAX];
	off_t log_offset;
	uint32_t counters[MODEL_BLOCKS][MODEL_INSTANCES][MODEL_WORDS];

	bool is_counting;
	/* panfrost */
	unsigned int state;
	/* kbase's node */
	bool has_version, has_context;
	/* kbase's readers */
	uint64_t enabled[MODEL_BLOCKS][2];
	unsigned int nr_buffers, written, fetched, returned;
	size_t buffer_size;
	bool has_bad_index;
};

/* Makes @fd one of the model's. */
struct model_file *model_adopt(int fd, const char *node,
			       int (*handler)(struct model_file *, unsigned int, void *));

int model_panfrost_ioctl(struct model_file *file, unsigned int request, void *argument);
int model_kbase_ioctl(struct model_file *file, unsigned int request, void *argument);
int model_vinstr_setup(const struct model_file *node, const uint32_t *setup);
int model_kinstr_enumerate(const struct model_file *node, void *argument);
int model_kinstr_setup(const struct model_file *node, void *argument);

/* 0 for a key that is not set. */
uint64_t model_get(const struct model_file *file, const char *key);

/* Which instances of a block there are. */
uint64_t model_instances(const struct model_file *file, int block);

/* Forgets everything so far. */
void model_start(struct model_file *file, const char *interface);

/* Sets the counters to what happened since the last dump, and returns the events in that time. */
unsigned int model_dump(struct model_file *file);

/* Writes the counters out as the hardware does, if @words is given. Returns the size in bytes. */
size_t model_lay_out(const struct model_file *file, uint32_t *words);

#endif
