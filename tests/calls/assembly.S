/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * call_with_registers(before, after) loads the general registers and the flags, calls keeps_all(),
 * which tail-calls another function that changes nothing, and stores them.
 *
 * known_loop(n) runs 2n + 2 instructions. known_caller(n) runs 5 of its own and calls it once.
 */

#include "function.inc"

#if defined(__x86_64__)

#define REGISTERS rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15, rdi
#define KEPT rbx, rbp, r12, r13, r14, r15

function keeps_all_too
	lea	0(%rax), %rax
	lea	0(%rbx), %rbx
	lea	0(%rcx), %rcx
	ret
end keeps_all_too

function keeps_all
	lea	0(%rax), %rax
	lea	0(%rdx), %rdx
	{disp32} jmp keeps_all_too
end keeps_all

function call_with_registers
	.irp register, KEPT, rsi
	push	%\register
	.cfi_adjust_cfa_offset 8
	.endr
	pushq	248(%rdi)
	popf
	.set	offset, 0
	.irp register, REGISTERS
	mov	offset(%rdi), %\register
	.set	offset, offset + 8
	.endr
	call	keeps_all
	xchg	%rdi, (%rsp)
	.set	offset, 0
	.irp register, REGISTERS
	mov	%\register, offset(%rdi)
	.set	offset, offset + 8
	.endr
	popq	offset - 8(%rdi)
	.cfi_adjust_cfa_offset -8
	pushf
	popq	248(%rdi)
	andq	$0x8d5, 248(%rdi)
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop	%\register
	.cfi_adjust_cfa_offset -8
	.endr
	ret
end call_with_registers

function known_loop
	lea	0(%rdi), %rax
1:	sub	$1, %rax
	jnz	1b
	ret
end known_loop

function known_caller
	push	%rbp
	.cfi_adjust_cfa_offset 8
	mov	%rsp, %rbp
	call	known_loop
	pop	%rbp
	.cfi_adjust_cfa_offset -8
	ret
end known_caller

#elif defined(__aarch64__)

function keeps_all_too
	mov	x0, x0
	ret
end keeps_all_too

function keeps_all
	mov	x1, x1
	b	keeps_all_too
end keeps_all

function call_with_registers
	stp	x29, x30, [sp, -112]!
	.cfi_def_cfa_offset 112
	.cfi_offset x30, -104
	.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
	str	x\n, [sp, 8 * (\n - 17)]
	.endr
	str	x1, [sp, 96]
	ldr	x1, [x0, 248]
	msr	nzcv, x1
	.irp n, 29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
	ldr	x\n, [x0, 8 * \n]
	.endr
	bl	keeps_all
	ldr	x30, [sp, 96]
	.irp n, 29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
	str	x\n, [x30, 8 * \n]
	.endr
	mrs	x1, nzcv
	str	x1, [x30, 248]
	.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
	ldr	x\n, [sp, 8 * (\n - 17)]
	.endr
	ldp	x29, x30, [sp], 112
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	ret
end call_with_registers

function known_loop
	mov	x1, x0
1:	subs	x1, x1, 1
	b.ne	1b
	ret
end known_loop

function known_caller
	stp	x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -8
	mov	x29, sp
	bl	known_loop
	ldp	x29, x30, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	ret
end known_caller

#endif

	.section .note.GNU-stack, "", %progbits
