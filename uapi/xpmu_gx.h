/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * /dev/xpmu_gx, for the program that owns the command FIFO of a GameCube or Wii.
 *
 * Most metrics are selected by commands in that FIFO, where only its owner knows a safe place for
 * them. Opening the device makes the caller the owner (EBUSY if there is one, EACCES without the
 * right to read GPU counters). Between two frames, once the GPU has finished the first, it:
 *
 * 1. calls XPMU_GX_IOC_FETCH, and is done if that gives no bytes;
 * 2. puts the bytes into the FIFO, flushes it, and waits until the GPU has executed them;
 * 3. calls XPMU_GX_IOC_CONFIRM.
 *
 * The rules for extending uapi/xpmu.h apply here too.
 */
#ifndef _UAPI_XPMU_GX_H
#define _UAPI_XPMU_GX_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define XPMU_GX_MAX_BYTES 64

/* An owner that makes no call for this long is not waited for until it fetches again. */
#define XPMU_GX_STALL_MS 1000

/* The owner is about to close the device, and fetches the commands that select nothing. */
#define XPMU_GX_FETCH_LAST (1U << 0)

/**
 * struct xpmu_gx_fetch - marks a frame boundary, and fetches the pending selection
 * @flags: XPMU_GX_FETCH_* bits.
 * @vcache_attribute: 0 to 15: the owner's value for bits 3:0 of command processor register 0x20,
 *	whose other bits select metrics.
 * @size: output: how much of @bytes to emit; 0 if nothing is pending.
 * @pad: zero.
 * @bytes: output: whole commands. They replace any that were fetched and not confirmed.
 */
struct xpmu_gx_fetch {
	__u32 flags;
	__u32 vcache_attribute;
	__u32 size;
	__u32 pad;
	__u8 bytes[XPMU_GX_MAX_BYTES];
};

/* Both give ENODEV while the driver is unbound. The type is that of /dev/xpmu. */
#define XPMU_GX_IOC_FETCH _IOWR(0xB9, 0xB0, struct xpmu_gx_fetch)
/* The GPU has executed the bytes last fetched; ESRCH if there are none. */
#define XPMU_GX_IOC_CONFIRM _IO(0xB9, 0xB1)

#endif /* _UAPI_XPMU_GX_H */
