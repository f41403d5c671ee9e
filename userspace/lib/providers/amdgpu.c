// SPDX-License-Identifier: LGPL-2.1-or-later
/* AMD GPUs: what the firmware reports in the gpu_metrics file. */
#include <stdlib.h>

#include "amdgpu_metrics.h"
#include "counter_list.h"
#include "gpus.h"
#include "userspace/lib/error.h"

#define REFRESH_NS (100 * XPMU_NS_PER_MS)
#define MAX_TABLE_SIZE 16384

/* No 32-bit accumulator is faster than that of energy at 2 kW. */
#define MAX_COUNTS_PER_MS (2 * AMD_ENERGY_PER_JOULE)

/* Some firmware stops the energy accumulator for good. None updates it this seldom. */
#define ENERGY_STALL_NS XPMU_NS_PER_S

/* In thousandths of a degree. The limit is that of Radeon cards, for one that states none. */
#define HOTSPOT_LIMIT 110000
#define HOTSPOT_MARGIN 5000

#define UNKNOWN_REMEDY "use a newer xpmu; the sensors and fdinfo devices do not need this table"
#define UNKNOWN_CAUSE "gpu_metrics v%u.%u has a layout that xpmu does not know"

#define LEVEL(metric, ...) [AMD_##metric] = XPMU_GAUGE(__VA_ARGS__)
#define TOTAL(metric, ...) [AMD_##metric] = XPMU_TOTAL(__VA_ARGS__)

static const struct xpmu_counter_desc counters[AMD_NR_METRICS] = {
	LEVEL(GPU_BUSY, "gpu_busy", "%", -2, "Time that the graphics engine is busy"),
	LEVEL(MEMORY_BUSY, "memory_busy", "%", -2, "Time that the memory controller is busy"),
	LEVEL(CLOCK, "graphics_clock", "MHz", 0, "Graphics clock"),
	LEVEL(POWER, "power", "W", -3, "Power of the whole chip, with an APU's processor"),
	LEVEL(TEMPERATURE, "temperature", "C", -3, "Temperature at the edge of the GPU"),
	LEVEL(MEMORY_CLOCK, "memory_clock", "MHz", 0, "Memory clock"),
	LEVEL(TEMPERATURE_JUNCTION, "temperature_junction", "C", -3,
	      "Temperature of the hottest spot"),
	LEVEL(TEMPERATURE_MEM, "memory_temperature", "C", -3, "Temperature of the memory"),
	LEVEL(TEMPERATURE_SOC, "temperature_soc", "C", -3, "Temperature of an APU's uncore"),
	LEVEL(MEDIA_BUSY, "media_busy", "%", -2, "Time that the video engines are busy"),
	LEVEL(CLOCK_AVERAGE, "graphics_clock_average", "MHz", 0,
	      "Graphics clock, as the firmware averages it"),
	LEVEL(SOC_CLOCK, "soc_clock", "MHz", 0, "Uncore clock"),
	LEVEL(FABRIC_CLOCK, "fabric_clock", "MHz", 0, "Data fabric clock"),
	LEVEL(VIDEO_CLOCK, "video_clock", "MHz", 0, "Video engine clock"),
	LEVEL(POWER_GFX, "power_gfx", "W", -3, "Power of the rail that feeds an APU's graphics"),
	LEVEL(POWER_SOC, "power_soc", "W", -3, "Power of an APU's uncore"),
	LEVEL(VOLTAGE, "voltage", "V", -3, "Graphics voltage"),
	LEVEL(FAN, "fan", "RPM", 0, "Fan speed"),
	LEVEL(DRAM_READ_RATE, "dram_read_rate", "MB/s", 0, "Reads from an APU's memory"),
	LEVEL(DRAM_WRITE_RATE, "dram_write_rate", "MB/s", 0, "Writes to an APU's memory"),
	LEVEL(PCIE_WIDTH, "pcie_width", "lanes", 0, "Width of the PCIe link"),
	LEVEL(PCIE_SPEED, "pcie_speed", "GT/s", -1, "Speed of the PCIe link"),
	LEVEL(THROTTLE_POWER, "throttle_power_cap", "%", 0, "Time at a power limit"),
	LEVEL(THROTTLE_CURRENT, "throttle_current", "%", 0, "Time at a current limit"),
	LEVEL(THROTTLE_THERMAL, "throttle_thermal", "%", 0, "Time at a thermal limit"),
	TOTAL(ENERGY, "energy", "J", -6, "Energy used by the whole chip"),
	TOTAL(GPU_BUSY_SUM, "gpu_busy_sum", NULL, 0,
	      "Percent of gpu_busy, summed over firmware_ticks"),
	TOTAL(MEMORY_BUSY_SUM, "memory_busy_sum", NULL, 0,
	      "Percent of memory_busy, summed over firmware_ticks"),
	TOTAL(FIRMWARE_TICKS, "firmware_ticks", NULL, 0, "Samples that the firmware took"),
	TOTAL(THROTTLE_PROCHOT_TICKS, "throttle_prochot_ticks", NULL, 0,
	      "Firmware ticks throttled by the PROCHOT signal"),
	TOTAL(THROTTLE_POWER_TICKS, "throttle_power_ticks", NULL, 0,
	      "Firmware ticks throttled by the power limit"),
	TOTAL(THROTTLE_THERMAL_TICKS, "throttle_thermal_ticks", NULL, 0,
	      "Firmware ticks throttled by the chip's temperature"),
	TOTAL(THROTTLE_REGULATOR_TICKS, "throttle_regulator_ticks", NULL, 0,
	      "Firmware ticks throttled by a voltage regulator's temperature"),
	TOTAL(THROTTLE_MEMORY_TICKS, "throttle_memory_ticks", NULL, 0,
	      "Firmware ticks throttled by the memory's temperature"),
	TOTAL(PCIE_REPLAYS, "pcie_replays", NULL, 0, "PCIe packets sent again"),
	TOTAL(PCIE_RECOVERIES, "pcie_recoveries", NULL, 0,
	      "Times the PCIe link went into recovery"),
	TOTAL(PCIE_NAKS_SENT, "pcie_naks_sent", NULL, 0, "PCIe packets that the GPU refused"),
	TOTAL(PCIE_NAKS_RECEIVED, "pcie_naks_received", NULL, 0,
	      "PCIe packets that the host refused"),
	TOTAL(XGMI_READ, "xgmi_read", "KB", 0, "Data read over all XGMI links"),
	TOTAL(XGMI_WRITTEN, "xgmi_written", "KB", 0, "Data written over all XGMI links"),
};

