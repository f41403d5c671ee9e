// SPDX-License-Identifier: GPL-2.0-or-later
/* The CPU counters that hooks read, and the metrics that a capture keeps with them. */
#include <string.h>

#include "counters.h"
#include "hooking.h"
#include "userspace/lib/context.h"
#include "userspace/lib/selection.h"

/* @indices are in @selection, whose first @nr_named were asked for with -e. */
struct choice {
	struct xpmu_selection *selection;
	size_t nr_named;
	size_t *indices;
	size_t count;
};

static const struct xpmu_counter *counter_at(const struct choice *choice, size_t i)
{
	return choice->selection->choices[choice->indices[i]].counter;
}

/* A selection repeats a counter that is in several metrics' groups. */
static void list_once(struct choice *choice)
{
	const struct xpmu_selection *selection = choice->selection;

	choice->indices = cli_need(calloc(selection->count + 1, sizeof(*choice->indices)));
	for (size_t i = 0; i < selection->count; i++) {
		const struct xpmu_counter *counter = selection->choices[i].counter;
		size_t known = 0;

		if (counter->device != selection->context->cpu)
			cli_usage_error(
				"%s is no CPU counter; `xpmu record --bracket` can count it",
				counter->name);
		while (known < choice->count && counter_at(choice, known) != counter)
			known++;
		if (known == choice->count)
			choice->indices[choice->count++] = i;
	}
}

/* Metrics can work out clocks from a function's time, so that all of the CPU's fit at once. */
static void drop_clocks(struct choice *choice)
{
	size_t kept = 0;

	for (size_t i = 0; i < choice->count; i++) {
		const char *name = counter_at(choice, i)->spec.name;

		if (choice->indices[i] < choice->nr_named ||
		    (strcmp(name, "cycles") != 0 && strcmp(name, "ref_cycles") != 0 &&
		     strcmp(name, "task_clock") != 0))
			choice->indices[kept++] = choice->indices[i];
	}
	choice->count = kept;
}

static void choose(struct cli_hooking *hooking, struct xpmu_context *context, struct choice *choice)
{
	const struct cli_list *requests = &hooking->formulas.requests;

	if (hooking->events.count)
		choice->selection = cli_select(context, &hooking->events, hooking->mode);
	else
		cli_check(xpmu_selection_new(context, &choice->selection));
	choice->nr_named = choice->selection->count;
	cli_formulas_check(metrics_select(hooking->formulas.library, context, choice->selection,
					  hooking->mode, requests->items, requests->count));
	list_once(choice);
	if (choice->count > PROFILE_MAX_COUNTERS)
		drop_clocks(choice);
	if (choice->count > PROFILE_MAX_COUNTERS)
		cli_usage_error("that takes %zu counters, and hooks can read %d at most",
				choice->count, PROFILE_MAX_COUNTERS);
}

static void keep_metrics(struct cli_hooking *hooking, const struct choice *choice)
{
	const struct cli_list *requests = &hooking->formulas.requests;
	struct metrics_input inputs[PROFILE_MAX_COUNTERS] = {};
	struct metrics_set *set;

	for (size_t i = 0; i < choice->count; i++) {
		inputs[i] = metrics_input_of(choice->selection, choice->indices[i]);
		inputs[i].group = 0;
	}
	cli_formulas_check(metrics_bind(hooking->formulas.library, inputs, choice->count,
					requests->items, requests->count, &set));
	cli_keep_metrics(set, &hooking->profile.run);
	metrics_set_free(set);
}

static void set_up(struct cli_hooking *hooking, struct xpmu_context *context,
		   const struct choice *choice)
{
	struct xpmu_cpu_counter counters[PROFILE_MAX_COUNTERS] = {};
	struct profile *profile = &hooking->profile;
	char reason[XPMU_TEXT_SIZE] = "";
	enum xpmu_state state = xpmu_device_policy(context->cpu, hooking->mode, reason);

	for (size_t i = 0; i < choice->count; i++) {
		if (xpmu_cpu_resolve(counter_at(choice, i)->spec.name, &counters[i], reason))
			errx(EXIT_USAGE, "%s", reason);
	}
	cli_check(ledger_setup_create(counters, state == XPMU_STATE_IDLE ? choice->count : 0,
				      profile, &hooking->setup));
	if (state == XPMU_STATE_IDLE)
		return;

	profile->nr_counters = choice->count;
	for (size_t i = 0; i < choice->count; i++) {
		profile->counters[i].spec = counters[i].spec;
		profile->counters[i].status = state == XPMU_STATE_OFF ? XPMU_STATUS_DISABLED :
									XPMU_STATUS_BLOCKED;
		memcpy(profile->counters[i].reason, reason, sizeof(reason));
	}
}

static void explain(const struct profile *profile)
{
	struct cli_explanation items[PROFILE_MAX_COUNTERS] = {};
	struct cli_reasons printed = {};

	for (size_t i = 0; i < profile->nr_counters; i++)
		items[i] = (struct cli_explanation){ profile->counters[i].spec.name,
						     profile->counters[i].reason };
	cli_explain_each(&printed, items, profile->nr_counters);
	free(printed.said);
}

void cli_hooking_select(struct cli_hooking *hooking)
{
	struct xpmu_context_options discovery = {};
	struct xpmu_context *context;
	struct choice choice = {};

	if (!hooking->events.count && !hooking->formulas.requests.count &&
	    !hooking->formulas.files.count) {
		cli_check(ledger_setup_create(NULL, 0, &hooking->profile, &hooking->setup));
		return;
	}

	context = cli_open_context(&discovery);
	cli_formulas_open(&hooking->formulas, &discovery, METRICS_THIS_MACHINE);
	choose(hooking, context, &choice);
	keep_metrics(hooking, &choice);
	set_up(hooking, context, &choice);
	explain(&hooking->profile);
	free(choice.indices);
	xpmu_selection_free(choice.selection);
	xpmu_context_close(context);
}
