// SPDX-License-Identifier: LGPL-2.1-or-later
/* What happened between two samples. Every output's numbers come from here. */
#include <math.h>
#include <sys/param.h>

#include "session.h"
#include "unit.h"

/* The difference of one slot between two samples. */
struct change {
	__u64 count;
	__u64 enabled_ns;
	__u64 running_ns;
	bool estimated;
	bool saturated;
	bool updated;
};

__u64 xpmu_sample_age_ns(const struct xpmu_sample *sample)
{
	__u64 now_ns = xpmu_clock_ns();

	return now_ns > sample->time_ns ? now_ns - sample->time_ns : 0;
}

enum xpmu_status xpmu_sample_status(const struct xpmu_session *session,
				    const struct xpmu_sample *sample, size_t index)
{
	enum xpmu_status status = xpmu_statuses(&session->layout, sample)[index];

	if (session->exec_watch && status < XPMU_STATUS_UNSUPPORTED &&
	    xpmu_slot_is_cut_off(session, &session->slots[index], sample->time_ns))
		return XPMU_STATUS_BLOCKED;
	return status;
}

static __u64 rise(__u64 from, __u64 to)
{
	return (__s64)(to - from) > 0 ? to - from : 0;
}

static struct change change_of(const struct xpmu_session *session, const struct xpmu_sample *from,
			       const struct xpmu_sample *to, size_t slot)
{
	static const struct xpmu_detail start;
	const struct xpmu_detail *after = xpmu_detail_of(&session->layout, to, slot);
	const struct xpmu_detail *before = from ? xpmu_detail_of(&session->layout, from, slot) :
						  &start;
	struct change change = { .count = to->values[slot] - (from ? from->values[slot] : 0) };

	if (after && before) {
		change.enabled_ns = rise(before->enabled_ns, after->enabled_ns);
		change.running_ns =
			MIN(rise(before->running_ns, after->running_ns), change.enabled_ns);
		change.estimated = after->estimates != before->estimates;
		change.saturated = after->saturations != before->saturations;
		change.updated = after->updated_ns != before->updated_ns;
	}
	return change;
}

/* A sample's status covers everything since the start. This narrows it to the interval. */
static enum xpmu_status status_of(const struct xpmu_session *session,
				  const struct xpmu_sample *from, const struct xpmu_sample *to,
				  size_t slot, const struct change *change)
{
	const struct xpmu_counter *counter = session->slots[slot].counter;
	enum xpmu_status last = xpmu_sample_status(session, to, slot);
	bool is_count = counter->spec.kind != XPMU_KIND_GAUGE;

	if (last >= XPMU_STATUS_ASLEEP || !session->layout.detail_offset)
		return last;
	if (change->enabled_ns && !change->running_ns && !change->count)
		return XPMU_STATUS_NOT_COUNTED;
	if (!from)
		return last;
	if (change->saturated)
		return XPMU_STATUS_SATURATED;
	/* Between two refreshes of a source that sleeps, a count only seems to stand still. */
	if (last == XPMU_STATUS_STALE ||
	    (is_count && !change->updated && !change->count &&
	     counter->spec.scope == XPMU_SCOPE_DEVICE && counter->device->info.refresh_ns))
		return XPMU_STATUS_STALE;
	if (change->estimated || change->running_ns < change->enabled_ns ||
	    xpmu_sample_status(session, from, slot) == XPMU_STATUS_STALE)
		return XPMU_STATUS_ESTIMATED;
	return XPMU_STATUS_EXACT;
}

/* The integral moves in whole microseconds, which must not make a steady level look otherwise. */
static double mean_of(const struct change *integral, __u64 level)
{
	double span_us = (double)integral->running_ns / XPMU_NS_PER_US;
	double excess = (double)integral->count - (double)level * span_us;

	if (span_us < 1 || (excess <= (double)level && -excess <= (double)level))
		return (double)level;
	return (double)integral->count / span_us;
}

/* Perf's own clocks stop with the count, so this share is of the time that has passed. */
static double share_before_cut(const struct xpmu_session *session, const struct xpmu_sample *from,
			       const struct xpmu_sample *to)
{
	__u64 from_ns = from ? from->time_ns : session->watched_ns;

	return (double)rise(from_ns, xpmu_exec_watch_cut_ns(session->exec_watch)) /
	       MAX(rise(from_ns, to->time_ns), 1);
}

static struct xpmu_value value_of(const struct xpmu_session *session,
				  const struct xpmu_sample *from, const struct xpmu_sample *to,
				  size_t index)
{
	const struct xpmu_slot *slot = &session->slots[index];
	const struct xpmu_counter_spec *spec = &slot->counter->spec;
	size_t measured = slot->integral_slot ?: index;
	struct change change = change_of(session, from, to, measured);
	struct xpmu_value value = { .status = status_of(session, from, to, measured, &change) };

	if (value.status >= XPMU_STATUS_ASLEEP && !change.running_ns) {
		value.value = NAN;
		return value;
	}
	value.counted = change.enabled_ns ? (double)change.running_ns / change.enabled_ns : 1;
	if (value.status == XPMU_STATUS_BLOCKED && xpmu_slot_is_cut_off(session, slot, to->time_ns))
		value.counted *= share_before_cut(session, from, to);
	if (spec->kind == XPMU_KIND_GAUGE) {
		value.value = mean_of(&change, to->values[index]);
		value.count = slot->integral_slot && value.value != (double)to->values[index] ?
				      (__u64)(value.value + 0.5) :
				      to->values[index];
	} else {
		value.count = change.count;
		value.value = (double)change.count;
	}
	value.value = xpmu_in_unit(value.value, spec->scale);
	return value;
}

void xpmu_session_interval(const struct xpmu_session *session, const struct xpmu_sample *from,
			   const struct xpmu_sample *to, struct xpmu_value *values)
{
	for (size_t i = 0; i < session->count; i++)
		values[i] = value_of(session, from, to, i);
}
