// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nvml_model.h"
#include "sim.h"

#define DRIVER_DIR MODEL_DRIVERS_DIR "/nvidia"

static struct model *model;

static void enter_namespace(void)
{
	char uid_map[32], gid_map[32];

	snprintf(uid_map, sizeof(uid_map), "0 %u 1", geteuid());
	snprintf(gid_map, sizeof(gid_map), "0 %u 1", getegid());
	if (unshare(CLONE_NEWNS)) {
		if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
			test_skip("no mount namespace: %s", strerror(errno));
		write_text("/proc/self/setgroups", "deny");
		write_text("/proc/self/uid_map", uid_map);
		write_text("/proc/self/gid_map", gid_map);
	}
	if (mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("none", MODEL_DRIVERS_DIR, "tmpfs", 0, NULL))
		test_skip("cannot mount over " MODEL_DRIVERS_DIR ": %s", strerror(errno));
}

static const char *path_of(int index, const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), DRIVER_DIR "/%s/%s", model->gpus[index].address, name);
	return path;
}

/* A reader sees the old text or the new, as in sysfs. */
static void set_file(int index, const char *name, const char *text)
{
	FILE *file = fopen(DRIVER_DIR "/draft", "we");

	ck_assert(file && fprintf(file, "%s\n", text) > 0 && !fclose(file));
	ck_assert_int_eq(rename(DRIVER_DIR "/draft", path_of(index, name)), 0);
}

static void add_gpu(int index)
{
	static const int buses[MODEL_GPUS] = { 0x18, 0x2a, 0x3a, 0x5d, 0x9a, 0xab, 0xba, 0xdb };
	struct model_gpu *gpu = &model->gpus[index];

	snprintf(gpu->address, sizeof(gpu->address), "0000:%02x:00.0", buses[index]);
	gpu->has_gpm = true;
	ck_assert_int_eq(mkdir(path_of(index, ""), 0755), 0);
	ck_assert_int_eq(mkdir(path_of(index, "power"), 0755), 0);
	ck_assert_int_eq(symlink(DRIVER_DIR, path_of(index, "driver")), 0);
	set_file(index, "vendor", "0x10de");
	set_file(index, "device", "0x2330");
}

/* Whoever then asks for the library's name gets this one. */
static void load_library(const char *driver)
{
	const char *dir = getenv("NVML_MODELS");
	char program[PATH_MAX], path[2 * PATH_MAX];

	ck_assert_ptr_nonnull(realpath("/proc/self/exe", program));
	snprintf(path, sizeof(path), "%s/../bin/%s-model.so", dirname(program), driver);
	if (dir)
		snprintf(path, sizeof(path), "%s/%s-model.so", dir, driver);
	ck_assert_msg(dlopen(path, RTLD_NOW), "%s", dlerror());
	ck_assert_int_eq(symlink(path, MODEL_DRIVERS_DIR "/libnvidia-ml.so.1"), 0);
	setenv("LD_LIBRARY_PATH", MODEL_DRIVERS_DIR, 1);
}

struct model *nvml_model_start(const char *driver, int count)
{
	int fd;

	enter_namespace();
	fd = open(MODEL_STATE_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	ck_assert_int_eq(ftruncate(fd, sizeof(*model)), 0);
	model = mmap(NULL, sizeof(*model), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ck_assert_ptr_ne(model, MAP_FAILED);
	close(fd);
	ck_assert_int_eq(mkdir(DRIVER_DIR, 0755), 0);
	for (int i = 0; i < count; i++)
		add_gpu(i);
	if (driver)
		load_library(driver);
	return model;
}

void nvml_model_set_asleep(int index, bool asleep)
{
	if (!asleep)
		model->gpus[index].asleep = false;
	set_file(index, "power/runtime_status", asleep ? "suspended" : "active");
	model->gpus[index].asleep = asleep;
}
