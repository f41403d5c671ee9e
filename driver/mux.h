/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides whose turn it is on a device's scarce selectors. The caller serialises all calls. */
#ifndef XPMU_MUX_H
#define XPMU_MUX_H

#include <linux/list.h>

#include "model/source.h"

/**
 * struct xpmu_mux_counter - a counter, as the planner sees it
 * @bank: where it needs a slot, from 1.
 * @usable: it may count. One that may not takes no slot, and does not hold up its group.
 * @planned: the result: it gets a slot. The caller clears this before each plan.
 * @tallied: scratch, so that a counter named twice in a group needs one slot.
 */
struct xpmu_mux_counter {
	u8 bank;
	bool usable;
	bool planned;
	bool tallied;
};

struct xpmu_mux_claim {
	struct list_head node;
	struct xpmu_mux_counter *counter;
	u64 group;
};

/**
 * struct xpmu_mux - a device's selectors
 * @claims: longest waiting first. The members of a group are neighbours.
 * @slots: as in &struct xpmu_source.
 */
struct xpmu_mux {
	struct list_head claims;
	u8 slots[XPMU_MAX_BANKS];
};

/* Returns -ENOSPC if the claim's group could then never be counted at once. */
int xpmu_mux_add(struct xpmu_mux *mux, struct xpmu_mux_claim *claim);
void xpmu_mux_remove(struct xpmu_mux_claim *claim);

/* Plans the next turn, and returns whether anybody has to wait for a later one. */
bool xpmu_mux_plan(struct xpmu_mux *mux);

#endif
