// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A model of libnvidia-ml.so.1, from the documentation in nvml.h. Every value is made up. A query
 * that fails leaves zero in its result, as the worst that a careless caller could show.
 *
 * With OLD_DRIVER it lacks GPM and the other functions that came after the 470 series.
 */
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef NVML_HEADER
#include NVML_HEADER
#else
#include "api.h"
#endif
#include "state.h"

#define MIB (1ULL << 20)
#define WHOLE_GPU (-1)
#define NO_NUMBER (-1)
#define NOT_AVAILABLE (~0ULL)

struct nvmlDevice_st {
	int index;
	int place;
};

static struct model *model;
static atomic_int references;
static struct nvmlDevice_st handles[MODEL_GPUS][1 + MODEL_MIGS];
static atomic_bool attached[MODEL_GPUS];

__attribute__((constructor)) static void map_state(void)
{
	int fd = open(MODEL_STATE_FILE, O_RDWR | O_CLOEXEC);

	model = mmap(NULL, sizeof(*model), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (model == MAP_FAILED)
		abort();
	close(fd);
	for (int i = 0; i < MODEL_GPUS; i++) {
		for (int place = WHOLE_GPU; place < MODEL_MIGS; place++)
			handles[i][1 + place] = (struct nvmlDevice_st){ i, place };
	}
}

static nvmlReturn_t misuse(nvmlReturn_t result)
{
	model->misuses++;
	return result;
}

static struct model_gpu *gpu_of(nvmlDevice_t device)
{
	return &model->gpus[device->index];
}

static nvmlReturn_t enter(nvmlDevice_t device)
{
	struct model_gpu *gpu = gpu_of(device);

	if (!references)
		return misuse(NVML_ERROR_UNINITIALIZED);
	gpu->calls++;
	model->wakeups += gpu->asleep;
	attached[device->index] = 1;
	while (gpu->hangs)
		usleep(10000);
	if (gpu->lost)
		return NVML_ERROR_GPU_IS_LOST;
	if (device->place != WHOLE_GPU && !gpu->migs[device->place])
		return NVML_ERROR_INVALID_ARGUMENT;
	return NVML_SUCCESS;
}

/* Applies the failure that the test asked for, if this is the query. */
static nvmlReturn_t spoil(const struct model_gpu *gpu, const char *function, int number,
			  unsigned long long *value)
{
	char name[sizeof(gpu->failing)];

	snprintf(name, sizeof(name), number == NO_NUMBER ? "%s" : "%s:%d",
		 function + strlen("nvml"), number);
	if (strcmp(name, gpu->failing))
		return NVML_SUCCESS;
	*value = gpu->failure ? 0 : NOT_AVAILABLE;
	return gpu->failure;
}

static nvmlReturn_t give(nvmlDevice_t device, const char *function, int number,
			 unsigned long long value, unsigned int *level)
{
	nvmlReturn_t result = enter(device);

	if (!result && device->place != WHOLE_GPU)
		result = NVML_ERROR_INVALID_ARGUMENT;
	result = result ?: spoil(gpu_of(device), function, number, &value);
	*level = result ? 0 : value;
	return result;
}

static unsigned int count_migs(const struct model_gpu *gpu)
{
	unsigned int count = 0;

	for (int place = 0; place < MODEL_MIGS; place++)
		count += gpu->migs[place] != 0;
	return count;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
	if (result == NVML_ERROR_LIB_RM_VERSION_MISMATCH)
		return "Driver/library version mismatch";
	return result == NVML_ERROR_GPU_IS_LOST ? "GPU is lost" : "Other error";
}

nvmlReturn_t nvmlInitWithFlags(unsigned int flags)
{
	if (model->init_failure)
		return model->init_failure;
	for (int i = 0; i < MODEL_GPUS && !(flags & NVML_INIT_FLAG_NO_ATTACH); i++)
		model->wakeups += model->gpus[i].asleep;
	references++;
	model->references++;
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void)
{
	return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlShutdown(void)
{
	if (!references)
		return misuse(NVML_ERROR_UNINITIALIZED);
	model->references--;
	if (--references)
		return NVML_SUCCESS;
	for (int i = 0; i < MODEL_GPUS; i++)
		model->wakeups += atomic_exchange(&attached[i], 0) && model->gpus[i].asleep;
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *address, nvmlDevice_t *device)
{
	for (int i = 0; i < MODEL_GPUS; i++) {
		if (!strcmp(address, model->gpus[i].address)) {
			*device = &handles[i][0];
			return enter(*device);
		}
	}
	return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned int length)
{
	int whole = device->place == WHOLE_GPU;
	nvmlReturn_t result = enter(device);

	if (!result &&
	    snprintf(uuid, length, "%s-%08x-0000-4000-8000-%012x", whole ? "GPU" : "MIG",
		     device->index, whole ? 0 : gpu_of(device)->migs[device->place]) >= (int)length)
		return NVML_ERROR_INSUFFICIENT_SIZE;
	return result;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned int *count)
{
	return give(device, __func__, NO_NUMBER, count_migs(gpu_of(device)) ? MODEL_MIGS : 0,
		    count);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned int place,
						 nvmlDevice_t *mig)
{
	nvmlReturn_t result = enter(device);

	if (place >= MODEL_MIGS || device->place != WHOLE_GPU)
		return misuse(NVML_ERROR_INVALID_ARGUMENT);
	if (result || !gpu_of(device)->migs[place])
		return result ?: NVML_ERROR_NOT_FOUND;
	*mig = &handles[device->index][1 + place];
	return NVML_SUCCESS;
}

#define FIRST_GPU_INSTANCE 7

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned int *id)
{
	*id = FIRST_GPU_INSTANCE + device->place;
	return device->place == WHOLE_GPU ? NVML_ERROR_NOT_SUPPORTED : enter(device);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *percent)
{
	unsigned int busy = gpu_of(device)->busy ?: 80U + device->index;
	unsigned int memory_busy = gpu_of(device)->memory_busy ?: 35;
	nvmlReturn_t result = give(device, __func__, NO_NUMBER, busy, &percent->gpu);

	percent->memory = percent->gpu == UINT_MAX || result ? percent->gpu : memory_busy;
	return result ?: count_migs(gpu_of(device)) ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEncoderUtilization(nvmlDevice_t device, unsigned int *percent,
					     unsigned int *period_us)
{
	*period_us = 167000;
	return give(device, __func__, NO_NUMBER, 11, percent);
}

nvmlReturn_t nvmlDeviceGetDecoderUtilization(nvmlDevice_t device, unsigned int *percent,
					     unsigned int *period_us)
{
	*period_us = 167000;
	return give(device, __func__, NO_NUMBER, 12, percent);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned int *mhz)
{
	static const unsigned int clocks[] = {
		[NVML_CLOCK_GRAPHICS] = 1980,
		[NVML_CLOCK_SM] = 1965,
		[NVML_CLOCK_MEM] = 2619,
		[NVML_CLOCK_VIDEO] = 1755,
	};

	if (type > NVML_CLOCK_VIDEO)
		return misuse(NVML_ERROR_INVALID_ARGUMENT);
	return give(device, __func__, type, clocks[type], mhz);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned int *milliwatts)
{
	return give(device, __func__, NO_NUMBER, 312500, milliwatts);
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned int *milliwatts)
{
	return give(device, __func__, NO_NUMBER, 700000, milliwatts);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter,
					 unsigned int *kb_per_s)
{
	gpu_of(device)->naps++;
	usleep(20000);
	return give(device, __func__, counter,
		    (counter == NVML_PCIE_UTIL_TX_BYTES ? 1500 : 24000) * 1024, kb_per_s);
}

static nvmlReturn_t give_memory(nvmlDevice_t device, const char *function, unsigned long long *used,
				unsigned long long *total)
{
	nvmlReturn_t result = enter(device);

	*used = (device->place == WHOLE_GPU ? 20480 : 100 + device->place) * MIB;
	result = result ?: spoil(gpu_of(device), function, NO_NUMBER, used);
	*total = *used && *used != NOT_AVAILABLE ? 81920 * MIB : *used;
	return result;
}

static nvmlReturn_t give_reasons(nvmlDevice_t device, const char *function,
				 unsigned long long *reasons)
{
	*reasons = nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwThermalSlowdown;
	return enter(device) ?: spoil(gpu_of(device), function, NO_NUMBER, reasons);
}

static void give_field(const struct model_gpu *gpu, nvmlFieldValue_t *field)
{
	unsigned long long value = gpu->work;

	field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
	switch (field->fieldId) {
	case NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION:
		value += 5000000000000;
		break;
	case NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX:
		value += field->scopeId == UINT_MAX ? 18000 : 1000;
		break;
	case NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX:
		value += field->scopeId == UINT_MAX ? 36000 : 2000;
		break;
	case NVML_FI_DEV_PCIE_COUNT_TX_BYTES:
	case NVML_FI_DEV_PCIE_COUNT_RX_BYTES:
		value += field->fieldId == NVML_FI_DEV_PCIE_COUNT_TX_BYTES ? 3000 : 4000;
		/* The other half of the union is not part of the value. */
		value |= 0xdeadULL << 32;
		field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
#ifndef OLD_DRIVER
		break;
#else
		__attribute__((fallthrough));
#endif
	default:
		field->nvmlReturn = NVML_ERROR_INVALID_ARGUMENT;
		return;
	}
	field->nvmlReturn = spoil(gpu, "nvmlField", field->fieldId, &value);
	field->value.ullVal = value;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields)
{
	nvmlReturn_t result = enter(device);

	for (int i = 0; i < count && !result; i++)
		give_field(gpu_of(device), &fields[i]);
	return result;
}

#ifdef OLD_DRIVER

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
				      unsigned int *degrees)
{
	if (sensor != NVML_TEMPERATURE_GPU)
		return misuse(NVML_ERROR_INVALID_ARGUMENT);
	return give(device, __func__, NO_NUMBER, 64, degrees);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *bytes)
{
	return give_memory(device, __func__, &bytes->used, &bytes->total);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
						       unsigned long long *reasons)
{
	return give_reasons(device, __func__, reasons);
}

#else

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *temperature)
{
	if (temperature->version != nvmlTemperature_v1 ||
	    temperature->sensorType != NVML_TEMPERATURE_GPU)
		return misuse(NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
	return give(device, __func__, NO_NUMBER, 64, (unsigned int *)&temperature->temperature);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *bytes)
{
	if (bytes->version != nvmlMemory_v2)
		return misuse(NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
	return give_memory(device, __func__, &bytes->used, &bytes->total);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
						    unsigned long long *reasons)
{
	return give_reasons(device, __func__, reasons);
}

struct nvmlGpmSample_st {
	nvmlDevice_t device;
	long long time_ns;
	unsigned long long work;
};

static const double levels[] = {
	[NVML_GPM_METRIC_GRAPHICS_UTIL] = 99.5,
	[NVML_GPM_METRIC_SM_UTIL] = 87.25,
	[NVML_GPM_METRIC_SM_OCCUPANCY] = 43.21,
	[NVML_GPM_METRIC_INTEGER_UTIL] = 4.5,
	[NVML_GPM_METRIC_ANY_TENSOR_UTIL] = 61,
	[NVML_GPM_METRIC_DFMA_TENSOR_UTIL] = 1.25,
	[NVML_GPM_METRIC_HMMA_TENSOR_UTIL] = 55,
	[NVML_GPM_METRIC_DMMA_TENSOR_UTIL] = 2.5,
	[NVML_GPM_METRIC_IMMA_TENSOR_UTIL] = 2.25,
	[NVML_GPM_METRIC_DRAM_BW_UTIL] = 33.33,
	[NVML_GPM_METRIC_FP64_UTIL] = 6.4,
	[NVML_GPM_METRIC_FP32_UTIL] = 3.2,
	[NVML_GPM_METRIC_FP16_UTIL] = 1.6,
	[NVML_GPM_METRIC_PCIE_TX_PER_SEC] = 1500,
	[NVML_GPM_METRIC_PCIE_RX_PER_SEC] = 24000,
	[NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC] = 400000,
	[NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC] = 300000,
	[NVML_GPM_METRIC_SM_CYCLES_ELAPSED] = 9e12,
	[NVML_GPM_METRIC_SM_CYCLES_ACTIVE] = 8e12,
	[NVML_GPM_METRIC_MMA_CYCLES_ACTIVE] = 7e12,
	[NVML_GPM_METRIC_DMMA_CYCLES_ACTIVE] = 101,
	[NVML_GPM_METRIC_HMMA_CYCLES_ACTIVE] = 102,
	[NVML_GPM_METRIC_IMMA_CYCLES_ACTIVE] = 103,
	[NVML_GPM_METRIC_DFMA_CYCLES_ACTIVE] = 104,
	[NVML_GPM_METRIC_INTEGER_CYCLES_ACTIVE] = 105,
	[NVML_GPM_METRIC_FP64_CYCLES_ACTIVE] = 64,
	[NVML_GPM_METRIC_FP32_CYCLES_ACTIVE] = 32,
	[NVML_GPM_METRIC_FP16_CYCLES_ACTIVE] = 16,
	[NVML_GPM_METRIC_MAX] = 0,
};

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *support)
{
	if (support->version != NVML_GPM_SUPPORT_VERSION)
		return misuse(NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
	return give(device, __func__, NO_NUMBER, gpu_of(device)->has_gpm,
		    &support->isSupportedDevice);
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample)
{
	*sample = calloc(1, sizeof(**sample));
	model->buffers += *sample != NULL;
	return *sample ? NVML_SUCCESS : NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample)
{
	model->buffers--;
	free(sample);
	return NVML_SUCCESS;
}

static nvmlReturn_t take_sample(nvmlDevice_t device, nvmlGpmSample_t sample)
{
	struct model_gpu *gpu = gpu_of(device);
	nvmlReturn_t result = enter(device);
	struct timespec now;

	if (!gpu->has_gpm)
		return misuse(NVML_ERROR_NOT_SUPPORTED);
	clock_gettime(CLOCK_MONOTONIC, &now);
	gpu->samples++;
	sample->time_ns = now.tv_sec * 1000000000LL + now.tv_nsec;
	sample->work = gpu->work;
	result = result ?: spoil(gpu, "nvmlGpmSampleGet", NO_NUMBER, &sample->work);
	sample->device = result ? NULL : device;
	return result;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t sample)
{
	if (device->place != WHOLE_GPU)
		return misuse(NVML_ERROR_INVALID_ARGUMENT);
	return take_sample(device, sample);
}

nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t device, unsigned int id, nvmlGpmSample_t sample)
{
	if (device->place != WHOLE_GPU || id - FIRST_GPU_INSTANCE >= MODEL_MIGS)
		return misuse(NVML_ERROR_INVALID_ARGUMENT);
	return take_sample(&handles[device->index][1 + id - FIRST_GPU_INSTANCE], sample);
}

static void give_metric(nvmlGpmSample_t sample, nvmlGpmMetric_t *metric)
{
	unsigned long long spoilt = 1;

	metric->value = levels[metric->metricId];
	metric->nvmlReturn = spoil(gpu_of(sample->device), "nvmlMetric", metric->metricId, &spoilt);
	if (!metric->value)
		metric->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
	else if (spoilt != 1)
		metric->value = spoilt ? NAN : 0;
	else if (metric->metricId >= NVML_GPM_METRIC_SM_CYCLES_ELAPSED)
		metric->value += sample->work;
	else if (sample->device->place != WHOLE_GPU)
		metric->value = 10 + sample->device->place;
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *request)
{
	nvmlGpmSample_t older = request->sample1, newer = request->sample2;

	if (request->version != NVML_GPM_METRICS_GET_VERSION || !older || !newer ||
	    !older->device || older->device != newer->device ||
	    newer->time_ns - older->time_ns <= 100000000)
		return misuse(NVML_ERROR_INVALID_ARGUMENT);
	if (newer->time_ns - older->time_ns > model->longest_span_ns)
		model->longest_span_ns = newer->time_ns - older->time_ns;
	/* The whole structure is the library's to write to. */
	for (unsigned int i = request->numMetrics; i < NVML_GPM_METRIC_MAX; i++)
		request->metrics[i] = (nvmlGpmMetric_t){};
	for (unsigned int i = 0; i < request->numMetrics; i++) {
		if (request->metrics[i].metricId >= (model->lacks_gpm_totals ?
							     NVML_GPM_METRIC_SM_CYCLES_ELAPSED :
							     NVML_GPM_METRIC_MAX))
			return NVML_ERROR_INVALID_ARGUMENT;
		give_metric(newer, &request->metrics[i]);
	}
	return NVML_SUCCESS;
}

#endif
