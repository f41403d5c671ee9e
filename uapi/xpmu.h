/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The ioctl and mmap interface of /dev/xpmu.
 *
 * Rules for extending it:
 *
 * - Structures only grow, at the end, and zero in a new field keeps the old behaviour. The kernel
 *   takes a structure's size from the ioctl number and an array's from its stride. It zero-fills
 *   a longer structure on the way out, and refuses one with E2BIG if the part that it does not
 *   know is not zero on the way in.
 * - Padding and unknown flags must be zero (EINVAL).
 * - Layouts are the same for 32-bit and 64-bit callers. Pointers travel as 64-bit integers.
 * - Every time is in nanoseconds of CLOCK_MONOTONIC. Every string ends in a NUL.
 */
#ifndef _UAPI_XPMU_H
#define _UAPI_XPMU_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define XPMU_ABI_VERSION 1

#define XPMU_PROVIDER_SIZE 16
#define XPMU_UNIT_SIZE 16
#define XPMU_DEVICE_NAME_SIZE 32
#define XPMU_NAME_SIZE 64
#define XPMU_TEXT_SIZE 256

/**
 * enum xpmu_status - how far a value can be trusted
 * @XPMU_STATUS_EXACT: counted the whole time.
 * @XPMU_STATUS_ESTIMATED: counted part of the time. Time lost to multiplexing is scaled in; time
 *	lost to a reset, a toggle or a missing provider is not.
 * @XPMU_STATUS_STALE: the source is late, and the value is its last.
 * @XPMU_STATUS_SATURATED: the source overflowed, so the value is a lower bound.
 * @XPMU_STATUS_ASLEEP: the device is suspended, and was left so.
 * @XPMU_STATUS_NOT_COUNTED: the counter has not had a turn on the hardware.
 * @XPMU_STATUS_UNSUPPORTED: this device cannot count it.
 * @XPMU_STATUS_DISABLED: the counter or its device is switched off.
 * @XPMU_STATUS_BLOCKED: safe mode refuses the device, or has quarantined it.
 * @XPMU_STATUS_GONE: the provider has left.
 *
 * From @XPMU_STATUS_ASLEEP on there is no current value. A total then holds what it had reached.
 */
enum xpmu_status {
	XPMU_STATUS_EXACT,
	XPMU_STATUS_ESTIMATED,
	XPMU_STATUS_STALE,
	XPMU_STATUS_SATURATED,
	XPMU_STATUS_ASLEEP,
	XPMU_STATUS_NOT_COUNTED,
	XPMU_STATUS_UNSUPPORTED,
	XPMU_STATUS_DISABLED,
	XPMU_STATUS_BLOCKED,
	XPMU_STATUS_GONE,
};

/**
 * enum xpmu_kind - how a source's raw value behaves
 * @XPMU_KIND_WRAPPING: counts up, and goes on from zero after its maximum.
 * @XPMU_KIND_SATURATING: counts up, and stays at its maximum.
 * @XPMU_KIND_CLEAR_ON_READ: each reading is the count since the last, and stays at its maximum.
 * @XPMU_KIND_GAUGE: a level, such as a clock or a queue length.
 *
 * Readers get a 64-bit total from each of the first three.
 */
enum xpmu_kind {
	XPMU_KIND_WRAPPING,
	XPMU_KIND_SATURATING,
	XPMU_KIND_CLEAR_ON_READ,
	XPMU_KIND_GAUGE,
};

/**
 * enum xpmu_scope - whose work a counter counts
 * @XPMU_SCOPE_DEVICE: everybody's, whatever the session's target.
 * @XPMU_SCOPE_TASK: that of the session's target.
 */
enum xpmu_scope {
	XPMU_SCOPE_DEVICE,
	XPMU_SCOPE_TASK,
};

/**
 * enum xpmu_mode - which devices may be touched
 * @XPMU_MODE_DEFAULT: those on the allowlist.
 * @XPMU_MODE_FORCE: all.
 * @XPMU_MODE_OFF: none.
 */
enum xpmu_mode {
	XPMU_MODE_DEFAULT,
	XPMU_MODE_FORCE,
	XPMU_MODE_OFF,
};

/**
 * enum xpmu_state - what a device is doing
 * @XPMU_STATE_IDLE: usable, with no reader.
 * @XPMU_STATE_ACTIVE: counting.
 * @XPMU_STATE_OFF: switched off by a mode.
 * @XPMU_STATE_BLOCKED: not on the allowlist, and not forced.
 * @XPMU_STATE_QUARANTINED: misbehaved, and is left alone until its mode is written. If it only
 *	failed to start, that lasts until a reader comes or the last one leaves.
 * @XPMU_STATE_GONE: its provider has left. It keeps its name and numbers for the return.
 */
enum xpmu_state {
	XPMU_STATE_IDLE,
	XPMU_STATE_ACTIVE,
	XPMU_STATE_OFF,
	XPMU_STATE_BLOCKED,
	XPMU_STATE_QUARANTINED,
	XPMU_STATE_GONE,
};

/**
 * enum xpmu_evidence - why a device is on the allowlist
 * @XPMU_EVIDENCE_NONE: it is not.
 * @XPMU_EVIDENCE_ADMINISTRATOR: the administrator added it.
 * @XPMU_EVIDENCE_MODEL: the provider ran against a model built from the driver's source.
 * @XPMU_EVIDENCE_STABLE_ABI: the provider uses only a documented, stable interface.
 * @XPMU_EVIDENCE_EMULATION: the provider ran against the real driver in an emulator.
 * @XPMU_EVIDENCE_HARDWARE: the provider ran on this hardware.
 */
enum xpmu_evidence {
	XPMU_EVIDENCE_NONE,
	XPMU_EVIDENCE_ADMINISTRATOR,
	XPMU_EVIDENCE_MODEL,
	XPMU_EVIDENCE_STABLE_ABI,
	XPMU_EVIDENCE_EMULATION,
	XPMU_EVIDENCE_HARDWARE,
};

/* The caller may open CPU counters. */
#define XPMU_INFO_MAY_COUNT_CPU (1U << 0)
/* The caller may force and supply devices. */
#define XPMU_INFO_MAY_ADMINISTER (1U << 1)

/**
 * struct xpmu_info - the module's abilities and limits; all fields are outputs
 * @abi_version: %XPMU_ABI_VERSION, which grows with each addition.
 * @flags: XPMU_INFO_* bits.
 * @nr_devices: devices are numbered from 0. The number never shrinks.
 * @max_counters: of one session, and of one device.
 * @max_sessions: of one user.
 * @max_rate_hz: of one user's timed sessions together.
 * @max_values_per_s: counters times rate, of one user's timed sessions together.
 * @max_map_bytes: of one user's pages and rings together.
 * @min_period_ns: of a timed session.
 * @max_task_events: perf events behind one user's task counters: one for each counter, type of
 *	core, and thread or CPU.
 * @pad: zero.
 */
struct xpmu_info {
	__u32 abi_version;
	__u32 flags;
	__u32 nr_devices;
	__u32 max_counters;
	__u32 max_sessions;
	__u32 max_rate_hz;
	__aligned_u64 max_values_per_s;
	__aligned_u64 max_map_bytes;
	__aligned_u64 min_period_ns;
	__u32 max_task_events;
	__u32 pad;
};

/**
 * struct xpmu_identity - what a device is
 * @provider: the code that supplies it, such as "drm".
 * @driver: the kernel driver that owns the hardware.
 * @model: the hardware's model, such as a PCI vendor and device id.
 * @version: of the driver's interface; may be empty.
 * @gpu: the physical GPU: a PCI address, UUID or platform device name.
 * @instance: tells apart one provider's devices on one GPU; may be empty.
 *
 * The allowlist matches the first four. A provider that comes back with the same @provider, @gpu
 * and @instance gets its old device.
 */
struct xpmu_identity {
	char provider[XPMU_PROVIDER_SIZE];
	char driver[XPMU_NAME_SIZE];
	char model[XPMU_NAME_SIZE];
	char version[XPMU_NAME_SIZE];
	char gpu[XPMU_NAME_SIZE];
	char instance[XPMU_NAME_SIZE];
};

/* A process supplies the device through XPMU_IOC_SUPPLY. */
#define XPMU_DEVICE_SUPPLIED (1U << 0)
/* The values are made up, for tests. */
#define XPMU_DEVICE_SIMULATED (1U << 1)

