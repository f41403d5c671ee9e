/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills in the template of a self-contained web page. */
#ifndef XPMU_REPORT_PAGE_H
#define XPMU_REPORT_PAGE_H

#include <stdio.h>

#include "userspace/lib/asset.h"

/*
 * The first of @assets is the template, from the title on. In it, {{NAME}} stands for the asset of
 * that name, or else for what @write_data prints.
 */
void report_write_page(FILE *out, const struct xpmu_asset *assets,
		       void (*write_data)(FILE *out, const void *data), const void *data);

#endif
