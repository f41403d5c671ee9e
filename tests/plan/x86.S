/* SPDX-License-Identifier: GPL-2.0-or-later */
/* More than a short jump's reach of bytes that cannot be used. */
.macro wall
	.fill 70, 2, 0x0b0f
.endm

function twice
	lea	(%rdi, %rdi), %rax
	ret
end twice

case loop_to_byte_3, "4 4 0 0 0 hooked"
	xor	%eax, %eax
	nop
1:	add	%edi, %eax
	dec	%edi
	jns	1b
	ret
end loop_to_byte_3

case loop_to_byte_0, "4 4 0 0 0 hooked"
	add	$5, %rdi
	cmp	$40, %rdi
	jb	loop_to_byte_0
	mov	%rdi, %rax
	ret
end loop_to_byte_0

case far_loop_to_byte_0, "4 4 0 0 0 hooked"
	add	$5, %rdi
	.fill	200, 1, 0x90
	cmp	$40, %rdi
	jb	far_loop_to_byte_0
	mov	%rdi, %rax
	ret
end far_loop_to_byte_0

/* Its exit is also its neighbour's, whose frame the patcher does not expect there. */
case entered_at_byte_3, "4 8 0 0 4 hooked"
	add	%rdi, %rdi
.Lbyte_3:
	lea	1(%rdi), %rax
	imul	$1000, %rax
	add	$1000, %rax
	ret
end entered_at_byte_3

case jumps_into_neighbour, "4 0 4 0 0 hooked"
	add	$7, %rdi
	jmp	.Lbyte_3
end jumps_into_neighbour

/* Each case is one byte after a return. */
case jump_table, "4 4 0 0 0 hooked"
	lea	.Ltable(%rip), %rdx
	movslq	(%rdx, %rdi, 4), %rax
	add	%rdx, %rax
	jmp	*%rax
1:	mov	$11, %eax
	ret
2:	xor	%edi, %edi
3:	inc	%edi
4:	lea	3(%rdi), %eax
	ret
	.fill	8, 1, 0xcc
	.pushsection .rodata
	.balign 4
.Ltable: .long 1b - .Ltable, 2b - .Ltable, 3b - .Ltable, 4b - .Ltable
	.popsection
end jump_table

case label_differences, "4 4 0 0 0 hooked"
	lea	.Ldifferences(%rip), %rdx
	lea	1f(%rip), %rcx
	movslq	(%rdx, %rdi, 4), %rax
	add	%rcx, %rax
	jmp	*%rax
1:	inc	%edi
2:	inc	%edi
3:	inc	%edi
4:	mov	%edi, %eax
	ret
	.pushsection .rodata
.Ldifferences: .long 0, 4b - 1b, 2b - 1b, 3b - 1b
	.popsection
end label_differences

case computed_jump, "0 0 0 0 0 has jump targets that cannot be found"
	lea	1f(%rip), %rcx
	lea	(%rcx, %rdi, 2), %rax
	jmp	*%rax
1:	inc	%edi
	inc	%edi
	inc	%edi
	mov	%edi, %eax
	ret
end computed_jump

	wall
function one_byte
	ret
end one_byte
	wall

function one_byte_and_padding
	ret
end one_byte_and_padding
	.nops	7

case calls_one_byte, "4 4 0 0 0 hooked"
	mov	%edi, %eax
	call	one_byte
	call	one_byte_and_padding
	add	$1000, %eax
	ret
end calls_one_byte

	wall
case no_room_at_exit, "0 0 0 0 0 no room for a jump at an exit"
	call	twice
	ret
end no_room_at_exit
	wall

case opens_with_call, "4 4 0 0 0 hooked"
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	twice
	add	$1000, %rax
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	ret
end opens_with_call

function return_address
	mov	(%rsp), %rax
	ret
end return_address

/* The call is moved, but must push the same address. */
case keeps_return_address, "4 4 0 4 0 hooked"
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	*.Lpointer(%rip)
	lea	keeps_return_address(%rip), %rdx
	sub	%rdx, %rax
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	ret
	.pushsection .data
	.balign 8
.Lpointer: .quad return_address
.Lvariable: .long 77
	.popsection
end keeps_return_address

/* Its only island can be in the next function. */
	wall
case borrows_room, "4 4 0 0 0 hooked"
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	twice
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	ret
end borrows_room