/**
 * struct xpmu_device_info - describes a device
 * @device: input: its number.
 * @flags: XPMU_DEVICE_* bits.
 * @nr_counters: counters are numbered from 0. The number never shrinks.
 * @state: an &enum xpmu_state.
 * @mode: the &enum xpmu_mode in effect.
 * @evidence: an &enum xpmu_evidence.
 * @pad: zero.
 * @refresh_ns: how often a source that sleeps is read; 0 if every read is fresh.
 * @name: as in sysfs, such as "drm_0".
 * @id: what the device is.
 * @reason: why it is not counting, or if idle why its last start failed, with the remedy; else
 *	empty.
 */
struct xpmu_device_info {
	__u32 device;
	__u32 flags;
	__u32 nr_counters;
	__u8 state;
	__u8 mode;
	__u8 evidence;
	__u8 pad;
	__aligned_u64 refresh_ns;
	char name[XPMU_DEVICE_NAME_SIZE];
	struct xpmu_identity id;
	char reason[XPMU_TEXT_SIZE];
};

/* The device lists the counter, and cannot count it. */
#define XPMU_SPEC_UNSUPPORTED (1U << 0)

/**
 * struct xpmu_counter_spec - what a counter is
 * @max: the largest raw value; 0 stands for 2^64 - 1.
 * @max_rate: the most that it can count in a second; 0 if unknown.
 * @kind: an &enum xpmu_kind.
 * @scope: an &enum xpmu_scope.
 * @scale: a value times ten to this power is in @unit.
 * @bank: 0 if it always counts. Counters with the same other number share scarce selectors.
 * @flags: XPMU_SPEC_* bits.
 * @name: lower-case letters, digits and underscores, starting with a letter.
 * @unit: empty for plain counts.
 * @description: one line.
 */
struct xpmu_counter_spec {
	__aligned_u64 max;
	__aligned_u64 max_rate;
	__u8 kind;
	__u8 scope;
	__s8 scale;
	__u8 bank;
	__u32 flags;
	char name[XPMU_NAME_SIZE];
	char unit[XPMU_UNIT_SIZE];
	char description[XPMU_TEXT_SIZE];
};

/**
 * struct xpmu_counter_info - describes a counter
 * @device: input: the device's number.
 * @counter: input: the counter's number, which is also its perf event number.
 * @status: %XPMU_STATUS_EXACT if it can be counted now, or else the &enum xpmu_status that says
 *	why not.
 * @pad: zero.
 * @spec: what the counter is.
 */
struct xpmu_counter_info {
	__u32 device;
	__u32 counter;
	__u32 status;
	__u32 pad;
	struct xpmu_counter_spec spec;
};

/* Of a gauge, give the sum of level times microseconds instead of the level. */
#define XPMU_REQUEST_INTEGRAL (1U << 0)

/**
 * struct xpmu_request - one counter of a session
 * @device: the device's number.
 * @counter: the counter's number.
 * @flags: XPMU_REQUEST_* bits.
 * @group: counters of one device with the same number other than 0 are multiplexed together.
 *	CPU counters cannot be grouped here (EOPNOTSUPP); perf_event_open() can.
 */
struct xpmu_request {
	__u32 device;
	__u32 counter;
	__u32 flags;
	__u32 group;
};

/* Samples carry a &struct xpmu_detail for each counter. */
#define XPMU_OPEN_DETAILS (1U << 0)
/* Task counters count every task; @pid must be 0. */
#define XPMU_OPEN_ALL_TASKS (1U << 1)
/* @pid names one thread, instead of all threads of its process. */
#define XPMU_OPEN_THREAD (1U << 2)
/* Task counters follow the threads and processes that the target starts. */
#define XPMU_OPEN_INHERIT (1U << 3)
/* Task counters start at the target's next exec. */
#define XPMU_OPEN_ON_EXEC (1U << 4)
/* Force the session's devices for as long as it is open. Needs CAP_SYS_ADMIN. */
#define XPMU_OPEN_FORCE (1U << 5)

/**
 * struct xpmu_layout - where things are in a session's samples and mapping, in bytes
 * @sample_size: of one sample; a multiple of 8.
 * @status_offset: of the array of one-byte statuses in a sample.
 * @detail_offset: of the array of &struct xpmu_detail in a sample; 0 if there is none.
 * @detail_stride: of that array.
 * @latest_offset: of the latest sample in the mapping.
 * @ring_offset: of the ring in the mapping.
 * @map_size: of the mapping; 0 if the session is not timed.
 * @pad: zero.
 */
struct xpmu_layout {
	__u32 sample_size;
	__u32 status_offset;
	__u32 detail_offset;
	__u32 detail_stride;
	__u32 latest_offset;
	__u32 ring_offset;
	__u32 map_size;
	__u32 pad;
};

