// SPDX-License-Identifier: GPL-2.0-or-later
/* Places AGENT_RESUME where frames may have ended unseen, if there is room. */
#include "userspace/lib/error.h"
#include "userspace/plan/placer.h"

/* Each look at a function's unwind rules runs them from their start. */
#define MAX_RESUMPTIONS 4096

/* Finds the functions that can come back to their caller with a frame left open. */
static int mark_quiet(struct plan *plan)
{
	struct code *code = &plan->code;
	bool *leaks = calloc(code->nr_ranges + 1, sizeof(*leaks));
	__u32 *queue = calloc(code->nr_ranges + 1, sizeof(*queue));
	VECTOR(struct link) tails = { .has_failed = !leaks || !queue };
	size_t queued = 0;

	for (__u32 i = 0; !tails.has_failed && i < code->nr_ranges; i++) {
		const struct range *range = &code->ranges[i];
		bool is_hooked = plan_hooks(plan, range->owner);
		bool is_leaky = range->switches;

		for (__u32 j = range->first_exit; j < range[1].first_exit; j++) {
			const struct exit *exit = &code->exits.at[j];

			if (exit->kind == EXIT_TO_FUNCTION) {
				vector_push(&tails, exit->target, .from = range->owner);
				is_leaky |= is_hooked && !plan_hooks(plan, exit->target);
			}
			is_leaky |= exit->kind == EXIT_TO_UNKNOWN ||
				    (is_hooked && exit->kind == EXIT_TO_UNPROBED);
		}
		/* A retpoline is an indirect jump. */
		is_leaky |= range->has_inner_call;
		if (is_leaky && !leaks[range->owner]) {
			leaks[range->owner] = true;
			queue[queued++] = range->owner;
		}
	}

	vector_sort(&tails);
	while (queued) {
		__u32 target = queue[--queued];

		for (size_t i = vector_rank(&tails, target);
		     i < tails.count && tails.at[i].to == target; i++) {
			if (!leaks[tails.at[i].from])
				queue[queued++] = tails.at[i].from;
			leaks[tails.at[i].from] = true;
		}
	}
	for (__u32 i = 0; !tails.has_failed && i < code->nr_ranges; i++)
		if (!leaks[i])
			code_mark(code, code->ranges[i].start, MARK_QUIET);
	free(tails.at);
	free(queue);
	free(leaks);
	return tails.has_failed ? xpmu_no_memory() : 0;
}

static bool is_quiet(const struct code *code, __u64 address)
{
	return code_holds(code, address) && code_cell(code, address)->marks & MARK_QUIET;
}

static bool needs_probe(struct code *code, __u64 call)
{
	enum import_kind kind;
	struct insn insn;
	__u64 target;

	code_read(code, call, &insn);
	if (insn.use == USE_BRANCH && is_quiet(code, insn.target))
		return false;
	kind = code_destination(code, &insn, &target);
	if (kind != IMPORT_RUNTIME && (kind != IMPORT_LOCAL || !is_quiet(code, target)))
		return true;
	if (insn.use == USE_BRANCH)
		code_mark(code, insn.target, MARK_QUIET);
	return false;
}

/* The rules at a call and after it differ if it never returns, or if BOLT has moved the code. */
static bool find_frame(struct code *code, __u64 call, __u64 address, struct symbols_cfa *cfa)
{
	struct symbols_cfa before;

	if (!symbols_cfa(code->module, address, cfa) ||
	    (cfa->reg != ARCH_SP && cfa->reg != ARCH_FP) || cfa->offset < 0 ||
	    cfa->offset > ARCH_MAX_CFA_OFFSET)
		return false;
	return !call || (symbols_cfa(code->module, call, &before) && before.reg == cfa->reg &&
			 before.offset == cfa->offset);
}

/* @nr_ordered pieces were there before the first resumption. @call is 0 at a landing pad. */
static void resume_at(struct placer *placer, size_t nr_ordered, __u64 call, __u64 address,
		      __u64 end)
{
	struct code *code = &placer->plan->code;
	struct symbols_cfa cfa;
	struct piece *piece;

	address = code_after_landing(code, address, end);
	if (address == end || !code_cell(code, address)->size ||
	    placer->nr_resumptions++ >= MAX_RESUMPTIONS || !find_frame(code, call, address, &cfa))
		return;

	if (code_cell(code, address)->marks & MARK_CLAIMED)
		piece = plan_piece_at(placer->plan, nr_ordered, address);
	else
		piece = placer_open(placer, address);
	if (!piece || piece->address != address || piece->function != placer->function ||
	    !piece_is_window(piece) || piece->opening != NO_PROBE)
		return;
	piece->opening = AGENT_RESUME;
	piece->cfa_reg = cfa.reg;
	piece->cfa_offset = cfa.offset;
	/* Where instructions must count exactly, a loop keeps the probe, whose cost is known. */
	if (ARCH_WINDOWS && piece->form != FORM_CALL &&
	    code_cell(code, address)->marks & MARK_TARGET) {
		piece->is_bypassed = true;
		placer_bypass(placer, address);
	}
}

static void resume_in(struct placer *placer, size_t nr_ordered, const struct range *range)
{
	struct code *code = &placer->plan->code;

	for (size_t i = ordered_rank(code->pads, code->nr_pads, sizeof(__u64), range->start);
	     i < code->nr_pads && code->pads[i] < range->end; i++)
		resume_at(placer, nr_ordered, 0, code->pads[i], range->end);
	for (__u64 at = range->start; at < range->end; at = code_next(code, at))
		if (insn_is_call(code_cell(code, at)->kind) && needs_probe(code, at))
			resume_at(placer, nr_ordered, at, code_next(code, at), range->end);
}

int plan_add_resumptions(struct placer *placer)
{
	struct plan *plan = placer->plan;
	size_t nr_ordered = plan->pieces.count;
	int err = mark_quiet(plan);

	for (__u32 i = 0; !err && i < plan->code.nr_ranges; i++) {
		if (!plan_hooks(plan, i))
			continue;
		placer_start(placer, i);
		for_each_range_of(index, &plan->code, i)
			resume_in(placer, nr_ordered, &plan->code.ranges[index]);
	}
	return err;
}
