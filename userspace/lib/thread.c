// SPDX-License-Identifier: LGPL-2.1-or-later
#include <signal.h>

#include "error.h"
#include "thread.h"

static struct timespec to_timespec(__u64 time_ns)
{
	return (struct timespec){ time_ns / XPMU_NS_PER_S, time_ns % XPMU_NS_PER_S };
}

int xpmu_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, saved;
	pthread_t started;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	error = pthread_create(&started, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (error)
		return xpmu_fail(-error, "cannot start a thread: %s; see ulimit -u",
				 strerror(error));
	if (thread)
		*thread = started;
	else
		pthread_detach(started);
	return 0;
}

bool xpmu_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, __u64 deadline_ns)
{
	struct timespec deadline = to_timespec(deadline_ns);

	return !pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
}

bool xpmu_thread_join_until(pthread_t thread, __u64 deadline_ns)
{
	struct timespec deadline = to_timespec(deadline_ns);

	if (!pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline))
		return true;
	pthread_detach(thread);
	return false;
}
