/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of NVML's ABI that is used. tests/host/nvidia-abi.sh checks it against nvml.h. */
#ifndef XPMU_LIB_PROVIDERS_NVIDIA_NVML_H
#define XPMU_LIB_PROVIDERS_NVIDIA_NVML_H

#include <linux/types.h>

enum nvml_result {
	NVML_OK = 0,
	NVML_UNINITIALIZED = 1,
	NVML_INVALID_ARGUMENT = 2,
	NVML_NOT_SUPPORTED = 3,
	NVML_NO_PERMISSION = 4,
	NVML_NOT_FOUND = 6,
	NVML_DRIVER_NOT_LOADED = 9,
	NVML_FUNCTION_NOT_FOUND = 13,
	NVML_GPU_IS_LOST = 15,
	NVML_RESET_REQUIRED = 16,
	NVML_OPERATING_SYSTEM = 17,
	NVML_LIB_RM_VERSION_MISMATCH = 18,
	NVML_MEMORY = 20,
	NVML_ARGUMENT_VERSION_MISMATCH = 25,
	NVML_DEPRECATED = 26,
	NVML_GPU_NOT_FOUND = 28,
};

#define NVML_INIT_NO_ATTACH 2
#define NVML_UUID_SIZE 96
#define NVML_SENSOR_GPU 0
#define NVML_ALL_LINKS 0xffffffffU
#define NVML_GPM_VERSION 1
#define NVML_SIZED_VERSION(type, version) ((unsigned int)sizeof(type) | (version) << 24)

struct nvml_device;
struct nvml_gpm_sample;

struct nvml_utilization {
	unsigned int gpu;
	unsigned int memory;
};

struct nvml_memory_v1 {
	unsigned long long total, free, used;
};

struct nvml_memory_v2 {
	unsigned int version;
	unsigned long long total, reserved, free, used;
};

struct nvml_temperature {
	unsigned int version;
	unsigned int sensor;
	int degrees;
};

enum nvml_value_type {
	NVML_TYPE_UINT = 1,
	NVML_TYPE_ULONG = 2,
	NVML_TYPE_ULLONG = 3,
};

struct nvml_field {
	unsigned int id;
	unsigned int scope;
	long long timestamp_us;
	long long latency_us;
	enum nvml_value_type type;
	enum nvml_result result;
	union {
		unsigned int as_uint;
		unsigned long as_ulong;
		unsigned long long as_ullong;
	};
};

struct nvml_gpm_support {
	unsigned int version;
	unsigned int is_supported;
};

struct nvml_gpm_metric {
	unsigned int id;
	enum nvml_result result;
	double value;
	char *names[3];
};

/*
 * The array's length has been 98, 210 and 333 under the same version number, and a library may
 * rely on its own. So there is room to spare.
 */
struct nvml_gpm_request {
	unsigned int version;
	unsigned int nr_metrics;
	struct nvml_gpm_sample *older;
	struct nvml_gpm_sample *newer;
	struct nvml_gpm_metric metrics[2048];
};

/* F(member, symbol, parameters). Each returns an enum nvml_result. */
/* clang-format off */
#define NVML_FUNCTIONS(F) \
	F(init, nvmlInit_v2, (void)) \
	F(init_with_flags, nvmlInitWithFlags, (unsigned int)) \
	F(shutdown, nvmlShutdown, (void)) \
	F(by_address, nvmlDeviceGetHandleByPciBusId_v2, (const char *, struct nvml_device **)) \
	F(uuid, nvmlDeviceGetUUID, (struct nvml_device *, char *, unsigned int)) \
	F(nr_migs, nvmlDeviceGetMaxMigDeviceCount, (struct nvml_device *, unsigned int *)) \
	F(mig, nvmlDeviceGetMigDeviceHandleByIndex, \
	  (struct nvml_device *, unsigned int, struct nvml_device **)) \
	F(gpu_instance, nvmlDeviceGetGpuInstanceId, (struct nvml_device *, unsigned int *)) \
	F(utilization, nvmlDeviceGetUtilizationRates, \
	  (struct nvml_device *, struct nvml_utilization *)) \
	F(encoder, nvmlDeviceGetEncoderUtilization, \
	  (struct nvml_device *, unsigned int *, unsigned int *)) \
	F(decoder, nvmlDeviceGetDecoderUtilization, \
	  (struct nvml_device *, unsigned int *, unsigned int *)) \
	F(clock, nvmlDeviceGetClockInfo, (struct nvml_device *, unsigned int, unsigned int *)) \
	F(power, nvmlDeviceGetPowerUsage, (struct nvml_device *, unsigned int *)) \
	F(power_limit, nvmlDeviceGetEnforcedPowerLimit, (struct nvml_device *, unsigned int *)) \
	F(temperature, nvmlDeviceGetTemperatureV, (struct nvml_device *, struct nvml_temperature *)) \
	F(old_temperature, nvmlDeviceGetTemperature, \
	  (struct nvml_device *, unsigned int, unsigned int *)) \
	F(memory, nvmlDeviceGetMemoryInfo_v2, (struct nvml_device *, struct nvml_memory_v2 *)) \
	F(old_memory, nvmlDeviceGetMemoryInfo, (struct nvml_device *, struct nvml_memory_v1 *)) \
	F(reasons, nvmlDeviceGetCurrentClocksEventReasons, \
	  (struct nvml_device *, unsigned long long *)) \
	F(old_reasons, nvmlDeviceGetCurrentClocksThrottleReasons, \
	  (struct nvml_device *, unsigned long long *)) \
	F(pcie_rate, nvmlDeviceGetPcieThroughput, \
	  (struct nvml_device *, unsigned int, unsigned int *)) \
	F(fields, nvmlDeviceGetFieldValues, (struct nvml_device *, int, struct nvml_field *)) \
	F(gpm_support, nvmlGpmQueryDeviceSupport, (struct nvml_device *, struct nvml_gpm_support *)) \
	F(gpm_alloc, nvmlGpmSampleAlloc, (struct nvml_gpm_sample **)) \
	F(gpm_free, nvmlGpmSampleFree, (struct nvml_gpm_sample *)) \
	F(gpm_sample, nvmlGpmSampleGet, (struct nvml_device *, struct nvml_gpm_sample *)) \
	F(gpm_mig_sample, nvmlGpmMigSampleGet, \
	  (struct nvml_device *, unsigned int, struct nvml_gpm_sample *)) \
	F(gpm_metrics, nvmlGpmMetricsGet, (struct nvml_gpm_request *))
/* clang-format on */

/* A function that the library lacks is NULL. */
struct nvml {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NVML_MEMBER(member, symbol, parameters) enum nvml_result(*member) parameters;
	NVML_FUNCTIONS(NVML_MEMBER)
#undef NVML_MEMBER
	const char *(*error_string)(enum nvml_result result);
};

#define NVML_CALL(nvml, member, ...) \
	((nvml)->member ? (nvml)->member(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

/* Returns 0, or a negative errno with its cause and remedy in @reason. The library stays loaded. */
int nvml_load(struct nvml *nvml, char *reason);

/* Puts a failure's cause and remedy in @reason, and returns its negative errno. */
int nvml_explain(const struct nvml *nvml, enum nvml_result result, char *reason);

#endif
