/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions whose every instruction the tests know. */

#include "../calls/function.inc"

#ifdef __aarch64__
	.arch armv8.1-a

/* known(rounds): 7 instructions, and 6 for each round. */
function known
	paciasp
	.cfi_negate_ra_state
	stp	x29, x30, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset x30, 8
	mov	x1, x0
	mov	x0, #0
1:	bl	known_leaf
	nop
	subs	x1, x1, #1
	b.ne	1b
	ldp	x29, x30, [sp], #16
	.cfi_adjust_cfa_offset -16
	.cfi_restore x30
	autiasp
	.cfi_negate_ra_state
	ret
end known

function known_leaf
	add	x0, x0, #3
	ret
end known_leaf

/* touch(buffer) */
function touch
	mov	x1, #-2
	add	x2, x0, #64
	ldrb	w3, [x0, #1]
	strh	w3, [x0, #6]
	ldr	x3, [x2, w1, sxtw #3]
	ldur	w3, [x2, #-3]
	ldp	q0, q1, [x2, #32]
	str	x3, [x2], #8
	ldrsw	x3, [x2, #8]!
	ld1	{v0.16b, v1.16b, v2.16b}, [x0]
	st2	{v0.s, v1.s}[1], [x2]
	ldar	w3, [x0]
	prfm	pldl1keep, [x0, #256]
	ret
end touch

/* touch_wide(buffer) needs the atomics of Armv8.1. */
function touch_wide
	mov	x1, #3
	ldadd	x1, x2, [x0]
	casp	x2, x3, x4, x5, [x0]
	swpb	w1, w2, [x0]
	ret
end touch_wide

/* increment(counter): a compare-and-swap that fails, and then an addition. */
function increment
	nop
	ldaxr	x1, [x0]
	cmn	x1, #1
	b.ne	1f
	stlxr	w2, xzr, [x0]
1:	nop
2:	ldaxr	x1, [x0]
	add	x1, x1, #1
	stlxr	w2, x1, [x0]
	cbnz	w2, 2b
	ret
end increment

#else

/* known(rounds): 7 instructions, and 6 for each round. */
function known
	endbr64
	push	%rbx
	.cfi_adjust_cfa_offset 8
	mov	%rdi, %rbx
	mov	$0, %eax
1:	call	known_leaf
	nop
	sub	$1, %rbx
	jne	1b
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	nop
	ret
end known

function known_leaf
	add	$3, %rax
	ret
end known_leaf

/* touch(buffer) needs a megabyte. */
function touch
	mov	%rdi, %rdx
	mov	$-2, %rcx
	movb	1(%rdx), %al
	addw	%ax, 6(%rdx)
	mov	64(%rdx, %rcx, 8), %rax
	lea	8(%rdx), %rax
	nopl	(%rdx)
	prefetcht0 256(%rdx)
	mov	$-9, %eax
	btl	%eax, 64(%rdx)
	lea	0x80000(%rdx), %rsi
	mov	$0x80000, %ecx
	rep movsb
	rep stosb
	std
	lea	72(%rdx), %rdi
	mov	$10, %ecx
	rep stosq
	cld
	ret
end touch

/* touch_wide(buffer) needs AVX2. */
function touch_wide
	vmovdqu	indices(%rip), %ymm1
	vmovdqu	signs(%rip), %ymm2
	vpmaskmovd %ymm1, %ymm2, (%rdi)
	vpgatherdd %ymm2, 64(%rdi, %ymm1, 4), %ymm0
	vzeroupper
	ret
end touch_wide

/* flags() returns them, having also put them back. */
function flags
	pushfq
	.cfi_adjust_cfa_offset 8
	mov	(%rsp), %rax
	popfq
	.cfi_adjust_cfa_offset -8
	ret
end flags

	.section .rodata
indices:
	.long	0, 10, 20, 30, 40, 50, 60, -4
signs:
	.long	-1, -1, 0, 0, 0, -1, 0, -1
#endif

	.section .note.GNU-stack, "", %progbits
