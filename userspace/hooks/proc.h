/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc tells of a task, and its memory. Any thread's id serves for its process. */
#ifndef XPMU_HOOKS_PROC_H
#define XPMU_HOOKS_PROC_H

#include <sys/stat.h>
#include <sys/types.h>

#include "driver/model/env.h"

/* These give a descriptor, a length or 0; or a negative errno, with no message. */
int proc_open(pid_t tid, int flags, const char *format, ...) __attribute__((format(printf, 3, 4)));
int proc_link(pid_t tid, const char *name, char *target, size_t size);
int proc_read(pid_t tid, const char *name, char *text, size_t size);

/* Follows @path as the task would. */
int proc_stat(pid_t tid, const char *path, struct stat *status);

/* Copies the value of a line of "status", or of another file of that form. */
bool proc_field(pid_t tid, const char *name, const char *key, char *value, size_t size);

/* The last number on a line of "status", or -1. */
long long proc_status(pid_t tid, const char *key);

/* A set of signals in "status", such as "SigCgt". Signal 1 is its lowest bit. */
__u64 proc_signals(pid_t tid, const char *key);

static inline bool proc_has_signal(pid_t tid, const char *key, int signal)
{
	return proc_signals(tid, key) >> (signal - 1) & 1;
}

/* An entry of the auxiliary vector, or 0. */
__u64 proc_auxv(pid_t tid, __u64 type);

/* Where the heap starts, or 0. */
__u64 proc_heap_start(pid_t tid);

/* When it began, in clock ticks since the boot; or 0. */
__u64 proc_start_time(pid_t tid);

/* The CPU that it last ran on, or 0. */
__u32 proc_last_cpu(pid_t tid);

/* Whether it is gone, or a zombie. */
bool proc_is_dead(pid_t tid);

/* Lists the numbers in a folder, such as "/proc". Returns how many; the caller frees them. */
int proc_list(const char *folder, pid_t **ids);

/* Through a descriptor of "mem", which also writes to code. Errors are as in libxpmu. */
int memory_read(int memory, __u64 address, void *bytes, size_t size);
int memory_write(int memory, __u64 address, const void *bytes, size_t size);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
