/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel goes on stepping a thread whose tracer has died, and the next trap would end the program.
 * On x86-64 the delivery of a signal ends the stepping, so a handler for that trap saves it. On arm64
 * the handler would be stepped too, and these do nothing.
 */
#ifndef XPMU_ITRACE_GUARD_H
#define XPMU_ITRACE_GUARD_H

#include "thread.h"

/* Gives SIGTRAP such a handler, unless it has one or the process may not map code. */
void guard_install(struct thread *thread);

/* Delivers the thread's signal, and leaves it stopped. The handler's page stays. */
void guard_remove(struct thread *thread);

#endif