/* Renoir's firmware gives socket power in watts, not milliwatts, from these versions on. */
static const struct renoir {
	const char *model;
	long long watts_since;
} renoirs[] = {
	{ "1002:1636", 0x373200 },
	{ "1002:164c", 0x373200 },
	{ "1002:15e7", 0x40000f },
	{ "1002:1638", 0x40000f },
};

/* The driver cuts Cyan Skillfish's milliwatts to 16 bits, and the chip draws more than that. */
static const char skillfish_models[] =
	"1002:13db 1002:13f9 1002:13fa 1002:13fb 1002:13fc 1002:13fe 1002:143f";

/**
 * struct card
 * @gpu: where it is.
 * @is_renoir: it is one of renoirs[].
 * @renoir_power_factor: from the table's socket power to mW; 0 if that is not known.
 * @hotspot_limit: the junction temperature at which it throttles.
 * @last: the previous table, with nothing present if counting was interrupted since.
 * @last_ns: when that was read.
 * @energy_ns: when the energy accumulator was last seen to move.
 * @totals: what the accumulators have counted.
 * @counters: with what this card lacks marked as unsupported.
 */
struct card {
	struct xpmu_gpu gpu;
	bool is_renoir;
	unsigned int renoir_power_factor;
	long long hotspot_limit;
	struct xpmu_amd_metrics last;
	__u64 last_ns;
	__u64 energy_ns;
	__u64 totals[AMD_NR_METRICS];
	struct xpmu_counter_desc counters[AMD_NR_METRICS];
};

static void identify_renoir(struct card *card)
{
	long long firmware;

	for (size_t i = 0; i < XPMU_COUNT(renoirs); i++) {
		if (strcmp(card->gpu.id.model, renoirs[i].model))
			continue;
		card->is_renoir = true;
		if (!xpmu_sysfs_read_number(card->gpu.dir, "fw_version/smc_fw_version", &firmware))
			card->renoir_power_factor = firmware >= renoirs[i].watts_since ? 1000 : 1;
	}
}

/* The driver keeps the limit in memory, so this wakes nothing. */
static void find_hotspot_limit(struct card *card)
{
	char path[2 * PATH_MAX], (*names)[NAME_MAX + 1];
	long long limit = 0;

	snprintf(path, sizeof(path), "%s/hwmon", card->gpu.dir);
	if (xpmu_sysfs_list(path, "hwmon*", &names) > 0) {
		snprintf(path, sizeof(path), "hwmon/%s/temp2_crit", names[0]);
		xpmu_sysfs_read_number(card->gpu.dir, path, &limit);
	}
	free(names);
	card->hotspot_limit = limit > HOTSPOT_MARGIN ? limit : HOTSPOT_LIMIT;
}

