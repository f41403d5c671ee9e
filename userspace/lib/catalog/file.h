/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Data files: those that the build embeds, and those that users name. */
#ifndef XPMU_LIB_CATALOG_FILE_H
#define XPMU_LIB_CATALOG_FILE_H

#include <cyaml/cyaml.h>
#include <glob.h>

#include "userspace/lib/asset.h"

/* Reads @path, which becomes the name of @file. The caller frees its data. EFBIG: over 4 MiB. */
int xpmu_file_read(const char *path, struct xpmu_asset *file);

/* Lists the paths in @dir that match @pattern, which may have {braces}. Call globfree() after. */
int xpmu_file_list(const char *dir, const char *pattern, glob_t *paths);

/*
 * Parses one YAML document, whose keys may be in any letter case. @schema is that of a pointer to a
 * mapping. An error's message has the file, the line and the cause.
 */
int xpmu_yaml_load(const struct xpmu_asset *file, const cyaml_schema_value_t *schema, void **data);
void xpmu_yaml_free(const cyaml_schema_value_t *schema, void *data);

#endif
