/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's threads, and waits that a hung one cannot prolong. Times are CLOCK_MONOTONIC. */
#ifndef XPMU_LIB_THREAD_H
#define XPMU_LIB_THREAD_H

#include <pthread.h>

#include "driver/model/env.h"

/* Starts a thread with all signals blocked. It is detached if @thread is NULL. */
int xpmu_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Returns false once the deadline has passed. */
bool xpmu_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, __u64 deadline_ns);

/* Returns true if the thread ended in time. Otherwise it is left to itself. */
bool xpmu_thread_join_until(pthread_t thread, __u64 deadline_ns);

#endif
