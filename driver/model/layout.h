/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* How a sample is laid out, whether the module or libxpmu takes it. */
#ifndef XPMU_MODEL_LAYOUT_H
#define XPMU_MODEL_LAYOUT_H

#include "env.h"

/* The fields that describe a mapping are left at zero. */
static inline struct xpmu_layout xpmu_sample_layout(size_t nr_counters, bool with_details)
{
	size_t status_words = (nr_counters + sizeof(__u64) - 1) / sizeof(__u64);
	struct xpmu_layout layout = {
		.status_offset = sizeof(struct xpmu_sample) + nr_counters * sizeof(__u64),
	};

	layout.sample_size = layout.status_offset + status_words * sizeof(__u64);
	if (with_details) {
		layout.detail_offset = layout.sample_size;
		layout.detail_stride = sizeof(struct xpmu_detail);
		layout.sample_size += nr_counters * layout.detail_stride;
	}
	return layout;
}

#endif
