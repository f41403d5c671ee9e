// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>

#include "columns.h"
#include "userspace/lib/selection.h"

enum access {
	NOT_READ,
	BY_MODULE,
	BY_THREAD,
	BY_PROBE,
};

bool bracket_counter_is_software(const struct xpmu_counter *counter, __u64 config)
{
	const struct xpmu_perf_event *event = &counter->event;

	return event->nr_parts && event->parts[0].type == PERF_TYPE_SOFTWARE &&
	       event->parts[0].config == config;
}

static bool is_task_clock(const struct xpmu_counter *counter)
{
	return bracket_counter_is_software(counter, PERF_COUNT_SW_TASK_CLOCK);
}

/* A thread can read it from a mapped page, without a system call. */
static bool is_cheap(const struct xpmu_counter *counter)
{
	const struct xpmu_perf_event *event = &counter->event;
	const struct xpmu_perf_part *part = &event->parts[0];

	if (part->type == PERF_TYPE_SOFTWARE)
		return is_task_clock(counter) ||
		       bracket_counter_is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES);
	return event->nr_parts == 1 && !event->partial && !part->config1 && !part->config2 &&
	       !(event->exclude & XPMU_EXCLUDE_USER) && part->type != PERF_TYPE_TRACEPOINT;
}

static enum access access_of(const struct xpmu_counter *counter)
{
	const struct xpmu_device *device = counter->device;

	if (counter->spec.kind == XPMU_KIND_GAUGE)
		return NOT_READ;
	if (device == device->context->cpu) {
		if (counter->event.device_wide || !counter->event.nr_parts)
			return NOT_READ;
		return is_cheap(counter) ? BY_THREAD : BY_PROBE;
	}
	/* A source that sleeps would give a bracket either nothing or a whole refresh's count. */
	if (counter->in_module < 0 || counter->in_source >= 0 || device->info.refresh_ns)
		return NOT_READ;
	return counter->spec.scope == XPMU_SCOPE_DEVICE ? BY_MODULE : BY_PROBE;
}

/* Returns the way that is left if the plan has no room. */
static enum access add_to_plan(struct xpmu_marks_plan *plan, const struct xpmu_choice *choice,
			       enum access access)
{
	const struct xpmu_counter *counter = choice->counter;

	if (access == BY_MODULE) {
		if (plan->nr_requests == XPMU_MARKS_MAX_REQUESTS)
			return NOT_READ;
		plan->requests[plan->nr_requests++] = (struct xpmu_request){
			.device = counter->device->info.device,
			.counter = counter->in_module,
			.group = choice->group,
		};
	} else if (access == BY_THREAD) {
		if (plan->nr_events == XPMU_MARKS_MAX_EVENTS)
			return BY_PROBE;
		plan->events[plan->nr_events++] = (struct xpmu_marks_event){
			.config = counter->event.parts[0].config,
			.type = counter->event.parts[0].type,
			.exclude_kernel = counter->event.exclude || is_task_clock(counter),
		};
	}
	return access;
}

void bracket_columns_choose(struct bracket_columns *columns, const struct xpmu_selection *selection,
			    enum xpmu_mode mode)
{
	__u8 accesses[XPMU_MAX_SELECTED];

	*columns = (struct bracket_columns){ .plan.version = XPMU_MARKS_VERSION };
	if (mode == XPMU_MODE_OFF)
		return;
	for (size_t i = 0; i < selection->count; i++)
		accesses[i] = add_to_plan(&columns->plan, &selection->choices[i],
					  access_of(selection->choices[i].counter));
	for (enum access access = BY_MODULE; access <= BY_PROBE; access++) {
		for (size_t i = 0; i < selection->count && columns->count < BRACKET_MAX_COLUMNS;
		     i++) {
			if (accesses[i] != access)
				continue;
			columns->indices[columns->count] = i;
			columns->counters[columns->count++] = selection->choices[i].counter;
		}
	}
}

void bracket_columns_follow(struct bracket_columns *columns, const struct xpmu_session *session)
{
	struct xpmu_marks_plan *plan = &columns->plan;

	for (size_t i = 0; i < plan->nr_events; i++)
		plan->events[i].exclude_kernel |=
			xpmu_session_is_user_only(session, columns->indices[plan->nr_requests + i]);
}
