/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For assembly: the start and the end of a function with unwind rules. */

.macro function name
	.text
	.balign	16
	.globl	\name
	.type	\name, %function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm
