/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_GL_TRACER_JUMPS_H
#define XPMU_GL_TRACER_JUMPS_H

/* Returns a call's result by jumping to it. For GCC, rules.mk sees to that. */
#if __has_attribute(musttail)
#define GL_JUMP __attribute__((musttail)) return
#else
#define GL_JUMP return
#endif

#pragma GCC visibility push(hidden)

/* The GL functions, and where each leads. The last has no name. */
extern const struct gl_jump {
	const char *name;
	void **to;
} gl_jumps[];

/* The tracer's function of that name, or else the driver's. */
void *gl_tracer_find(const char *name);

#pragma GCC visibility pop

#endif
