// SPDX-License-Identifier: LGPL-2.1-or-later
/* A GPU's hwmon and devfreq readings, in the units of the kernel's sysfs-class-* ABI files. */
#include <stdlib.h>

#include "counter_list.h"
#include "gpus.h"
#include "userspace/lib/hash.h"

#define ADRENO_DRIVER_DIR "/sys/bus/platform/drivers/adreno"
#define REFRESH_NS (250 * XPMU_NS_PER_MS)
#define HZ_PER_KHZ 1000
#define UW_PER_MW 1000

/* An hwmon file is called TYPE, a channel number, an underscore and ITEM. */
static const struct kind {
	const char *type;
	const char *item;
	int first_channel;
	unsigned int divisor;
	struct xpmu_counter_desc desc;
} kinds[] = {
	{ "temp", "input", 1, 1, XPMU_GAUGE("temperature", "C", -3, "Temperature") },
	{ "power", "input", 1, UW_PER_MW, XPMU_GAUGE("power", "W", -3, "Power") },
	{ "power", "average", 1, UW_PER_MW, XPMU_GAUGE("power", "W", -3, "Average power") },
	{ "energy", "input", 1, 1, XPMU_TOTAL("energy", "J", -6, "Energy") },
	{ "freq", "input", 1, HZ_PER_KHZ, XPMU_GAUGE("graphics_clock", "MHz", -3, "Clock") },
	{ "fan", "input", 1, 1, XPMU_GAUGE("fan", "RPM", 0, "Fan speed") },
	{ "in", "input", 0, 1, XPMU_GAUGE("voltage", "V", -3, "Voltage") },
	{ "curr", "input", 1, 1, XPMU_GAUGE("current", "A", -3, "Current") },
};

static const struct {
	const char *file;
	struct xpmu_counter_desc desc;
} devfreq_files[] = {
	{ "cur_freq", XPMU_GAUGE("graphics_clock", "MHz", -3, "Clock") },
	{ "target_freq",
	  XPMU_GAUGE("graphics_clock_requested", "MHz", -3, "Clock that the governor set") },
	{ "max_freq", XPMU_GAUGE("graphics_clock_limit", "MHz", -3, "Highest clock now allowed") },
};

/* @file is below the GPU's folder. */
struct sensor {
	char file[NAME_MAX + 1];
	unsigned int divisor;
};

struct sensors {
	struct xpmu_gpu gpu;
	struct xpmu_counter_list list;
};

/* A driver makes a file for every chip, and says only when it is read that this one lacks it. */
static enum xpmu_status status_of(int error)
{
	if (error == -EOPNOTSUPP || error == -EINVAL || error == -ENOENT || error == -ENXIO)
		return XPMU_STATUS_UNSUPPORTED;
	return error ? XPMU_STATUS_NOT_COUNTED : XPMU_STATUS_EXACT;
}

static int sensors_read(void *priv, struct xpmu_batch *batch)
{
	const struct sensors *sensors = priv;
	const struct sensor *details = sensors->list.details;
	const char *dir = sensors->gpu.dir;

	if (xpmu_gpu_is_asleep(dir)) {
		xpmu_batch_set_status(batch, XPMU_STATUS_ASLEEP);
		return 0;
	}
	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];
		const struct sensor *sensor = &details[reading->counter];
		bool is_level = sensors->list.descs[reading->counter].kind == XPMU_KIND_GAUGE;
		long long number = 0;
		int error = xpmu_sysfs_read_number(dir, sensor->file, &number);

		if (error && xpmu_gpu_is_gone(dir))
			return -ENODEV;
		reading->raw = number / sensor->divisor;
		if (number < 0 || (is_level && reading->raw != (__u32)reading->raw))
			error = -ERANGE;
		reading->status = error && xpmu_gpu_is_asleep(dir) ? XPMU_STATUS_ASLEEP :
								     status_of(error);
	}
	return 0;
}

static const struct xpmu_source_ops sensors_ops = { .read = sensors_read };

/* @qualifier goes behind the name only if another counter has that already. */
static void add_sensor(struct sensors *sensors, const struct sensor *sensor,
		       struct xpmu_counter_desc desc, const char *qualifier)
{
	char name[2 * XPMU_NAME_SIZE], description[2 * XPMU_TEXT_SIZE];

	snprintf(description, sizeof(description), "%s, from %s", desc.description,
		 basename(sensor->file));
	desc.description = description;
	if (xpmu_counter_list_add(&sensors->list, &desc, sensor, sizeof(*sensor)))
		return;
	snprintf(name, sizeof(name), "%s_%s", desc.name, qualifier);
	desc.name = name;
	xpmu_counter_list_add(&sensors->list, &desc, sensor, sizeof(*sensor));
}

