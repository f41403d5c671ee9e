// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dlfcn.h>

#include "driver/model/env.h"
#include "nvml.h"
#include "userspace/lib/error.h"

static const struct {
	enum nvml_result result;
	int error;
	const char *remedy;
} failures[] = {
	{ NVML_GPU_IS_LOST, ENODEV, "look for Xid errors in dmesg" },
	{ NVML_GPU_NOT_FOUND, ENODEV, "look for Xid errors in dmesg" },
	{ NVML_DRIVER_NOT_LOADED, ENODEV, "run nvidia-modprobe, or give the container the GPU" },
	{ NVML_NOT_FOUND, ENODEV, "in a container, give it this GPU" },
	{ NVML_NO_PERMISSION, EACCES, "check the permissions of /dev/nvidia*" },
	{ NVML_OPERATING_SYSTEM, EACCES, "let this control group use /dev/nvidia*" },
	{ NVML_LIB_RM_VERSION_MISMATCH, EPROTO, "reboot, to load the driver that is installed" },
	{ NVML_RESET_REQUIRED, EIO, "run nvidia-smi --gpu-reset" },
};

int nvml_load(struct nvml *nvml, char *reason)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NODELETE);

	if (!library) {
		xpmu_set_reason(reason, "%s; install the NVIDIA driver's libnvidia-ml", dlerror());
		return -ENOENT;
	}
#define NVML_RESOLVE(member, symbol, parameters) nvml->member = dlsym(library, #symbol);
	NVML_FUNCTIONS(NVML_RESOLVE)
	nvml->error_string = dlsym(library, "nvmlErrorString");
	dlclose(library);
	return 0;
}

int nvml_explain(const struct nvml *nvml, enum nvml_result result, char *reason)
{
	const char *cause = nvml->error_string ? nvml->error_string(result) : "";

	for (size_t i = 0; i < XPMU_COUNT(failures); i++) {
		if (failures[i].result == result) {
			xpmu_set_reason(reason, "NVML: %s; %s", cause, failures[i].remedy);
			return -failures[i].error;
		}
	}
	xpmu_set_reason(reason, "NVML: %s (error %u); see whether nvidia-smi works", cause, result);
	return -EIO;
}
