/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the descriptors that processes have on DRM nodes, without searching all of /proc each time.
 * It never calls into a GPU's driver. Any threads may use one search at once.
 */
#ifndef XPMU_LIB_PROVIDERS_FDINFO_HOLDERS_H
#define XPMU_LIB_PROVIDERS_FDINFO_HOLDERS_H

#include "gpus.h"

#define XPMU_FDINFO_REFRESH_NS (100 * XPMU_NS_PER_MS)

/* Every process is searched at least once in this many steps. */
#define XPMU_HOLDERS_SWEEP_STEPS 20

struct xpmu_holder {
	pid_t pid;
	int fd;
};

/**
 * struct xpmu_holder_view - what one user of a search knows of one GPU; zero it, then set @gpu
 * @gpu: an index of the search's GPUs.
 * @holders: ordered by pid.
 * @count: how many.
 * @is_partial: some processes cannot be seen or read.
 * @closes: changes when a descriptor of the GPU is closed for good, as far as that is seen.
 * @step: private.
 */
struct xpmu_holder_view {
	size_t gpu;
	struct xpmu_holder *holders;
	size_t count;
	bool is_partial;
	unsigned int closes;
	__u64 step;
};

struct xpmu_holders;

/* A search for the nodes of @gpus. It is counted, and costs nothing while it has no user. */
struct xpmu_holders *xpmu_holders_new(const struct xpmu_gpu *gpus, size_t count);
struct xpmu_holders *xpmu_holders_get(struct xpmu_holders *search);
void xpmu_holders_put(struct xpmu_holders *search);

/*
 * Brings @view up to date, and makes it a user. Users share their steps, so that the cost does not
 * grow with the number of GPUs. Returns 0 or a negative errno.
 */
int xpmu_holders_update(struct xpmu_holders *search, struct xpmu_holder_view *view);
void xpmu_holders_leave(struct xpmu_holders *search, struct xpmu_holder_view *view);

/* Whether the caller is denied the descriptors of @pid. */
bool xpmu_process_is_private(pid_t pid);

/* Whether there are processes that the caller cannot see or read. It may miss a few. */
bool xpmu_processes_are_hidden(void);

#endif
