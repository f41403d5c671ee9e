// SPDX-License-Identifier: GPL-2.0-or-later
/* Metrics on live devices: which counters to count, and which of them together. */
#include <linux/perf_event.h>
#include <stdlib.h>

#include "binder.h"
#include "userspace/lib/context.h"
#include "userspace/lib/error.h"
#include "userspace/lib/selection.h"

/* Every live counter, and what is known of how to count them. */
struct plan {
	struct xpmu_selection *selection;
	enum xpmu_mode mode;
	struct xpmu_counter **counters;
	struct metrics_input *inputs;
	bool *unavailable;
	size_t count;
	unsigned int first_group;
	struct arena arena;
};

static struct metrics_input describe(const struct xpmu_counter *counter, unsigned int group)
{
	const struct xpmu_device_info *info = &counter->device->info;

	return (struct metrics_input){
		.device = info->name,
		.provider = info->id.provider,
		.gpu = info->id.gpu,
		.model = info->id.model,
		.counter = counter->spec.name,
		.group = group,
		.simulated = xpmu_counter_is_simulated(counter),
	};
}

struct metrics_input metrics_input_of(const struct xpmu_selection *selection, size_t index)
{
	return describe(selection->choices[index].counter, selection->choices[index].group);
}

int metrics_bind_selection(struct metrics_library *library, const struct xpmu_selection *selection,
			   const char *const *requests, size_t nr_requests,
			   struct metrics_set **set)
{
	struct metrics_input *inputs = calloc(selection->count, sizeof(*inputs));
	int error;

	if (!inputs)
		return xpmu_no_memory();
	for (size_t i = 0; i < selection->count; i++)
		inputs[i] = metrics_input_of(selection, i);
	error = metrics_bind(library, inputs, selection->count, requests, nr_requests, set);
	free(inputs);
	return error;
}

static bool is_available(const struct plan *plan, const struct xpmu_counter *counter)
{
	enum xpmu_status status = xpmu_counter_status(counter);

	return !status || (status == XPMU_STATUS_BLOCKED && plan->mode == XPMU_MODE_FORCE);
}

/* Raw and vendor events are not listed, and exist only once they have been asked for. */
static void ask_for_cpu_events(const struct metrics_library *library, struct xpmu_context *context)
{
	for (const struct entry *entry = library->entries; entry; entry = entry->next) {
		const struct definition *definition = entry->definitions;

		for (size_t i = 0; entry->number >= library->nr_shipped && definition &&
				   i < definition->formula.nr_steps;
		     i++) {
			const char *name = definition->formula.steps[i].name;
			struct xpmu_counter *counter;

			if (name && !index_find(&library->names, name))
				xpmu_counter_find(context, name, &counter);
		}
	}
}

static int list_counters(struct plan *plan, struct xpmu_context *context)
{
	struct arena *arena = &plan->arena;
	struct xpmu_device *device;
	size_t count = 0;

	for (size_t i = 0; (device = xpmu_context_device(context, i)); i++)
		count += device->nr_counters;
	plan->counters = arena_array(arena, count, sizeof(*plan->counters));
	plan->inputs = arena_array(arena, count, sizeof(*plan->inputs));
	plan->unavailable = arena_array(arena, count, sizeof(*plan->unavailable));
	if (arena->failed)
		return -ENOMEM;
	for (size_t i = 0; (device = xpmu_context_device(context, i)); i++) {
		for (size_t j = 0; j < device->nr_counters && device->info.state != XPMU_STATE_GONE;
		     j++) {
			plan->counters[plan->count] = device->counters[j];
			plan->unavailable[plan->count] = !is_available(plan, device->counters[j]);
			plan->inputs[plan->count++] = describe(device->counters[j], 0);
		}
	}
	return 0;
}

/* Whether it has to take turns with others. */
static bool is_scarce(const struct xpmu_counter *counter)
{
	if (counter->device == counter->device->context->cpu)
		return counter->event.parts[0].type != PERF_TYPE_SOFTWARE;
	return counter->spec.bank;
}

/* Perf accepts a group that a pinned event, such as the watchdog's, then keeps off the hardware. */
static bool has_run(struct xpmu_session *session)
{
	struct xpmu_sample *sample = malloc(xpmu_session_sample_size(session));
	bool ran = sample && !xpmu_session_read(session, sample, 0);

	for (size_t i = 0; ran && i < xpmu_session_count(session); i++)
		ran = xpmu_sample_status(session, sample, i) != XPMU_STATUS_NOT_COUNTED;
	free(sample);
	return ran;
}

