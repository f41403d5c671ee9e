/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gfxreconstruct's capture files, as far as the heads of their blocks. Errors are as in libxpmu. */
#ifndef XPMU_VULKAN_GFXR_H
#define XPMU_VULKAN_GFXR_H

#include <linux/types.h>

#define GFXR_MAGIC "GFXR"

/* Frames count from 0 at the program's start, also in a trimmed file. It may stop at @enough. */
int gfxr_count_frames(const char *path, __u32 enough, __u32 *count);

/* Copies the capture up to the end of @frame, and marks that for the layer. ERANGE: it has none. */
int gfxr_mark_frame(const char *path, __u32 frame, const char *copy_path);

#endif