/* Where one version of the table means different things on different chips. */
static void apply_quirks(const struct card *card, struct xpmu_amd_metrics *metrics)
{
	bool *present = metrics->present;
	__u64 *values = metrics->values;
	long long percent = 0;

	if (card->is_renoir) {
		values[AMD_POWER] *= card->renoir_power_factor;
		present[AMD_POWER] &= !!card->renoir_power_factor;
	} else if (card->gpu.id.model[0] && strstr(skillfish_models, card->gpu.id.model)) {
		present[AMD_POWER] = false;
		present[AMD_POWER_GFX] = false;
	} else if (metrics->format == 3 || (metrics->format == 2 && metrics->content >= 2)) {
		/* Percent or hundredths, by a firmware interface version that only the driver sees. */
		present[AMD_GPU_BUSY] =
			present[AMD_GPU_BUSY] &&
			!xpmu_sysfs_read_number(card->gpu.dir, "gpu_busy_percent", &percent);
		values[AMD_GPU_BUSY] = percent * 100;
		present[AMD_MEDIA_BUSY] = false;
	}

	/* RDNA 3 and 4 say that the hot spot throttles them even when they are cold and idle. */
	if (metrics->only_hotspot_throttles && present[AMD_TEMPERATURE_JUNCTION] &&
	    (long long)values[AMD_TEMPERATURE_JUNCTION] < card->hotspot_limit - HOTSPOT_MARGIN)
		values[AMD_THROTTLE_THERMAL] = 0;

	/* Navi 31 leaves the energy at zero, and the second die of an MI250 the power too. */
	if (present[AMD_ENERGY] && !values[AMD_ENERGY]) {
		present[AMD_ENERGY] = false;
		present[AMD_POWER] &= !!values[AMD_POWER];
	}
}

static int fetch(const struct card *card, struct xpmu_amd_metrics *metrics)
{
	__u8 table[MAX_TABLE_SIZE];
	ssize_t size = xpmu_sysfs_read(card->gpu.dir, "gpu_metrics", table, sizeof(table));
	int error;

	*metrics = (struct xpmu_amd_metrics){};
	error = size < 0 ? size : xpmu_amd_decode(table, size, metrics);
	if (!error)
		apply_quirks(card, metrics);
	return error;
}

/* Most accumulators have 32 bits in the firmware, whatever the table gives them. */
static enum xpmu_status accumulate(struct card *card, unsigned int metric, __u64 raw, __u64 now_ns)
{
	__u64 span_ms = (now_ns - card->last_ns + REFRESH_NS) / XPMU_NS_PER_MS;
	__u64 last = card->last.values[metric];
	__u32 wrapped = raw - last;

	if (!card->last.present[metric])
		return XPMU_STATUS_EXACT;
	if (raw >= last)
		card->totals[metric] += raw - last;
	else if (last == (__u32)last && wrapped <= span_ms * MAX_COUNTS_PER_MS)
		card->totals[metric] += wrapped;
	else
		return XPMU_STATUS_ESTIMATED;
	return XPMU_STATUS_EXACT;
}

static __u64 to_microjoules(__u64 counts)
{
	return counts / AMD_ENERGY_PER_JOULE * 1000000 +
	       counts % AMD_ENERGY_PER_JOULE * 1000000 / AMD_ENERGY_PER_JOULE;
}

static void report(struct card *card, const struct xpmu_amd_metrics *metrics,
		   struct xpmu_batch *batch)
{
	if (metrics->values[AMD_ENERGY] != card->last.values[AMD_ENERGY])
		card->energy_ns = batch->now_ns;
	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];
		unsigned int metric = reading->counter;

		reading->raw = metrics->values[metric];
		if (!metrics->present[metric]) {
			reading->status = XPMU_STATUS_UNSUPPORTED;
		} else if (metric == AMD_ENERGY &&
			   batch->now_ns - card->energy_ns >= ENERGY_STALL_NS) {
			reading->status = XPMU_STATUS_STALE;
		} else if (metric >= AMD_FIRST_TOTAL) {
			reading->status = accumulate(card, metric, reading->raw, batch->now_ns);
			reading->raw = metric == AMD_ENERGY ? to_microjoules(card->totals[metric]) :
							      card->totals[metric];
		}
	}
	card->last = *metrics;
	card->last_ns = batch->now_ns;
}

