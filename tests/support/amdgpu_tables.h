/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The versions of gpu_metrics, with the members' order and widths as in the kernel's
 * kgd_pp_interface.h. The compiler works out the offsets, so they check the provider's own.
 */
#ifndef XPMU_TESTS_AMDGPU_TABLES_H
#define XPMU_TESTS_AMDGPU_TABLES_H

#include <linux/types.h>

struct table_header {
	__u16 size;
	__u8 format, content;
};

/* clang-format off */
#define CARD_SENSORS \
	__u16 edge, hotspot, mem, vr_gfx, vr_soc, vr_mem, gfx_busy, umc_busy, mm_busy, socket_power
#define CARD_CLOCKS \
	__u16 average_gfxclk, other_averages[6], gfxclk, socclk, uclk, vclk, other_clocks[3]; \
	__u32 chip_throttlers; __u16 fan
#define CARD_1_1 \
	struct table_header header; CARD_SENSORS; __u64 energy, time; CARD_CLOCKS; \
	__u16 lanes, speed, padding; __u32 gfx_sum, mem_sum; __u16 hbm[4]

struct v1_0 {
	struct table_header header; __u64 time; CARD_SENSORS; __u32 energy; CARD_CLOCKS;
	__u8 lanes, speed;
};
struct v1_1 { CARD_1_1; };
struct v1_2 { CARD_1_1; __u64 firmware_time; };
struct v1_3 {
	CARD_1_1; __u64 firmware_time; __u16 soc_mv, gfx_mv, mem_mv, padding1; __u64 throttlers;
};

#define SERVER_SENSORS \
	struct table_header header; __u16 hotspot, mem, vr_soc, socket_power, gfx_busy, umc_busy
#define RESIDENCIES __u32 ticks, prochot, ppt, socket_thermal, vr_thermal, hbm_thermal
#define LINKS \
	__u32 clock_locks; __u16 lanes, speed, xgmi_lanes, xgmi_speed; __u32 gfx_sum, mem_sum; \
	__u64 bandwidth_sum, bandwidth, recoveries, replays, replay_rollovers
#define NAKS __u32 naks_sent, naks_received
#define XGMI __u64 xgmi_read[8], xgmi_written[8]
#define SERVER_CLOCKS \
	__u64 firmware_time; __u16 gfxclk[8], socclk[4], vclk[4], dclk[4], uclk, partitions
#define PARTITIONS(jpegs, sums) \
	struct { __u32 gfx_busy[8]; __u16 jpeg_busy[jpegs], vcn_busy[4]; __u64 sum[sums][8]; } xcp[8]; \
	__u32 far_end_recoveries
#define SERVER_1_7 \
	SERVER_SENSORS; __u64 max_bandwidth, energy, time; RESIDENCIES; LINKS; NAKS; XGMI; \
	__u16 xgmi_status[8], padding; SERVER_CLOCKS

struct v1_4 {
	SERVER_SENSORS; __u16 vcn_busy[4]; __u64 energy, time; __u32 chip_throttlers; LINKS; XGMI;
	SERVER_CLOCKS;
};
struct v1_5 {
	SERVER_SENSORS; __u16 vcn_busy[4], jpeg_busy[32]; __u64 energy, time; __u32 chip_throttlers;
	LINKS; NAKS; XGMI; SERVER_CLOCKS;
};
struct v1_6 {
	SERVER_SENSORS; __u64 energy, time; RESIDENCIES; LINKS; NAKS; XGMI; SERVER_CLOCKS;
	PARTITIONS(32, 1);
};
struct v1_7 { SERVER_1_7; PARTITIONS(32, 2); };
struct v1_8 { SERVER_1_7; PARTITIONS(40, 5); };

/* Each member follows a word that describes it. This is a part of an MI300's list. */
struct __attribute__((packed)) v1_9 {
	struct table_header header; __s32 count;
	__u64 is_hotspot; __u16 hotspot;
	__u64 is_power; __u16 socket_power;
	__u64 is_gfx_busy; __u16 gfx_busy;
	__u64 is_energy; __u64 energy;
	__u64 is_ticks; __u32 ticks;
	__u64 is_xgmi_read; __u64 xgmi_read[8];
	__u64 is_future; __s8 future[3];
	__u64 is_gfxclk; __u16 gfxclk[8];
	__u64 is_uclk; __u16 uclk;
	__u64 is_vcn_busy; __u8 vcn_busy[4];
};

#define APU_SENSORS __u16 edge, soc, cores[8], l3[2], gfx_busy, mm_busy
#define APU_REST \
	__u16 socket_power, cpu_power, soc_power, gfx_power, core_power[8]; \
	__u16 average_gfxclk, average_socclk, average_uclk, average_fclk, average_vclk, average_dclk; \
	__u16 gfxclk, socclk, uclk, fclk, vclk, dclk, coreclk[8], l3clk[2]; \
	__u32 chip_throttlers; __u16 fan_pwm
#define APU_2_1 struct table_header header; APU_SENSORS; __u64 time; APU_REST; __u16 padding[3]

struct v2_0 { struct table_header header; __u64 time; APU_SENSORS; APU_REST; __u16 padding; };
struct v2_1 { APU_2_1; };
struct v2_2 { APU_2_1; __u64 throttlers; };
struct v2_3 { APU_2_1; __u64 throttlers; __u16 average_temperatures[12]; };
struct v2_4 {
	APU_2_1; __u64 throttlers; __u16 average_temperatures[12], cpu_mv, soc_mv, gfx_mv, currents[3];
};
struct v3_0 {
	struct table_header header;
	__u16 edge, soc, cores[16], skin, gfx_busy, vcn_busy, ipu_busy[8], core_busy[16];
	__u16 dram_reads, dram_writes, ipu_reads, ipu_writes;
	__u64 time; __u32 socket_power; __u16 ipu_power;
	__u32 apu_power, gfx_power, dgpu_power, all_core_power;
	__u16 core_power[16], system_power, stapm_limits[2];
	__u16 gfxclk, socclk, vpeclk, ipuclk, fclk, vclk, uclk, mpipuclk, coreclk[16], clock_limits[2];
	__u32 residencies[7], filter_us;
};
/* clang-format on */

#endif
