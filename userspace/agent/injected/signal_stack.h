/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_AGENT_SIGNAL_STACK_H
#define XPMU_AGENT_SIGNAL_STACK_H

#include <signal.h>

#include "agent.h"

/* Returns whether the thread is running on its alternate signal stack, and describes that. */
static inline bool agent_on_signal_stack(stack_t *stack)
{
	stack->ss_flags = 0;
	agent_syscall(__NR_sigaltstack, 0, (long)stack, 0, 0);
	return stack->ss_flags & SS_ONSTACK;
}

#endif
