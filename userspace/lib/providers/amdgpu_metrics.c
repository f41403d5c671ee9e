// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The layouts are those of the kernel's kgd_pp_interface.h, in the machine's byte order. The units
 * are those in which the driver's own sensor code reads the same fields of the firmware.
 */
#include "amdgpu_metrics.h"

#define HEADER_SIZE 4

/* Factors from a table's units. */
#define SAME 1
#define PERCENT 100
#define WATTS 1000
#define DEGREES 1000
#define CENTIDEGREES 10

/* Of @count numbers in a row, a level is the mean and a total the sum. A zero @width ends a run. */
struct field {
	__u8 metric;
	__u16 offset;
	__u8 width;
	__u16 factor;
	__u16 count;
};

#define ARRAY(metric, offset, bits, factor, count)              \
	{                                                       \
		AMD_##metric, offset, (bits) / 8, factor, count \
	}
#define FIELD(metric, offset, bits, factor) ARRAY(metric, offset, bits, factor, 1)

/* Runs of fields that several versions have, each at an offset of its own. */
static const struct field card_sensors[] = {
	FIELD(TEMPERATURE, 0, 16, DEGREES),
	FIELD(TEMPERATURE_JUNCTION, 2, 16, DEGREES),
	FIELD(TEMPERATURE_MEM, 4, 16, DEGREES),
	FIELD(GPU_BUSY, 12, 16, PERCENT),
	FIELD(MEMORY_BUSY, 14, 16, PERCENT),
	FIELD(MEDIA_BUSY, 16, 16, PERCENT),
	FIELD(POWER, 18, 16, WATTS),
	{},
};

static const struct field card_clocks[] = {
	FIELD(CLOCK_AVERAGE, 0, 16, SAME),
	FIELD(CLOCK, 14, 16, SAME),
	FIELD(SOC_CLOCK, 16, 16, SAME),
	FIELD(MEMORY_CLOCK, 18, 16, SAME),
	FIELD(VIDEO_CLOCK, 20, 16, SAME),
	FIELD(FAN, 32, 16, SAME),
	{},
};

static const struct field card_1_0[] = {
	FIELD(ENERGY, 36, 32, SAME),
	FIELD(PCIE_WIDTH, 74, 8, SAME),
	FIELD(PCIE_SPEED, 75, 8, SAME),
	{},
};

static const struct field card_1_1[] = {
	FIELD(ENERGY, 24, 64, SAME),	      FIELD(PCIE_WIDTH, 74, 16, SAME),
	FIELD(PCIE_SPEED, 76, 16, SAME),      FIELD(GPU_BUSY_SUM, 80, 32, SAME),
	FIELD(MEMORY_BUSY_SUM, 84, 32, SAME), {},
};

static const struct field voltage[] = { FIELD(VOLTAGE, 0, 16, SAME), {} };
static const struct field energy[] = { FIELD(ENERGY, 0, 64, SAME), {} };
static const struct field media[] = { ARRAY(MEDIA_BUSY, 0, 16, PERCENT, 4), {} };

static const struct field throttlers[] = {
	FIELD(THROTTLE_POWER, 0, 64, SAME),
	FIELD(THROTTLE_CURRENT, 0, 64, SAME),
	FIELD(THROTTLE_THERMAL, 0, 64, SAME),
	{},
};

static const struct field server_sensors[] = {
	FIELD(TEMPERATURE_JUNCTION, 0, 16, DEGREES),
	FIELD(TEMPERATURE_MEM, 2, 16, DEGREES),
	FIELD(POWER, 6, 16, WATTS),
	FIELD(GPU_BUSY, 8, 16, PERCENT),
	FIELD(MEMORY_BUSY, 10, 16, PERCENT),
	{},
};

static const struct field residencies[] = {
	FIELD(FIRMWARE_TICKS, 0, 32, SAME),
	FIELD(THROTTLE_PROCHOT_TICKS, 4, 32, SAME),
	FIELD(THROTTLE_POWER_TICKS, 8, 32, SAME),
	FIELD(THROTTLE_THERMAL_TICKS, 12, 32, SAME),
	FIELD(THROTTLE_REGULATOR_TICKS, 16, 32, SAME),
	FIELD(THROTTLE_MEMORY_TICKS, 20, 32, SAME),
	{},
};

static const struct field links[] = {
	FIELD(PCIE_WIDTH, 0, 16, SAME),
	FIELD(PCIE_SPEED, 2, 16, SAME),
	FIELD(GPU_BUSY_SUM, 8, 32, SAME),
	FIELD(MEMORY_BUSY_SUM, 12, 32, SAME),
	{},
};

