/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_LIB_CPU_VENDOR_H
#define XPMU_LIB_CPU_VENDOR_H

#include "cpu.h"

/*
 * Encodes a vendor's event name with libpfm4, and fills in the XPMU_EXCLUDE_* bits of its own
 * modifiers and XPMU_TEXT_SIZE bytes of @description. Returns 0, or -ENOENT or -EINVAL with a
 * @reason.
 */
int xpmu_vendor_encode(const char *name, struct xpmu_perf_part *part, unsigned int *exclude,
		       char *description, char *reason);

#endif
