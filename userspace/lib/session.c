// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening a session, taking a sample, and explaining a value that is missing. */
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "error.h"
#include "module.h"
#include "selection.h"
#include "session.h"

#define SESSION_FLAGS                                                          \
	(XPMU_SESSION_ALL_TASKS | XPMU_SESSION_THREAD | XPMU_SESSION_INHERIT | \
	 XPMU_SESSION_ON_EXEC | XPMU_SESSION_VALUES_ONLY)
#define MAX_RING_SAMPLES (1U << 24)

static int check_options(struct xpmu_session_options *options)
{
	__u32 target = options->flags & ~XPMU_SESSION_VALUES_ONLY;

	if ((options->flags & ~SESSION_FLAGS) || options->pad || options->mode > XPMU_MODE_OFF)
		return xpmu_fail(-EINVAL, "unknown session flags or mode");
	if ((target & XPMU_SESSION_ALL_TASKS) && (options->pid || target != XPMU_SESSION_ALL_TASKS))
		return xpmu_fail(-EINVAL, "a session on all tasks cannot also have a target");
	if (options->pid < 0 || (options->pid && kill(options->pid, 0) && errno == ESRCH))
		return xpmu_fail(-ESRCH, "there is no process %d", options->pid);
	if (options->ring_samples && !options->period_ns)
		return xpmu_fail(-EINVAL, "a ring needs a period");
	if (options->ring_samples > MAX_RING_SAMPLES)
		return xpmu_fail(-E2BIG, "a ring holds at most %u samples", MAX_RING_SAMPLES);
	while (options->ring_samples & (options->ring_samples - 1))
		options->ring_samples += options->ring_samples & -options->ring_samples;
	if (options->wakeup_samples > options->ring_samples)
		return xpmu_fail(-EINVAL, "the ring is too short ever to reach wakeup_samples");
	return 0;
}

static int add_slots(struct xpmu_session *session, const struct xpmu_selection *selection)
{
	session->slots = calloc(2 * selection->count, sizeof(*session->slots));
	if (!session->slots)
		return xpmu_no_memory();
	session->count = selection->count;
	session->nr_slots = selection->count;
	for (size_t i = 0; i < selection->count; i++) {
		struct xpmu_slot *slot = &session->slots[i];

		slot->counter = selection->choices[i].counter;
		slot->group = selection->choices[i].group;
		if (slot->counter->spec.kind == XPMU_KIND_GAUGE &&
		    !(session->options.flags & XPMU_SESSION_VALUES_ONLY)) {
			slot->integral_slot = session->nr_slots++;
			session->slots[slot->integral_slot] = *slot;
			session->slots[slot->integral_slot].integral = true;
		}
	}
	return 0;
}

