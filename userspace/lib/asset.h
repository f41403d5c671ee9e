/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that the build embeds, so that xpmu runs uninstalled. mk/assets.mk says how to add some. */
#ifndef XPMU_LIB_ASSET_H
#define XPMU_LIB_ASSET_H

#include <stddef.h>

/**
 * struct xpmu_asset - a file in memory; a table of them ends in an empty one
 * @name: an embedded file's has no folder.
 * @data: followed by a NUL.
 * @size: without that NUL.
 */
struct xpmu_asset {
	const char *name;
	const char *data;
	size_t size;
};

#endif