static const struct field retries[] = {
	FIELD(PCIE_RECOVERIES, 0, 64, SAME),
	FIELD(PCIE_REPLAYS, 8, 64, SAME),
	{},
};

static const struct field naks[] = {
	FIELD(PCIE_NAKS_SENT, 0, 32, SAME),
	FIELD(PCIE_NAKS_RECEIVED, 4, 32, SAME),
	{},
};

static const struct field xgmi[] = {
	ARRAY(XGMI_READ, 0, 64, SAME, 8),
	ARRAY(XGMI_WRITTEN, 64, 64, SAME, 8),
	{},
};

static const struct field server_clocks[] = {
	ARRAY(CLOCK, 0, 16, SAME, 8),
	ARRAY(SOC_CLOCK, 16, 16, SAME, 4),
	ARRAY(VIDEO_CLOCK, 24, 16, SAME, 4),
	FIELD(MEMORY_CLOCK, 40, 16, SAME),
	{},
};

static const struct field apu_sensors[] = {
	FIELD(TEMPERATURE, 0, 16, CENTIDEGREES),
	FIELD(TEMPERATURE_SOC, 2, 16, CENTIDEGREES),
	FIELD(GPU_BUSY, 24, 16, SAME),
	FIELD(MEDIA_BUSY, 26, 16, SAME),
	{},
};

static const struct field apu_power_and_clocks[] = {
	FIELD(POWER, 0, 16, SAME),	   FIELD(POWER_SOC, 4, 16, SAME),
	FIELD(POWER_GFX, 6, 16, SAME),	   FIELD(CLOCK_AVERAGE, 24, 16, SAME),
	FIELD(CLOCK, 36, 16, SAME),	   FIELD(SOC_CLOCK, 38, 16, SAME),
	FIELD(MEMORY_CLOCK, 40, 16, SAME), FIELD(FABRIC_CLOCK, 42, 16, SAME),
	FIELD(VIDEO_CLOCK, 44, 16, SAME),  {},
};

/* Many APUs give only the average clocks. These come first, so that a current one replaces them. */
static const struct field apu_average_clocks[] = {
	FIELD(CLOCK, 24, 16, SAME),	   FIELD(SOC_CLOCK, 26, 16, SAME),
	FIELD(MEMORY_CLOCK, 28, 16, SAME), FIELD(FABRIC_CLOCK, 30, 16, SAME),
	FIELD(VIDEO_CLOCK, 32, 16, SAME),  {},
};

static const struct field apu_3_0[] = {
	FIELD(TEMPERATURE, 4, 16, CENTIDEGREES), FIELD(TEMPERATURE_SOC, 6, 16, CENTIDEGREES),
	FIELD(GPU_BUSY, 42, 16, PERCENT),	 FIELD(DRAM_READ_RATE, 94, 16, SAME),
	FIELD(DRAM_WRITE_RATE, 96, 16, SAME),	 FIELD(POWER, 112, 32, SAME),
	FIELD(POWER_GFX, 124, 32, SAME),	 FIELD(CLOCK, 174, 16, SAME),
	FIELD(CLOCK_AVERAGE, 174, 16, SAME),	 FIELD(SOC_CLOCK, 176, 16, SAME),
	FIELD(FABRIC_CLOCK, 182, 16, SAME),	 FIELD(VIDEO_CLOCK, 184, 16, SAME),
	FIELD(MEMORY_CLOCK, 186, 16, SAME),	 {},
};

struct run {
	const struct field *fields;
	__u16 offset;
};

/* clang-format off */
#define CARD_1_1 { card_sensors, 4 }, { card_clocks, 40 }, { card_1_1, 0 }
#define SERVER_1_7 { server_sensors, 4 }, { energy, 24 }, { residencies, 40 }, { links, 68 }, \
	{ retries, 104 }, { naks, 128 }, { xgmi, 136 }, { server_clocks, 296 }
#define APU(sensors, power) { apu_sensors, sensors }, { apu_average_clocks, power }, \
	{ apu_power_and_clocks, power }

