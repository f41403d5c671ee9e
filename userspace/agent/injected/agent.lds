/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One piece of code and constants that runs at any address as it is. */
SECTIONS
{
	.text 0 : { KEEP(*(.image)) *(.text .text.* .rodata .rodata.*) }
	.unwanted : { *(.data .data.* .bss .bss.* .got) }
	/DISCARD/ : { *(.comment .note.* .eh_frame) }
	ASSERT(SIZEOF(.unwanted) == 0, "the agent can have no data and no relocations")
}