int xpmu_session_open(const struct xpmu_selection *selection,
		      const struct xpmu_session_options *options, struct xpmu_session **session)
{
	struct xpmu_session_options known;
	struct xpmu_session *opened;
	int error;

	error = xpmu_copy_options(&known, sizeof(known), options) ?: check_options(&known);
	if (error)
		return error;
	if (!selection->count)
		return xpmu_fail(-EINVAL, "no counter is selected");
	opened = malloc(sizeof(*opened));
	if (!opened)
		return xpmu_no_memory();
	*opened = (struct xpmu_session){
		.direct_fd = -1,
		.context = selection->context,
		.options = known,
		.module_fd = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	error = add_slots(opened, selection) ?: xpmu_routes_open(opened);
	if (!error && known.period_ns)
		error = xpmu_timing_start(opened);
	if (error) {
		xpmu_session_close(opened);
		return error;
	}
	*session = opened;
	return 0;
}

void xpmu_session_close(struct xpmu_session *session)
{
	if (!session)
		return;
	xpmu_timing_stop(session);
	xpmu_routes_close(session);
	free(session->slots);
	free(session);
}

size_t xpmu_session_count(const struct xpmu_session *session)
{
	return session->count;
}

struct xpmu_counter *xpmu_session_counter(const struct xpmu_session *session, size_t index)
{
	return index < session->count ? session->slots[index].counter : NULL;
}

size_t xpmu_session_sample_size(const struct xpmu_session *session)
{
	return session->layout.sample_size;
}

static int read_module(int fd, struct xpmu_sample *sample, __u32 size, unsigned int flags)
{
	struct xpmu_read read = { (unsigned long)sample, size, flags };

	while (ioctl(fd, XPMU_IOC_READ, &read)) {
		if (errno != EINTR)
			return xpmu_fail(-errno, "cannot read the module's counters: %m");
	}
	return 0;
}

static int read_parts(struct xpmu_session *session, unsigned int flags)
{
	struct xpmu_part *module = &session->module_part, *perf = &session->perf_part;
	int error = 0;

	if (module->count)
		error = read_module(session->module_fd, module->sample, module->layout.sample_size,
				    flags);
	if (error || !perf->count)
		return error;
	error = xpmu_perf_read(session->perf, perf->sample->values,
			       xpmu_statuses(&perf->layout, perf->sample),
			       xpmu_detail_of(&perf->layout, perf->sample, 0));
	return error ? xpmu_fail(error, "cannot read the CPU counters: %s", strerror(-error)) : 0;
}

static void gather_parts(const struct xpmu_session *session, struct xpmu_sample *sample)
{
	const struct xpmu_layout *layout = &session->layout;
	__u8 *statuses = xpmu_statuses(layout, sample);

	for (size_t i = 0; i < session->nr_slots; i++) {
		const struct xpmu_slot *slot = &session->slots[i];
		const struct xpmu_part *part = slot->route == XPMU_ROUTE_PERF ?
						       &session->perf_part :
						       &session->module_part;

		if (slot->route == XPMU_ROUTE_NONE)
			statuses[i] = slot->status;
		if (slot->route == XPMU_ROUTE_NONE || slot->route == XPMU_ROUTE_ENGINE)
			continue;
		sample->values[i] = part->sample->values[slot->index];
		statuses[i] = xpmu_statuses(&part->layout, part->sample)[slot->index];
		if (layout->detail_offset)
			*xpmu_detail_of(layout, sample, i) =
				*xpmu_detail_of(&part->layout, part->sample, slot->index);
	}
}

/* Out of line, to keep the read of a session that is all in the module down to its ioctl. */
static __attribute__((noinline)) int read_mixed(struct xpmu_session *session,
						struct xpmu_sample *sample, unsigned int flags)
{
	const struct xpmu_layout *layout = &session->layout;
	__u64 asked_ns = 0;
	int error;

	if (flags & ~XPMU_READ_FRESH)
		return xpmu_fail(-EINVAL, "unknown read flags %#x", flags);
	if (flags)
		asked_ns = xpmu_feeds_refresh(session);
	memset(sample, 0, layout->sample_size);

	pthread_mutex_lock(&session->lock);
	error = read_parts(session, flags);
	sample->time_ns = xpmu_clock_ns();
	gather_parts(session, sample);
	pthread_mutex_unlock(&session->lock);

	for (const struct xpmu_feed *feed = session->feeds;
	     feed < session->feeds + session->nr_feeds; feed++)
		xpmu_engine_view(feed->engine, feed->taps, feed->nr_taps, asked_ns, sample->values,
				 xpmu_statuses(layout, sample), xpmu_detail_of(layout, sample, 0));
	return error;
}

int xpmu_session_read(struct xpmu_session *session, struct xpmu_sample *sample, unsigned int flags)
{
	if (session->direct_fd < 0)
		return read_mixed(session, sample, flags);
	return read_module(session->direct_fd, sample, session->layout.sample_size, flags);
}

int xpmu_session_is_user_only(const struct xpmu_session *session, size_t index)
{
	return index < session->count && session->slots[index].route == XPMU_ROUTE_PERF &&
	       xpmu_perf_is_user_only(session->perf, session->slots[index].index);
}

static enum xpmu_status explain_module(const struct xpmu_session *session,
				       const struct xpmu_counter *counter, char *reason)
{
	struct xpmu_device_info info = { .device = counter->device->info.device };
	enum xpmu_status status = xpmu_counter_module_status(counter);
	const struct xpmu_context *context = session->context;

	ioctl(context->module_fd, XPMU_IOC_DEVICE, &info);
	if (info.state == XPMU_STATE_BLOCKED && session->options.mode == XPMU_MODE_FORCE)
		xpmu_set_reason(reason,
				"forcing the module's devices needs CAP_SYS_ADMIN; use sudo");
	else if (status == XPMU_STATUS_DISABLED && info.state != XPMU_STATE_OFF)
		xpmu_set_reason(reason,
				"it is switched off; write 1 to " XPMU_CLASS_DIR
				"/%s/counters/%s/enable",
				info.name, counter->spec.name);
	else if (status != XPMU_STATUS_UNSUPPORTED)
		xpmu_set_reason(reason, "%s", info.reason);
	return status;
}

const char *xpmu_session_reason(struct xpmu_session *session, size_t index,
				char reason[XPMU_TEXT_SIZE])
{
	enum xpmu_status status = XPMU_STATUS_EXACT;
	const struct xpmu_slot *slot;

	reason[0] = '\0';
	if (index >= session->count)
		return reason;
	slot = &session->slots[index];
	switch (slot->route) {
	case XPMU_ROUTE_NONE:
		status = slot->status;
		xpmu_set_reason(reason, "%s", slot->reason);
		break;
	case XPMU_ROUTE_MODULE:
		status = explain_module(session, slot->counter, reason);
		break;
	case XPMU_ROUTE_PERF:
		xpmu_set_reason(reason, "%s", xpmu_perf_reason(session->perf, slot->index));
		break;
	case XPMU_ROUTE_ENGINE:
		xpmu_engine_state(session->feeds[slot->index].engine, reason);
		break;
	}
	if (status == XPMU_STATUS_UNSUPPORTED && !reason[0])
		xpmu_set_reason(reason, "the device or its driver does not count this");
	if ((!reason[0] || xpmu_session_is_user_only(session, index)) &&
	    xpmu_slot_is_cut_off(session, slot, xpmu_clock_ns()))
		xpmu_set_reason(reason,
				"the kernel stopped the counting when the target executed a "
				"setuid or otherwise privileged program; count all tasks, "
				"or start it with those privileges already");
	return reason;
}
