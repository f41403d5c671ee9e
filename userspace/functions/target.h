/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function that a user asks to drill into. Errors are as in libxpmu. */
#ifndef XPMU_FUNCTIONS_TARGET_H
#define XPMU_FUNCTIONS_TARGET_H

#include "userspace/hooks/hooks.h"

/*
 * Sets @meant[i] for each function of @module that @name stands for, and returns how many there
 * are. The compiler's copies of a function all count, and so do all matches of a glob. ENOTUNIQ,
 * with the choices: it is no glob, and fits several overloads.
 */
int target_find(const struct symbols_module *module, const char *name, bool *meant);

/*
 * Returns 0 if a function called @name was hooked in one of @modules. Otherwise it says why not, or
 * with ENOENT which names are near.
 */
int target_check(const struct hooks_module *modules, const char *name);

#endif
