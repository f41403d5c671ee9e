// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
#include "total.h"
#include "ratio.h"

/* Without a stated rate, a step over half the range is a step back. */
#define HALF_RANGE (1ULL << 63)
#define MAX_RESETS 3
#define MIN_SLACK_NS XPMU_NS_PER_MS

static __u64 spec_max(const struct xpmu_counter_spec *spec)
{
	return spec->max ? spec->max : XPMU_U64_MAX;
}

static __u64 spec_wrap_ns(const struct xpmu_counter_spec *spec)
{
	__u64 seconds;

	if (spec->kind == XPMU_KIND_GAUGE || !spec->max_rate)
		return XPMU_U64_MAX;
	seconds = xpmu_ratio(spec_max(spec), spec->max_rate);
	return seconds == XPMU_U64_MAX ? XPMU_U64_MAX : xpmu_ratio_apply(XPMU_NS_PER_S, seconds);
}

__u64 xpmu_spec_poll_ns(const struct xpmu_counter_spec *spec)
{
	__u64 wrap_ns = spec_wrap_ns(spec);

	/* A quarter leaves room for a late timer, and for telling a reset from a wrap. */
	return wrap_ns == XPMU_U64_MAX ? XPMU_U64_MAX : wrap_ns / 4;
}

void xpmu_total_configure(struct xpmu_total *total, const struct xpmu_counter_spec *spec,
			  __u64 refresh_ns)
{
	total->kind = spec->kind;
	total->max = spec_max(spec);
	total->max_rate = spec->max_rate;
	total->wrap_ns = spec_wrap_ns(spec);
	total->slack_ns = refresh_ns > MIN_SLACK_NS ? refresh_ns : MIN_SLACK_NS;
	total->status = XPMU_STATUS_NOT_COUNTED;
}

/* The most that the source can count in @span_ns. */
static __u64 allowance(const struct xpmu_total *total, __u64 span_ns)
{
	__u64 counts;

	if (!total->max_rate)
		return HALF_RANGE;
	counts = xpmu_ratio_apply(total->max_rate,
				  xpmu_ratio(span_ns + total->slack_ns, XPMU_NS_PER_S));
	return counts < HALF_RANGE ? counts + 1 : HALF_RANGE;
}

/* The quick path takes small steps up that stay short of the maximum, and nothing else. */
static void allow_quick_path(struct xpmu_total *total)
{
	__u64 room = total->max - total->raw;
	__u64 step;

	if (total->kind > XPMU_KIND_SATURATING || total->status || total->resets)
		return;
	step = allowance(total, 0);
	total->quick_end = total->raw + (step < room ? step : room);
	if (__builtin_add_overflow(total->updated_ns, total->wrap_ns, &total->quick_end_ns))
		total->quick_end_ns = XPMU_U64_MAX;
}

__u64 xpmu_total_extrapolate(const struct xpmu_total *total, __u64 now_ns)
{
	/* Whole microseconds of the clock, so that no remainder is lost between readings. */
	if (total->running && total->kind == XPMU_KIND_GAUGE)
		return total->value + total->raw * (xpmu_div(now_ns, XPMU_NS_PER_US) -
						    xpmu_div(total->updated_ns, XPMU_NS_PER_US));
	if (total->waiting && total->has_rate)
		return total->value + xpmu_ratio_apply(now_ns - total->since_ns, total->rate);
	return total->value;
}

/* Ends the current turn or gap, and books what it is owed. */
static void settle(struct xpmu_total *total, __u64 now_ns)
{
	if (total->waiting && !total->has_rate)
		total->owed_ns += now_ns - total->since_ns;
	total->value = xpmu_total_at(total, now_ns);
	total->missed_ns = xpmu_total_missed_ns(total, now_ns);
	total->since_ns = now_ns;
	total->since_value = total->value;
	total->quick_end = 0;
	total->resets = 0;
	total->flaws++;
}

void xpmu_total_pause(struct xpmu_total *total, enum xpmu_status status, __u64 now_ns)
{
	settle(total, now_ns);
	total->running = false;
	total->waiting = false;
	total->has_rate = false;
	total->owed_ns = 0;
	total->status = status;
}

void xpmu_total_end_turn(struct xpmu_total *total)
{
	if (!total->running || total->updated_ns <= total->since_ns)
		return;
	total->rate =
		xpmu_ratio(total->value - total->since_value, total->updated_ns - total->since_ns);
	total->has_rate = true;
	if (total->owed_ns) {
		total->value += xpmu_ratio_apply(total->owed_ns, total->rate);
		total->owed_ns = 0;
		total->flaws++;
		total->estimates++;
	}
	total->since_ns = total->updated_ns;
	total->since_value = total->value;
}

void xpmu_total_wait(struct xpmu_total *total, __u64 now_ns)
{
	if (total->waiting)
		return;
	/* The turn's tail, after its last reading, was not measured either. */
	if (total->running && total->has_rate)
		total->value += xpmu_ratio_apply(now_ns - total->updated_ns, total->rate);
	settle(total, now_ns);
	total->running = false;
	total->waiting = true;
	total->status = total->has_rate ? XPMU_STATUS_ESTIMATED : XPMU_STATUS_NOT_COUNTED;
}

