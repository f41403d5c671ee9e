// SPDX-License-Identifier: LGPL-2.1-or-later
/* Shares a session's counters out among the module, perf_event_open() and the engines. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "array.h"
#include "driver/model/layout.h"
#include "driver/model/policy.h"
#include "error.h"
#include "session.h"

static bool is_cpu(const struct xpmu_slot *slot)
{
	return slot->counter->device == slot->counter->device->context->cpu;
}

static bool wants_details(const struct xpmu_session *session)
{
	return !(session->options.flags & XPMU_SESSION_VALUES_ONLY);
}

static __u32 target_flags(const struct xpmu_session *session)
{
	__u32 flags = session->options.flags;

	return (flags & XPMU_SESSION_ALL_TASKS ? XPMU_OPEN_ALL_TASKS : 0) |
	       (flags & XPMU_SESSION_THREAD ? XPMU_OPEN_THREAD : 0) |
	       (flags & XPMU_SESSION_INHERIT ? XPMU_OPEN_INHERIT : 0) |
	       (flags & XPMU_SESSION_ON_EXEC ? XPMU_OPEN_ON_EXEC : 0);
}

static enum xpmu_route choose_route(const struct xpmu_session *session, struct xpmu_slot *slot)
{
	const struct xpmu_counter *counter = slot->counter;
	const struct xpmu_device *device = counter->device;
	enum xpmu_mode mode = session->options.mode;
	enum xpmu_state state;

	if (mode == XPMU_MODE_OFF || counter->in_source >= 0) {
		state = xpmu_device_policy(device, mode, slot->reason);
		slot->status = xpmu_state_status(state);
		if (state == XPMU_STATE_IDLE && counter->unsupported)
			slot->status = XPMU_STATUS_UNSUPPORTED;
		return slot->status ? XPMU_ROUTE_NONE : XPMU_ROUTE_ENGINE;
	}
	if (is_cpu(slot) && (slot->group || !xpmu_counter_uses_module(counter)))
		return XPMU_ROUTE_PERF;
	if (counter->in_module >= 0)
		return XPMU_ROUTE_MODULE;
	slot->status = xpmu_state_status(device->info.state);
	xpmu_set_reason(slot->reason, "%s", device->info.reason);
	return XPMU_ROUTE_NONE;
}

static int explain_module_error(const struct xpmu_session *session, int error)
{
	const struct xpmu_info *limits = &session->context->module;

	switch (error) {
	case ESRCH:
		return xpmu_fail(-error, "there is no process %d", session->options.pid);
	case ENOSPC:
		return xpmu_fail(-error, "the hardware cannot count a whole group at once; "
					 "split the group");
	case E2BIG:
		return xpmu_fail(-error,
				 "the module counts at most %u counters in a session, "
				 "and a gauge takes two; select fewer",
				 limits->max_counters);
	case ERANGE:
		return xpmu_fail(-error, "the period is out of the module's range, from %llu ns",
				 limits->min_period_ns);
	case EMFILE:
		return xpmu_fail(-error,
				 "too many open files, or past the module's %u sessions a user; "
				 "end another reader",
				 limits->max_sessions);
	case EDQUOT:
		return xpmu_fail(-error,
				 "a user may take %u samples and %llu values a second, into %llu "
				 "bytes; lower the rate or the ring, or end another reader",
				 limits->max_rate_hz, limits->max_values_per_s,
				 limits->max_map_bytes);
	default:
		return xpmu_fail(-error, "the module refused the session: %s", strerror(error));
	}
}

static int try_module(struct xpmu_session *session, struct xpmu_request *requests)
{
	const struct xpmu_session_options *options = &session->options;
	const struct xpmu_context *context = session->context;
	struct xpmu_open open = {
		.requests = (unsigned long)requests,
		.request_stride = sizeof(*requests),
		.flags = target_flags(session) | (wants_details(session) ? XPMU_OPEN_DETAILS : 0),
		.pid = options->pid,
	};

	for (struct xpmu_slot *slot = session->slots; slot < session->slots + session->nr_slots;
	     slot++) {
		if (slot->route != XPMU_ROUTE_MODULE)
			continue;
		slot->index = open.nr_requests++;
		requests[slot->index] = (struct xpmu_request){
			.device = slot->counter->device->info.device,
			.counter = slot->counter->in_module,
			.flags = slot->integral ? XPMU_REQUEST_INTEGRAL : 0,
			.group = slot->group,
		};
	}
	if (!open.nr_requests)
		return 0;
	if (options->mode == XPMU_MODE_FORCE && (context->module.flags & XPMU_INFO_MAY_ADMINISTER))
		open.flags |= XPMU_OPEN_FORCE;
	if (open.nr_requests == session->nr_slots) {
		open.period_ns = options->period_ns;
		open.ring_samples = options->ring_samples;
		open.wakeup_samples = options->wakeup_samples;
	}
	session->module_fd = ioctl(context->module_fd, XPMU_IOC_OPEN, &open);
	if (session->module_fd < 0)
		return explain_module_error(session, errno);
	session->module_part =
		(struct xpmu_part){ .layout = open.layout, .count = open.nr_requests };
	return 0;
}

/* The module will not follow the target, which need not stop the other counters. */
static void withdraw_task_counters(struct xpmu_session *session, int error)
{
	for (struct xpmu_slot *slot = session->slots; slot < session->slots + session->nr_slots;
	     slot++) {
		if (slot->route != XPMU_ROUTE_MODULE ||
		    slot->counter->spec.scope != XPMU_SCOPE_TASK)
			continue;
		slot->route = is_cpu(slot) ? XPMU_ROUTE_PERF : XPMU_ROUTE_NONE;
		slot->status = XPMU_STATUS_BLOCKED;
		xpmu_set_reason(slot->reason, "%s",
				error == -EACCES ?
					"this user may not trace the target; run as its owner" :
					"the target has more threads than the module will follow");
	}
}

