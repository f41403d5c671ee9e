// SPDX-License-Identifier: LGPL-2.1-or-later
/* Connections to GPUs. Each holds one of NVML's references, so that none is held while idle. */
#include <stdlib.h>

#include "nvidia.h"

static bool any_gpu_is_asleep(void)
{
	char dir[PATH_MAX], (*addresses)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(NVIDIA_DRIVER_DIR, NVIDIA_ADDRESS_PATTERN, &addresses);
	bool asleep = false;

	for (int i = 0; i < count && !asleep; i++) {
		snprintf(dir, sizeof(dir), NVIDIA_DRIVER_DIR "/%s", addresses[i]);
		asleep = xpmu_gpu_is_asleep(dir);
	}
	free(addresses);
	return asleep;
}

int nvidia_connect(struct nvidia_link *link, const char *address, char *reason)
{
	struct nvml_gpm_support support = { .version = NVML_GPM_VERSION };
	const struct nvml *nvml = &link->nvml;
	int error = nvml_load(&link->nvml, reason);
	enum nvml_result result;

	if (error)
		return error;
	/* Only the flag rules out that NVML attaches every GPU as it starts. */
	result = any_gpu_is_asleep() ? NVML_CALL(nvml, init_with_flags, NVML_INIT_NO_ATTACH) :
				       NVML_CALL(nvml, init);
	if (result)
		return nvml_explain(nvml, result, reason);
	result = NVML_CALL(nvml, by_address, address, &link->device);
	if (result) {
		NVML_CALL(nvml, shutdown);
		return nvml_explain(nvml, result, reason);
	}
	link->gpu = link->device;
	link->has_gpm = !NVML_CALL(nvml, gpm_support, link->gpu, &support) && support.is_supported;
	return 0;
}

void nvidia_disconnect(struct nvidia_link *link)
{
	if (link->request && link->request->older)
		NVML_CALL(&link->nvml, gpm_free, link->request->older);
	if (link->request && link->request->newer)
		NVML_CALL(&link->nvml, gpm_free, link->request->newer);
	free(link->request);
	if (link->gpu)
		NVML_CALL(&link->nvml, shutdown);
	memset(link, 0, sizeof(*link));
}

unsigned int nvidia_mig_places(const struct nvidia_link *link)
{
	unsigned int count;

	return NVML_CALL(&link->nvml, nr_migs, link->gpu, &count) ? 0 : count;
}

bool nvidia_enter_mig(struct nvidia_link *link, unsigned int place)
{
	return !NVML_CALL(&link->nvml, mig, link->gpu, place, &link->device) &&
	       !NVML_CALL(&link->nvml, gpu_instance, link->device, &link->gpu_instance);
}

enum nvml_result nvidia_uuid(const struct nvidia_link *link, char uuid[XPMU_NAME_SIZE])
{
	char whole[NVML_UUID_SIZE] = "";
	enum nvml_result result = NVML_CALL(&link->nvml, uuid, link->device, whole, sizeof(whole));

	snprintf(uuid, XPMU_NAME_SIZE, "%.*s", result ? 0 : XPMU_NAME_SIZE - 1, whole);
	return result;
}
