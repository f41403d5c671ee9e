/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each process's use of each GPU, from DRM's fdinfo. Errors are as in libxpmu. */
#ifndef XPMU_TOP_PROCESSES_H
#define XPMU_TOP_PROCESSES_H

#include "history.h"
#include "userspace/lib/providers/fdinfo_clients.h"

enum top_order {
	TOP_BY_BUSY,
	TOP_BY_MEMORY,
	TOP_BY_PID,
	TOP_BY_COMMAND,
	TOP_NR_ORDERS,
};

/**
 * struct top_process - one process on one GPU, over the last interval
 * @pid: the highest that holds its clients.
 * @command: safe to print.
 * @clients: of its GPU, with the names of that and its engines.
 * @busy_ns: of each engine.
 * @engine: the busiest one's name; empty if it was idle.
 * @busy: that engine's share of the time in percent, or NaN.
 * @busy_status: of @busy.
 * @bytes: in all regions, or NaN.
 * @bytes_status: of @bytes.
 * @history: of @busy.
 */
struct top_process {
	pid_t pid;
	char command[XPMU_COMMAND_SIZE];
	const struct xpmu_clients *clients;
	__u64 busy_ns[XPMU_FDINFO_MAX_NAMES];
	const char *engine;
	double busy;
	enum xpmu_status busy_status;
	double bytes;
	enum xpmu_status bytes_status;
	struct top_history history;
};

/**
 * struct top_processes
 * @rows: in the order of the last sort.
 * @count: how many.
 * @gap: why some may be missing; else NULL.
 * @search: shared by the GPUs.
 * @gpus: private.
 * @nr_gpus: how many.
 * @time_ns: of the last update.
 */
struct top_processes {
	struct top_process *rows;
	size_t count;
	const char *gap;
	struct xpmu_holders *search;
	struct top_gpu *gpus;
	size_t nr_gpus;
	__u64 time_ns;
};

/* Follows the session's target, on the GPUs that its mode allows. */
int top_processes_open(struct top_processes *processes, const struct xpmu_session_options *session);
void top_processes_close(struct top_processes *processes);

int top_processes_update(struct top_processes *processes);
void top_processes_sort(struct top_processes *processes, enum top_order order, bool reversed);

#endif
