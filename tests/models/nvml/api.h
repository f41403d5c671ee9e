/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stands in for nvml.h, under its names, so that the model can be built with either. */
#ifndef XPMU_TESTS_NVML_API_H
#define XPMU_TESTS_NVML_API_H

typedef enum {
	NVML_SUCCESS,
	NVML_ERROR_UNINITIALIZED,
	NVML_ERROR_INVALID_ARGUMENT,
	NVML_ERROR_NOT_SUPPORTED,
	NVML_ERROR_NOT_FOUND = 6,
	NVML_ERROR_INSUFFICIENT_SIZE,
	NVML_ERROR_GPU_IS_LOST = 15,
	NVML_ERROR_LIB_RM_VERSION_MISMATCH = 18,
	NVML_ERROR_MEMORY = 20,
	NVML_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
} nvmlReturn_t;

typedef enum {
	NVML_CLOCK_GRAPHICS,
	NVML_CLOCK_SM,
	NVML_CLOCK_MEM,
	NVML_CLOCK_VIDEO
} nvmlClockType_t;

typedef enum {
	NVML_PCIE_UTIL_TX_BYTES,
	NVML_PCIE_UTIL_RX_BYTES
} nvmlPcieUtilCounter_t;

typedef enum {
	NVML_TEMPERATURE_GPU
} nvmlTemperatureSensors_t;

enum {
	NVML_INIT_FLAG_NO_ATTACH = 2,
	NVML_VALUE_TYPE_UNSIGNED_INT = 1,
	NVML_VALUE_TYPE_UNSIGNED_LONG_LONG = 3,
	NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION = 83,
	NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX = 138,
	NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX,
	NVML_FI_DEV_PCIE_COUNT_TX_BYTES = 197,
	NVML_FI_DEV_PCIE_COUNT_RX_BYTES,
	NVML_GPM_METRICS_GET_VERSION = 1,
	NVML_GPM_SUPPORT_VERSION = 1,
	nvmlMemory_v2 = 0x02000028,
	nvmlTemperature_v1 = 0x0100000c,
	nvmlClocksEventReasonSwPowerCap = 0x4,
	nvmlClocksThrottleReasonHwThermalSlowdown = 0x40,
};

enum {
	NVML_GPM_METRIC_GRAPHICS_UTIL = 1,
	NVML_GPM_METRIC_SM_UTIL,
	NVML_GPM_METRIC_SM_OCCUPANCY,
	NVML_GPM_METRIC_INTEGER_UTIL,
	NVML_GPM_METRIC_ANY_TENSOR_UTIL,
	NVML_GPM_METRIC_DFMA_TENSOR_UTIL,
	NVML_GPM_METRIC_HMMA_TENSOR_UTIL,
	NVML_GPM_METRIC_DMMA_TENSOR_UTIL,
	NVML_GPM_METRIC_IMMA_TENSOR_UTIL,
	NVML_GPM_METRIC_DRAM_BW_UTIL,
	NVML_GPM_METRIC_FP64_UTIL,
	NVML_GPM_METRIC_FP32_UTIL,
	NVML_GPM_METRIC_FP16_UTIL,
	NVML_GPM_METRIC_PCIE_TX_PER_SEC = 20,
	NVML_GPM_METRIC_PCIE_RX_PER_SEC,
	NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC = 60,
	NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC,
	NVML_GPM_METRIC_SM_CYCLES_ELAPSED = 248,
	NVML_GPM_METRIC_SM_CYCLES_ACTIVE,
	NVML_GPM_METRIC_MMA_CYCLES_ACTIVE,
	NVML_GPM_METRIC_DMMA_CYCLES_ACTIVE,
	NVML_GPM_METRIC_HMMA_CYCLES_ACTIVE,
	NVML_GPM_METRIC_IMMA_CYCLES_ACTIVE,
	NVML_GPM_METRIC_DFMA_CYCLES_ACTIVE,
	NVML_GPM_METRIC_INTEGER_CYCLES_ACTIVE = 257,
	NVML_GPM_METRIC_FP64_CYCLES_ACTIVE,
	NVML_GPM_METRIC_FP32_CYCLES_ACTIVE,
	NVML_GPM_METRIC_FP16_CYCLES_ACTIVE,
	NVML_GPM_METRIC_MAX = 333,
};

typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct nvmlGpmSample_st *nvmlGpmSample_t;

typedef struct {
	unsigned int gpu, memory;
} nvmlUtilization_t;

typedef struct {
	unsigned long long total, free, used;
} nvmlMemory_t;

typedef struct {
	unsigned int version;
	unsigned long long total, reserved, free, used;
} nvmlMemory_v2_t;

typedef struct {
	unsigned int version;
	nvmlTemperatureSensors_t sensorType;
	int temperature;
} nvmlTemperature_t;

typedef struct {
	unsigned int fieldId, scopeId;
	long long timestamp, latencyUsec;
	unsigned int valueType;
	nvmlReturn_t nvmlReturn;
	union {
		unsigned int uiVal;
		unsigned long long ullVal;
	} value;
} nvmlFieldValue_t;

typedef struct {
	unsigned int version, isSupportedDevice;
} nvmlGpmSupport_t;

typedef struct {
	unsigned int metricId;
	nvmlReturn_t nvmlReturn;
	double value;
	struct {
		char *shortName, *longName, *unit;
	} metricInfo;
} nvmlGpmMetric_t;

typedef struct {
	unsigned int version, numMetrics;
	nvmlGpmSample_t sample1, sample2;
	nvmlGpmMetric_t metrics[NVML_GPM_METRIC_MAX];
} nvmlGpmMetricsGet_t;

#endif