/**
 * struct xpmu_open - opens a session, which counts from then on
 * @requests: pointer to an array of &struct xpmu_request.
 * @nr_requests: its length.
 * @request_stride: the size of its elements.
 * @flags: XPMU_OPEN_* bits.
 * @pid: the target of task counters; 0 is the caller.
 * @period_ns: if not 0, a kernel timer takes a sample this often and the session can be mapped.
 * @ring_samples: the ring's length, a power of two; 0 keeps the latest sample only.
 * @wakeup_samples: poll() waits for this many unread samples; 0 stands for 1.
 * @layout: output.
 *
 * The ioctl returns the session's close-on-exec descriptor. A counter that is blocked, disabled,
 * unsupported or gone opens, and says so in its status.
 *
 * Errors: ENOENT for an unknown device or counter; ESRCH for an unknown task; EACCES without the
 * right to a counter, to the task or to force; ENOSPC for a group that the hardware cannot count
 * at once; E2BIG for too many counters; ERANGE for a period out of range; EMFILE past the user's
 * limit on sessions or task events; EDQUOT past that on memory or rate.
 */
struct xpmu_open {
	__aligned_u64 requests;
	__u32 nr_requests;
	__u32 request_stride;
	__u32 flags;
	__s32 pid;
	__aligned_u64 period_ns;
	__u32 ring_samples;
	__u32 wakeup_samples;
	struct xpmu_layout layout;
};

/**
 * struct xpmu_sample - all of a session's counters at one time
 * @time_ns: when it was taken.
 * @tick: periods since the session began, so that a gap shows lost samples; 0 from
 *	XPMU_IOC_READ.
 * @values: in the order of the requests: the count since the session began, or a gauge's level.
 *	Statuses and details follow, as &struct xpmu_layout says.
 */
struct xpmu_sample {
	__aligned_u64 time_ns;
	__aligned_u64 tick;
	__aligned_u64 values[];
};

/**
 * struct xpmu_detail - the history behind a value, from which an interval's status follows
 * @enabled_ns: how long the counter was wanted: since the session began, or for a task counter
 *	the time that its target ran.
 * @running_ns: how much of that was measured.
 * @updated_ns: when the source last gave a value.
 * @estimates: grows when a reading was inexact although time was measured, as across a reset.
 * @saturations: grows when the source overflowed.
 */
struct xpmu_detail {
	__aligned_u64 enabled_ns;
	__aligned_u64 running_ns;
	__aligned_u64 updated_ns;
	__u32 estimates;
	__u32 saturations;
};

/* Wait, for up to a second, for a new value from sources that sleep. Late ones read as stale. */
#define XPMU_READ_FRESH (1U << 0)

/**
 * struct xpmu_read - takes a sample now
 * @sample: pointer to room for a &struct xpmu_sample.
 * @size: of that room; less than the layout's sample_size gives EMSGSIZE.
 * @flags: XPMU_READ_* bits.
 */
struct xpmu_read {
	__aligned_u64 sample;
	__u32 size;
	__u32 flags;
};

/**
 * struct xpmu_page - the start of a timed session's read-only mapping
 * @sequence: odd while the latest sample and @lost are being written. Load it with acquire, copy
 *	them, issue a read barrier, and start over if it was odd or has changed.
 * @head: how many samples were put into the ring, modulo 2^32; load it with acquire. Sample n is
 *	in slot n modulo the ring's length.
 * @lost: periods that are missing from the ring, because it was full or the timer was late.
 */
struct xpmu_page {
	__u32 sequence;
	__u32 head;
	__aligned_u64 lost;
};

/**
 * struct xpmu_consume - hands ring slots back to the kernel
 * @tail: how many samples have been read in all, modulo 2^32. It may not go back or pass the head.
 * @pad: zero.
 */
struct xpmu_consume {
	__u32 tail;
	__u32 pad;
};

/**
 * struct xpmu_supply - registers a device that the calling process feeds; needs CAP_SYS_ADMIN
 * @counters: pointer to an array of &struct xpmu_counter_spec, of device scope and bank 0.
 * @nr_counters: its length.
 * @counter_stride: the size of its elements.
 * @refresh_ns: how often to ask for values while somebody reads.
 * @flags: %XPMU_DEVICE_SIMULATED or 0.
 * @device: output: the device's number.
 * @id: what the device is.
 *
 * The ioctl returns a close-on-exec descriptor, on which the process takes one call at a time and
 * answers it. Closing it makes the device gone. EEXIST: the device has a provider already.
 */
