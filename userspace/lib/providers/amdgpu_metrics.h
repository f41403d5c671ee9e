/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes amdgpu's gpu_metrics table, of any version that is known. */
#ifndef XPMU_LIB_PROVIDERS_AMDGPU_METRICS_H
#define XPMU_LIB_PROVIDERS_AMDGPU_METRICS_H

#include "driver/model/env.h"

/* In the order of the device's counters: levels, then totals. */
enum xpmu_amd_metric {
	AMD_GPU_BUSY,
	AMD_MEMORY_BUSY,
	AMD_CLOCK,
	AMD_POWER,
	AMD_TEMPERATURE,
	AMD_MEMORY_CLOCK,
	AMD_TEMPERATURE_JUNCTION,
	AMD_TEMPERATURE_MEM,
	AMD_TEMPERATURE_SOC,
	AMD_MEDIA_BUSY,
	AMD_CLOCK_AVERAGE,
	AMD_SOC_CLOCK,
	AMD_FABRIC_CLOCK,
	AMD_VIDEO_CLOCK,
	AMD_POWER_GFX,
	AMD_POWER_SOC,
	AMD_VOLTAGE,
	AMD_FAN,
	AMD_DRAM_READ_RATE,
	AMD_DRAM_WRITE_RATE,
	AMD_PCIE_WIDTH,
	AMD_PCIE_SPEED,
	AMD_THROTTLE_POWER,
	AMD_THROTTLE_CURRENT,
	AMD_THROTTLE_THERMAL,

	AMD_ENERGY,
	AMD_FIRST_TOTAL = AMD_ENERGY,
	AMD_GPU_BUSY_SUM,
	AMD_MEMORY_BUSY_SUM,
	AMD_FIRMWARE_TICKS,
	AMD_THROTTLE_PROCHOT_TICKS,
	AMD_THROTTLE_POWER_TICKS,
	AMD_THROTTLE_THERMAL_TICKS,
	AMD_THROTTLE_REGULATOR_TICKS,
	AMD_THROTTLE_MEMORY_TICKS,
	AMD_PCIE_REPLAYS,
	AMD_PCIE_RECOVERIES,
	AMD_PCIE_NAKS_SENT,
	AMD_PCIE_NAKS_RECEIVED,
	AMD_XGMI_READ,
	AMD_XGMI_WRITTEN,
	AMD_NR_METRICS,
};

/* The energy accumulator counts this many to the joule. */
#define AMD_ENERGY_PER_JOULE 65536

/**
 * struct xpmu_amd_metrics - one table, in the same units whatever its version
 * @format: 1 for a card, and 2 or 3 for an APU.
 * @content: the minor version.
 * @only_hotspot_throttles: the hot spot's is the one thermal limit that is said to be reached.
 * @present: which values the table has, and does not mark as missing.
 * @values: activity in hundredths of a percent, throttling as 0 or 100, power in mW, temperatures
 *	in thousandths of a degree, and all else as the firmware counts it.
 */
struct xpmu_amd_metrics {
	unsigned int format;
	unsigned int content;
	bool only_hotspot_throttles;
	bool present[AMD_NR_METRICS];
	__u64 values[AMD_NR_METRICS];
};

/* Returns 0, -EBADMSG for a table that is cut short, or -EPROTO for a layout that is not known. */
int xpmu_amd_decode(const __u8 *table, size_t size, struct xpmu_amd_metrics *metrics);

#endif
