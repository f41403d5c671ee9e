// SPDX-License-Identifier: GPL-2.0-only
#include "mux.h"

/* Neighbouring claims: from @first up to, but without, @end. */
struct group {
	struct xpmu_mux_claim *first;
	struct xpmu_mux_claim *end;
};

#define for_each_member(claim, group) \
	for (claim = (group)->first; claim != (group)->end; claim = list_next_entry(claim, node))

static struct group group_from(struct xpmu_mux *mux, struct xpmu_mux_claim *first)
{
	struct xpmu_mux_claim *end = list_next_entry(first, node);

	while (first->group && !list_entry_is_head(end, &mux->claims, node) &&
	       end->group == first->group)
		end = list_next_entry(end, node);
	return (struct group){ first, end };
}

/* Takes the group's slots out of @free, if there are enough. A @trial counts every member. */
static bool take_slots(const struct group *group, u8 free[XPMU_MAX_BANKS], bool trial)
{
	unsigned int needed[XPMU_MAX_BANKS] = {};
	struct xpmu_mux_claim *claim;
	bool fits = true;

	for_each_member(claim, group) {
		struct xpmu_mux_counter *counter = claim->counter;

		if (counter->tallied || !(trial || (counter->usable && !counter->planned)))
			continue;
		counter->tallied = true;
		if (++needed[counter->bank - 1] > free[counter->bank - 1])
			fits = false;
	}
	for_each_member(claim, group) {
		if (fits && !trial && claim->counter->tallied)
			claim->counter->planned = true;
		claim->counter->tallied = false;
	}
	for (unsigned int bank = 0; fits && !trial && bank < XPMU_MAX_BANKS; bank++)
		free[bank] -= needed[bank];
	return fits;
}

int xpmu_mux_add(struct xpmu_mux *mux, struct xpmu_mux_claim *claim)
{
	struct list_head *before = &mux->claims;
	struct xpmu_mux_claim *other;
	struct group group;

	/* From the back, where a group that is being built up usually is. */
	if (claim->group) {
		list_for_each_entry_reverse(other, &mux->claims, node) {
			if (other->group == claim->group)
				before = &other->node;
			else if (before != &mux->claims)
				break;
		}
	}
	list_add_tail(&claim->node, before);

	group = group_from(mux, claim);
	if (!claim->group || take_slots(&group, mux->slots, true))
		return 0;
	xpmu_mux_remove(claim);
	return -ENOSPC;
}

void xpmu_mux_remove(struct xpmu_mux_claim *claim)
{
	list_del(&claim->node);
}

bool xpmu_mux_plan(struct xpmu_mux *mux)
{
	struct xpmu_mux_claim *claim = list_first_entry(&mux->claims, struct xpmu_mux_claim, node);
	u8 free[XPMU_MAX_BANKS];
	LIST_HEAD(served);
	bool waiting;

	memcpy(free, mux->slots, sizeof(free));
	while (!list_entry_is_head(claim, &mux->claims, node)) {
		struct group group = group_from(mux, claim);

		if (take_slots(&group, free, false))
			list_bulk_move_tail(&served, &claim->node, group.end->node.prev);
		claim = group.end;
	}

	/* Those who were served go to the back of the queue. */
	waiting = !list_empty(&mux->claims);
	list_splice_tail(&served, &mux->claims);
	return waiting;
}
