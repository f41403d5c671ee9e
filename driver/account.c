// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cred.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "account.h"

struct xpmu_account {
	struct list_head node;
	kuid_t uid;
	u64 used[XPMU_NR_RESOURCES];
};

static const struct {
	u64 limit;
	int error;
} resources[XPMU_NR_RESOURCES] = {
	[XPMU_RESOURCE_SESSIONS] = { 256, -EMFILE },
	[XPMU_RESOURCE_TASK_EVENTS] = { 32768, -EMFILE },
	[XPMU_RESOURCE_MAP_BYTES] = { SZ_128M, -EDQUOT },
	[XPMU_RESOURCE_RATE_HZ] = { 100000, -EDQUOT },
	[XPMU_RESOURCE_VALUES_PER_S] = { 8000000, -EDQUOT },
};

/* Covers the list and every account on it. */
static DEFINE_MUTEX(accounts_lock);
static LIST_HEAD(accounts);

u64 xpmu_resource_limit(enum xpmu_resource resource)
{
	return resources[resource].limit;
}

static int charge(struct xpmu_account *account, enum xpmu_resource resource, u64 amount)
{
	lockdep_assert_held(&accounts_lock);
	if (amount > resources[resource].limit - account->used[resource])
		return resources[resource].error;
	account->used[resource] += amount;
	return 0;
}

static struct xpmu_account *find_or_create(kuid_t uid)
{
	struct xpmu_account *account;

	list_for_each_entry(account, &accounts, node) {
		if (uid_eq(account->uid, uid))
			return account;
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		account->uid = uid;
		list_add(&account->node, &accounts);
	}
	return account;
}

struct xpmu_account *xpmu_account_get(void)
{
	struct xpmu_account *account;
	int error;

	mutex_lock(&accounts_lock);
	account = find_or_create(current_uid());
	error = account ? charge(account, XPMU_RESOURCE_SESSIONS, 1) : -ENOMEM;
	mutex_unlock(&accounts_lock);
	return error ? ERR_PTR(error) : account;
}

void xpmu_account_put(struct xpmu_account *account)
{
	mutex_lock(&accounts_lock);
	if (!--account->used[XPMU_RESOURCE_SESSIONS]) {
		list_del(&account->node);
		kfree(account);
	}
	mutex_unlock(&accounts_lock);
}

int xpmu_account_charge(struct xpmu_account *account, enum xpmu_resource resource, u64 amount)
{
	int error;

	mutex_lock(&accounts_lock);
	error = charge(account, resource, amount);
	mutex_unlock(&accounts_lock);
	return error;
}

void xpmu_account_refund(struct xpmu_account *account, enum xpmu_resource resource, u64 amount)
{
	mutex_lock(&accounts_lock);
	account->used[resource] -= amount;
	mutex_unlock(&accounts_lock);
}
