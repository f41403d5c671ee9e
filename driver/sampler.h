/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples a session on a timer, into memory that its owner maps. */
#ifndef XPMU_SAMPLER_H
#define XPMU_SAMPLER_H

#include <linux/poll.h>

#include "session.h"

#define XPMU_MIN_PERIOD_NS (20 * NSEC_PER_USEC)
#define XPMU_MAX_PERIOD_NS (3600ULL * NSEC_PER_SEC)

struct xpmu_sampler;

/* Checks the timing in @args, and completes its layout. Returns the sampler, or an ERR_PTR(). */
struct xpmu_sampler *xpmu_sampler_create(struct xpmu_open *args, struct xpmu_account *account);
void xpmu_sampler_start(struct xpmu_sampler *sampler, struct xpmu_session *session);
void xpmu_sampler_destroy(struct xpmu_sampler *sampler);

int xpmu_sampler_mmap(struct xpmu_sampler *sampler, struct vm_area_struct *vma);
__poll_t xpmu_sampler_poll(struct xpmu_sampler *sampler, struct file *file, poll_table *table);
int xpmu_sampler_consume(struct xpmu_sampler *sampler, u32 tail);

#endif
