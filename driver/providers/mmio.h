/* SPDX-License-Identifier: GPL-2.0-only */
/* A block of counters, as dts/bindings/xpmu,mmio-counters.yaml describes it. */
#ifndef XPMU_PROVIDERS_MMIO_H
#define XPMU_PROVIDERS_MMIO_H

#include <linux/bits.h>

#include "driver/provider.h"
#include "mmio_field.h"

/* Sets the bits of @mask in a register to those of @value. */
struct mmio_write {
	u32 offset;
	u32 mask;
	u32 value;
};

struct mmio_sequence {
	struct mmio_write *writes;
	unsigned int count;
};

/**
 * struct mmio_slot - a hardware counter that counts a chosen event
 * @field: its value.
 * @select_offset: the register that chooses.
 * @select_mask: the bits there that do.
 */
struct mmio_slot {
	struct mmio_field field;
	u32 select_offset;
	u32 select_mask;
};

/**
 * struct mmio_bank - slots that can count the same events
 * @slots: as many as the source says.
 * @idle_event: what a free slot is set to.
 * @has_idle_event: otherwise it is left as it is.
 */
struct mmio_bank {
	struct mmio_slot *slots;
	u32 idle_event;
	bool has_idle_event;
};

/**
 * struct mmio_row - one row of the table of counters
 * @field: its value. Of an event, that of the slot that it had last.
 * @event: of an event, the number that selects it.
 */
struct mmio_row {
	const struct mmio_field *field;
	u32 event;
};

/**
 * struct mmio_block - one block
 * @dev: its platform device.
 * @device: its xpmu device.
 * @registers: its mapping.
 * @size: of that.
 * @io_width: of its enable and select registers, in bytes.
 * @big_endian: its registers are.
 * @clocks: run while it has readers.
 * @nr_clocks: how many.
 * @enable: written for the first reader.
 * @disable: written after the last.
 * @banks: by number, less one.
 * @rows: by index in the table.
 */
struct mmio_block {
	struct device *dev;
	struct xpmu_device *device;
	void __iomem *registers;
	resource_size_t size;
	u32 io_width;
	bool big_endian;
	struct clk_bulk_data *clocks;
	int nr_clocks;
	struct mmio_sequence enable;
	struct mmio_sequence disable;
	struct mmio_bank banks[XPMU_MAX_BANKS];
	struct mmio_row *rows;
};

/* Fills in the rest of @block and @source from the device tree, or logs what is wrong with it. */
int mmio_parse(struct mmio_block *block, struct xpmu_source *source);

#endif
