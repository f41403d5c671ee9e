/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This folder has as much of the kernel's API as driver/providers/mmio_parse.c uses. */
#ifndef XPMU_FUZZ_LINUX_BITS_H
#define XPMU_FUZZ_LINUX_BITS_H

#include <endian.h>
#include <sys/param.h>

#include "driver/model/env.h"

typedef __u32 u32;
typedef __u64 u64;

#define U64_MAX XPMU_U64_MAX
#define ARRAY_SIZE XPMU_COUNT
#define BIT(number) (1UL << (number))
#define GENMASK_ULL(high, low) (~0ULL << (low) & ~0ULL >> (63 - (high)))
#define IS_ALIGNED(value, size) (!((value) & ((typeof(value))(size)-1)))
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define be32_to_cpu be32toh
#define is_power_of_2(value) (__builtin_popcountl(value) == 1)
#define fls(value) ((value) ? 32 - __builtin_clz(value) : 0)
/* Undefined for 0, as in the kernel. UBSan checks that. */
#define __ffs __builtin_ctzl

#endif
