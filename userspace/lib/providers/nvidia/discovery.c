// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the GPUs of NVIDIA's driver in sysfs, and asks NVML only who they are. */
#include <stdlib.h>

#include "nvidia.h"
#include "userspace/lib/error.h"
#include "userspace/lib/module.h"
#include "userspace/lib/thread.h"

/* Early enough for the other GPUs to be reported. */
#define PROBE_NS (XPMU_DISCOVERY_NS * 2 / 3)
/* Today's GPUs have up to 7. */
#define MAX_MIGS 64

/**
 * struct probe - the identification of one GPU, on a thread of its own in case it hangs
 * @gpu: what sysfs says, and then the UUID.
 * @thread: asks NVML.
 * @one_is_done: atomic. Whichever of the thread and its caller is done last has the result.
 * @may_have_gpm: false only if it is known not to.
 * @reason: why it cannot be served, if it cannot.
 * @nr_migs: how many MIG devices it has.
 * @migs: their UUIDs.
 */
struct probe {
	struct xpmu_gpu gpu;
	pthread_t thread;
	bool one_is_done;
	bool may_have_gpm;
	char reason[XPMU_TEXT_SIZE];
	unsigned int nr_migs;
	char migs[MAX_MIGS][XPMU_NAME_SIZE];
};

static void identify(struct probe *probe)
{
	struct nvidia_link link = {};
	unsigned int nr_places;

	probe->may_have_gpm = true;
	if (xpmu_gpu_is_asleep(probe->gpu.dir) ||
	    nvidia_connect(&link, probe->gpu.id.gpu, probe->reason))
		return;
	probe->may_have_gpm = link.has_gpm;
	nvidia_uuid(&link, probe->gpu.id.instance);
	nr_places = nvidia_mig_places(&link);
	for (unsigned int place = 0; place < nr_places && probe->nr_migs < MAX_MIGS; place++) {
		if (nvidia_enter_mig(&link, place) &&
		    !nvidia_uuid(&link, probe->migs[probe->nr_migs]))
			probe->nr_migs++;
	}
	nvidia_disconnect(&link);
}

static void *run_probe(void *argument)
{
	struct probe *probe = argument;

	identify(probe);
	if (__atomic_exchange_n(&probe->one_is_done, true, __ATOMIC_ACQ_REL))
		free(probe);
	return NULL;
}

static struct probe *start_probe(struct xpmu_discovery *discovery, const char *address)
{
	struct probe *probe = calloc(1, sizeof(*probe));
	char dir[PATH_MAX];
	int error;

	snprintf(dir, sizeof(dir), NVIDIA_DRIVER_DIR "/%s", address);
	error = probe ? xpmu_gpu_identify(&probe->gpu, dir) : -ENOMEM;
	if (!error) {
		struct xpmu_identity *id = &probe->gpu.id;

		/* NVML does without nvidia-drm. */
		strcpy(id->driver, "nvidia");
		xpmu_sysfs_read_line("/sys/module/nvidia", "version", id->version,
				     sizeof(id->version));
		error = xpmu_thread_start(&probe->thread, run_probe, probe);
	}
	if (!error)
		return probe;
	xpmu_discovery_note(discovery, address, NULL, "cannot identify it: %s", strerror(-error));
	free(probe);
	return NULL;
}

/*
 * A GPU that sleeps cannot be asked for its UUID. To stay one device whether it is found asleep or
 * awake, it keeps the instance under which the module knows it.
 */
static void keep_known_instance(struct xpmu_identity *id)
{
	char known[XPMU_NAME_SIZE], dir[PATH_MAX], (*names)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(XPMU_CLASS_DIR, "nvidia_*", &names);

	while (count-- > 0) {
		snprintf(dir, sizeof(dir), XPMU_CLASS_DIR "/%s", names[count]);
		xpmu_sysfs_read_line(dir, "gpu", known, sizeof(known));
		if (strcmp(known, id->gpu) ||
		    xpmu_sysfs_read_line(dir, "instance", known, sizeof(known)) ||
		    !strncmp(known, "MIG-", 4))
			continue;
		if (!known[0] || !id->instance[0])
			memcpy(id->instance, known, sizeof(known));
		break;
	}
	free(names);
}

/* Returns the probe if the GPU can be served. */
static struct probe *finish_probe(struct xpmu_discovery *discovery, struct probe *probe,
				  const char *address, __u64 deadline_ns)
{
	xpmu_thread_join_until(probe->thread, deadline_ns);
	if (!__atomic_exchange_n(&probe->one_is_done, true, __ATOMIC_ACQ_REL)) {
		xpmu_discovery_note(discovery, address,
				    "look for Xid errors in dmesg, or start nvidia-persistenced",
				    "NVML did not answer in %llu s", PROBE_NS / XPMU_NS_PER_S);
		return NULL;
	}
	if (!probe->reason[0])
		return probe;
	xpmu_discovery_note(discovery, address, NULL, "%s", probe->reason);
	free(probe);
	return NULL;
}

static void add_gpus(struct xpmu_discovery *discovery, char (*addresses)[NAME_MAX + 1], int count)
{
	__u64 deadline_ns = xpmu_clock_ns() + PROBE_NS;
	struct probe *probes[count];

	for (int i = 0; i < count; i++)
		probes[i] = start_probe(discovery, addresses[i]);
	for (int i = 0; i < count; i++) {
		if (probes[i])
			probes[i] = finish_probe(discovery, probes[i], addresses[i], deadline_ns);
		if (probes[i]) {
			keep_known_instance(&probes[i]->gpu.id);
			nvidia_add_device(discovery, &probes[i]->gpu, false,
					  probes[i]->may_have_gpm);
		}
	}
	/* These come last, so that whole GPUs have the numbers that nvidia-smi gives them. */
	for (int i = 0; i < count; i++) {
		struct probe *probe = probes[i];

		for (unsigned int mig = 0; probe && mig < probe->nr_migs; mig++) {
			memcpy(probe->gpu.id.instance, probe->migs[mig], XPMU_NAME_SIZE);
			nvidia_add_device(discovery, &probe->gpu, true, probe->may_have_gpm);
		}
		free(probe);
	}
}

static int compare_addresses(const void *left, const void *right)
{
	return strcmp(left, right);
}

static void discover(struct xpmu_discovery *discovery)
{
	char(*addresses)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(NVIDIA_DRIVER_DIR, NVIDIA_ADDRESS_PATTERN, &addresses);

	if (count < 0)
		xpmu_discovery_note(discovery, NULL, NULL, "cannot list " NVIDIA_DRIVER_DIR ": %s",
				    strerror(-count));
	if (count > 0) {
		/* Version order would put bus 9a before bus 18. */
		qsort(addresses, count, sizeof(*addresses), compare_addresses);
		add_gpus(discovery, addresses, count);
	}
	free(addresses);
}

const struct xpmu_provider xpmu_nvidia_provider = { .name = "nvidia", .discover = discover };
