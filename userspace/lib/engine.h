/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Runs a user provider's device in process, as the module's core would.
 *
 * An engine has a thread while it has readers, and only that thread calls the provider. It holds
 * no lock meanwhile, so a hung provider keeps nobody else waiting for longer than XPMU_WAIT_NS.
 */
#ifndef XPMU_LIB_ENGINE_H
#define XPMU_LIB_ENGINE_H

#include "driver/model/total.h"
#include "provider.h"

struct xpmu_engine;

/* One reader's hold on one counter, whose value goes to @slot of a sample. */
struct xpmu_tap {
	unsigned int counter;
	unsigned int slot;
	bool integral;
	struct xpmu_mark mark;
};

/* Takes over @device, unless it gives NULL for lack of memory. */
struct xpmu_engine *xpmu_engine_new(const struct xpmu_user_device *device);

/* An engine for the task-scope counters of @parent's device. */
struct xpmu_engine *xpmu_engine_for_task(struct xpmu_engine *parent,
					 const struct xpmu_target *target);

struct xpmu_engine *xpmu_engine_get(struct xpmu_engine *engine);

/* The last reference releases the device. */
void xpmu_engine_put(struct xpmu_engine *engine);

/* Idle, active, quarantined or gone. @reason is empty unless something has failed. */
enum xpmu_state xpmu_engine_state(struct xpmu_engine *engine, char *reason);

int xpmu_engine_attach(struct xpmu_engine *engine, const struct xpmu_tap *taps, size_t count);
void xpmu_engine_detach(struct xpmu_engine *engine, const struct xpmu_tap *taps, size_t count);

/* Asks for a reading from @asked_ns or later. Waiting for it ends XPMU_WAIT_NS after that. */
void xpmu_engine_ask(struct xpmu_engine *engine, __u64 asked_ns);
void xpmu_engine_await(struct xpmu_engine *engine, __u64 asked_ns);

/* Makes the taps count from now. */
void xpmu_engine_mark(struct xpmu_engine *engine, struct xpmu_tap *taps, size_t count);

/* Fills in the taps' slots. A reading from before @asked_ns is stale. @details may be NULL. */
void xpmu_engine_view(struct xpmu_engine *engine, const struct xpmu_tap *taps, size_t count,
		      __u64 asked_ns, __u64 *values, __u8 *statuses, struct xpmu_detail *details);

#endif
