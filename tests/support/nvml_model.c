// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fake_sysfs.h"
#include "nvml_model.h"

#define DRIVER_DIR MODEL_DRIVERS_DIR "/nvidia"

static struct model *model;

static const char *dir_of(int index)
{
	static char dir[PATH_MAX];

	snprintf(dir, sizeof(dir), DRIVER_DIR "/%s", model->gpus[index].address);
	return dir;
}

static void add_gpu(int index)
{
	static const int buses[MODEL_GPUS] = { 0x18, 0x2a, 0x3a, 0x5d, 0x9a, 0xab, 0xba, 0xdb };
	struct model_gpu *gpu = &model->gpus[index];

	snprintf(gpu->address, sizeof(gpu->address), "0000:%02x:00.0", buses[index]);
	gpu->has_gpm = true;
	fake_link(dir_of(index), "driver", DRIVER_DIR);
	fake_printf(dir_of(index), "vendor", "0x10de\n");
	fake_printf(dir_of(index), "device", "0x2330\n");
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
	int fd, error = fake_folder_try(MODEL_DRIVERS_DIR);

	if (error)
		test_skip("cannot mount over " MODEL_DRIVERS_DIR ": %s", strerror(error));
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
	fake_printf(dir_of(index), "power/runtime_status", "%s\n", asleep ? "suspended" : "active");
	model->gpus[index].asleep = asleep;
}
