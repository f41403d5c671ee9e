/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a plan's patches into a stopped process, and taking them out. Errors are as in libxpmu. */
#ifndef XPMU_HOOKS_PATCHES_H
#define XPMU_HOOKS_PATCHES_H

#include "userspace/plan/plan.h"

/* Gives each function whose code is not its file's that as its reason. */
int patches_find_changed(int memory, const struct plan_output *output, const char **reasons);

/* Drops the patches and moves of each function that has a reason. */
void patches_drop(struct plan_output *output, const char *const *reasons);

/* Drops the moves out of islands that are not there, where a thread runs the program's own code. */
int patches_drop_absent_islands(int memory, struct plan_output *output);

/* The code is correct after each write, which is to one page. */
int patches_apply(int memory, const struct plan_output *output);

/* Likewise. It skips patches that are not there, as when their module has gone. */
int patches_revert(int memory, const struct plan_output *output);

/*
 * A journal holds what reverting needs. It is kept in the process, so that it is inherited by a fork
 * and outlives xpmu. Returns its size, and writes it unless @out is NULL.
 */
size_t patches_write_journal(const struct plan_output *output, __u8 *out);

/* Gives the patches and @moves_out, for plan_output_free(). */
int patches_read_journal(const __u8 *journal, size_t size, struct plan_output *output);

#endif
