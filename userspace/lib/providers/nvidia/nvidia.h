/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the nvidia provider share. */
#ifndef XPMU_LIB_PROVIDERS_NVIDIA_H
#define XPMU_LIB_PROVIDERS_NVIDIA_H

#include "nvml.h"
#include "userspace/lib/providers/gpus.h"

#define NVIDIA_DRIVER_DIR "/sys/bus/pci/drivers/nvidia"
#define NVIDIA_ADDRESS_PATTERN "*:*:*.*"

/* GPM's samples must be further apart than this, and no other level moves faster. */
#define NVIDIA_SPACING_NS (101 * XPMU_NS_PER_MS)
#define NVIDIA_REFRESH_NS (125 * XPMU_NS_PER_MS)

/* A set of counters is a mask of their indices in nvidia_counters. */
#define NVIDIA_MAX_COUNTERS 64

/* The counters of one query share their calls to NVML. */
enum nvidia_query {
	NVIDIA_GPM,
	NVIDIA_GPM_TOTALS,
	NVIDIA_UTILIZATION,
	NVIDIA_MEMORY,
	NVIDIA_REASONS,
	NVIDIA_ENCODER,
	NVIDIA_DECODER,
	NVIDIA_CLOCK,
	NVIDIA_POWER,
	NVIDIA_POWER_LIMIT,
	NVIDIA_TEMPERATURE,
	NVIDIA_PCIE_RATE,
	NVIDIA_FIELDS,
	NVIDIA_NR_QUERIES
};

/**
 * struct nvidia_counter
 * @desc: what it is.
 * @query: where it comes from.
 * @which: tells the query's counters apart: a member, a bit, or NVML's number for it.
 * @gpm: its GPM metric, which is preferred on a GPU that has GPM; or 0.
 * @scope: of a field.
 */
struct nvidia_counter {
	struct xpmu_counter_desc desc;
	enum nvidia_query query;
	unsigned int which;
	unsigned int gpm;
	unsigned int scope;
};

extern const struct nvidia_counter nvidia_counters[];
extern const unsigned int nvidia_nr_counters;

/**
 * struct nvidia_link - a connection to a GPU or to one of its MIG devices
 * @nvml: the library.
 * @gpu: the whole GPU; NULL while there is no connection.
 * @device: the MIG device, or else @gpu.
 * @gpu_instance: that the MIG device belongs to.
 * @has_gpm: the GPU has performance monitoring counters.
 * @request: for GPM, with its two samples; NULL until needed.
 * @sampled_ns: when the newer of those was taken; 0 if they are no basis for a level.
 */
struct nvidia_link {
	struct nvml nvml;
	struct nvml_device *gpu;
	struct nvml_device *device;
	unsigned int gpu_instance;
	bool has_gpm;
	struct nvml_gpm_request *request;
	__u64 sampled_ns;
};

/* These wake the GPU. Errors are negative errnos, with cause and remedy in @reason. */
int nvidia_connect(struct nvidia_link *link, const char *address, char *reason);
void nvidia_disconnect(struct nvidia_link *link);

/* The number of places where the GPU can have a MIG device. */
unsigned int nvidia_mig_places(const struct nvidia_link *link);

/* Moves the link on to the MIG device at @place, and returns false if there is none. */
bool nvidia_enter_mig(struct nvidia_link *link, unsigned int place);

enum nvml_result nvidia_uuid(const struct nvidia_link *link, char uuid[XPMU_NAME_SIZE]);

/* Sets the raw value and status of each @wanted counter, at its index in @values. */
int nvidia_query(struct nvidia_link *link, __u64 wanted, struct xpmu_reading *values, char *reason);

/* Adds a GPU, or with @is_mig the MIG device that its instance names. */
void nvidia_add_device(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu, bool is_mig,
		       bool may_have_gpm);

#endif
