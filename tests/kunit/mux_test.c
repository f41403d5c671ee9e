// SPDX-License-Identifier: GPL-2.0-only
#include <kunit/test.h>
#include <linux/prandom.h>

#include "driver/mux.h"

#define COUNTERS 8
#define CLAIMS 12

struct bench {
	struct xpmu_mux mux;
	struct xpmu_mux_counter counters[COUNTERS];
	struct xpmu_mux_claim claims[CLAIMS];
	unsigned int nr_claims;
};

/* Even counters are in bank 1, which has two slots, and odd ones in bank 2, which has one. */
static void begin(struct bench *bench)
{
	*bench = (struct bench){ .mux.slots = { 2, 1 } };
	INIT_LIST_HEAD(&bench->mux.claims);
	for (int i = 0; i < COUNTERS; i++)
		bench->counters[i] = (struct xpmu_mux_counter){ .bank = 1 + i % 2, .usable = true };
}

static int claim(struct bench *bench, unsigned int counter, u64 group)
{
	struct xpmu_mux_claim *claim = &bench->claims[bench->nr_claims];
	int error;

	*claim = (struct xpmu_mux_claim){ .counter = &bench->counters[counter], .group = group };
	error = xpmu_mux_add(&bench->mux, claim);
	bench->nr_claims += !error;
	return error;
}

/* Returns the planned counters as bits. */
static unsigned int plan(struct bench *bench, bool *waiting)
{
	unsigned int planned = 0;

	for (int i = 0; i < COUNTERS; i++)
		bench->counters[i].planned = false;
	*waiting = xpmu_mux_plan(&bench->mux);
	for (int i = 0; i < COUNTERS; i++)
		planned |= bench->counters[i].planned << i;
	return planned;
}

static void readers_of_one_counter_share_its_slot(struct kunit *test)
{
	struct bench bench;
	bool waiting;

	begin(&bench);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, claim(&bench, 1, i / 2), 0);
	KUNIT_EXPECT_EQ(test, plan(&bench, &waiting), 0x02);
	KUNIT_EXPECT_FALSE(test, waiting);
}

static void a_group_too_large_is_refused(struct kunit *test)
{
	struct bench bench;

	begin(&bench);
	KUNIT_EXPECT_EQ(test, claim(&bench, 0, 5), 0);
	KUNIT_EXPECT_EQ(test, claim(&bench, 6, 0), 0);
	KUNIT_EXPECT_EQ(test, claim(&bench, 1, 5), 0);
	KUNIT_EXPECT_EQ(test, claim(&bench, 2, 5), 0);
	KUNIT_EXPECT_EQ(test, claim(&bench, 2, 5), 0);
	KUNIT_EXPECT_EQ(test, claim(&bench, 4, 5), -ENOSPC);
	KUNIT_EXPECT_EQ(test, claim(&bench, 3, 5), -ENOSPC);
}

static void an_unusable_counter_takes_no_turn(struct kunit *test)
{
	struct bench bench;
	bool waiting;

	begin(&bench);
	claim(&bench, 1, 0);
	claim(&bench, 3, 0);
	bench.counters[1].usable = false;
	KUNIT_EXPECT_EQ(test, plan(&bench, &waiting), 0x08);
	KUNIT_EXPECT_FALSE(test, waiting);
}

static unsigned int group_bits(const struct bench *bench, const struct xpmu_mux_claim *member)
{
	unsigned int bits = 0;

	for (const struct xpmu_mux_claim *other = bench->claims;
	     other < bench->claims + bench->nr_claims; other++) {
		if (other == member || (member->group && other->group == member->group))
			bits |= BIT(other->counter - bench->counters);
	}
	return bits;
}

static void every_group_gets_a_whole_turn_within_the_slots(struct kunit *test)
{
	struct rnd_state random;
	struct bench bench;
	bool waiting;

	prandom_seed_state(&random, 1);
	for (int round = 0; round < 200; round++) {
		unsigned int served = 0;

		begin(&bench);
		for (int i = 0; i < CLAIMS; i++)
			claim(&bench, prandom_u32_state(&random) % COUNTERS,
			      prandom_u32_state(&random) % 5);
		for (int turn = 0; turn < CLAIMS; turn++) {
			unsigned int planned = plan(&bench, &waiting);

			KUNIT_ASSERT_LE(test, hweight8(planned & 0x55), 2);
			KUNIT_ASSERT_LE(test, hweight8(planned & 0xaa), 1);
			for (int i = 0; i < bench.nr_claims; i++)
				served |= !(group_bits(&bench, &bench.claims[i]) & ~planned) << i;
		}
		KUNIT_ASSERT_EQ(test, served, BIT(bench.nr_claims) - 1);
	}
}

static struct kunit_case cases[] = { KUNIT_CASE(readers_of_one_counter_share_its_slot),
				     KUNIT_CASE(a_group_too_large_is_refused),
				     KUNIT_CASE(an_unusable_counter_takes_no_turn),
				     KUNIT_CASE(every_group_gets_a_whole_turn_within_the_slots),
				     {} };

static struct kunit_suite mux_suite = { .name = "xpmu-mux", .test_cases = cases };
kunit_test_suite(mux_suite);