static const struct layout {
	__u8 format;
	__u8 content;
	__u16 size;
	struct run runs[9];
} layouts[] = {
	{ 1, 0, 80, { { card_sensors, 16 }, { card_clocks, 40 }, { card_1_0, 0 } } },
	{ 1, 1, 96, { CARD_1_1 } },
	{ 1, 2, 104, { CARD_1_1 } },
	{ 1, 3, 120, { CARD_1_1, { voltage, 106 }, { throttlers, 112 } } },
	{ 1, 4, 288, { { server_sensors, 4 }, { media, 16 }, { energy, 24 }, { links, 48 },
		       { retries, 80 }, { xgmi, 104 }, { server_clocks, 240 } } },
	{ 1, 5, 360, { { server_sensors, 4 }, { media, 16 }, { energy, 88 }, { links, 112 },
		       { retries, 144 }, { naks, 168 }, { xgmi, 176 }, { server_clocks, 312 } } },
	{ 1, 6, 1664, { { server_sensors, 4 }, { energy, 16 }, { residencies, 32 }, { links, 60 },
			{ retries, 96 }, { naks, 120 }, { xgmi, 128 }, { server_clocks, 264 } } },
	{ 1, 7, 2208, { SERVER_1_7 } },
	{ 1, 8, 3872, { SERVER_1_7 } },
	{ 2, 0, 120, { APU(16, 44) } },
	{ 2, 1, 120, { APU(4, 40) } },
	{ 2, 2, 128, { APU(4, 40), { throttlers, 120 } } },
	{ 2, 3, 152, { APU(4, 40), { throttlers, 120 } } },
	{ 2, 4, 168, { APU(4, 40), { throttlers, 120 }, { voltage, 156 } } },
	{ 3, 0, 264, { { apu_3_0, 0 } } },
};

/* clang-format on */

/* Version 1.9 is a packed list of attributes, each a 64-bit word and then its numbers. */
#define ATTRIBUTE_COUNT(word) ((word)&0x3ff)
#define ATTRIBUTE_ID(word) ((word) >> 10 & 0x3ff)
#define ATTRIBUTE_TYPE(word) ((word) >> 20 & 0xf)
#define ATTRIBUTE_UNIT(word) ((word) >> 24 & 0xff)

/* Types go from 8 to 64 bits, each unsigned and then signed. */
#define NR_TYPES 8

enum attribute_unit {
	UNIT_NONE = 0,
	UNIT_MHZ = 1,
	UNIT_DEGREES = 2,
	UNIT_WATTS = 3,
	UNIT_TENTHS_OF_GT_S = 7,
	UNIT_KB = 9,
	UNIT_PERCENT = 10,
};

/* By attribute id. One that comes in another unit is left out. */
static const struct attribute {
	__u8 metric;
	__u8 unit;
	__u16 factor;
} attributes[] = {
	[0] = { AMD_TEMPERATURE_JUNCTION, UNIT_DEGREES, DEGREES },
	[1] = { AMD_TEMPERATURE_MEM, UNIT_DEGREES, DEGREES },
	[3] = { AMD_POWER, UNIT_WATTS, WATTS },
	[4] = { AMD_GPU_BUSY, UNIT_PERCENT, PERCENT },
	[5] = { AMD_MEMORY_BUSY, UNIT_PERCENT, PERCENT },
	[7] = { AMD_ENERGY, UNIT_NONE, SAME },
	[9] = { AMD_FIRMWARE_TICKS, UNIT_NONE, SAME },
	[10] = { AMD_THROTTLE_PROCHOT_TICKS, UNIT_NONE, SAME },
	[11] = { AMD_THROTTLE_POWER_TICKS, UNIT_NONE, SAME },
	[12] = { AMD_THROTTLE_THERMAL_TICKS, UNIT_NONE, SAME },
	[13] = { AMD_THROTTLE_REGULATOR_TICKS, UNIT_NONE, SAME },
	[14] = { AMD_THROTTLE_MEMORY_TICKS, UNIT_NONE, SAME },
	[16] = { AMD_PCIE_WIDTH, UNIT_NONE, SAME },
	[17] = { AMD_PCIE_SPEED, UNIT_TENTHS_OF_GT_S, SAME },
	[20] = { AMD_GPU_BUSY_SUM, UNIT_PERCENT, SAME },
	[21] = { AMD_MEMORY_BUSY_SUM, UNIT_PERCENT, SAME },
	[24] = { AMD_PCIE_RECOVERIES, UNIT_NONE, SAME },
	[25] = { AMD_PCIE_REPLAYS, UNIT_NONE, SAME },
	[27] = { AMD_PCIE_NAKS_SENT, UNIT_NONE, SAME },
	[28] = { AMD_PCIE_NAKS_RECEIVED, UNIT_NONE, SAME },
	[29] = { AMD_XGMI_READ, UNIT_KB, SAME },
	[30] = { AMD_XGMI_WRITTEN, UNIT_KB, SAME },
	[33] = { AMD_CLOCK, UNIT_MHZ, SAME },
	[34] = { AMD_SOC_CLOCK, UNIT_MHZ, SAME },
	[35] = { AMD_VIDEO_CLOCK, UNIT_MHZ, SAME },
	[37] = { AMD_MEMORY_CLOCK, UNIT_MHZ, SAME },
	[42] = { AMD_MEDIA_BUSY, UNIT_PERCENT, PERCENT },
};

