/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_LIB_CONFIG_H
#define XPMU_LIB_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Where the user keeps the file or folder @name. Returns false if they have no home. */
static inline bool xpmu_config_path(const char *name, char path[PATH_MAX])
{
	const char *config = secure_getenv("XDG_CONFIG_HOME"), *home = secure_getenv("HOME");

	if (config && config[0] == '/')
		return snprintf(path, PATH_MAX, "%s/xpmu/%s", config, name) < PATH_MAX;
	return home && snprintf(path, PATH_MAX, "%s/.config/xpmu/%s", home, name) < PATH_MAX;
}

#endif
