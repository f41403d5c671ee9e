/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of docs/capture-format.md. */
#ifndef XPMU_CAPTURE_SCHEMA_H
#define XPMU_CAPTURE_SCHEMA_H

#include "capture.h"
#include "rows.h"

#define CAPTURE_KIND_COUNTERS "counters"

struct capture_reason {
	__u32 counter;
	char reason[XPMU_TEXT_SIZE];
};

struct capture_block {
	__u64 end_ns;
	__u32 nr_samples;
	__u64 lost;
	struct capture_bytes summary;
	struct capture_bytes samples;
};

/* Of struct capture_run, xpmu_device_info, and capture_counter, _reason, _block and _ending. */
extern const struct capture_table capture_run_table, capture_device_table, capture_counter_table,
	capture_reason_table, capture_block_table, capture_ending_table;

#endif
