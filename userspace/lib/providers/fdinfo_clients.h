/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Follows the clients of one GPU, for the fdinfo provider and for anything that lists processes:
 *
 *	count = xpmu_gpu_list(&gpus);
 *	search = xpmu_holders_new(gpus, count);
 *	xpmu_clients_init(&clients[i], search, &gpus[i], i, NULL);	for each GPU
 *	xpmu_clients_update(&clients[i]);				at each refresh
 *
 * Calls on one &struct xpmu_clients must not overlap.
 */
#ifndef XPMU_LIB_PROVIDERS_FDINFO_CLIENTS_H
#define XPMU_LIB_PROVIDERS_FDINFO_CLIENTS_H

#include "fdinfo_holders.h"
#include "fdinfo_text.h"

#define XPMU_COMMAND_SIZE 16

/**
 * struct xpmu_gpu_use - of one client, or of them all; by the index of the engine or region
 * @busy_ns: since the first update. It never falls. For a group of engines it is their mean, so
 *	that it keeps pace with the clock when all are busy.
 * @bytes: memory in use now.
 */
struct xpmu_gpu_use {
	__u64 busy_ns[XPMU_FDINFO_MAX_NAMES];
	__u64 bytes[XPMU_FDINFO_MAX_NAMES];
};

/**
 * struct xpmu_engine_mark - how far a client's counter of one engine has been taken into account
 * @counted: its highest value so far.
 * @total_cycles: the GPU's own clock at the last reading.
 * @time_ns: of that reading, or 0 if there was none.
 * @is_settled: @counted is from after the first update.
 */
struct xpmu_engine_mark {
	__u64 counted;
	__u64 total_cycles;
	__u64 time_ns;
	bool is_settled;
};

/**
 * struct xpmu_client - one open of a DRM node, however many descriptors there are for it
 * @id: the driver's number for it.
 * @pid: the highest process that holds it. Older ones, such as logind, tend to hold it for another.
 * @command: that process's name. It may hold any bytes.
 * @absences: 0 if it is open. It is kept a while after, in case it turns up in another process.
 * @use: of the GPU.
 * @marks: private.
 * @copy: private. Our own descriptor for it, or -1.
 */
struct xpmu_client {
	__u64 id;
	pid_t pid;
	char command[XPMU_COMMAND_SIZE];
	unsigned int absences;
	struct xpmu_gpu_use use;
	struct xpmu_engine_mark marks[XPMU_FDINFO_MAX_NAMES];
	int copy;
};

/**
 * struct xpmu_clients - the results of the last update
 * @gpu: whose clients they are.
 * @engines: the names that the indices stand for. Some may be entered before the first update.
 * @regions: likewise.
 * @clients: ordered by id.
 * @count: how many.
 * @use: of them all, with the busy time of those that have left.
 * @has_evidence: a descriptor has been read, so the next three say what the driver gives.
 * @has_stats: it gives any statistics.
 * @shown_engines: a bit for each engine that it gives a busy time for.
 * @shown_regions: a bit for each region.
 * @is_asleep: nothing was read, because that could have woken the GPU.
 * @is_partial: there may be clients that cannot be read.
 * @lost_work: some work since the update before is missing, such as a client's last.
 */
struct xpmu_clients {
	struct xpmu_gpu gpu;
	struct xpmu_fdinfo_names engines;
	struct xpmu_fdinfo_names regions;
	struct xpmu_client **clients;
	size_t count;
	struct xpmu_gpu_use use;
	bool has_evidence;
	bool has_stats;
	__u32 shown_engines;
	__u32 shown_regions;
	bool is_asleep;
	bool is_partial;
	bool lost_work;
	/* private: */
	struct xpmu_holders *search;
	struct xpmu_holder_view view;
	struct xpmu_target target;
	__u64 start_ns;
};

/**
 * struct xpmu_fdinfo_driver - what is known of a driver without opening its node
 * @name: as in &struct xpmu_identity.
 * @engines: separated by spaces.
 * @regions: likewise.
 * @reads_asleep: reading its fdinfo does not wake the GPU.
 * @omits_idle: it leaves out the engines that a client has not used.
 * @profiling_bit: if not 0, it gives busy times only while this is set in its file "profiling".
 */
struct xpmu_fdinfo_driver {
	const char *name;
	const char *engines;
	const char *regions;
	bool reads_asleep;
	bool omits_idle;
	unsigned int profiling_bit;
};

/* For any other driver, all of the result is zero. */
const struct xpmu_fdinfo_driver *xpmu_fdinfo_driver(const struct xpmu_gpu *gpu);

/*
 * @gpu is number @index of those that @search was made for. With a @target, only the clients of
 * that process count and, given XPMU_SESSION_INHERIT, those of its descendants.
 */
void xpmu_clients_init(struct xpmu_clients *clients, struct xpmu_holders *search,
		       const struct xpmu_gpu *gpu, size_t index, const struct xpmu_target *target);

/* Returns 0 or a negative errno. */
int xpmu_clients_update(struct xpmu_clients *clients);

/* Frees all that updates took. The next update is a first one again. */
void xpmu_clients_reset(struct xpmu_clients *clients);

#endif
