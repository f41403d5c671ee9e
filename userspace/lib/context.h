/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The insides of a context, its devices and their counters. */
#ifndef XPMU_LIB_CONTEXT_H
#define XPMU_LIB_CONTEXT_H

#include "cpu/cpu.h"
#include "provider.h"

/**
 * struct xpmu_counter
 * @device: its device.
 * @in_module: its number in the module, or -1.
 * @in_source: its index in the table of @device's engine, or -1.
 * @unsupported: that table says so.
 * @spec: what it is.
 * @event: how perf_event_open() counts it, if it is a CPU counter.
 * @name: with the device's in front.
 */
struct xpmu_counter {
	struct xpmu_device *device;
	int in_module;
	int in_source;
	bool unsupported;
	struct xpmu_counter_spec spec;
	struct xpmu_perf_event event;
	char name[XPMU_DEVICE_NAME_SIZE + XPMU_NAME_SIZE];
};

/**
 * struct xpmu_device
 * @context: its context.
 * @info: as last described.
 * @in_module: the module serves it to this user, as number @info.device. If not, and there is no
 *	@engine either, it is the CPU or a device that the module refuses.
 * @is_vacant: the module had lost it, or refused this user, when the context was opened. A
 *	provider in process may then take its place.
 * @engine: runs it in process, or those of its counters that the module lacks; or NULL.
 * @counters: @info.nr_counters are listed. The rest are CPU events that were asked for by name.
 * @nr_counters: all of them.
 * @catalog: has other names for them. NULL until one is looked for.
 */
struct xpmu_device {
	struct xpmu_context *context;
	struct xpmu_device_info info;
	bool in_module;
	bool is_vacant;
	struct xpmu_engine *engine;
	struct xpmu_counter **counters;
	size_t nr_counters;
	struct xpmu_catalog *catalog;
};

/**
 * struct xpmu_context
 * @options: with strings of its own.
 * @module_fd: /dev/xpmu, or -1.
 * @module: what the module allows this user.
 * @refusal: why there is no @module_fd.
 * @sysfs_is_unread: the devices that the module refuses have yet to be listed.
 * @providers: the table in use.
 * @searched: a bit for each of @providers whose devices have been added.
 * @cpu: the CPU's device, which is also the last of @devices.
 * @devices: those of one GPU together.
 * @nr_devices: how many.
 * @notes: those of all providers.
 * @nr_notes: how many.
 */
struct xpmu_context {
	struct xpmu_context_options options;
	int module_fd;
	struct xpmu_info module;
	char refusal[XPMU_TEXT_SIZE];
	bool sysfs_is_unread;
	const struct xpmu_provider *const *providers;
	__u64 searched;
	struct xpmu_device *cpu;
	struct xpmu_device **devices;
	size_t nr_devices;
	struct xpmu_note *notes;
	size_t nr_notes;
};

/* Adds the devices of the providers whose device names could match @glob. */
int xpmu_context_search(struct xpmu_context *context, const char *glob);

/* These two look only at what has been added so far. */
struct xpmu_device *xpmu_context_find_device(const struct xpmu_context *context, const char *name);
struct xpmu_counter *xpmu_device_find_counter(const struct xpmu_device *device, const char *name);

/* These give NULL for lack of memory. */
struct xpmu_device *xpmu_context_add_device(struct xpmu_context *context,
					    const struct xpmu_device_info *info);
struct xpmu_counter *xpmu_device_add_spec(struct xpmu_device *device,
					  const struct xpmu_counter_spec *spec);

void xpmu_device_clear_counters(struct xpmu_device *device);

/* What safe mode says of a device that runs in process, with a @reason unless that is idle. */
enum xpmu_state xpmu_device_policy(const struct xpmu_device *device, enum xpmu_mode mode,
				   char *reason);

/* The status that the module gives one of its counters now. */
enum xpmu_status xpmu_counter_module_status(const struct xpmu_counter *counter);

/* Whether a counter that is in no group is left to the module. */
bool xpmu_counter_uses_module(const struct xpmu_counter *counter);

#endif