/* Only the kernel knows what fits, so this tries. Returns 1 if @wanted and @group do. */
static int fits(const struct plan *plan, const struct xpmu_selection *wanted, unsigned int group)
{
	const struct xpmu_session_options options = { .size = sizeof(options),
						      .flags = XPMU_SESSION_THREAD,
						      .mode = plan->mode };
	const struct xpmu_selection *selection = plan->selection;
	const struct xpmu_device *device = wanted->choices[0].counter->device;
	struct xpmu_selection *trial;
	struct xpmu_session *session;
	size_t members = 0;
	int result = xpmu_selection_new(selection->context, &trial);

	for (size_t i = 0; result >= 0 && i < selection->count; i++) {
		if (group && selection->choices[i].group == group)
			result = xpmu_selection_add(trial, selection->choices[i].counter, 1);
	}
	if (result >= 0)
		members = trial->count;
	for (size_t i = 0; result >= 0 && i < wanted->count; i++)
		result = xpmu_selection_add(trial, wanted->choices[i].counter, 1);
	if (result >= 0) {
		result = trial->choices[0].counter->device == device;
		if (result && trial->count > members) {
			result = !xpmu_session_open(trial, &options, &session);
			if (result) {
				result = device != device->context->cpu || has_run(session);
				xpmu_session_close(session);
			}
		}
	}
	xpmu_selection_free(trial);
	return result;
}

/* Takes over a copy that is in no group, so that the counter is counted and shown once. */
static int place(struct xpmu_selection *selection, struct xpmu_counter *counter, unsigned int group)
{
	struct xpmu_choice *loose = NULL;

	for (struct xpmu_choice *each = selection->choices;
	     each < selection->choices + selection->count; each++) {
		if (each->counter == counter && (!group || each->group == group))
			return 0;
		if (each->counter == counter && !each->group)
			loose = each;
	}
	if (loose) {
		loose->group = group;
		return 0;
	}
	return xpmu_selection_add(selection, counter, group) < 0 ? -E2BIG : 0;
}

/* Joins an earlier metric's group if there is room, so that fewer groups share the time. */
static int place_together(struct plan *plan, const struct xpmu_selection *wanted)
{
	struct xpmu_selection *selection = plan->selection;
	unsigned int group = plan->first_group;
	int result = 0;

	for (; wanted->count > 1 && !result && group <= selection->last_group; group += !result)
		result = fits(plan, wanted, group);
	if (wanted->count > 1 && !result) {
		result = fits(plan, wanted, 0);
		if (result > 0)
			group = xpmu_selection_new_group(selection);
	}
	if (!result)
		group = 0;
	for (size_t i = 0; result >= 0 && i < wanted->count; i++)
		result = place(selection, wanted->choices[i].counter, group);
	return result < 0 ? result : 0;
}

/* A metric's inputs are in order, and so those of one device are together. */
static int add_counters(struct plan *plan, const struct metrics_metric *metric)
{
	struct xpmu_selection *wanted;
	int result = xpmu_selection_new(plan->selection->context, &wanted);

	for (size_t i = 0; result >= 0 && i < metric->nr_inputs; i++) {
		struct xpmu_counter *counter = plan->counters[metric->inputs[i]];

		if (is_scarce(counter) && !plan->unavailable[metric->inputs[i]])
			result = xpmu_selection_add(wanted, counter, 0);
		else
			result = place(plan->selection, counter, 0);
		if (result >= 0 &&
		    (i + 1 == metric->nr_inputs ||
		     plan->counters[metric->inputs[i + 1]]->device != counter->device)) {
			result = place_together(plan, wanted);
			wanted->count = 0;
		}
	}
	xpmu_selection_free(wanted);
	return result < 0 ? result : 0;
}

/* Binds to every live counter, which @plan then lists. The set is the caller's even on failure. */
static int bind_live(struct metrics_library *library, struct xpmu_context *context,
		     struct plan *plan, const char *const *requests, size_t nr_requests,
		     struct metrics_set **set)
{
	struct binder binder = { .library = library };
	struct request *parsed;
	int error = requests_parse(library, &plan->arena, requests, nr_requests, &parsed);

	if (!error) {
		ask_for_cpu_events(library, context);
		error = list_counters(plan, context);
	}
	binder.inputs = plan->inputs;
	binder.nr_inputs = plan->count;
	binder.unavailable = plan->unavailable;
	error = error ?: binder_run(&binder, requests, nr_requests);
	*set = binder.set;
	return error;
}

int metrics_bind_context(struct metrics_library *library, struct xpmu_context *context,
			 struct metrics_set **set)
{
	struct plan plan = {};
	int error = bind_live(library, context, &plan, NULL, 0, set);

	if (error)
		metrics_set_free(*set);
	arena_free(&plan.arena);
	return error;
}

int metrics_select(struct metrics_library *library, struct xpmu_context *context,
		   struct xpmu_selection *selection, enum xpmu_mode mode,
		   const char *const *requests, size_t nr_requests)
{
	struct plan plan = { selection, mode, .first_group = selection->last_group + 1 };
	struct metrics_set *set;
	int error;

	if (!nr_requests)
		return 0;
	error = bind_live(library, context, &plan, requests, nr_requests, &set);
	for (size_t i = 0; !error && i < metrics_count(set); i++)
		error = add_counters(&plan, metrics_get(set, i));
	metrics_set_free(set);
	arena_free(&plan.arena);
	return error;
}
