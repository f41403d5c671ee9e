// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Every function that the GL libraries export, as list-names finds them. They are weak, so the
 * layer's own come first. This file must not see their prototypes.
 */
#include "gl_names.h"
#include "tracer_jumps.h"

/* As in the driver, calls do nothing while there is no context. */
static long do_nothing(void)
{
	return 0;
}

/* Compiled to one jump, which leaves the arguments and the result as they are. */
#define DEFINE_JUMP(name)                      \
	static void *to_##name = do_nothing;   \
	__attribute__((weak)) void name(void)  \
	{                                      \
		((void (*)(void))to_##name)(); \
	}

/* The window systems' functions take only integers and pointers. */
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define DEFINE_FORWARDER(name)                                    \
	__attribute__((weak)) long name(WORDS)                    \
	{                                                         \
		static long (*to)(WORDS);                         \
                                                                  \
		to = to ?: gl_tracer_find(#name);                 \
		return to ? to(a, b, c, d, e, f, g, h, i, j) : 0; \
	}

GL_NAMES(DEFINE_JUMP)
GL_WINDOW_NAMES(DEFINE_FORWARDER)

#define JUMP(name) { #name, &to_##name },
const struct gl_jump gl_jumps[] = { GL_NAMES(JUMP){} };
