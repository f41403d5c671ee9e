/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libxpmu: GPU and CPU performance counters, from the xpmu module or, without it, in process.
 *
 * Errors: a function that returns int gives a negative errno on failure, and xpmu_error() then
 * has the cause and the remedy. The library never prints or exits.
 *
 * Options: a structure starts with its own size. Zero is the default of every other field, and a
 * NULL pointer that of them all.
 *
 * Threads: a context, with its devices, counters and selections, is for one thread at a time, as
 * are opening and closing its sessions. Any threads may read a session at once; one may drain it.
 * The library's own threads block all signals, and exist only while a session needs them.
 *
 * Fork: a child must not use or close its parent's handles. It may open a context of its own.
 * Every descriptor is close-on-exec.
 */
#ifndef XPMU_H
#define XPMU_H

#include <stddef.h>
#include <sys/types.h>

#include "uapi/xpmu.h"

#ifdef __cplusplus
extern "C" {
#endif

#define XPMU_VERSION "0.1.0"

struct xpmu_context;
struct xpmu_device;
struct xpmu_counter;
struct xpmu_selection;
struct xpmu_session;

/* The version of the library that is running. */
const char *xpmu_version(void);

/* The message of this thread's last failure. */
const char *xpmu_error(void);

/* The words that sysfs and the xpmu command use. */
const char *xpmu_status_name(enum xpmu_status status);
const char *xpmu_state_name(enum xpmu_state state);
const char *xpmu_evidence_name(enum xpmu_evidence evidence);
const char *xpmu_scope_name(enum xpmu_scope scope);
const char *xpmu_kind_name(enum xpmu_kind kind);

/* Leave the module alone, and run everything in process. */
#define XPMU_CONTEXT_NO_MODULE (1U << 0)

/**
 * struct xpmu_context_options - how to find devices
 * @size: of this structure.
 * @flags: XPMU_CONTEXT_* bits.
 * @catalog: the name or folder of a catalog that providers take counters from.
 * @gpu_model: the GPU to look up in that catalog.
 */
struct xpmu_context_options {
	size_t size;
	__u64 flags;
	const char *catalog;
	const char *gpu_model;
};

/*
 * A context is a snapshot of which devices and counters exist. It looks for a provider's devices
 * only when a name or a walk calls for them. Close its selections and sessions before it.
 */
int xpmu_context_open(const struct xpmu_context_options *options, struct xpmu_context **context);
void xpmu_context_close(struct xpmu_context *context);

/**
 * struct xpmu_note - a GPU that a provider found and cannot serve
 * @provider: such as "mali".
 * @gpu: as in &struct xpmu_identity; may be empty.
 * @cause: what is in the way.
 * @remedy: the smallest fix; may be empty.
 */
struct xpmu_note {
	char provider[XPMU_PROVIDER_SIZE];
	char gpu[XPMU_NAME_SIZE];
	char cause[XPMU_TEXT_SIZE];
	char remedy[XPMU_TEXT_SIZE];
};

/* These count from 0, and give NULL past the end. Devices come by physical GPU, then "cpu". */
struct xpmu_device *xpmu_context_device(struct xpmu_context *context, size_t index);
const struct xpmu_note *xpmu_context_note(struct xpmu_context *context, size_t index);
struct xpmu_counter *xpmu_device_counter(const struct xpmu_device *device, size_t index);

/* The device as it is now, in the default mode. The next call on the device overwrites it. */
const struct xpmu_device_info *xpmu_device_describe(struct xpmu_device *device);

/* 1 if the device is the module's, even one that it refuses this user; 0 if it runs in process. */
int xpmu_device_in_module(const struct xpmu_device *device);

/* The full name, such as "drm_0.jobs" or "cpu.cycles". */
const char *xpmu_counter_name(const struct xpmu_counter *counter);
const struct xpmu_counter_spec *xpmu_counter_describe(const struct xpmu_counter *counter);
struct xpmu_device *xpmu_counter_device(const struct xpmu_counter *counter);

/* 1 if its values are made up, for tests. */
int xpmu_counter_is_simulated(const struct xpmu_counter *counter);

/* XPMU_STATUS_EXACT if the counter can be counted in the default mode, or else why not. */
enum xpmu_status xpmu_counter_status(const struct xpmu_counter *counter);

/*
 * Finds one counter by "drm_0.jobs", "xpmu_drm_0/jobs/", "cpu.cycles" or a CPU event's perf or
 * libpfm name, in any letter case. A GPU counter's own name will do if only one device has it.
 * ENOENT: there is none, and the message suggests the nearest.
 */
int xpmu_counter_find(struct xpmu_context *context, const char *name,
		      struct xpmu_counter **counter);

/* A selection is the ordered list of counters that a session is to count. */
int xpmu_selection_new(struct xpmu_context *context, struct xpmu_selection **selection);
void xpmu_selection_free(struct xpmu_selection *selection);

/*
 * Adds a comma-separated list of names, globs, device names and {groups} of those. A group's
 * counters on one device are on the hardware at the same time. A failure adds nothing.
 */
int xpmu_selection_parse(struct xpmu_selection *selection, const char *text);

/* A group number that the selection has not used yet. */
unsigned int xpmu_selection_new_group(struct xpmu_selection *selection);

/* Returns the counter's index. Group 0 is no group. A counter is in each group at most once. */
int xpmu_selection_add(struct xpmu_selection *selection, struct xpmu_counter *counter,
		       unsigned int group);

size_t xpmu_selection_count(const struct xpmu_selection *selection);
struct xpmu_counter *xpmu_selection_counter(const struct xpmu_selection *selection, size_t index);

/* Task counters count every task; @pid must be 0. */
#define XPMU_SESSION_ALL_TASKS (1U << 0)
/* @pid names one thread, instead of all threads of its process; 0 is the calling thread. */
#define XPMU_SESSION_THREAD (1U << 1)
/* Task counters follow the threads and processes that the target starts. */
#define XPMU_SESSION_INHERIT (1U << 2)
/* Task counters start at the target's next exec. */
#define XPMU_SESSION_ON_EXEC (1U << 3)
/*
 * Samples hold only values and statuses, which is the cheapest to read. An interval then has the
 * status of its last sample, and a gauge's last level instead of its mean.
 */
#define XPMU_SESSION_VALUES_ONLY (1U << 4)

/**
 * struct xpmu_session_options - whom to count, and how
 * @size: of this structure.
 * @flags: XPMU_SESSION_* bits.
 * @pid: the target of task counters; 0 is the caller.
 * @mode: an &enum xpmu_mode.
 * @ring_samples: how many timed samples can wait to be drained; rounded up to a power of two. 0
 *	keeps the latest only.
 * @period_ns: if not 0, a timer takes a sample this often.
 * @wakeup_samples: the descriptor is readable when this many wait; 0 stands for 1.
 * @pad: zero.
 */
struct xpmu_session_options {
	size_t size;
	__u32 flags;
	pid_t pid;
	__u32 mode;
	__u32 ring_samples;
	__u64 period_ns;
	__u32 wakeup_samples;
	__u32 pad;
};

/*
 * Starts counting. A counter that cannot be counted does not fail the session: its status and
 * xpmu_session_reason() say why. The selection may be freed afterwards.
 */
int xpmu_session_open(const struct xpmu_selection *selection,
		      const struct xpmu_session_options *options, struct xpmu_session **session);
void xpmu_session_close(struct xpmu_session *session);

/* A session's counters have the indices that they had in the selection. */
size_t xpmu_session_count(const struct xpmu_session *session);
struct xpmu_counter *xpmu_session_counter(const struct xpmu_session *session, size_t index);

/*
 * Why a counter has no value now, or counts less than was asked for, with the remedy. Returns
 * @reason, which is empty if there is nothing to say.
 */
const char *xpmu_session_reason(struct xpmu_session *session, size_t index,
				char reason[XPMU_TEXT_SIZE]);

/* 1 if a CPU counter leaves out the kernel only because the system allows this user no more. */
int xpmu_session_is_user_only(const struct xpmu_session *session, size_t index);

/* The room that one &struct xpmu_sample of this session needs; a multiple of 8. */
size_t xpmu_session_sample_size(const struct xpmu_session *session);

/* Takes a sample now. @flags is 0 or XPMU_READ_FRESH. */
int xpmu_session_read(struct xpmu_session *session, struct xpmu_sample *sample, unsigned int flags);

/* Copies a timed session's latest sample, with no system call. EINVAL: it has no period. */
int xpmu_session_latest(struct xpmu_session *session, struct xpmu_sample *sample);

/* For poll(): readable when samples wait in the ring. The session keeps it. EINVAL: no ring. */
int xpmu_session_fd(const struct xpmu_session *session);

/* Moves up to @max samples out of the ring, oldest first, and returns how many. Never waits. */
int xpmu_session_drain(struct xpmu_session *session, void *samples, size_t max);

/* How many periods are missing from the ring, because it was full or the timer was late. */
__u64 xpmu_session_lost(struct xpmu_session *session);

/* How long ago a sample was taken. */
__u64 xpmu_sample_age_ns(const struct xpmu_sample *sample);

/* The status of @sample->values[@index], which is a raw total since the start, or a level. */
enum xpmu_status xpmu_sample_status(const struct xpmu_session *session,
				    const struct xpmu_sample *sample, size_t index);

/**
 * struct xpmu_value - what a counter did between two samples
 * @value: the count, or a gauge's mean, in the counter's unit. NaN if nothing was measured.
 * @count: the same before scaling, which is exact for a count; 0 if nothing was measured.
 * @counted: the share of the wanted time that was measured, from 0 to 1.
 * @status: an &enum xpmu_status. From %XPMU_STATUS_ASLEEP on, counting had stopped by the end, and
 *	@value is what was measured until then, if anything was.
 * @pad: zero.
 */
struct xpmu_value {
	double value;
	__u64 count;
	double counted;
	__u32 status;
	__u32 pad;
};

/* Fills in one value for each of the session's counters. A NULL @from is the session's start. */
void xpmu_session_interval(const struct xpmu_session *session, const struct xpmu_sample *from,
			   const struct xpmu_sample *to, struct xpmu_value *values);

/* For the three functions below only. */
extern const volatile __u32 *volatile xpmu_marks_switch;
void xpmu_marks_begin(const char *name);
void xpmu_marks_end(void);
void xpmu_marks_frame(const char *name);

/*
 * Marks put named brackets and frames on the timeline of `xpmu record`. They need no context, and
 * cost one branch while nobody records. They never fail, keep errno, and are not for signal
 * handlers. A name is copied, up to 63 bytes.
 *
 * Brackets nest, and end on the thread that began them.
 */
static inline void xpmu_mark_begin(const char *name)
{
	if (__builtin_expect(*xpmu_marks_switch != 0, 0))
		xpmu_marks_begin(name);
}

static inline void xpmu_mark_end(void)
{
	if (__builtin_expect(*xpmu_marks_switch != 0, 0))
		xpmu_marks_end();
}

/* Ends a frame and begins the next, on any thread. Each name is a series; NULL is "frame". */
static inline void xpmu_mark_frame(const char *name)
{
	if (__builtin_expect(*xpmu_marks_switch != 0, 0))
		xpmu_marks_frame(name);
}

#ifdef __cplusplus
}
#endif

#endif /* XPMU_H */
