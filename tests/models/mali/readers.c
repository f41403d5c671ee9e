// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * kbase's two readers, after mali_kbase_vinstr.c and mali_kbase_kinstr_prfcnt.c. Any number can
 * count at once. Each has a ring of buffers, which here is a memfd.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model.h"

#define ENUM_ITEM_SIZE 32
#define ENUM_ITEMS 9
#define REQUEST_SIZE 32
#define METADATA_SIZE 48
#define MAX_BUFFERS 32

static struct model_file *new_reader(const struct model_file *node, unsigned int nr_buffers,
				     size_t buffer_size,
				     int (*handler)(struct model_file *, unsigned int, void *))
{
	struct model_file *file =
		model_adopt(memfd_create("mali-model", MFD_CLOEXEC), node->node, handler);

	file->nr_buffers = nr_buffers;
	file->buffer_size = buffer_size;
	if (ftruncate(file->fd, nr_buffers * buffer_size))
		abort();
	return file;
}

static size_t offset_of_buffer(const struct model_file *file, unsigned int sequence)
{
	return sequence % file->nr_buffers * file->buffer_size;
}

static int publish(struct model_file *file, const void *buffer)
{
	off_t offset = offset_of_buffer(file, file->written++);

	return pwrite(file->fd, buffer, file->buffer_size, offset) < 0 ? -errno : 0;
}

static unsigned int dump_enabled(struct model_file *file)
{
	unsigned int events = model_dump(file);

	for (int block = 0; block < MODEL_BLOCKS; block++) {
		for (int i = 0; i < MODEL_WORDS; i++) {
			if (file->enabled[block][i / 64] >> i % 64 & 1)
				continue;
			for (int instance = 0; instance < MODEL_INSTANCES; instance++)
				file->counters[block][instance][i] = 0;
		}
	}
	return model_get(file, "hung") ? events | EVENT_RESET : events;
}

static int vinstr_dump(struct model_file *file)
{
	uint32_t words[(2 + 16 + MODEL_INSTANCES) * 64];
	unsigned int events;

	if (file->written - file->returned == file->nr_buffers)
		return -EBUSY;
	events = dump_enabled(file);
	if (events & EVENT_ANY_RESET)
		return -EIO;
	file->has_bad_index = events & EVENT_BAD_OFFSET;
	model_lay_out(file, words);
	return publish(file, words);
}

static int vinstr_ioctl(struct model_file *file, unsigned int request, void *argument)
{
	uint32_t *fields = argument;

	switch (request) {
	case 0x8004be01:
		fields[0] = file->buffer_size;
		return 0;
	case 0x4004be10:
		return vinstr_dump(file);
	case 0x8010be20:
		if (file->written == file->fetched)
			return -EAGAIN;
		if (file->returned != file->fetched)
			return -EBUSY;
		fields[2] = 0;
		fields[3] = file->fetched++ % file->nr_buffers;
		if (file->has_bad_index)
			fields[3] = file->nr_buffers;
		return 0;
	case 0x4010be21:
		if (file->returned == file->fetched)
			return -EPERM;
		if (fields[3] != file->returned % file->nr_buffers)
			return -EINVAL;
		file->returned++;
		return 0;
	}
	return -EINVAL;
}

int model_vinstr_setup(const struct model_file *node, const uint32_t *setup)
{
	/* The masks come as front end, shader core, tiler, memory. A bit is four counters. */
	static const int block_of_mask[] = { 0, 3, 1, 2 };
	size_t size = model_get(node, "dump_size") ?: model_lay_out(node, NULL);
	struct model_file *file;

	if (!setup[0] || setup[0] > MAX_BUFFERS || (setup[0] & (setup[0] - 1)))
		return -EINVAL;
	file = new_reader(node, setup[0], size, vinstr_ioctl);
	for (int mask = 0; mask < 4; mask++) {
		for (int i = 0; i < 64; i++)
			file->enabled[block_of_mask[mask]][0] |= (setup[1 + mask] >> i / 4 & 1ULL)
								 << i;
	}
	model_start(file, "vinstr");
	return file->fd;
}

static void put(unsigned char *at, size_t size, uint64_t value)
{
	memcpy(at, &value, size);
}

static unsigned int block_words(const struct model_file *file)
{
	return model_get(file, "block_words") ?: 64;
}

int model_kinstr_enumerate(const struct model_file *node, void *argument)
{
	unsigned char *item = ((unsigned char **)argument)[1];
	uint32_t *fields = argument;

	if (!item) {
		fields[0] = ENUM_ITEM_SIZE;
		fields[1] = ENUM_ITEMS;
		return 0;
	}
	if (!fields[0] || fields[1] != ENUM_ITEMS)
		return -EINVAL;
	/* Two kinds of request, the clocks, the blocks and the firmware's, and the end. */
	memset(item, 0, ENUM_ITEMS * ENUM_ITEM_SIZE);
	for (int i = 0; i < 3; i++, item += ENUM_ITEM_SIZE) {
		put(item, 2, i < 2 ? 1 : 2);
		put(item + 8, 2, i);
	}
	for (int block = 0; block <= MODEL_BLOCKS; block++, item += ENUM_ITEM_SIZE) {
		put(item + 8, 1, block);
		put(item + 9, 1, model_get(node, "counter_set"));
		put(item + 12, 2,
		    __builtin_popcountll(model_instances(node, block % MODEL_BLOCKS)));
		put(item + 14, 2, block_words(node));
		memset(item + 16, 0xff, 16);
	}
	return 0;
}