void xpmu_total_suspend(struct xpmu_total *total, __u64 now_ns)
{
	xpmu_total_end_turn(total);
	xpmu_total_pause(total, XPMU_STATUS_ESTIMATED, now_ns);
}

/* Works out how much was counted between two readings. */
static enum xpmu_fault measure_step(struct xpmu_total *total, __u64 raw, __u64 now_ns, __u64 *delta,
				    __u8 *status)
{
	/* Read the clock again: the caller may have been held up before it read the source. */
	__u64 clock_ns = xpmu_clock_ns();
	__u64 limit = allowance(total, (clock_ns > now_ns ? clock_ns : now_ns) - total->updated_ns);
	bool wraps = total->kind == XPMU_KIND_WRAPPING;

	if (total->kind == XPMU_KIND_CLEAR_ON_READ) {
		*delta = raw;
	} else if (raw >= total->raw) {
		*delta = raw - total->raw;
	} else if (wraps && total->max - total->raw + raw < limit) {
		*delta = total->max - total->raw + raw + 1;
	} else {
		/* A reset lands near zero, and does not happen at every reading. */
		if (raw > limit || raw > total->raw / 2 || ++total->resets >= MAX_RESETS)
			return XPMU_FAULT_BACKWARDS;
		*delta = raw;
		*status = XPMU_STATUS_ESTIMATED;
		return XPMU_FAULT_NONE;
	}
	if (*delta > limit)
		return XPMU_FAULT_RATE;

	total->resets = 0;
	if (!wraps && raw == total->max)
		*status = XPMU_STATUS_SATURATED;
	else if (wraps && !*status && now_ns - total->updated_ns >= total->wrap_ns)
		*status = XPMU_STATUS_ESTIMATED;
	return XPMU_FAULT_NONE;
}

static void take_missing(struct xpmu_total *total, __u8 status, __u64 now_ns)
{
	if (status == XPMU_STATUS_STALE) {
		total->quick_end = 0;
		if (total->running)
			total->status = status;
	} else if (status != XPMU_STATUS_NOT_COUNTED || !total->waiting) {
		/* A selection that has yet to take effect is still part of the wait. */
		xpmu_total_pause(total, status, now_ns);
	}
}

enum xpmu_fault xpmu_total_update_checked(struct xpmu_total *total,
					  const struct xpmu_reading *reading, __u64 now_ns)
{
	__u8 status = reading->status;
	enum xpmu_fault fault;
	__u64 delta;

	if (reading->status > XPMU_STATUS_UNSUPPORTED)
		return XPMU_FAULT_RANGE;
	if (status == XPMU_STATUS_STALE || status >= XPMU_STATUS_ASLEEP) {
		take_missing(total, status, now_ns);
		return XPMU_FAULT_NONE;
	}
	if (reading->raw > total->max)
		return XPMU_FAULT_RANGE;

	if (!total->running) {
		settle(total, now_ns);
		total->running = true;
		total->waiting = false;
		/* What overflowed before the baseline is nobody's loss. */
		if (total->kind == XPMU_KIND_CLEAR_ON_READ)
			status = XPMU_STATUS_EXACT;
	} else if (total->kind == XPMU_KIND_GAUGE) {
		total->value = xpmu_total_at(total, now_ns);
	} else {
		fault = measure_step(total, reading->raw, now_ns, &delta, &status);
		if (fault)
			return fault;
		total->value += delta;
	}

	total->raw = reading->raw;
	total->updated_ns = now_ns;
	total->status = status;
	total->flaws += status != XPMU_STATUS_EXACT;
	total->estimates += status == XPMU_STATUS_ESTIMATED;
	total->saturations += status == XPMU_STATUS_SATURATED;
	total->quick_end = 0;
	allow_quick_path(total);
	return XPMU_FAULT_NONE;
}

void xpmu_total_mark(const struct xpmu_total *total, struct xpmu_mark *mark, bool integral,
		     __u64 now_ns)
{
	*mark = (struct xpmu_mark){
		.value = xpmu_total_at(total, now_ns),
		.flaws = total->flaws,
		.level = total->kind == XPMU_KIND_GAUGE && !integral,
		.estimates = total->estimates,
		.saturations = total->saturations,
		.time_ns = now_ns,
		.missed_ns = xpmu_total_missed_ns(total, now_ns),
	};
}

__u8 xpmu_total_view_flawed(const struct xpmu_total *total, const struct xpmu_mark *mark,
			    __u64 now_ns, __u64 stale_ns, __u64 *value)
{
	struct xpmu_detail detail;

	*value = mark->level ? total->raw : xpmu_total_at(total, now_ns) - mark->value;
	if (total->status >= XPMU_STATUS_ASLEEP)
		return total->status;

	xpmu_total_detail(total, mark, now_ns, &detail);
	if (!total->running && !detail.running_ns)
		return XPMU_STATUS_NOT_COUNTED;
	if (detail.saturations && !mark->level)
		return XPMU_STATUS_SATURATED;
	if (total->status == XPMU_STATUS_STALE || (total->running && total->updated_ns < stale_ns))
		return XPMU_STATUS_STALE;
	if (mark->level)
		return total->status;
	if (detail.estimates || detail.running_ns < detail.enabled_ns)
		return XPMU_STATUS_ESTIMATED;
	return XPMU_STATUS_EXACT;
}
