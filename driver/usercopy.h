/* SPDX-License-Identifier: GPL-2.0-only */
/* The extension rules of uapi/xpmu.h. */
#ifndef XPMU_USERCOPY_H
#define XPMU_USERCOPY_H

#include <linux/uaccess.h>

#include "uapi/xpmu.h"

/* An ioctl number without the size of its argument, which may differ from ours. */
#define XPMU_IOC_ANY_SIZE(command) ((command) & ~IOCSIZE_MASK)

/* No structure has grown yet. Once one has, its first size is the least to accept. */
static inline int xpmu_copy_in(void *to, size_t size, const void __user *from, size_t user_size)
{
	if (user_size < size)
		return -EINVAL;
	return copy_struct_from_user(to, size, from, user_size);
}

static inline int xpmu_copy_out(void __user *to, size_t user_size, const void *from, size_t size)
{
	if (user_size < size)
		return -EINVAL;
	if (copy_to_user(to, from, size) || clear_user(to + size, user_size - size))
		return -EFAULT;
	return 0;
}

/* Copies element @index of an array whose elements are @stride bytes long. */
static inline int xpmu_copy_element(void *to, size_t size, u64 array, u32 index, u32 stride)
{
	if (stride > PAGE_SIZE)
		return -E2BIG;
	return xpmu_copy_in(to, size, u64_to_user_ptr(array) + (size_t)index * stride, stride);
}

/* The same numbers on every architecture show that no padding is implicit. */
static_assert(sizeof(struct xpmu_info) == 56);
static_assert(sizeof(struct xpmu_identity) == 336);
static_assert(sizeof(struct xpmu_device_info) == 648);
static_assert(sizeof(struct xpmu_counter_spec) == 360);
static_assert(sizeof(struct xpmu_counter_info) == 376);
static_assert(sizeof(struct xpmu_request) == 16);
static_assert(sizeof(struct xpmu_open) == 72);
static_assert(sizeof(struct xpmu_sample) == 16);
static_assert(sizeof(struct xpmu_detail) == 32);
static_assert(sizeof(struct xpmu_read) == 16);
static_assert(sizeof(struct xpmu_page) == 16);
static_assert(sizeof(struct xpmu_consume) == 8);
static_assert(sizeof(struct xpmu_supply) == 368);
static_assert(sizeof(struct xpmu_reading) == 16);
static_assert(sizeof(struct xpmu_call) == 280);

#endif