case lends_room, "4 4 0 0 0 hooked"
	.rept	8
	add	$1000, %rdi
	.endr
	mov	%rdi, %rax
	ret
end lends_room
	wall

case shared_return, "4 4 0 0 0 hooked"
	mov	$1000, %eax
	test	%edi, %edi
	je	1f
	add	$2000, %eax
	cmp	$1, %edi
	je	1f
	add	$3000, %eax
	cmp	$2, %edi
	{disp32} je 1f
	inc	%eax
1:	ret
end shared_return
	wall

case relative_with_immediate, "4 4 0 0 0 hooked"
	imul	$1000, .Lvariable(%rip), %eax
	add	%edi, %eax
	ret
end relative_with_immediate

/* Its red zone and flags are live at a jump that may be a tail jump. */
case red_zone, "4 4 4 0 0 hooked"
	mov	%rdi, -8(%rsp)
	mov	%rdi, -128(%rsp)
	lea	1f(%rip), %rsi
	cmp	$2, %edi
	jmp	*%rsi
1:	adc	-8(%rsp), %rdi
	add	-128(%rsp), %rdi
	mov	%rdi, %rax
	ret
end red_zone

case conditional_tail, "4 1 3 0 0 hooked"
	test	%edi, %edi
	jne	twice
	mov	$9, %eax
	ret
end conditional_tail

function leaves_for_libc
	jmp	labs@PLT
end leaves_for_libc

case resumes_after_tail, "4 4 0 4 0 hooked"
	push	%rbp
	.cfi_adjust_cfa_offset 8
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$48, %rsp
	call	labs@PLT
	lea	-9(%rax), %rdi
	call	leaves_for_libc
	add	$1000, %rax
	leave
	.cfi_def_cfa %rsp, 8
	ret
end resumes_after_tail

case landing_pad, "4 4 0 0 0 hooked"
	endbr64
	mov	landing_pad@GOTPCREL(%rip), %rax
	mov	(%rax), %eax
	ret
end landing_pad

case split, "4 4 0 0 0 hooked"
	push	%rbx
	.cfi_adjust_cfa_offset 8
	cmp	$1, %edi
	{disp32} ja split.cold
	mov	$1000, %eax
.Lrejoin:
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
end split

function split.cold
	.cfi_def_cfa_offset 16
	mov	$2000, %eax
	cmp	$2, %edi
	{disp32} je .Lrejoin
	inc	%eax
	inc	%eax
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
end split.cold

case skips_lock, "4 4 0 0 0 hooked"
	mov	%edi, -4(%rsp)
	mov	$1000, %eax
	test	%edi, %edi
	je	1f
	lock
1:	xadd	%eax, -4(%rsp)
	inc	%eax
	ret
end skips_lock

case overlapping, "0 0 0 0 0 a branch lands inside an instruction"
	mov	%edi, %eax
	test	%edi, %edi
	je	1f + 1
1:	mov	$0xc3c0ff90, %eax
	ret
end overlapping

case has_data, "0 0 0 0 0 has data among its instructions"
	lea	1f(%rip), %rax
	movzbl	(%rax, %rdi), %eax
	ret
1:	.byte	0x50, 0x51, 0x52, 0x53, 0x54, 0xc3
end has_data

case not_instructions, "0 0 0 0 0 has bytes that are not instructions"
	lea	1000(%rdi), %eax
	ret
	.byte	0x06
end not_instructions

case retpoline, "0 0 0 0 0 calls into its own body"
	lea	twice(%rip), %rax
	call	2f
1:	pause
	jmp	1b
2:	mov	%rax, (%rsp)
	ret
end retpoline

case loads_stack, "0 0 0 0 0 switches stacks or returns twice"
	mov	%rsp, -8(%rsp)
	mov	-8(%rsp), %rsp
	mov	%edi, %eax
	ret
end loads_stack

case runs_on, "0 0 0 0 0 ends in another function's code"
	add	$1000, %rdi
end runs_on

function run_into
	lea	1000(%rdi), %rax
	ret
end run_into

/* Five bytes from here would change two pages. */
	.balign	4096, 0xcc
	.fill	4093, 1, 0xcc
case ends_page, "4 4 0 0 0 hooked"
	lea	1000(%rdi), %rax
	ret
end ends_page
