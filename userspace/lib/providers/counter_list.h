/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table of counters that discovery puts together, with names that come from the kernel. */
#ifndef XPMU_LIB_PROVIDERS_COUNTER_LIST_H
#define XPMU_LIB_PROVIDERS_COUNTER_LIST_H

#include "userspace/lib/provider.h"

#define XPMU_COUNTER(kind_, name_, unit_, scale_, description_)                                   \
	{                                                                                         \
		.name = (name_), .description = (description_), .unit = (unit_), .kind = (kind_), \
		.scale = (scale_)                                                                 \
	}
#define XPMU_GAUGE(...) XPMU_COUNTER(XPMU_KIND_GAUGE, __VA_ARGS__)
#define XPMU_TOTAL(...) XPMU_COUNTER(XPMU_KIND_WRAPPING, __VA_ARGS__)

/**
 * struct xpmu_counter_list - all zero is an empty one
 * @descs: the table, which owns its strings.
 * @details: for each counter, what the provider needs to read it. All are of one size.
 * @count: of each.
 * @error: why a counter could not be added, or 0.
 */
struct xpmu_counter_list {
	struct xpmu_counter_desc *descs;
	void *details;
	unsigned int count;
	int error;
};

/*
 * Appends copies of @desc and @detail. The name is put in lower case, with an underscore for each
 * other sign. Returns false, and adds nothing, if that name is taken.
 */
bool xpmu_counter_list_add(struct xpmu_counter_list *list, const struct xpmu_counter_desc *desc,
			   const void *detail, size_t detail_size);
void xpmu_counter_list_free(struct xpmu_counter_list *list);

/* Adds @device with @list as its table. If that is empty or failed, it releases the device. */
void xpmu_counter_list_publish(const struct xpmu_counter_list *list,
			       struct xpmu_discovery *discovery, struct xpmu_user_device *device);

#endif
