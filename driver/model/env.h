/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* The little that the model needs from its host, be that the kernel or libxpmu. */
#ifndef XPMU_MODEL_ENV_H
#define XPMU_MODEL_ENV_H

#ifdef __KERNEL__
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/string.h>
#else
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define XPMU_NOT_EXPORTED(...)
#define EXPORT_SYMBOL_GPL XPMU_NOT_EXPORTED
#endif

#include "uapi/xpmu.h"

#define XPMU_COUNT(array) (sizeof(array) / sizeof(*(array)))
#define XPMU_U64_MAX (~0ULL)
#define XPMU_NS_PER_US 1000ULL
#define XPMU_NS_PER_MS 1000000ULL
#define XPMU_NS_PER_S 1000000000ULL

static inline __u64 xpmu_div(__u64 dividend, __u64 divisor)
{
#ifdef __KERNEL__
	return div64_u64(dividend, divisor);
#else
	return dividend / divisor;
#endif
}

/* CLOCK_MONOTONIC, from any context. */
static inline __u64 xpmu_clock_ns(void)
{
#ifdef __KERNEL__
	return ktime_get_mono_fast_ns();
#else
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * XPMU_NS_PER_S + now.tv_nsec;
#endif
}

#endif
