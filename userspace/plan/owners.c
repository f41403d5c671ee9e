// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the parts that a compiler split off from functions, and whose they are. */
#include "userspace/plan/code.h"
#include "userspace/plan/reasons.h"

/* How sure it is that a range which jumps into a fragment owns it. */
enum claim {
	CLAIM_NONE,
	CLAIM_BY_TABLE,
	CLAIM_BY_JUMP,
	CLAIM_BY_JUMP_BACK,
	CLAIM_BY_NAME,
};

/**
 * struct ties - a range's jumps from and to others
 * @claimant: has the best claim on it.
 * @rejoins: is one into whose middle it jumps.
 * @claim: an &enum claim.
 * @is_disputed: another's claim is as good.
 * @is_shared: more than one range jumps into it.
 * @is_entered: a jump leads to its start.
 * @is_branched_to: a conditional one leads into it.
 */
struct ties {
	__u32 claimant;
	__u32 rejoins;
	__u8 claim;
	bool is_disputed;
	bool is_shared;
	bool is_entered;
	bool is_branched_to;
};

static bool is_named_after(const char *part, const char *whole)
{
	return part && whole && !strncmp(part, whole, strlen(whole)) && part[strlen(whole)] == '.';
}

static void add_claim(const struct code *code, struct ties *all, const struct link *link,
		      enum claim claim)
{
	const struct symbols_function *functions = code->info->functions;
	__u32 target = code_range_at(code, link->to);
	struct ties *ties;

	if (target == NO_RANGE)
		return;
	/* A branch to a block that cannot be reached may lead to whatever comes next. */
	if (link->to == code->ranges[link->from].end && !functions[target].is_fragment &&
	    !code->ranges[target].is_framed)
		return;
	ties = &all[target];
	if (claim == CLAIM_BY_JUMP) {
		ties->is_shared |= ties->claim && ties->claimant != link->from;
		ties->is_branched_to |= link->is_conditional;
		ties->is_entered |= link->to == code->ranges[target].start;
	}
	if (ties->rejoins == link->from)
		claim = CLAIM_BY_JUMP_BACK;
	if (functions[target].is_fragment &&
	    is_named_after(functions[target].name, functions[link->from].name))
		claim = CLAIM_BY_NAME;

	if (claim > ties->claim) {
		ties->claim = claim;
		ties->claimant = link->from;
		ties->is_disputed = false;
	} else if (claim == ties->claim && ties->claimant != link->from) {
		ties->is_disputed = true;
	}
}

static bool looks_split_off(const struct code *code, __u32 index, const struct ties *ties)
{
	const struct range *range = &code->ranges[index];

	if (code->info->functions[index].name || !range->is_decoded)
		return false;
	if (range->is_framed)
		return true;
	if (code_cell(code, range->start)->marks & MARK_CALLED || ties->is_shared)
		return false;
	/* Nothing leads to an unused function but the ways back from its own cold part. */
	if (ties->claim && !ties->is_entered && code->ranges[ties->claimant].is_framed)
		return false;
	/* Tail calls are seldom conditional, and hardly ever the only way to a function. */
	if (ties->is_branched_to && code->is_whole)
		return true;
	return ties->claim == CLAIM_BY_JUMP_BACK ||
	       (ties->claim == CLAIM_BY_JUMP && !ties->is_entered);
}

static void adopt(struct code *code, __u32 index, const struct ties *ties)
{
	struct range *fragment = &code->ranges[index], *owner;

	if (!fragment->is_fragment || fragment->owner != index || !ties->claim || ties->is_disputed)
		return;
	owner = &code->ranges[code->ranges[ties->claimant].owner];
	if (owner->is_fragment)
		return;
	fragment->owner = owner->owner;
	fragment->next = owner->next;
	owner->next = index;
}

static void mark_jump(struct code *code, const struct link *jump)
{
	const struct range *from = &code->ranges[jump->from];
	__u32 target = code_range_at(code, jump->to);
	bool is_own = target != NO_RANGE && code->ranges[target].owner == from->owner;

	code_mark(code, jump->to, is_own ? MARK_TARGET : MARK_PINNED);
}

void code_find_owners(struct code *code)
{
	struct ties *ties = calloc(code->nr_ranges + 1, sizeof(*ties));

	if (!ties) {
		code->jumps.has_failed = true;
		return;
	}
	for (__u32 i = 0; i < code->nr_ranges; i++)
		ties[i].rejoins = NO_RANGE;
	for (size_t i = 0; i < code->jumps.count; i++) {
		const struct link *jump = &code->jumps.at[i];
		__u32 target = code_range_at(code, jump->to);

		if (target != NO_RANGE && jump->to != code->ranges[target].start)
			ties[jump->from].rejoins = target;
	}
	for (size_t i = 0; i < code->jumps.count; i++)
		add_claim(code, ties, &code->jumps.at[i], CLAIM_BY_JUMP);
	for (size_t i = 0; i < code->cases.count; i++)
		add_claim(code, ties, &code->cases.at[i], CLAIM_BY_TABLE);

	for (__u32 i = 0; i < code->nr_ranges; i++)
		code->ranges[i].is_fragment |= looks_split_off(code, i, &ties[i]);
	/* Twice, for fragments that only other fragments lead to. */
	for (int round = 0; round < 2; round++)
		for (__u32 i = 0; i < code->nr_ranges; i++)
			adopt(code, i, &ties[i]);
	for (size_t i = 0; i < code->jumps.count; i++)
		mark_jump(code, &code->jumps.at[i]);
	free(ties);
}
