// SPDX-License-Identifier: GPL-2.0-or-later
#include "live.h"
#include "driver/model/cpu_events.h"
#include "stat.h"
#include "userspace/lib/context.h"

#define TASK_PREFIX "task_"

bool live_is_cpu(const struct xpmu_device_info *info)
{
	return !strcmp(info->id.provider, XPMU_CPU_PROVIDER);
}

/* Over all tasks, task_NAME is NAME again, and task_clock counts idle time too. */
static bool needs_a_target(const struct xpmu_counter *counter)
{
	const char *name = xpmu_counter_describe(counter)->name;

	if (!strcmp(name, "task_clock"))
		return true;
	return !strncmp(name, TASK_PREFIX, strlen(TASK_PREFIX)) &&
	       xpmu_device_find_counter(xpmu_counter_device(counter), name + strlen(TASK_PREFIX));
}

static int add_defaults(struct xpmu_selection *selection, struct xpmu_context *context,
			const struct xpmu_session_options *session)
{
	struct xpmu_selection *defaults;
	int result = xpmu_selection_new(context, &defaults);

	if (result)
		return result;
	result = stat_select_defaults(context, defaults, session->mode);
	for (size_t i = 0; result >= 0 && i < xpmu_selection_count(defaults); i++) {
		struct xpmu_counter *counter = xpmu_selection_counter(defaults, i);

		if (session->pid || !needs_a_target(counter))
			result = xpmu_selection_add(selection, counter, 0);
	}
	xpmu_selection_free(defaults);
	return result < 0 ? result : 0;
}

int live_choose(struct live_choice *choice, struct xpmu_context *context,
		const struct live_request *request)
{
	int error;

	*choice = (struct live_choice){};
	error = xpmu_selection_new(context, &choice->selection);
	for (size_t i = 0; !error && i < request->nr_events; i++)
		error = xpmu_selection_parse(choice->selection, request->events[i]);
	if (!error && request->nr_metrics)
		error = metrics_select(request->library, context, choice->selection,
				       request->session.mode, request->metrics,
				       request->nr_metrics);
	if (!error && !xpmu_selection_count(choice->selection))
		error = add_defaults(choice->selection, context, &request->session);
	return error ?:
		       metrics_bind_selection(request->library, choice->selection, request->metrics,
					      request->nr_metrics, &choice->metrics);
}

void live_choice_free(struct live_choice *choice)
{
	if (choice->metrics)
		metrics_set_free(choice->metrics);
	xpmu_selection_free(choice->selection);
	*choice = (struct live_choice){};
}

bool live_is_repeat(const struct live_choice *choice, size_t index)
{
	const struct xpmu_counter *counter = xpmu_selection_counter(choice->selection, index);

	for (size_t i = 0; i < index; i++) {
		if (xpmu_selection_counter(choice->selection, i) == counter)
			return true;
	}
	return false;
}

struct xpmu_device *live_metric_device(const struct live_choice *choice, size_t index)
{
	const struct metrics_metric *metric = metrics_get(choice->metrics, index);
	struct xpmu_device *device = NULL;

	for (size_t i = 0; i < metric->nr_inputs; i++) {
		device = xpmu_counter_device(
			xpmu_selection_counter(choice->selection, metric->inputs[i]));
		if (!strcmp(device->info.name, metric->device))
			break;
	}
	return device;
}
