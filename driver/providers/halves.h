/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef XPMU_PROVIDERS_HALVES_H
#define XPMU_PROVIDERS_HALVES_H

#include <linux/types.h>

/*
 * Joins the halves of a running counter that were read in the order @high, @low, @high_again.
 *
 * If the high half changed, the counter passed through the new one with a low half of zero during
 * the read. That value is as true as any, and needs no retries, which might never end.
 */
static inline __u64 xpmu_join_halves(__u64 high, __u64 low, __u64 high_again, unsigned int low_bits)
{
	return high_again << low_bits | (high == high_again ? low : 0);
}

#endif
