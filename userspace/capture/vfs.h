/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_CAPTURE_VFS_H
#define XPMU_CAPTURE_VFS_H

#include "file.h"

/* Registers @file->vfs. Returns an SQLite result. */
int capture_vfs_register(struct capture_file *file);

/* Forgets the held pages, after writing them if @write. False: see @file->system_error. */
bool capture_vfs_release(struct capture_file *file, bool write);

#endif
