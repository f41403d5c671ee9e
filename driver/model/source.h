/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* How a provider describes a device, in the kernel and in libxpmu alike. */
#ifndef XPMU_MODEL_SOURCE_H
#define XPMU_MODEL_SOURCE_H

#include "env.h"

#define XPMU_MAX_COUNTERS 1024
#define XPMU_MAX_BANKS 8
#define XPMU_MAX_SLOTS 32

#define XPMU_MIN_REFRESH_NS XPMU_NS_PER_MS
#define XPMU_MAX_REFRESH_NS (60 * XPMU_NS_PER_S)

/* A source is quarantined when one call takes this long, or this many fail in a row. */
#define XPMU_HANG_NS (3 * XPMU_NS_PER_S)
#define XPMU_MAX_FAILURES 3

/* Starting and stopping get longer: a vendor's driver may boot the GPU for its first user. */
#define XPMU_START_HANG_NS (15 * XPMU_NS_PER_S)

/* How long a reader waits for a source that sleeps. */
#define XPMU_WAIT_NS XPMU_NS_PER_S

/**
 * struct xpmu_counter_desc - one row of a provider's table; zero is a sensible default throughout
 * @name: lower-case letters, digits and underscores, starting with a letter.
 * @description: one line.
 * @unit: NULL for plain counts. Give a gauge a unit that keeps its level below 2^32.
 * @max: the largest raw value; 0 stands for 2^64 - 1. A gauge above it is a fault.
 * @max_rate: the most that it can count in a second. It sets how often the core polls, and more is
 *	a fault. Required with @max, except of gauges.
 * @kind: an &enum xpmu_kind.
 * @scope: an &enum xpmu_scope.
 * @scale: a value times ten to this power is in @unit.
 * @bank: 0 if it always counts, or else which bank of selectors it needs a slot in, from 1.
 * @unsupported: list it, but never read it.
 */
struct xpmu_counter_desc {
	const char *name;
	const char *description;
	const char *unit;
	__u64 max;
	__u64 max_rate;
	__u8 kind;
	__u8 scope;
	__s8 scale;
	__u8 bank;
	bool unsupported;
};

/**
 * struct xpmu_batch - the counters that one read is to fetch
 * @readings: each names a counter. Set its raw value, and its status unless that is exact.
 * @count: how many.
 * @now_ns: the time just before the call.
 * @reason: on failure, room for XPMU_TEXT_SIZE bytes of cause and remedy. NULL where the read may
 *	not sleep.
 */
struct xpmu_batch {
	struct xpmu_reading *readings;
	unsigned int count;
	__u64 now_ns;
	char *reason;
};

/**
 * struct xpmu_source_ops - a provider's operations; errors are negative errnos
 * @start: optional. The first reader has come; no hardware may be touched before. On failure,
 *	@reason has room for XPMU_TEXT_SIZE bytes of cause and remedy. May sleep.
 * @stop: optional. The last reader has left. May sleep.
 * @read: fetches raw values. If the source has no refresh_ns, it is called in any context, NMI
 *	included, and may take no lock. Otherwise it may sleep, and is given all wanted counters.
 * @select: for banks. Makes @slot of @bank count @counter, or nothing if that is negative. The raw
 *	value need not start at zero. May sleep.
 *
 * Reads never overlap each other. Nor do they overlap other calls, except that a read that may not
 * sleep can run during @select, for counters in other slots.
 */
struct xpmu_source_ops {
	int (*start)(void *priv, char *reason);
	void (*stop)(void *priv);
	int (*read)(void *priv, struct xpmu_batch *batch);
	int (*select)(void *priv, unsigned int bank, unsigned int slot, int counter);
};

/**
 * struct xpmu_source - a device, as its provider describes it; registering copies all but @ops
 * @id: what it is.
 * @ops: how to read it.
 * @counters: its table.
 * @nr_counters: the table's length.
 * @flags: XPMU_DEVICE_* bits.
 * @refresh_ns: how often to call a read that sleeps; 0 if it never does.
 * @slice_ns: how long a turn on a selector lasts; 0 stands for 10 ms.
 * @slots: how many counters each bank can count at once; @slots[0] is for bank 1.
 */
struct xpmu_source {
	struct xpmu_identity id;
	const struct xpmu_source_ops *ops;
	const struct xpmu_counter_desc *counters;
	unsigned int nr_counters;
	unsigned int flags;
	__u64 refresh_ns;
	__u64 slice_ns;
	__u8 slots[XPMU_MAX_BANKS];
};

/* Both return 0, or -EINVAL for what readers could not be given safely or correctly. */
int xpmu_identity_check(const struct xpmu_identity *id);
int xpmu_spec_from_desc(struct xpmu_counter_spec *spec, const struct xpmu_counter_desc *desc);

/* The description borrows the strings of @spec, and xpmu_spec_from_desc() checks them. */
struct xpmu_counter_desc xpmu_desc_from_spec(const struct xpmu_counter_spec *spec);

/* Whether @text ends within @size bytes and has no control characters. */
bool xpmu_text_is_plain(const char *text, size_t size);

#endif
