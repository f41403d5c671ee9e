// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
#include "scaled.h"
#include "ratio.h"

/* An interval can catch a mere sliver of a turn, which is too little to take a rate from. */
#define MIN_RATE_NS (10 * XPMU_NS_PER_MS)

/* The sums over a family of inherited events can dip while a child exits. */
static __u64 advance(__u64 *seen, __u64 now)
{
	__u64 step = now > *seen ? now - *seen : 0;

	*seen += step;
	return step;
}

static void add_saturating(__u64 *sum, __u64 amount)
{
	if (__builtin_add_overflow(*sum, amount, sum))
		*sum = XPMU_U64_MAX;
}

static void note_rate(struct xpmu_scaled *scaled, __u64 count, __u64 ran_ns)
{
	if (ran_ns >= MIN_RATE_NS) {
		scaled->recent_count = 0;
		scaled->recent_ns = 0;
	} else if (ran_ns && scaled->recent_ns > MIN_RATE_NS) {
		scaled->recent_count = xpmu_ratio_apply(scaled->recent_count,
							xpmu_ratio(MIN_RATE_NS, scaled->recent_ns));
		scaled->recent_ns = MIN_RATE_NS;
	}
	scaled->recent_count += count;
	scaled->recent_ns += ran_ns;
}

void xpmu_scaled_update(struct xpmu_scaled *scaled, const struct xpmu_perf_count *parts,
			unsigned int nr_parts, enum xpmu_scaling scaling)
{
	__u64 count = 0, ran_ns = 0, enabled_ns = XPMU_U64_MAX, missed_ns;

	for (unsigned int i = 0; i < nr_parts; i++) {
		count += parts[i].count;
		ran_ns += parts[i].running_ns;
		if (parts[i].enabled_ns < enabled_ns)
			enabled_ns = parts[i].enabled_ns;
	}
	missed_ns = advance(&scaled->seen_missed_ns, enabled_ns > ran_ns ? enabled_ns - ran_ns : 0);
	ran_ns = advance(&scaled->seen_running_ns, ran_ns);
	count = advance(&scaled->seen_count, count);

	scaled->enabled_ns += ran_ns + missed_ns;
	if (scaling == XPMU_SCALE_DROP)
		return;
	scaled->running_ns += ran_ns;
	add_saturating(&scaled->value, count);
	if (scaling == XPMU_SCALE_NOT)
		return;

	note_rate(scaled, count, ran_ns);
	scaled->owed_ns += missed_ns;
	if (scaled->owed_ns && scaled->recent_ns) {
		__u64 share = xpmu_ratio(scaled->owed_ns, scaled->recent_ns);

		add_saturating(&scaled->value, xpmu_ratio_apply(scaled->recent_count, share));
		scaled->owed_ns = 0;
	}
}

void xpmu_scaled_restart(struct xpmu_scaled *scaled)
{
	scaled->seen_count = 0;
	scaled->seen_running_ns = 0;
	scaled->seen_missed_ns = 0;
}

void xpmu_scaled_sum(const struct xpmu_scaled *scaled, __u64 *value, struct xpmu_detail *detail)
{
	add_saturating(value, scaled->value);
	detail->enabled_ns += scaled->enabled_ns;
	detail->running_ns += scaled->running_ns;
}

enum xpmu_status xpmu_scaled_status(const struct xpmu_detail *detail)
{
	if (detail->enabled_ns && !detail->running_ns)
		return XPMU_STATUS_NOT_COUNTED;
	if (detail->running_ns < detail->enabled_ns || detail->estimates)
		return XPMU_STATUS_ESTIMATED;
	return XPMU_STATUS_EXACT;
}
