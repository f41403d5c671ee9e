/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* struct agent_image, and the routines, which save what C may change (userspace/agent/probes.h). */

#if defined(__x86_64__)

.macro routine name
	.balign 32
routine_\name:
	push	%rax
	/* Much quicker than pushf and popf. */
	lahf
	seto	%al
	.irp register, rax, rcx, rdx, r8, r9, r10, r11
	push	%\register
	.endr
	call	agent_\name
	.irp register, r11, r10, r9, r8, rdx, rcx, rax
	pop	%\register
	.endr
	add	$127, %al
	sahf
	pop	%rax
	ret
.endm

#elif defined(__aarch64__)

/* The compiler is told to leave x10 to x18 alone. */
.macro routine name
	.balign 32
routine_\name:
	stp	x2, x3, [sp, -80]!
	stp	x4, x5, [sp, 16]
	stp	x6, x7, [sp, 32]
	stp	x8, x9, [sp, 48]
	mrs	x2, nzcv
	stp	x2, x30, [sp, 64]
	bl	agent_\name
	ldp	x2, x30, [sp, 64]
	msr	nzcv, x2
	ldp	x8, x9, [sp, 48]
	ldp	x6, x7, [sp, 32]
	ldp	x4, x5, [sp, 16]
	ldp	x2, x3, [sp], 80
	ret
.endm

#endif

/* In the order of enum agent_probe. */
#define PROBES enter, exit, tail, resume, wait

	.section .image, "ax"
	.globl	agent_image
	.hidden	agent_image
agent_image:
	.quad	0
	.irp name, PROBES
	.long	routine_\name - agent_image
	.endr

	.irp name, PROBES
	routine	\name
	.endr

	.section .note.GNU-stack, "", %progbits