/* The sample's, the clocks', one for each block, and the end. */
static size_t count_metadata(const struct model_file *file)
{
	size_t count = 3;

	for (int block = 0; block < MODEL_BLOCKS; block++)
		count += __builtin_popcountll(model_instances(file, block));
	return count;
}

static int kinstr_sample(struct model_file *file)
{
	unsigned int words = block_words(file), events = dump_enabled(file);
	size_t values = count_metadata(file) * METADATA_SIZE;
	size_t base = offset_of_buffer(file, file->written);
	unsigned char buffer[file->buffer_size], *item = buffer;

	memset(buffer, 0, sizeof(buffer));
	put(item, 2, 0x2000);
	put(item + 24, 8, file->written);
	put(item + 40, 4, events & EVENT_ANY_RESET ? 1 << 30 : 0);
	item += METADATA_SIZE;
	put(item, 2, 0x2001);
	put(item + 8, 4, 2);
	for (int block = 0; block < MODEL_BLOCKS; block++) {
		uint64_t present = model_instances(file, block);

		for (int slot = 0, index = 0; slot < MODEL_INSTANCES; slot++) {
			if (!(present >> slot & 1) || !file->enabled[block][0])
				continue;
			item += METADATA_SIZE;
			put(item, 2, 0x2002);
			put(item + 8, 1, block);
			put(item + 9, 1, index++);
			put(item + 16, 4, base + values);
			for (unsigned int i = 0; i < words; i++, values += 8)
				put(buffer + values, 8, file->counters[block][slot][i]);
		}
	}
	if (events & EVENT_DROP_BLOCK)
		put(item, 2, 0);
	if (events & EVENT_BAD_OFFSET)
		put(item + 16, 4, file->nr_buffers * file->buffer_size - 8);
	return publish(file, buffer);
}

static int kinstr_command(struct model_file *file, unsigned int command)
{
	if (command == 1) {
		if (!file->is_counting)
			model_start(file, "kinstr_prfcnt");
		return 0;
	}
	if (command != 3 || !file->is_counting)
		return -EINVAL;
	/* One buffer is kept for the sample that stopping takes. */
	return file->written - file->returned == file->nr_buffers - 1 ? -EBUSY :
									kinstr_sample(file);
}

static int kinstr_ioctl(struct model_file *file, unsigned int request, void *argument)
{
	uint64_t *access = argument;

	switch (request) {
	case 0x4010bf00:
		return kinstr_command(file, *(uint16_t *)argument);
	case 0x8010bf01:
		if (file->written == file->returned)
			return -EINVAL;
		if (file->fetched != file->returned)
			return -EBUSY;
		access[0] = file->fetched;
		access[1] = offset_of_buffer(file, file->fetched++);
		return 0;
	case 0x4010bf10:
		if (file->written == file->returned || access[0] != file->returned ||
		    access[1] != offset_of_buffer(file, file->returned))
			return -EINVAL;
		file->returned = file->fetched;
		return 0;
	}
	return -EINVAL;
}

int model_kinstr_setup(const struct model_file *node, void *argument)
{
	const unsigned char *item = ((unsigned char **)argument)[1];
	size_t nr_metadata = count_metadata(node);
	uint64_t enabled[MODEL_BLOCKS][2] = {};
	uint32_t *fields = argument;
	struct model_file *file;
	bool is_manual = false;

	if (!item || fields[0] < 2 || !fields[1])
		return -EINVAL;
	for (uint32_t i = 0; i < fields[0] - 1; i++, item += REQUEST_SIZE) {
		uint32_t type_and_version = *(const uint32_t *)item;

		if (type_and_version == 0x1000 && !item[8])
			is_manual = true;
		else if (type_and_version == 0x1001 && item[8] < MODEL_BLOCKS &&
			 item[9] == model_get(node, "counter_set"))
			memcpy(enabled[item[8]], item + 16, 16);
		else
			return -EINVAL;
	}
	if (*(const uint32_t *)item || !is_manual)
		return -EINVAL;
	file = new_reader(node, MAX_BUFFERS,
			  nr_metadata * METADATA_SIZE + (nr_metadata - 3) * block_words(node) * 8 +
				  16,
			  kinstr_ioctl);
	memcpy(file->enabled, enabled, sizeof(enabled));
	fields[0] = METADATA_SIZE;
	fields[1] = MAX_BUFFERS * file->buffer_size;
	return file->fd;
}
