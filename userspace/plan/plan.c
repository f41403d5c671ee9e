// SPDX-License-Identifier: GPL-2.0-or-later
#include "userspace/lib/error.h"
#include "userspace/plan/placer.h"
#include "userspace/plan/reasons.h"

static const char *hook(struct placer *placer, __u32 function)
{
	const char *reason;

	placer_start(placer, function);
	placer->is_roomy = false;
	reason = placer_hook(placer);
	if (!reason || !ARCH_WINDOWS)
		return reason;
	placer->is_roomy = true;
	return placer_hook(placer) ? reason : NULL;
}

static int place(struct plan *plan)
{
	const struct range *ranges = plan->code.ranges;
	struct placer placer = { .plan = plan };
	int err;

	for (__u32 i = 0; i < plan->code.nr_ranges; i++) {
		if (plan->wishes[i] == PLAN_LEAVE)
			continue;
		plan->reasons[i] = ranges[i].is_fragment ? SKIP_FRAGMENT : ranges[i].flaw;
		plan->reasons[i] = plan->reasons[i] ?: hook(&placer, i);
	}
	/* Only now is it known what the neighbours can spare. */
	placer.may_borrow = true;
	for (__u32 i = 0; ARCH_WINDOWS && i < plan->code.nr_ranges; i++)
		if (plan->reasons[i] && !ranges[i].is_fragment && !ranges[i].flaw)
			plan->reasons[i] = hook(&placer, i);
	placer.may_borrow = false;

	vector_sort(&plan->pieces);
	err = plan_add_resumptions(&placer);
	vector_sort(&plan->pieces);
	free(placer.branches.at);
	if (!err && plan->pieces.has_failed)
		err = xpmu_no_memory();
	if (!err)
		plan_lay_out(plan);
	return err;
}

int plan_create(struct symbols_module *module, const __u8 *wishes, struct plan **created)
{
	size_t count = symbols_info(module)->nr_functions;
	struct plan *plan = calloc(1, sizeof(*plan));
	int err;

	if (!plan)
		return xpmu_no_memory();
	plan->wishes = malloc(count + 1);
	plan->reasons = calloc(count + 1, sizeof(*plan->reasons));
	err = plan->wishes && plan->reasons ? code_open(&plan->code, module) : xpmu_no_memory();
	if (!err) {
		memcpy(plan->wishes, wishes, count);
		err = code_survey(&plan->code) ?: place(plan);
	}
	if (err) {
		plan_free(plan);
		return err;
	}
	*created = plan;
	return 0;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	code_close(&plan->code);
	free(plan->wishes);
	free(plan->reasons);
	free(plan->pieces.at);
	free(plan);
}

size_t plan_owner(const struct plan *plan, size_t function)
{
	return plan->code.ranges[function].owner;
}

__u64 plan_entry(const struct plan *plan, size_t function)
{
	const struct range *range = &plan->code.ranges[function];

	return code_after_landing(&plan->code, range->start, range->end);
}

bool plan_is_fragment(const struct plan *plan, size_t function)
{
	return plan->code.ranges[function].is_fragment;
}

const char *plan_skip_reason(const struct plan *plan, size_t function)
{
	return plan->reasons[function];
}

bool plan_has_fibres(const struct plan *plan)
{
	for (__u32 i = 0; i < plan->code.nr_ranges; i++)
		if (plan->code.ranges[i].switches)
			return true;
	return plan->code.image.imports_fibres;
}

size_t plan_stubs_size(const struct plan *plan)
{
	return plan->stubs_size;
}

static int list_exits(const struct code *code, __u32 function, struct plan_exit **exits)
{
	int count = 0;

	*exits = calloc(code->exits.count + 1, sizeof(**exits));
	if (!*exits)
		return xpmu_no_memory();
	for_each_range_of(index, code, function) {
		const struct range *range = &code->ranges[index];

		if (!range->is_decoded || range->is_garbled) {
			free(*exits);
			*exits = NULL;
			return xpmu_fail(-ENOEXEC, "the function at %#llx of %s " SKIP_UNDECODED,
					 range->start, code->info->path);
		}
		for (__u32 i = range->first_exit; i < range[1].first_exit; i++)
			(*exits)[count++] = (struct plan_exit){
				.address = code->exits.at[i].address,
				.is_jump = code->exits.at[i].kind != EXIT_RETURN,
				.is_certain = code->exits.at[i].is_certain,
			};
	}
	return count;
}

int plan_find_exits(struct symbols_module *module, size_t function, struct plan_exit **exits)
{
	struct code code;
	int result = code_open(&code, module);

	if (!result)
		result = code_survey_one(&code, function);
	if (!result)
		result = list_exits(&code, function, exits);
	code_close(&code);
	return result;
}
