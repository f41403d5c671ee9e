/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine behind the model of libnvidia-ml, in a file that the test and the library map. */
#ifndef XPMU_TESTS_NVML_STATE_H
#define XPMU_TESTS_NVML_STATE_H

#include <stdatomic.h>

#define MODEL_DRIVERS_DIR "/sys/bus/pci/drivers"
#define MODEL_STATE_FILE MODEL_DRIVERS_DIR "/nvml-model"
#define MODEL_GPUS 8
#define MODEL_MIGS 7

/**
 * struct model_gpu
 * @address: on the PCI bus, as sysfs spells it.
 * @has_gpm: it is Hopper or newer.
 * @migs: for each place, 0 or a number that is part of the MIG device's UUID.
 * @failing: a query that gives @failure: a function's name after "nvml", and for one that has
 *	several, a colon and the number of the clock, field or metric.
 * @failure: an nvmlReturn_t. With 0, the query succeeds and gives its mark for "not available".
 * @asleep: any call is a wakeup.
 * @lost: it has fallen off the bus.
 * @hangs: calls do not return while this is set.
 * @work: is added to every total.
 * @busy: if not 0, its utilisation in percent.
 * @memory_busy: the same of its memory.
 * @calls: that reached it.
 * @samples: those that sampled GPM.
 * @naps: those that slept to measure PCIe.
 */
struct model_gpu {
	char address[16];
	atomic_bool has_gpm;
	atomic_uint migs[MODEL_MIGS];
	char failing[64];
	atomic_int failure;
	atomic_bool asleep, lost, hangs;
	atomic_ullong work;
	atomic_uint busy, memory_busy;
	atomic_int calls, samples, naps;
};

/**
 * struct model
 * @gpus: those with an address exist.
 * @init_failure: an nvmlReturn_t.
 * @lacks_gpm_totals: the driver refuses a request with a metric from 248 on.
 * @references: initialisations that have not been shut down, in all processes.
 * @buffers: GPM samples that have not been freed.
 * @wakeups: of sleeping GPUs.
 * @longest_span_ns: between the two samples of a GPM request.
 * @misuses: calls that NVML's documentation forbids.
 */
struct model {
	struct model_gpu gpus[MODEL_GPUS];
	atomic_int init_failure;
	atomic_bool lacks_gpm_totals;
	atomic_int references, buffers, wakeups, misuses;
	atomic_llong longest_span_ns;
};

#endif
