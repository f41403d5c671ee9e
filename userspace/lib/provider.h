/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * User providers: code that reaches a GPU's counters through its driver's user-space interface.
 * libxpmu runs them in process, and `xpmu daemon` feeds the same devices to the module.
 *
 * A provider is a discover function and a line in providers/table.c. It uses the real paths under
 * /sys, /proc and /dev, never prints or exits, and opens everything close-on-exec.
 */
#ifndef XPMU_LIB_PROVIDER_H
#define XPMU_LIB_PROVIDER_H

#include <xpmu.h>

#include "driver/model/source.h"

/* `xpmu stat` shows this many of a device's first counters by default: put the main ones first. */
#define XPMU_MAIN_COUNTERS 6

/* A provider that takes longer than this over discovery is left behind, with a note. */
#define XPMU_DISCOVERY_NS (15 * XPMU_NS_PER_S)

/**
 * struct xpmu_target - whose work task counters count
 * @pid: a process, or with XPMU_SESSION_THREAD a thread; 0 only with XPMU_SESSION_ALL_TASKS.
 * @flags: the session's XPMU_SESSION_* bits.
 */
struct xpmu_target {
	pid_t pid;
	unsigned int flags;
};

/**
 * struct xpmu_user_device - a device that a user provider has found
 * @source: its description. It has a refresh_ns and no banks, and its table lives until @release.
 *	Its operations run on one thread, and may sleep. A read is given the counters that are wanted
 *	at the time, in table order. An error of ENODEV makes the device gone at once; any other
 *	quarantines it if it comes %XPMU_MAX_FAILURES times in a row from read, or until the next
 *	reader if it comes from start.
 * @priv: for the operations, when they count device-scope counters.
 * @release: optional. Frees @priv. It is never called while an operation is, even a hung one.
 * @open_task: needed for task-scope counters, which stay in process even where a daemon supplies
 *	the rest. It makes a priv for one session's target. The same operations are then called with
 *	that priv, for task-scope counters only, on a thread of their own. On failure, @reason has
 *	room for XPMU_TEXT_SIZE bytes.
 * @close_task: frees what @open_task made.
 * @edition: optional. Where a later search gives another, the daemon replaces the device.
 * @own_rights_note: optional. The number, from 1, of a note that holds only while this process reads
 *	the device itself.
 */
struct xpmu_user_device {
	struct xpmu_source source;
	void *priv;
	void (*release)(void *priv);
	int (*open_task)(void *priv, const struct xpmu_target *target, void **task_priv,
			 char *reason);
	void (*close_task)(void *task_priv);
	unsigned int edition;
	size_t own_rights_note;
};

struct xpmu_provider;

/**
 * struct xpmu_discovery - one provider's search for devices, and what it found
 * @provider: who searches.
 * @catalog: the user's --catalog NAME|DIR, or NULL.
 * @gpu_model: the user's --gpu MODEL, or NULL.
 * @devices: in the order in which they were added, which is the order of their names.
 * @nr_devices: how many.
 * @notes: for `xpmu doctor`.
 * @nr_notes: how many.
 */
struct xpmu_discovery {
	const struct xpmu_provider *provider;
	char *catalog;
	char *gpu_model;
	struct xpmu_user_device *devices;
	size_t nr_devices;
	struct xpmu_note *notes;
	size_t nr_notes;
};

/**
 * struct xpmu_provider - a row of the table of providers
 * @name: its devices are called NAME_0, NAME_1 and so on.
 * @discover: adds every device, in a stable order. It touches no hardware beyond identifying it,
 *	because safe mode has not been asked yet. It runs on a thread of its own, beside those of the
 *	other providers.
 * @in_process_only: the daemon never feeds it to the module.
 */
struct xpmu_provider {
	const char *name;
	void (*discover)(struct xpmu_discovery *discovery);
	bool in_process_only;
};

/* Ends in NULL. */
extern const struct xpmu_provider *const xpmu_providers[];

/*
 * Copies @device, fills in its id.provider, and takes over its priv. If it is not valid, this
 * releases it, leaves a note and returns a negative errno.
 */
int xpmu_discovery_add(struct xpmu_discovery *discovery, const struct xpmu_user_device *device);

/* Tells of a GPU that cannot be served. @gpu and @remedy may be NULL; the cause is a format. */
void xpmu_discovery_note(struct xpmu_discovery *discovery, const char *gpu, const char *remedy,
			 const char *cause, ...) __attribute__((format(printf, 4, 5)));

/*
 * Runs the discovery of @count providers side by side, and gives each one's result in @found.
 * @options may be NULL. Fails only for lack of memory or threads, and then gives no result.
 */
int xpmu_discover(const struct xpmu_provider *const *providers, size_t count,
		  const struct xpmu_context_options *options, struct xpmu_discovery **found);

/* Releases the devices too. To keep one, copy it and clear the original's release. */
void xpmu_discovery_free(struct xpmu_discovery *discovery);

/* For tests: makes a new context use this table, which ends in NULL, instead of xpmu_providers. */
void xpmu_context_set_providers(struct xpmu_context *context,
				const struct xpmu_provider *const *providers);

#endif
