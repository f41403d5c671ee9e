/* SPDX-License-Identifier: GPL-2.0-or-later */
.macro open_frame
	stp	x29, x30, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
.endm

.macro close_frame
	ldp	x29, x30, [sp], #16
	.cfi_adjust_cfa_offset -16
.endm

function twice
	add	x0, x0, x0
	ret
end twice

case only_returns, "4 4 0 0 0 hooked"
	ret
end only_returns

case loop_to_byte_0, "4 4 0 0 0 hooked"
	add	x0, x0, #5
	cmp	x0, #40
	b.lo	loop_to_byte_0
	ret
end loop_to_byte_0

case jump_to_byte_0, "4 4 0 0 0 hooked"
	tbnz	x0, #5, 1f
	add	x0, x0, #5
	b	jump_to_byte_0
1:	ret
end jump_to_byte_0

case opens_with_cbz, "4 4 0 0 0 hooked"
	cbz	x0, 1f
	add	x0, x0, #100
1:	ret
end opens_with_cbz

case opens_with_adrp, "4 4 0 0 0 hooked"
	adrp	x1, .Lvariable
	ldr	x0, [x1, #:lo12:.Lvariable]
	ret
	.pushsection .data
	.balign 8
.Lvariable: .quad 77
	.popsection
end opens_with_adrp

case opens_with_adr, "4 4 0 0 0 hooked"
	adr	x1, .Lliteral
	ldrb	w0, [x1, x0]
	ret
end opens_with_adr

case opens_with_literal, "4 4 0 0 0 hooked"
	ldr	q0, .Lliteral
	mov	x0, v0.d[1]
	ret
end opens_with_literal
.Lliteral: .quad 0x11223344, 0x55667788

case jump_table, "4 4 0 0 0 hooked"
	adrp	x1, .Ltable
	add	x1, x1, #:lo12:.Ltable
	ldrb	w1, [x1, x0]
	adr	x2, 1f
	add	x1, x2, w1, sxtb #2
	br	x1
1:	add	x0, x0, #1
	ret
	add	x0, x0, #20
	ret
	.pushsection .rodata
.Ltable: .byte 0, 1, 2, 3
	.popsection
end jump_table

case has_data, "0 0 0 0 0 has data among its instructions"
	adr	x1, 1f
	ldrb	w1, [x1, x0]
	adr	x2, 2f
	add	x0, x0, x1
	br	x2
2:	ret
1:	.inst	0xd65f03c0
end has_data

case exclusive, "0 0 0 0 0 starts with an instruction that cannot move"
	ldxr	x1, [sp]
	clrex
	ret
end exclusive

case landing_pad, "4 4 0 0 0 hooked"
	hint	#34	/* bti c */
	adr	x0, landing_pad
	mov	x1, x0
	mov	x0, #0
	ldr	w0, [x1]
	ret
end landing_pad

case signs_return, "4 4 0 0 0 hooked"
	hint	#25	/* paciasp */
	open_frame
	bl	twice
	close_frame
	hint	#29	/* autiasp */
	ret
end signs_return

/* A caller may know that its callee leaves these alone. */
case keeps_registers, "4 4 0 0 0 hooked"
	open_frame
	mov	x1, #100
	mov	x16, #200
	mov	x17, #300
	cmp	x0, #2
	bl	twice
	adc	x0, x0, x1
	madd	x0, x16, x17, x0
	close_frame
	ret
end keeps_registers

case conditional_tail, "4 1 3 0 0 hooked"
	cmp	x0, #0
	b.ne	twice
	ret
end conditional_tail

function return_address
	mov	x0, x30
	ret
end return_address

function leaves_for_libc
	b	labs
end leaves_for_libc

/* The last two calls are moved, but must leave the same address. */
case keeps_return_address, "4 4 0 12 0 hooked"
	open_frame
	sub	sp, sp, #8192
	.cfi_adjust_cfa_offset 8192
	adr	x9, return_address
	blr	x9
	blr	x9
	bl	leaves_for_libc
	adr	x1, keeps_return_address
	sub	x0, x0, x1
	add	sp, sp, #8192
	.cfi_adjust_cfa_offset -8192
	close_frame
	ret
end keeps_return_address

case split, "4 4 0 0 0 hooked"
	open_frame
	cbnz	x0, split.cold
	close_frame
	ret
end split

function split.cold
	.cfi_def_cfa_offset 16
	add	x0, x0, #50
	close_frame
	ret
end split.cold

/* As the linker works around the Cortex-A53's errata. */
case detour, "4 4 0 0 0 hooked"
	nop
	b	.Ldetour
.Lback:	ret
end detour
.Ldetour:
	add	x0, x0, #3
	b	.Lback

case loads_stack, "0 0 0 0 0 switches stacks or returns twice"
	mov	x1, sp
	mov	sp, x1
	ret
end loads_stack
