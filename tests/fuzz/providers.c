// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole providers, on a GPU whose files and ioctl replies are the input. */
#include <linux/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "userspace/lib/providers/mali/mali.h"

/* The numbers of kbase's ioctls that do more than fill their argument in. */
enum {
	KBASE_TYPE = 0x80,
	GET_PROPERTIES = 3,
	VINSTR_SETUP = 8,
	KINSTR_ENUMERATE = 0x38,
	KINSTR_SETUP = 0x39,
};

#define MAX_MAP_SIZE (1 << 20)

extern const struct xpmu_provider xpmu_sensors_provider;

static struct input replies;

/* The only GPU's folder is the current one. */
void __wrap_xpmu_gpu_for_each(struct xpmu_discovery *discovery,
			      void (*visit)(struct xpmu_discovery *, const struct xpmu_gpu *))
{
	struct xpmu_gpu gpu;

	assert(!xpmu_gpu_identify(&gpu, "."));
	visit(discovery, &gpu);
}

static void read_all(const struct xpmu_user_device *device)
{
	unsigned int count = device->source.nr_counters;
	struct xpmu_reading readings[count];
	char reason[XPMU_TEXT_SIZE] = "";
	struct xpmu_batch batch = { .readings = readings, .count = count, .reason = reason };

	for (unsigned int i = 0; i < count; i++)
		readings[i] = (struct xpmu_reading){ .counter = i };
	assert(!device->source.ops->read(device->priv, &batch));
	for (unsigned int i = 0; i < count; i++)
		assert(readings[i].status || readings[i].raw <= UINT32_MAX ||
		       device->source.counters[i].kind != XPMU_KIND_GAUGE);
}

void fuzz_sensors(const __u8 *data, size_t size)
{
	static const char *const folders[] = { "driver",  "hwmon",     "hwmon/a", "hwmon/b",
					       "devfreq", "devfreq/a", "of_node", "power" };
	static const char *const files[] = {
		"hwmon/a/name",
		"hwmon/a/temp1_input",
		"hwmon/a/temp2_input",
		"hwmon/a/temp2_label",
		"hwmon/a/freq2_input",
		"hwmon/a/freq2_label",
		"hwmon/b/name",
		"hwmon/b/temp1_input",
		"hwmon/b/energy1_input",
		"devfreq/a/cur_freq",
		"power/runtime_status",
		"vendor",
		"device",
		"of_node/compatible",
	};
	const struct xpmu_provider *provider = &xpmu_sensors_provider;
	struct input input = { data, size };
	struct xpmu_discovery *found;

	for (size_t i = 0; i < XPMU_COUNT(folders); i++)
		mkdir(folders[i], 0700);
	for (size_t i = 0; i < XPMU_COUNT(files); i++) {
		struct input part = take_part(&input);

		write_file(files[i], part.data, part.size);
	}
	assert(!xpmu_discover(&provider, 1, NULL, &found));
	assert(found->nr_devices || found->nr_notes);
	for (size_t i = 0; i < found->nr_devices; i++)
		read_all(&found->devices[i]);
	xpmu_discovery_free(found);
}

static size_t copy_reply(void *to, size_t room)
{
	struct input part = take_part(&replies);

	memcpy(to, part.data, MIN(part.size, room));
	return MIN(part.size, room);
}

int __wrap_xpmu_mali_map(struct mali_gpu *gpu, size_t size)
{
	void *map = MAP_FAILED;

	if (size <= MAX_MAP_SIZE)
		map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (map == MAP_FAILED)
		return mali_malformed(gpu, "size of a mapping");
	copy_reply(map, size);
	gpu->map = map;
	gpu->map_size = size;
	return 0;
}

int __wrap_xpmu_mali_ioctl(const struct mali_gpu *gpu __attribute__((unused)), int fd,
			   unsigned long request, void *argument,
			   const char *what __attribute__((unused)))
{
	unsigned int number = _IOC_TYPE(request) == KBASE_TYPE ? _IOC_NR(request) : 0;
	const __u32 *words = argument;
	void **pointers = argument;

	if (number == GET_PROPERTIES)
		return copy_reply(pointers[0], words[2]);
	if (number == KINSTR_ENUMERATE && pointers[1])
		copy_reply(pointers[1], (size_t)words[0] * words[1]);
	else if (_IOC_DIR(request) & _IOC_READ)
		copy_reply(argument, _IOC_SIZE(request));
	return number == VINSTR_SETUP || number == KINSTR_SETUP ? dup(fd) : 0;
}

void fuzz_kbase(const __u8 *data, size_t size)
{
	struct mali_gpu gpu = { .node = "/dev/null", .identify = xpmu_kbase_identify };
	struct mali_sample sample = {};

	replies = (struct input){ data, size };
	if (succeeds(xpmu_mali_open(&gpu)) && succeeds(gpu.reader->start(&gpu)))
		succeeds(gpu.reader->sample(&gpu, &sample));
	xpmu_mali_close(&gpu);
}
