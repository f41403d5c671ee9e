/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A replayer also submits and presents for its own ends, above all when it loads the state of a
 * trimmed capture. So the back end tells the layer where the frame is, by putting two calls of
 * vkGetPhysicalDeviceFormatProperties() into the capture, with formats that no driver has.
 */
#ifndef XPMU_VULKAN_BOUNDS_H
#define XPMU_VULKAN_BOUNDS_H

#define VULKAN_FRAME_BEGINS 0x78706d00
#define VULKAN_FRAME_ENDS 0x78706d01

#endif