static int open_module(struct xpmu_session *session)
{
	struct xpmu_request *requests = calloc(session->nr_slots, sizeof(*requests));
	int error;

	if (!requests)
		return xpmu_no_memory();
	error = try_module(session, requests);
	if (error == -EACCES || error == -EMFILE) {
		withdraw_task_counters(session, error);
		error = try_module(session, requests);
	}
	free(requests);
	return error;
}

static int open_perf(struct xpmu_session *session)
{
	struct xpmu_perf_request *requests = calloc(session->nr_slots, sizeof(*requests));
	struct xpmu_part *part = &session->perf_part;
	char reason[XPMU_TEXT_SIZE] = "";
	int error = 0;

	if (!requests)
		return xpmu_no_memory();
	for (struct xpmu_slot *slot = session->slots; slot < session->slots + session->nr_slots;
	     slot++) {
		if (slot->route != XPMU_ROUTE_PERF)
			continue;
		slot->index = part->count++;
		requests[slot->index].event = slot->counter->event;
		requests[slot->index].group = slot->group;
	}
	part->layout = xpmu_sample_layout(part->count, wants_details(session));
	if (part->count)
		error = xpmu_perf_open(&session->perf, requests, part->count, session->options.pid,
				       target_flags(session), reason);
	free(requests);
	return error ? xpmu_fail(error, "%s", reason) : 0;
}

static struct xpmu_target target_of(const struct xpmu_session *session)
{
	struct xpmu_target target = { session->options.pid, session->options.flags };

	if (!target.pid && !(target.flags & XPMU_SESSION_ALL_TASKS))
		target.pid = target.flags & XPMU_SESSION_THREAD ? gettid() : getpid();
	return target;
}

static struct xpmu_feed *feed_for(struct xpmu_session *session, const struct xpmu_counter *counter)
{
	struct xpmu_target target = target_of(session);
	struct xpmu_device *device = counter->device;
	struct xpmu_feed *feed;

	for (size_t i = 0; i < session->nr_feeds; i++) {
		feed = &session->feeds[i];
		if (feed->device == device && feed->scope == counter->spec.scope)
			return feed;
	}
	feed = xpmu_append(session->feeds, session->nr_feeds);
	if (!feed)
		return NULL;
	*feed = (struct xpmu_feed){ .device = device, .scope = counter->spec.scope };
	feed->engine = feed->scope == XPMU_SCOPE_TASK ?
			       xpmu_engine_for_task(device->engine, &target) :
			       xpmu_engine_get(device->engine);
	return feed->engine ? feed : NULL;
}