static int explain(const struct xpmu_amd_metrics *metrics, int error, char *reason)
{
	if (error == -EPROTO)
		xpmu_set_reason(reason, UNKNOWN_CAUSE "; " UNKNOWN_REMEDY, metrics->format,
				metrics->content);
	else if (error == -EBADMSG)
		xpmu_set_reason(reason, "the gpu_metrics table is cut short");
	else
		xpmu_set_reason(reason, "cannot read gpu_metrics: %s", strerror(-error));
	return error;
}

/* The accumulators may have started over by the next table. */
static int interrupt(struct card *card, struct xpmu_batch *batch, enum xpmu_status status)
{
	card->last = (struct xpmu_amd_metrics){};
	xpmu_batch_set_status(batch, status);
	return 0;
}

static int card_read(void *priv, struct xpmu_batch *batch)
{
	struct xpmu_amd_metrics metrics;
	struct card *card = priv;
	int error;

	if (xpmu_gpu_is_asleep(card->gpu.dir))
		return interrupt(card, batch, XPMU_STATUS_ASLEEP);
	error = fetch(card, &metrics);
	if (!error) {
		report(card, &metrics, batch);
		return 0;
	}
	if (xpmu_gpu_is_gone(card->gpu.dir))
		return -ENODEV;
	/* The driver refuses during a reset, which can take seconds, and while it suspends. */
	if (error == -EPERM || error == -EBUSY)
		return interrupt(card, batch,
				 xpmu_gpu_is_asleep(card->gpu.dir) ? XPMU_STATUS_ASLEEP :
								     XPMU_STATUS_NOT_COUNTED);
	return explain(&metrics, error, batch->reason);
}

static int card_start(void *priv, char *reason)
{
	struct card *card = priv;
	int error = xpmu_gpu_is_asleep(card->gpu.dir) ? 0 : fetch(card, &card->last);

	if (error == -EPROTO)
		return explain(&card->last, error, reason);
	card->last = (struct xpmu_amd_metrics){};
	return 0;
}

static const struct xpmu_source_ops card_ops = { .start = card_start, .read = card_read };

/* The version of a card that sleeps stays empty, and is checked when it wakes. */
static void learn_version(struct xpmu_discovery *discovery, struct card *card, char *version)
{
	struct xpmu_amd_metrics metrics;
	int error;

	if (xpmu_gpu_is_asleep(card->gpu.dir))
		return;
	error = fetch(card, &metrics);
	if (error == -EPROTO) {
		snprintf(version, XPMU_NAME_SIZE, "unknown-v%u.%u", metrics.format,
			 metrics.content);
		xpmu_discovery_note(discovery, card->gpu.id.gpu, UNKNOWN_REMEDY, UNKNOWN_CAUSE,
				    metrics.format, metrics.content);
	} else if (!error) {
		snprintf(version, XPMU_NAME_SIZE, "v%u.%u", metrics.format, metrics.content);
		for (unsigned int i = 0; i < AMD_NR_METRICS; i++)
			card->counters[i].unsupported = !metrics.present[i];
	}
}

static void add_card(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu)
{
	struct xpmu_user_device device = {
		.source = { .id = gpu->id,
			    .ops = &card_ops,
			    .nr_counters = AMD_NR_METRICS,
			    .refresh_ns = REFRESH_NS },
		.release = free,
	};
	struct card *card;

	if (strcmp(gpu->id.driver, "amdgpu"))
		return;
	if (!xpmu_sysfs_has(gpu->dir, "gpu_metrics")) {
		xpmu_discovery_note(discovery, gpu->id.gpu, "use its sensors and fdinfo devices",
				    "the driver has no gpu_metrics table for this GPU");
		return;
	}
	card = calloc(1, sizeof(*card));
	if (!card) {
		xpmu_discovery_note(discovery, gpu->id.gpu, NULL, "out of memory");
		return;
	}
	card->gpu = *gpu;
	memcpy(card->counters, counters, sizeof(counters));
	identify_renoir(card);
	find_hotspot_limit(card);
	learn_version(discovery, card, device.source.id.version);
	device.source.counters = card->counters;
	device.priv = card;
	xpmu_discovery_add(discovery, &device);
}

static void discover(struct xpmu_discovery *discovery)
{
	xpmu_gpu_for_each(discovery, add_card);
}

const struct xpmu_provider xpmu_amdgpu_provider = { .name = "amdgpu", .discover = discover };
