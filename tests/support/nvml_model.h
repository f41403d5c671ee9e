/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a test, and the processes that it starts, NVIDIA GPUs: in sysfs, and behind the model. */
#ifndef XPMU_TESTS_NVML_MODEL_H
#define XPMU_TESTS_NVML_MODEL_H

#include <stdbool.h>

#include "tests/models/nvml/state.h"

/*
 * Moves the test into a mount namespace with @count GPUs, or skips it if that is not allowed.
 * @driver is "nvml", "nvml_old", or NULL for no library. $NVML_MODELS is where their files are, if
 * not with the other models.
 */
struct model *nvml_model_start(const char *driver, int count);

void nvml_model_set_asleep(int index, bool asleep);

#endif
