// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes, through xpmu's own writer, the trace of a loop that sums an array of int. */
#include <err.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "userspace/capture/run.h"
#include "userspace/itrace/trace.h"

#define CODE 0x401000
#define ARRAY 0x7f0000000000

static struct itrace_function function = { "sum", "/generated" };

static struct itrace_instruction loop[] = {
	{ CODE, 0, 0, ITRACE_LOAD, "mov", "mov edx, [rdi]", "sum.c", 3 },
	{ CODE + 2, 0, 2, ITRACE_INTEGER, "add", "add eax, edx", "sum.c", 3 },
	{ CODE + 4, 0, 4, ITRACE_INTEGER, "add", "add rdi, rsi", "sum.c", 2 },
	{ CODE + 7, 0, 7, ITRACE_BRANCH, "jmp", "jmp 0x401000", "sum.c", 2 },
};

static void check(int error)
{
	if (error)
		errx(EXIT_FAILURE, "%s", xpmu_error());
}

int main(int argc, char **argv)
{
	struct itrace trace = { .tid = 100,
				.outcome = ITRACE_AT_LIMIT,
				.functions = &function,
				.nr_functions = 1,
				.instructions = loop,
				.nr_instructions = XPMU_COUNT(loop) };
	struct capture_file *file;
	__u64 count, stride;

	if (argc != 4)
		errx(2, "usage: make_itrace FILE INSTRUCTIONS STRIDE");
	count = strtoull(argv[2], NULL, 10);
	stride = strtoull(argv[3], NULL, 10);
	check(capture_run_describe(&trace.run, ITRACE_KIND, argv));
	check(capture_file_create(argv[1], true, &file));
	check(itrace_begin_writing(file, &trace));
	for (__u64 i = 0; i < count; i++) {
		struct itrace_step step = { .instruction = i % XPMU_COUNT(loop) };

		if (!step.instruction)
			step = (struct itrace_step){ 0, ITRACE_READ, sizeof(int),
						     ARRAY + i / XPMU_COUNT(loop) * stride };
		check(itrace_write_step(&trace, &step));
	}
	check(itrace_end_writing(file, &trace));
	capture_file_close(file);
	return EXIT_SUCCESS;
}
