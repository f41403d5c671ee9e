/* SPDX-License-Identifier: GPL-2.0-only */
/* How tests drive xpmu_gx_model. Its device is also the command FIFO, for write() and fsync(). */
#ifndef XPMU_TESTS_GX_MODEL_H
#define XPMU_TESTS_GX_MODEL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define GX_MODEL_PATH "/dev/xpmu_gx_model"
#define GX_MODEL_CODES 64

enum gx_model_unit {
	XF_1006,
	BP_23,
	BP_24,
	BP_67,
	CP_20,
	MMIO_06,
	GX_MODEL_UNITS
};

/* While @unit's selector holds @code, its set's two counters count this much in a second. */
struct gx_model_signal {
	__u32 unit;
	__u32 code;
	__u32 rates[2];
};

/**
 * struct gx_model_state - what a test can see and change
 * @counters: C0 to C3.
 * @selectors: by &enum gx_model_unit; the whole register.
 * @steady: the load runs by the clock, and not only by GX_MODEL_RUN.
 * @sticks: counters saturate instead of wrapping.
 * @step_per_read: each read of a half moves its counter on by this.
 * @accesses: of registers.
 * @clears: of the counters.
 * @violations: accesses and FIFO bytes that have no business here.
 */
struct gx_model_state {
	__u32 counters[4];
	__u32 selectors[GX_MODEL_UNITS];
	__u32 steady;
	__u32 sticks;
	__u32 step_per_read;
	__u32 accesses;
	__u32 clears;
	__u32 violations;
};

#define GX_MODEL_GET _IOR('g', 0, struct gx_model_state)
#define GX_MODEL_SET _IOW('g', 1, struct gx_model_state)
#define GX_MODEL_PLANT _IOW('g', 2, struct gx_model_signal)
/* Does the work of as many nanoseconds as the argument says, at once. */
#define GX_MODEL_RUN _IO('g', 3)
/* Forgets what was planted. */
#define GX_MODEL_UPROOT _IO('g', 4)

#endif