/* The driver's chip-independent throttle word has 16 bits for each kind of limit. */
#define THROTTLE_KIND_BITS 16
#define THERMAL_HOTSPOT (1U << 4)

static __u64 load(const __u8 *at, unsigned int width)
{
	union {
		__u8 u8;
		__u16 u16;
		__u32 u32;
		__u64 u64;
	} number = { .u64 = 0 };

	memcpy(&number, at, width);
	return width == 1 ? number.u8 :
	       width == 2 ? number.u16 :
	       width == 4 ? number.u32 :
			    number.u64;
}

/* The driver fills the table with ones, and then sets what the chip has. */
static void take_field(const __u8 *at, const struct field *field, struct xpmu_amd_metrics *metrics)
{
	__u64 missing = XPMU_U64_MAX >> (64 - 8 * field->width), sum = 0;
	unsigned int metric = field->metric, found = 0;

	for (unsigned int i = 0; i < field->count; i++) {
		__u64 number = load(at + i * field->width, field->width);

		if (number != missing) {
			sum += number * field->factor;
			found++;
		}
	}
	if (!found)
		return;
	if (metric >= AMD_THROTTLE_POWER && metric <= AMD_THROTTLE_THERMAL) {
		__u16 limits = sum >> (metric - AMD_THROTTLE_POWER) * THROTTLE_KIND_BITS;

		if (metric == AMD_THROTTLE_THERMAL)
			metrics->only_hotspot_throttles = limits == THERMAL_HOTSPOT;
		sum = limits ? 100 : 0;
	}
	metrics->values[metric] = metric < AMD_FIRST_TOTAL ? sum / found : sum;
	metrics->present[metric] = true;
}

static int decode_attributes(const __u8 *table, size_t size, struct xpmu_amd_metrics *metrics)
{
	size_t offset = HEADER_SIZE + sizeof(__u32);

	if (size < offset)
		return -EBADMSG;
	for (__u32 left = load(table + HEADER_SIZE, sizeof(left)); left; left--) {
		struct attribute known = {};
		struct field field;
		__u64 word;

		if (size - offset < sizeof(word))
			return -EBADMSG;
		word = load(table + offset, sizeof(word));
		offset += sizeof(word);
		if (ATTRIBUTE_TYPE(word) >= NR_TYPES)
			return -EPROTO;
		if (ATTRIBUTE_ID(word) < XPMU_COUNT(attributes))
			known = attributes[ATTRIBUTE_ID(word)];
		field = (struct field){
			.metric = known.metric,
			.width = 1 << ATTRIBUTE_TYPE(word) / 2,
			.factor = known.factor,
			.count = ATTRIBUTE_COUNT(word),
		};
		if (size - offset < (size_t)field.width * field.count)
			return -EBADMSG;
		if (known.factor && known.unit == ATTRIBUTE_UNIT(word) &&
		    !(ATTRIBUTE_TYPE(word) % 2))
			take_field(table + offset, &field, metrics);
		offset += field.width * field.count;
	}
	return 0;
}

int xpmu_amd_decode(const __u8 *table, size_t size, struct xpmu_amd_metrics *metrics)
{
	size_t stated;

	memset(metrics, 0, sizeof(*metrics));
	if (size < HEADER_SIZE)
		return -EBADMSG;
	stated = load(table, sizeof(__u16));
	metrics->format = table[2];
	metrics->content = table[3];
	if (metrics->format == 1 && metrics->content == 9)
		return size < stated ? -EBADMSG : decode_attributes(table, stated, metrics);

	for (const struct layout *layout = layouts; layout < layouts + XPMU_COUNT(layouts);
	     layout++) {
		if (layout->format != metrics->format || layout->content != metrics->content ||
		    layout->size != stated)
			continue;
		if (size < stated)
			return -EBADMSG;
		for (const struct run *run = layout->runs; run->fields; run++) {
			for (const struct field *field = run->fields; field->width; field++)
				take_field(table + run->offset + field->offset, field, metrics);
		}
		return 0;
	}
	return -EPROTO;
}