struct xpmu_supply {
	__aligned_u64 counters;
	__u32 nr_counters;
	__u32 counter_stride;
	__aligned_u64 refresh_ns;
	__u32 flags;
	__u32 device;
	struct xpmu_identity id;
};

/**
 * struct xpmu_reading - one raw value from a provider
 * @raw: the value, as the counter's &enum xpmu_kind says.
 * @counter: its index in the provider's table.
 * @status: an &enum xpmu_status up to %XPMU_STATUS_UNSUPPORTED. With exact, estimated and
 *	saturated, @raw counts. Stale keeps the last value. After the others, counting starts over
 *	from the next value.
 */
struct xpmu_reading {
	__aligned_u64 raw;
	__u32 counter;
	__u32 status;
};

/**
 * enum xpmu_call_op - what the module asks of a supplying process
 * @XPMU_CALL_START: the first reader has come.
 * @XPMU_CALL_READ: fill in the readings.
 * @XPMU_CALL_STOP: the last reader has left.
 */
enum xpmu_call_op {
	XPMU_CALL_START,
	XPMU_CALL_READ,
	XPMU_CALL_STOP,
};

/**
 * struct xpmu_call - a call to a supplying process, and its answer
 * @readings: input: pointer to an array of &struct xpmu_reading.
 * @nr_readings: XPMU_IOC_TAKE_CALL takes the array's length, at least the number of counters, and
 *	gives the number wanted. XPMU_IOC_ANSWER takes that number.
 * @op: output of XPMU_IOC_TAKE_CALL: an &enum xpmu_call_op.
 * @id: output of XPMU_IOC_TAKE_CALL, input of XPMU_IOC_ANSWER.
 * @error: input of XPMU_IOC_ANSWER: 0 or a negative errno.
 * @reason: input of XPMU_IOC_ANSWER: the error's cause and remedy; may be empty.
 *
 * XPMU_IOC_TAKE_CALL waits for a call, or gives EAGAIN under O_NONBLOCK; poll() reports one.
 * XPMU_IOC_ANSWER gives ESRCH if @id is not the call that was taken.
 */
struct xpmu_call {
	__aligned_u64 readings;
	__u32 nr_readings;
	__u32 op;
	__u32 id;
	__s32 error;
	char reason[XPMU_TEXT_SIZE];
};

#define XPMU_IOC_TYPE 0xB9

/* On /dev/xpmu. */
#define XPMU_IOC_INFO _IOR(XPMU_IOC_TYPE, 0x80, struct xpmu_info)
#define XPMU_IOC_DEVICE _IOWR(XPMU_IOC_TYPE, 0x81, struct xpmu_device_info)
#define XPMU_IOC_COUNTER _IOWR(XPMU_IOC_TYPE, 0x82, struct xpmu_counter_info)
#define XPMU_IOC_OPEN _IOWR(XPMU_IOC_TYPE, 0x83, struct xpmu_open)
#define XPMU_IOC_SUPPLY _IOWR(XPMU_IOC_TYPE, 0x84, struct xpmu_supply)

/* On a session. */
#define XPMU_IOC_READ _IOW(XPMU_IOC_TYPE, 0x90, struct xpmu_read)
#define XPMU_IOC_CONSUME _IOW(XPMU_IOC_TYPE, 0x91, struct xpmu_consume)

/* On a supplied device. */
#define XPMU_IOC_TAKE_CALL _IOWR(XPMU_IOC_TYPE, 0xA0, struct xpmu_call)
#define XPMU_IOC_ANSWER _IOW(XPMU_IOC_TYPE, 0xA1, struct xpmu_call)

/* The perf config of a device's PMU: the counter's number, and flags. */
#define XPMU_PERF_COUNTER_MASK 0xffffULL
/* Count the whole device total in this event, whichever others its opener has. */
#define XPMU_PERF_UNSHARED (1ULL << 16)
/* Open even if the counter cannot count now, and count whenever it can. */
#define XPMU_PERF_WAIT (1ULL << 17)
/* Of a group's leader: reading it reads its device's events in the group, and nothing else does. */
#define XPMU_PERF_LATCH (1ULL << 18)

#endif /* _UAPI_XPMU_H */
