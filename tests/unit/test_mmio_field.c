// SPDX-License-Identifier: GPL-2.0-or-later
/* The mmio provider's reads of a 40-bit counter that moves on between any two accesses. */
#include "driver/providers/mmio_field.h"
#include "tests/support/test.h"

#define LOW 0
#define HIGH 4
#define MASK ((1ULL << 40) - 1)
#define STEP 0x2fffffff

static enum mmio_halves hardware;
static __u64 counter, latched, noise;

__u64 mmio_read_register(const struct mmio_block *block, __u32 offset, __u32 io_width)
{
	bool latches = hardware == (offset == LOW ? MMIO_LATCHED_BY_LOW : MMIO_LATCHED_BY_HIGH);

	ck_assert(!block && io_width == 4);
	if (latches || hardware == MMIO_UNLATCHED)
		latched = counter & MASK;
	counter += STEP;
	/* The high register's other bits are flags that come and go. */
	return offset == LOW ? (__u32)latched : latched >> 32 | (++noise & 0xff) << 8;
}

START_TEST(a_value_is_one_that_the_counter_held_during_the_read)
{
	struct mmio_field field = {
		.mask = MASK, .offset = LOW, .high_offset = HIGH, .io_width = 4, .halves = _i
	};
	unsigned int whole = 0;

	hardware = _i;
	while (counter < 3 * MASK) {
		__u64 before = counter, since = (mmio_read_field(NULL, &field) - before) & MASK;

		ck_assert_uint_lt(since, counter - before);
		/* Only a carry is a reason to give anything but what a register showed. */
		if (before >> 32 == counter >> 32) {
			ck_assert_uint_eq(since % STEP, 0);
			whole++;
		}
	}
	ck_assert_uint_gt(whole, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("mmio field");
	TCase *tcase = tcase_create("halves");

	tcase_add_loop_test(tcase, a_value_is_one_that_the_counter_held_during_the_read,
			    MMIO_LATCHED_BY_LOW, MMIO_UNLATCHED + 1);
	suite_add_tcase(suite, tcase);
	return suite;
}
