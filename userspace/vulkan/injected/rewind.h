/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Putting back what a frame changes, so that each repeat starts as its first play did. */
#ifndef XPMU_VULKAN_REWIND_H
#define XPMU_VULKAN_REWIND_H

#include "player.h"

/* Before these submissions, which go to one queue, first run. All three need the layer's lock. */
VkResult rewind_save(const struct submission *submissions, size_t count);

/* With the device idle. */
VkResult rewind_restore(void);

/* Whether every descriptor set that the frame has bound is still there. */
bool rewind_has_its_sets(void);

#endif
