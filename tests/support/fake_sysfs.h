/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A machine with only the GPUs that a test gives it, in a mount namespace. Errors fail the test. */
#ifndef XPMU_TESTS_FAKE_SYSFS_H
#define XPMU_TESTS_FAKE_SYSFS_H

#include "reader.h"
#include "userspace/lib/providers/gpus.h"

/* Gives this process, which has one thread, an empty @dir of its own. Returns 0 or an errno. */
int fake_folder_try(const char *dir);

/* The same for /sys and /dev. */
int fake_machine_try(void);

/* The same, but skips the test where namespaces are forbidden. */
void fake_machine_enter(void);

/* @node is a character device that nothing else has open: a terminal. */
struct fake_card {
	char dir[128];
	char node[32];
};

/* @model is VENDOR:DEVICE for a PCI device, and else a device tree's compatible string. */
struct fake_card fake_card_add(const char *name, const char *driver, const char *model);

/* A device outside DRM. */
struct fake_card fake_device_add(const char *name, const char *driver, const char *model);
void fake_card_set_status(const struct fake_card *card, const char *runtime_status);

/* These take a folder and a path below it, and make the folders on the way. */
void fake_write(const char *dir, const char *name, const void *data, size_t size);
void fake_printf(const char *dir, const char *name, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void fake_link(const char *dir, const char *name, const char *target);
void fake_remove(const char *dir, const char *name);

/* Makes a file that opens and fails to be read, in a program linked with --wrap=read. */
#define FAKE_ERROR_MARK "fails with "
#define fake_fail(dir, name, error) fake_printf(dir, name, FAKE_ERROR_MARK "%d", error)

/* Tells whether @path was opened since the last time of asking. */
int fake_watch(const char *path);
bool fake_was_opened(int watch);

/* A context that runs only @provider, in process. */
struct xpmu_context *fake_machine_context(const struct xpmu_provider *provider);

/* The names of a device's counters that are not unsupported, between spaces. */
const char *fake_counter_names(struct xpmu_context *context, size_t device);

#define assert_level(actual, expected)                                        \
	do {                                                                  \
		ck_assert_str_eq(xpmu_status_name((actual).status), "exact"); \
		ck_assert_double_eq_tol((actual).value, expected, 1e-6);      \
	} while (0)

#define assert_status(actual, expected)                     \
	ck_assert_str_eq(xpmu_status_name((actual).status), \
			 xpmu_status_name(XPMU_STATUS_##expected))

/* A gauge then gives its last level, not its mean. */
#define LEVELS .flags = XPMU_SESSION_VALUES_ONLY

#endif
