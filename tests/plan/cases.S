/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Code that is hard to patch. A case expects "ENTRIES EXITS TAILS RESUMPTIONS SURPRISES REASON".
 * Nothing is aligned, so the only padding is what a case puts there.
 */
.macro function name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro case name, expected
	.pushsection .rodata.str, "a"
.Lname_\name: .asciz "\name"
.Lexpected_\name: .asciz "\expected"
	.section .data.rel.ro.cases, "aw"
	.quad \name, .Lname_\name, .Lexpected_\name
	.popsection
	function \name
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.section .data.rel.ro.cases, "aw"
	.balign 8
	.globl cases
cases:
	.text
	.balign 4096
#ifdef __aarch64__
#include "arm64.S"
#else
#include "x86.S"
#endif
	.section .data.rel.ro.cases, "aw"
	.quad 0
	.section .note.GNU-stack, "", %progbits
