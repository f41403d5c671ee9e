/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drives xpmu_sim, whose files driver/providers/sim.c describes. Errors fail the test. */
#ifndef XPMU_TESTS_SIM_H
#define XPMU_TESTS_SIM_H

#include <stdbool.h>
#include <stdint.h>

#include "test.h"

/* A test case whose tests each start with xpmu and xpmu_sim freshly loaded. */
TCase *sim_tcase(const char *name);

/* Unloading removes its devices first. */
void sim_load(void);
void sim_unload(void);

/* Any other module. Removing one that is not loaded does nothing. */
void load_module(const char *name);
void remove_module(const char *name);
/* One of the build's, without what it depends on. Returns 0, or a negative errno. */
int try_insert_module(const char *name);

/*
 * Makes the device or counter at @path, such as "gpu" or "gpu/jobs", if need be, and writes each
 * "file=value" of the space-separated @settings. The first device to go live is sim_0.
 */
__attribute__((format(printf, 2, 3))) void sim_set(const char *path, const char *settings, ...);

/* Reads the number in a file such as "gpu/calls". */
uint64_t sim_get(const char *path);

/* Returns 0, or a negative errno. */
int try_write_text(const char *path, const char *text);
void write_text(const char *path, const char *text);

/* The first line, without its end; valid until the next call. */
const char *read_line(const char *path);

/* Waits until the file's first line is @text. */
void await_line(const char *path, const char *text);

/* Only the debug guest's clock stands still while the host is busy elsewhere. */
bool guest_clock_is_steady(void);

#endif
