// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sysfs.h>
#include <linux/user_namespace.h>

#include "access.h"

#define NO_GROUP ((gid_t)-1)

/* A group id of the initial user namespace. */
static gid_t group = NO_GROUP;

static bool is_in_group(const struct cred *cred)
{
	kgid_t gid = make_kgid(&init_user_ns, READ_ONCE(group));
	bool found = gid_eq(cred->fsgid, gid);

	for (int i = 0; i < cred->group_info->ngroups; i++)
		found |= gid_eq(cred->group_info->gid[i], gid);
	return found && gid_valid(gid);
}

bool xpmu_opener_may_count(const struct file *file)
{
	return is_in_group(file->f_cred) || file_ns_capable(file, &init_user_ns, CAP_PERFMON) ||
	       file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN);
}

bool xpmu_may_count(void)
{
	/* The group first, so that its members leave no denied capability in the audit log. */
	return is_in_group(current_cred()) || xpmu_may_count_cpu();
}
EXPORT_SYMBOL_GPL(xpmu_may_count);

bool xpmu_may_count_cpu(void)
{
	return perfmon_capable();
}

bool xpmu_may_administer(void)
{
	return capable(CAP_SYS_ADMIN);
}

bool xpmu_may_set_parameter(void)
{
	/* The files can be written while the module is coming too, so check for the loader. */
	return (THIS_MODULE->state == MODULE_STATE_COMING && capable(CAP_SYS_MODULE)) ||
	       xpmu_may_administer();
}

static int group_set(const char *text, const struct kernel_param *param)
{
	gid_t gid = NO_GROUP;
	int error = 0;

	if (!xpmu_may_set_parameter())
		return -EPERM;
	if (!sysfs_streq(text, "none"))
		error = kstrtouint(text, 10, &gid);
	if (!error)
		WRITE_ONCE(group, gid);
	return error;
}

static int group_get(char *buffer, const struct kernel_param *param)
{
	gid_t gid = READ_ONCE(group);

	return gid == NO_GROUP ? sysfs_emit(buffer, "none\n") : sysfs_emit(buffer, "%u\n", gid);
}

static const struct kernel_param_ops group_ops = { .set = group_set, .get = group_get };
module_param_cb(group, &group_ops, NULL, 0644);
MODULE_PARM_DESC(group, "Id of a group whose members may read GPU counters (default: none)");
