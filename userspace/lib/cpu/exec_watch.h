/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel takes all perf events off a task that executes a setuid or otherwise privileged
 * program, and they then look as if it had exited. A watch tells the two apart.
 */
#ifndef XPMU_LIB_CPU_EXEC_WATCH_H
#define XPMU_LIB_CPU_EXEC_WATCH_H

#include <linux/types.h>
#include <sys/types.h>

struct perf_event_mmap_page;

/* Watches one thread. Gives NULL if this user may not, which the other two calls accept. */
struct perf_event_mmap_page *xpmu_exec_watch_open(pid_t thread);
void xpmu_exec_watch_close(struct perf_event_mmap_page *watch);

/* When the thread lost its events that way, or XPMU_U64_MAX. Makes no system call. */
__u64 xpmu_exec_watch_cut_ns(const struct perf_event_mmap_page *watch);

#endif