static int add_tap(struct xpmu_session *session, struct xpmu_slot *slot)
{
	struct xpmu_feed *feed = feed_for(session, slot->counter);
	struct xpmu_tap *tap = feed ? xpmu_append(feed->taps, feed->nr_taps) : NULL;

	if (!tap)
		return xpmu_no_memory();
	*tap = (struct xpmu_tap){
		.counter = slot->counter->in_source,
		.slot = slot - session->slots,
		.integral = slot->integral,
	};
	slot->index = feed - session->feeds;
	return 0;
}

__u64 xpmu_feeds_refresh(struct xpmu_session *session)
{
	__u64 asked_ns = xpmu_clock_ns();

	for (size_t i = 0; i < session->nr_feeds; i++)
		xpmu_engine_ask(session->feeds[i].engine, asked_ns);
	for (size_t i = 0; i < session->nr_feeds; i++)
		xpmu_engine_await(session->feeds[i].engine, asked_ns);
	return asked_ns;
}

static int open_feeds(struct xpmu_session *session)
{
	int error = 0;

	for (size_t i = 0; i < session->nr_slots && !error; i++) {
		if (session->slots[i].route == XPMU_ROUTE_ENGINE)
			error = add_tap(session, &session->slots[i]);
	}
	for (size_t i = 0; i < session->nr_feeds && !error; i++) {
		struct xpmu_feed *feed = &session->feeds[i];

		error = xpmu_engine_attach(feed->engine, feed->taps, feed->nr_taps);
		feed->attached = !error;
	}
	if (!error)
		xpmu_feeds_refresh(session);
	return error;
}

/* The module counts a task through perf events too. */
static bool follows_target_by_perf(const struct xpmu_slot *slot)
{
	return slot->counter->spec.scope == XPMU_SCOPE_TASK &&
	       (slot->route == XPMU_ROUTE_MODULE || slot->route == XPMU_ROUTE_PERF);
}

static void watch_target(struct xpmu_session *session)
{
	for (size_t i = 0; session->options.pid && i < session->nr_slots; i++) {
		if (follows_target_by_perf(&session->slots[i])) {
			session->exec_watch = xpmu_exec_watch_open(session->options.pid);
			session->watched_ns = xpmu_clock_ns();
			return;
		}
	}
}

bool xpmu_slot_is_cut_off(const struct xpmu_session *session, const struct xpmu_slot *slot,
			  __u64 time_ns)
{
	return follows_target_by_perf(slot) &&
	       xpmu_exec_watch_cut_ns(session->exec_watch) <= time_ns;
}

int xpmu_routes_open(struct xpmu_session *session)
{
	struct xpmu_part *module = &session->module_part, *perf = &session->perf_part;
	int error;

	for (size_t i = 0; i < session->nr_slots; i++)
		session->slots[i].route = choose_route(session, &session->slots[i]);
	watch_target(session);
	/* The slowest to start go first, so that all begin at nearly the same time. */
	error = open_feeds(session) ?: open_module(session) ?: open_perf(session);
	if (error)
		return error;
	if (module->count == session->nr_slots) {
		session->direct_fd = session->module_fd;
		session->layout = module->layout;
		return 0;
	}
	for (struct xpmu_feed *feed = session->feeds; feed < session->feeds + session->nr_feeds;
	     feed++)
		xpmu_engine_mark(feed->engine, feed->taps, feed->nr_taps);
	session->layout = xpmu_sample_layout(session->nr_slots, wants_details(session));
	module->sample = calloc(1, sizeof(*module->sample) + module->layout.sample_size);
	perf->sample = calloc(1, perf->layout.sample_size);
	return module->sample && perf->sample ? 0 : xpmu_no_memory();
}

void xpmu_routes_close(struct xpmu_session *session)
{
	xpmu_exec_watch_close(session->exec_watch);
	if (session->perf)
		xpmu_perf_close(session->perf);
	if (session->module_fd >= 0)
		close(session->module_fd);
	for (size_t i = 0; i < session->nr_feeds; i++) {
		struct xpmu_feed *feed = &session->feeds[i];

		if (feed->attached)
			xpmu_engine_detach(feed->engine, feed->taps, feed->nr_taps);
		xpmu_engine_put(feed->engine);
		free(feed->taps);
	}
	free(session->feeds);
	free(session->module_part.sample);
	free(session->perf_part.sample);
}
