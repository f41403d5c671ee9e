/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a thread would survive a system call that xpmu has it make. Errors are as in libxpmu. */
#ifndef XPMU_HOOKS_SECCOMP_H
#define XPMU_HOOKS_SECCOMP_H

#include "tracee.h"

/* The thread is stopped, and would make @call from just before @pc. */
int seccomp_check(const struct tracee *tracee, const struct system_call *call, __u64 pc);

#endif