static void add_channel(struct sensors *sensors, const char *hwmon, const struct kind *kind,
			const char *file)
{
	char label[XPMU_NAME_SIZE / 2], chip[sizeof(label)], name[XPMU_NAME_SIZE];
	long channel = strtol(file + strlen(kind->type), NULL, 10);
	struct sensor sensor = { .divisor = kind->divisor };
	struct xpmu_counter_desc desc = kind->desc;
	char path[sizeof(sensor.file)];

	snprintf(sensor.file, sizeof(sensor.file), "hwmon/%.32s/%.32s", hwmon, file);
	snprintf(path, sizeof(path), "hwmon/%.32s/name", hwmon);
	xpmu_sysfs_read_line(sensors->gpu.dir, path, chip, sizeof(chip));
	snprintf(path, sizeof(path), "hwmon/%.32s/%s%ld_label", hwmon, kind->type, channel);
	if (xpmu_sysfs_read_line(sensors->gpu.dir, path, label, sizeof(label)) || !label[0])
		snprintf(label, sizeof(label), "%ld", channel);

	/* The memory's sensors get the names that the vendors' providers give them. */
	if (!strcmp(label, "mem") || !strcmp(label, "mclk") || !strcmp(label, "vram"))
		snprintf(name, sizeof(name), "memory_%s",
			 strcmp(kind->type, "freq") ? desc.name : "clock");
	else if (channel == kind->first_channel)
		snprintf(name, sizeof(name), "%s", desc.name);
	else
		snprintf(name, sizeof(name), "%s_%s", desc.name, label);
	desc.name = name;
	add_sensor(sensors, &sensor, desc, strcmp(kind->item, "input") ? kind->item : chip);
}

/* Lists @folder/@child below the GPU's folder. */
static int list_files(struct sensors *sensors, const char *folder, const char *child,
		      const char *pattern, char (**names)[NAME_MAX + 1])
{
	char dir[2 * PATH_MAX];
	int count;

	snprintf(dir, sizeof(dir), "%s/%s/%s", sensors->gpu.dir, folder, child);
	count = xpmu_sysfs_list(dir, pattern, names);
	if (count < 0)
		sensors->list.error = count;
	return count;
}

/* Each kind's first channel comes before any kind's others, since those are the main counters. */
static void add_hwmon(struct sensors *sensors, const char *hwmon)
{
	char pattern[XPMU_NAME_SIZE], (*files)[NAME_MAX + 1];

	for (int others = 0; others <= 1; others++) {
		for (const struct kind *kind = kinds; kind < kinds + XPMU_COUNT(kinds); kind++) {
			int count;

			snprintf(pattern, sizeof(pattern), "%s[0-9]*_%s", kind->type, kind->item);
			count = list_files(sensors, "hwmon", hwmon, pattern, &files);
			for (int i = others; i < count && (others || !i); i++)
				add_channel(sensors, hwmon, kind, files[i]);
			free(files);
		}
	}
}

static void add_devfreq(struct sensors *sensors, const char *devfreq)
{
	for (size_t i = 0; i < XPMU_COUNT(devfreq_files); i++) {
		struct sensor sensor = { .divisor = HZ_PER_KHZ };

		snprintf(sensor.file, sizeof(sensor.file), "devfreq/%.128s/%s", devfreq,
			 devfreq_files[i].file);
		if (xpmu_sysfs_has(sensors->gpu.dir, sensor.file))
			add_sensor(sensors, &sensor, devfreq_files[i].desc, "devfreq");
	}
}

static void add_class(struct sensors *sensors, const char *class,
		      void (*add)(struct sensors *sensors, const char *name))
{
	char(*names)[NAME_MAX + 1];
	int count = list_files(sensors, class, "", "*", &names);

	for (int i = 0; i < count; i++)
		add(sensors, names[i]);
	free(names);
}

static void release(void *priv)
{
	xpmu_counter_list_free(&((struct sensors *)priv)->list);
	free(priv);
}

/* A driver that is bound anew gets other hwmon and devfreq folders. */
static unsigned int edition_of(const struct sensors *sensors)
{
	const struct sensor *details = sensors->list.details;
	unsigned int edition = 0, hash;

	for (size_t i = 0; i < sensors->list.count; i++) {
		HASH_VALUE(details[i].file, strlen(details[i].file), hash);
		edition += hash;
	}
	return edition;
}

static void add_device(struct xpmu_discovery *discovery, const struct xpmu_identity *id,
		       const struct xpmu_gpu *gpu)
{
	struct sensors *sensors = calloc(1, sizeof(*sensors));
	struct xpmu_user_device device = {
		.source = { .id = *id, .ops = &sensors_ops, .refresh_ns = REFRESH_NS },
		.priv = sensors,
		.release = release,
	};

	if (!sensors) {
		xpmu_discovery_note(discovery, id->gpu, NULL, "out of memory");
		return;
	}
	sensors->gpu = *gpu;
	add_class(sensors, "hwmon", add_hwmon);
	add_class(sensors, "devfreq", add_devfreq);
	device.edition = edition_of(sensors);
	xpmu_counter_list_publish(&sensors->list, discovery, &device);
}

static void add_adrenos(struct xpmu_discovery *discovery, const struct xpmu_identity *id)
{
	char path[PATH_MAX], (*names)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(ADRENO_DRIVER_DIR, "*.*", &names);
	struct xpmu_gpu gpu;

	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), ADRENO_DRIVER_DIR "/%s", names[i]);
		if (!xpmu_gpu_identify(&gpu, path))
			add_device(discovery, id, &gpu);
	}
	free(names);
}

static void add_gpu(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu)
{
	/* The DRM device of an Adreno is usually its display controller. */
	if (!strcmp(gpu->id.driver, "msm"))
		add_adrenos(discovery, &gpu->id);
	else
		add_device(discovery, &gpu->id, gpu);
}

static void discover(struct xpmu_discovery *discovery)
{
	xpmu_gpu_for_each(discovery, add_gpu);
	xpmu_kbase_for_each(discovery, add_gpu);
}

const struct xpmu_provider xpmu_sensors_provider = { .name = "sensors", .discover = discover };
