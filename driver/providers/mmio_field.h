/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads one value out of a block's registers. Host tests compile this against a model. */
#ifndef XPMU_PROVIDERS_MMIO_FIELD_H
#define XPMU_PROVIDERS_MMIO_FIELD_H

#include "driver/model/env.h"
#include "halves.h"

struct mmio_block;

enum mmio_halves {
	/* Reading this half makes the block hold the other until it is read. */
	MMIO_LATCHED_BY_LOW,
	MMIO_LATCHED_BY_HIGH,
	MMIO_UNLATCHED,
	MMIO_ONE_REGISTER,
};

/**
 * struct mmio_field - where a value is
 * @mask: as many ones as it has bits.
 * @offset: of its register, or of its low half.
 * @high_offset: of its high half.
 * @io_width: of those registers, in bytes.
 * @shift: its lowest bit in the register.
 * @halves: how to read it.
 */
struct mmio_field {
	__u64 mask;
	__u32 offset;
	__u32 high_offset;
	__u32 io_width;
	__u32 shift;
	enum mmio_halves halves;
};

__u64 mmio_read_register(const struct mmio_block *block, __u32 offset, __u32 io_width);

static inline __u64 mmio_read_field(const struct mmio_block *block, const struct mmio_field *field)
{
	__u32 low_bits = 8 * field->io_width;
	__u64 low, high = 0, high_again, high_mask;

	if (field->halves == MMIO_LATCHED_BY_HIGH || field->halves == MMIO_UNLATCHED)
		high = mmio_read_register(block, field->high_offset, field->io_width);
	low = mmio_read_register(block, field->offset, field->io_width);
	if (field->halves == MMIO_ONE_REGISTER)
		return (low >> field->shift) & field->mask;

	high_again = high;
	if (field->halves != MMIO_LATCHED_BY_HIGH)
		high_again = mmio_read_register(block, field->high_offset, field->io_width);
	if (field->halves == MMIO_LATCHED_BY_LOW)
		high = high_again;

	/* Other bits of the high register may change without a carry. */
	high_mask = field->mask >> low_bits;
	return xpmu_join_halves(high & high_mask, low, high_again & high_mask, low_bits);
}

#endif
