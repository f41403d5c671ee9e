/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set-user-ID program that starts under an ordinary user's tracer does not get its privilege. */
#ifndef XPMU_HOOKS_PRIVILEGE_H
#define XPMU_HOOKS_PRIVILEGE_H

#include "tracee.h"

/* Whether that has happened in the exec that a task has just made. */
bool privilege_was_withheld(pid_t tid);

/* Readies it to make that exec again, for when it is detached. Errors are as in libxpmu. */
int privilege_repeat_exec(struct tracee *tracee);

#endif
