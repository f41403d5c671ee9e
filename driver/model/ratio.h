/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* Ratios in 32.32 fixed point: no floating point, no 128-bit types and no division trap. */
#ifndef XPMU_MODEL_RATIO_H
#define XPMU_MODEL_RATIO_H

#include "env.h"

/* @part / @whole, which saturates. Nothing over nothing is 0. */
static inline __u64 xpmu_ratio(__u64 part, __u64 whole)
{
	__u64 units, rest;

	if (!whole)
		return part ? XPMU_U64_MAX : 0;
	units = xpmu_div(part, whole);
	if (units >> 32)
		return XPMU_U64_MAX;
	rest = part - units * whole;
	while (whole >> 32) {
		whole >>= 1;
		rest >>= 1;
	}
	return (units << 32) + xpmu_div(rest << 32, whole);
}

/* @value times @ratio, to the nearest integer. It saturates, and never falls as @value grows. */
static inline __u64 xpmu_ratio_apply(__u64 value, __u64 ratio)
{
	__u64 fraction = (__u32)ratio;
	__u64 low = (value >> 32) * fraction + (((__u32)value * fraction + (1U << 31)) >> 32);
	__u64 result;

	if (__builtin_mul_overflow(value, ratio >> 32, &result) ||
	    __builtin_add_overflow(result, low, &result))
		return XPMU_U64_MAX;
	return result;
}

#endif
