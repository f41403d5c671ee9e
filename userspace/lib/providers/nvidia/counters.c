// SPDX-License-Identifier: LGPL-2.1-or-later
/* The numbers are those of nvml.h. */
#include "nvidia.h"
#include "userspace/lib/providers/counter_list.h"

/* One direction of 16 lanes of PCIe 6. */
#define PCIE_MAX_BYTES_PER_S 128000000000ULL

/* clang-format off */
#define PERCENT(name, text) XPMU_GAUGE(name, "%", 0, text)
#define RATE(name, text) XPMU_GAUGE(name, "MiB/s", -3, text)
#define CLOCK(name, type, text) { XPMU_GAUGE(name, "MHz", 0, text), .query = NVIDIA_CLOCK, .which = (type) }
#define REASON(name, bit, text) { PERCENT(name, "Time with clocks held " text), .query = NVIDIA_REASONS, .which = (bit) }
#define GPM(name, id, text) { XPMU_GAUGE(name, "%", -2, text), .query = NVIDIA_GPM, .gpm = (id) }
#define CYCLES(name, id, text) { { name, text, .unit = "cycles" }, .query = NVIDIA_GPM_TOTALS, .gpm = (id) }
#define PCIE_BYTES(name, id, text) \
	{ { name, text, "bytes", .max = UINT_MAX, .max_rate = PCIE_MAX_BYTES_PER_S }, \
	  .query = NVIDIA_FIELDS, .which = (id) }
#define NVLINK(name, id, text) \
	{ { name, text, .unit = "KiB" }, .query = NVIDIA_FIELDS, .which = (id), .scope = NVML_ALL_LINKS }

const struct nvidia_counter nvidia_counters[] = {
	{ PERCENT("gpu_busy", "Time with work running"), .query = NVIDIA_UTILIZATION },
	{ PERCENT("memory_busy", "Time with memory being read or written"), .query = NVIDIA_UTILIZATION, .which = 1 },
	CLOCK("graphics_clock", 0, "Graphics clock"),
	{ XPMU_GAUGE("memory_used", "MiB", 0, "Memory allocated"), .query = NVIDIA_MEMORY },
	{ XPMU_GAUGE("power", "W", -3, "Power drawn by the board"), .query = NVIDIA_POWER },
	{ { "energy", "Energy used by the board", "J", .scale = -3 }, .query = NVIDIA_FIELDS, .which = 83 },

	{ XPMU_GAUGE("memory_total", "MiB", 0, "Memory fitted"), .query = NVIDIA_MEMORY, .which = 1 },
	{ XPMU_GAUGE("power_limit", "W", -3, "Power limit in force"), .query = NVIDIA_POWER_LIMIT },
	{ XPMU_GAUGE("temperature", "C", 0, "Temperature of the die"), .query = NVIDIA_TEMPERATURE },
	CLOCK("sm_clock", 1, "Clock of the streaming multiprocessors (SMs)"),
	CLOCK("memory_clock", 2, "Memory clock"),
	CLOCK("video_clock", 3, "Clock of the video encoder and decoder"),
	{ PERCENT("encoder_busy", "Load on the video encoder"), .query = NVIDIA_ENCODER },
	{ PERCENT("decoder_busy", "Load on the video decoder"), .query = NVIDIA_DECODER },

	{ RATE("pcie_tx_rate", "PCIe traffic from the GPU"), .query = NVIDIA_PCIE_RATE, .which = 0, .gpm = 20 },
	{ RATE("pcie_rx_rate", "PCIe traffic to the GPU"), .query = NVIDIA_PCIE_RATE, .which = 1, .gpm = 21 },
	PCIE_BYTES("pcie_tx_bytes", 197, "Bytes sent over PCIe"),
	PCIE_BYTES("pcie_rx_bytes", 198, "Bytes received over PCIe"),
	NVLINK("nvlink_tx", 138, "Payload sent over all NVLinks"),
	NVLINK("nvlink_rx", 139, "Payload received over all NVLinks"),
	{ RATE("nvlink_tx_rate", "NVLink traffic from the GPU"), .query = NVIDIA_GPM, .gpm = 61 },
	{ RATE("nvlink_rx_rate", "NVLink traffic to the GPU"), .query = NVIDIA_GPM, .gpm = 60 },

	REASON("throttle_idle", 0x1, "down for lack of work"),
	REASON("throttle_app_clocks", 0x2, "at the application clocks"),
	REASON("throttle_power_cap", 0x4, "down by the power limit"),
	REASON("throttle_hw_slowdown", 0x8, "down by the hardware, for any reason"),
	REASON("throttle_sync_boost", 0x10, "to those of the GPU's sync boost group"),
	REASON("throttle_sw_thermal", 0x20, "down by the driver, for heat"),
	REASON("throttle_hw_thermal", 0x40, "down by the hardware, for heat"),
	REASON("throttle_power_brake", 0x80, "down by the power supply's brake"),
	REASON("throttle_display", 0x100, "by the display's clock setting"),

	GPM("graphics_active", 1, "Time with graphics or compute work running"),
	GPM("sm_active", 2, "Share of the SMs that had work"),
	GPM("sm_occupancy", 3, "Warps resident, of the most that fit"),
	GPM("tensor_active", 5, "Time in tensor operations of any kind"),
	GPM("dram_bandwidth", 10, "Memory bandwidth used, of the peak"),
	GPM("integer_active", 4, "Time in integer operations"),
	GPM("fp16_active", 13, "Time in FP16 operations outside the tensor cores"),
	GPM("fp32_active", 12, "Time in FP32 operations outside the tensor cores"),
	GPM("fp64_active", 11, "Time in FP64 operations outside the tensor cores"),
	GPM("dfma_active", 6, "Time in DFMA tensor operations"),
	GPM("dmma_active", 8, "Time in DMMA tensor operations"),
	GPM("hmma_active", 7, "Time in HMMA tensor operations"),
	GPM("imma_active", 9, "Time in IMMA tensor operations"),

	CYCLES("sm_cycles", 248, "SM cycles"),
	CYCLES("sm_active_cycles", 249, "SM cycles with work"),
	CYCLES("tensor_cycles", 250, "SM cycles in tensor operations of any kind"),
	CYCLES("integer_cycles", 257, "SM cycles in integer operations"),
	CYCLES("fp16_cycles", 260, "SM cycles in FP16 operations"),
	CYCLES("fp32_cycles", 259, "SM cycles in FP32 operations"),
	CYCLES("fp64_cycles", 258, "SM cycles in FP64 operations"),
	CYCLES("dfma_cycles", 254, "SM cycles in DFMA tensor operations"),
	CYCLES("dmma_cycles", 251, "SM cycles in DMMA tensor operations"),
	CYCLES("hmma_cycles", 252, "SM cycles in HMMA tensor operations"),
	CYCLES("imma_cycles", 253, "SM cycles in IMMA tensor operations"),
};
/* clang-format on */

const unsigned int nvidia_nr_counters = XPMU_COUNT(nvidia_counters);

_Static_assert(XPMU_COUNT(nvidia_counters) <= NVIDIA_MAX_COUNTERS, "a set of counters is a mask");
