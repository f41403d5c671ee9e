/* SPDX-License-Identifier: GPL-2.0-only */
/* Limits on what one user's sessions may hold. */
#ifndef XPMU_ACCOUNT_H
#define XPMU_ACCOUNT_H

#include <linux/types.h>

struct xpmu_account;

enum xpmu_resource {
	XPMU_RESOURCE_SESSIONS,
	XPMU_RESOURCE_TASK_EVENTS,
	XPMU_RESOURCE_MAP_BYTES,
	XPMU_RESOURCE_RATE_HZ,
	XPMU_RESOURCE_VALUES_PER_S,
	XPMU_NR_RESOURCES
};

u64 xpmu_resource_limit(enum xpmu_resource resource);

/* Charges the caller for one session. Returns the account, or an ERR_PTR(). */
struct xpmu_account *xpmu_account_get(void);
void xpmu_account_put(struct xpmu_account *account);

/* Returns 0, or the error that &struct xpmu_open gives for that limit. May sleep. */
int xpmu_account_charge(struct xpmu_account *account, enum xpmu_resource resource, u64 amount);
void xpmu_account_refund(struct xpmu_account *account, enum xpmu_resource resource, u64 amount);

#endif
