/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_CAPTURE_CHECKPOINTER_H
#define XPMU_CAPTURE_CHECKPOINTER_H

#include "file.h"

/*
 * One process, and no index in shared memory, which many network file systems cannot map. The lock
 * that this takes also tells readers that the recording runs.
 */
#define CAPTURE_WRITER_OPTIONS "vfs=unix-excl"

/* The other two do nothing unless it runs. */
int capture_checkpointer_start(struct capture_file *file);
void capture_checkpointer_wake(struct capture_file *file);
void capture_checkpointer_stop(struct capture_file *file);

#endif
