// SPDX-License-Identifier: GPL-2.0-or-later
/* One permission rule on every route. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/perf.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

#define SIM0 "/sys/class/xpmu/sim_0/"
#define PARAMETERS "/sys/module/xpmu/parameters/"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define NOBODY 65534
#define GROUP 4242

static struct xpmu_request request;
static char paranoid[16];

static void save_paranoid(void)
{
	snprintf(paranoid, sizeof(paranoid), "%s", read_line(PARANOID));
}

static void restore_paranoid(void)
{
	write_text(PARANOID, paranoid);
}

static void make_device(void)
{
	sim_set("gpu/n", "step=1");
	sim_set("gpu", "live=1");
	request = raw_request("sim_0", "n");
	write_text(PARAMETERS "group", "4242");
	/* So that a refusal is the module's, and not perf's own. */
	write_text(PARANOID, "-1");
}

static void become(uid_t user, gid_t group, uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = capabilities, .permitted = capabilities },
		{ .effective = capabilities >> 32, .permitted = capabilities >> 32 },
	};

	ck_assert_int_eq(prctl(PR_SET_KEEPCAPS, 1) || setgroups(1, &group) || setgid(NOBODY) ||
				 setuid(user) || syscall(SYS_capset, &header, data) ||
				 prctl(PR_SET_DUMPABLE, 1),
			 0);
}

static int try_perf(pid_t pid, int cpu)
{
	struct perf_event_attr attr = perf_attr("sim_0", "n");
	int event;

	attr.exclude_kernel = 1;
	event = perf_try_open(attr, pid, cpu, -1);
	return event < 0 ? event : 0;
}

/* Through a descriptor that root opened. */
static int try_session(unsigned int flags)
{
	struct raw_session session;

	return raw_try_open(&session, &request, 1, (struct xpmu_open){ .flags = flags });
}

static int try_file(const char *path, size_t bytes)
{
	int fd = open(path, O_RDONLY);
	char text[64];

	return fd < 0 || (bytes && read(fd, text, bytes) < 0) ? -errno : 0;
}

static void assert_routes(int expected)
{
	ck_assert_int_eq(try_perf(0, -1), expected);
	ck_assert_int_eq(try_perf(-1, 0), expected);
	ck_assert_int_eq(try_file("/dev/xpmu", 0), expected);
	ck_assert_int_eq(try_session(0), expected);
	ck_assert_int_eq(try_file(SIM0 "counters/n/value", 64), expected);
	ck_assert(!expected == (sim_get("gpu/calls") > 0));
}

static const struct {
	uid_t user;
	gid_t group;
	uint64_t capabilities;
	int result;
} callers[] = {
	{ NOBODY, NOBODY, 0, -EACCES },
	{ NOBODY, GROUP + 1, 1ULL << CAP_SYS_PTRACE, -EACCES },
	{ 0, 0, 1ULL << CAP_DAC_OVERRIDE, -EACCES },
	{ NOBODY, NOBODY, 1ULL << CAP_PERFMON, 0 },
	{ NOBODY, NOBODY, 1ULL << CAP_SYS_ADMIN, 0 },
	{ NOBODY, GROUP, 0, 0 },
};

START_TEST(a_capability_or_the_group_is_needed)
{
	become(callers[_i].user, callers[_i].group, callers[_i].capabilities);
	assert_routes(callers[_i].result);
}
END_TEST

START_TEST(a_user_namespace_grants_nothing)
{
	become(NOBODY, NOBODY, 0);
	ck_assert_int_eq(unshare(CLONE_NEWUSER), 0);
	write_text("/proc/self/setgroups", "deny");
	write_text("/proc/self/uid_map", "0 65534 1");
	write_text("/proc/self/gid_map", "4242 65534 1");
	ck_assert(getuid() == 0 && getgid() == GROUP);
	assert_routes(-EACCES);
}
END_TEST

/* As when a user gives the open file to a setuid program. */
START_TEST(sysfs_goes_by_who_opened_the_file)
{
	char text[64];
	int fd;

	ck_assert_int_eq(seteuid(NOBODY), 0);
	fd = open(SIM0 "counters/n/value", O_RDONLY);
	ck_assert_int_eq(seteuid(0), 0);
	ck_assert_int_eq(read(fd, text, sizeof(text)), -1);
	ck_assert_int_eq(errno, EACCES);
	ck_assert_int_eq(try_file(SIM0 "counters/n/value", sizeof(text)), 0);
	ck_assert_int_eq(try_file(SIM0 "counters/n/value", 1), -EMSGSIZE);
}
END_TEST

START_TEST(the_group_can_be_withdrawn)
{
	write_text(PARAMETERS "group", "none");
	become(NOBODY, GROUP, 0);
	assert_routes(-EACCES);
}
END_TEST

START_TEST(the_group_still_obeys_perf_event_paranoid)
{
	write_text(PARANOID, "2");
	become(NOBODY, GROUP, 0);
	ck_assert_int_eq(try_perf(0, -1), 0);
	ck_assert_int_eq(try_perf(-1, 0), -EACCES);
	ck_assert_int_eq(try_session(0), 0);
}
END_TEST

START_TEST(changes_need_cap_sys_admin)
{
	become(0, GROUP, 1ULL << CAP_PERFMON | 1ULL << CAP_SYS_MODULE);
	ck_assert_int_eq(try_write_text(SIM0 "mode", "force"), -EPERM);
	ck_assert_int_eq(try_write_text(SIM0 "counters/n/enable", "0"), -EPERM);
	ck_assert_int_eq(try_write_text(PARAMETERS "mode", "force"), -EPERM);
	ck_assert_int_eq(try_write_text(PARAMETERS "allow", "sim"), -EPERM);
	ck_assert_int_eq(try_write_text(PARAMETERS "group", "0"), -EPERM);
	ck_assert_int_eq(try_session(XPMU_OPEN_FORCE), -EACCES);
	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_SUPPLY, &(struct xpmu_supply){}),
			 -EACCES);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("access");
	TCase *tcase = sim_tcase("access");

	tcase_add_unchecked_fixture(tcase, save_paranoid, restore_paranoid);
	tcase_add_checked_fixture(tcase, make_device, NULL);
	tcase_add_loop_test(tcase, a_capability_or_the_group_is_needed, 0, XPMU_COUNT(callers));
	tcase_add_test(tcase, a_user_namespace_grants_nothing);
	tcase_add_test(tcase, sysfs_goes_by_who_opened_the_file);
	tcase_add_test(tcase, the_group_can_be_withdrawn);
	tcase_add_test(tcase, the_group_still_obeys_perf_event_paranoid);
	tcase_add_test(tcase, changes_need_cap_sys_admin);
	suite_add_tcase(suite, tcase);
	return suite;
}
