/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's counter of task scope. Perf already follows tasks across CPUs, forks and exits, so
 * this is a set of in-kernel perf events, summed. Everything here may sleep.
 */
#ifndef XPMU_TASK_COUNTER_H
#define XPMU_TASK_COUNTER_H

#include <linux/perf_event.h>

#include "model/cpu_events.h"

struct xpmu_account;
struct xpmu_task_counter;

/**
 * struct xpmu_task_event - what to ask of perf
 * @type: perf_event_attr.type.
 * @configs: perf_event_attr.config, one for each type of core. Their counts are summed.
 * @nr_configs: how many; 0 if this machine cannot count it.
 * @partial: some type of core lacks it, so a task's time without it is not scaled in.
 */
struct xpmu_task_event {
	u32 type;
	u64 configs[XPMU_MAX_CORE_TYPES];
	unsigned int nr_configs;
	bool partial;
};

/* The CPU provider calls these, so it comes before any session and leaves after the last. */
int xpmu_task_counters_init(void);
void xpmu_task_counters_exit(void);

/**
 * xpmu_task_counter_open() - start counting, after checking the caller's right to the target
 * @event: what to count.
 * @pid: as in &struct xpmu_open.
 * @flags: as in &struct xpmu_open.
 * @account: is charged for the perf events, and outlives the counter.
 *
 * Return: the counter or an ERR_PTR(). One that the machine lacks opens, and reads as unsupported.
 */
struct xpmu_task_counter *xpmu_task_counter_open(const struct xpmu_task_event *event, pid_t pid,
						 u32 flags, struct xpmu_account *account);
void xpmu_task_counter_close(struct xpmu_task_counter *counter);

/* Gives the scaled count, which never falls, and returns its status. @detail may be NULL. */
u8 xpmu_task_counter_read(struct xpmu_task_counter *counter, u64 *value,
			  struct xpmu_detail *detail);

/* While paused, what the events count is dropped and the time counts as not running. */
void xpmu_task_counter_pause(struct xpmu_task_counter *counter, bool paused);

#endif
