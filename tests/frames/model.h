/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A made-up GPU behind the layers' protocol. The words in $MODEL say what it is like. */
#ifndef XPMU_TESTS_FRAMES_MODEL_H
#define XPMU_TESTS_FRAMES_MODEL_H

#include <stdbool.h>

/* The value of NAME=VALUE, 1 for a bare NAME, and @fallback without either. */
double model_number(const char *name, double fallback);

#define model_has(name) (model_number(name, 0) != 0)

/* Whether the GPU runs at half its clock in the pass with this number, of those that have edges. */
bool model_is_throttled(unsigned int pass);

int model_replay(void);
int model_live(void);

#endif
