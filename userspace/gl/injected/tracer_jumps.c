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

/* As many as any machine passes in registers, so that the compiler takes none of those for itself. */
#define REGISTERS long a, long b, long c, long d, long e, long f, long g, long h

/* Compiled to one jump, which leaves all the arguments and the result as they are. */
#define DEFINE_JUMP(name)                                                        \
	static void *to_##name = do_nothing;                                     \
	__attribute__((weak)) long name(REGISTERS)                               \
	{                                                                        \
		GL_JUMP((long (*)(REGISTERS))to_##name)(a, b, c, d, e, f, g, h); \
	}

/* The window systems' functions take only integers and pointers. */
#define WORDS REGISTERS, long i, long j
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
