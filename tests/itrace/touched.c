// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: touched BYTE...
 *
 * Prints what an instruction touches, for those that this machine cannot run. Every byte of the
 * masks and vectors is 0x11, SVE's vectors have 32 bytes, and the general registers are 0.
 */
#include <asm/ptrace.h>
#include <stdio.h>
#include <stdlib.h>

#include "userspace/itrace/cpu.h"

static bool read_regset(int type, void *buffer, size_t size, void *data)
{
	(void)type;
	(void)data;
	memset(buffer, 0x11, size);
#ifdef __aarch64__
	*(struct user_sve_header *)buffer =
		(struct user_sve_header){ .vl = 32, .flags = SVE_PT_REGS_SVE };
#endif
	return true;
}

int main(int argc, char **argv)
{
	const struct cpu_state state = { .read_regset = read_regset };
	struct cpu_instruction instruction;
	struct cpu_accesses accesses;
	__u8 bytes[CPU_MAX_LENGTH] = {};

	for (int i = 1; i < argc && i <= CPU_MAX_LENGTH; i++)
		bytes[i - 1] = strtoul(argv[i], NULL, 16);
	cpu_decode(bytes, sizeof(bytes), 0, &instruction);
	cpu_list_accesses(&instruction, &state, NULL, &accesses);
	for (size_t i = 0; i < accesses.count; i++)
		printf("%s%llu@%llx+%llu", i ? " " : "", accesses.items[i].flags,
		       accesses.items[i].address, accesses.items[i].size);
	putchar('\n');
	return EXIT_SUCCESS;
}
