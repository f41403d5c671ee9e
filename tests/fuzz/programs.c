// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of profiled programs. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "userspace/hooks/patches.h"
#include "userspace/vulkan/gfxr.h"

static void plan_module(struct symbols_module *module, size_t count)
{
	struct plan_place place = { .stubs = 1 << 28 };
	__u8 *wishes = malloc(count + 1);
	struct plan_output output;
	struct plan *plan;

	assert(wishes);
	for (size_t i = 0; i < count; i++)
		wishes[i] = i % 8 == 7 ? PLAN_WAIT : PLAN_HOOK;
	for (int i = 0; i < AGENT_NR_PROBES; i++)
		place.routines[i] = place.stubs - 64ULL * (i + 1);
	if (succeeds(plan_create(module, wishes, &plan))) {
		if (succeeds(plan_emit(plan, &place, &output))) {
			const struct plan_patch *patch = output.patches;

			for (size_t i = 0; i < output.nr_patches; i++, patch++)
				assert(patch->size <= PLAN_MAX_PATCH && patch->function < count);
			plan_output_free(&output);
		}
		plan_free(plan);
	}
	free(wishes);
}

static void read_program(const char *path, size_t choice)
{
	struct symbols_options options = { .paths = (const char *[]){ "." }, .nr_paths = 1 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const struct symbols_info *info;
	struct symbols_module *module;
	const __u64 *pads;
	size_t nr_pads;

	if (!succeeds(symbols_open(fd, path, &options, &module)))
		return;
	info = symbols_info(module);
	for (size_t i = 0; i < info->nr_functions; i++) {
		const struct symbols_function *function = &info->functions[i];
		struct plan_exit *exits;

		assert(!i || function[-1].address + function[-1].size <= function->address);
		free(symbols_display_name(module, i));
		if (i == choice % info->nr_functions &&
		    succeeds(plan_find_exits(module, i, &exits)))
			free(exits);
	}
	succeeds(symbols_landing_pads(module, &pads, &nr_pads));
	plan_module(module, info->nr_functions);
	symbols_close(module);
}

/* Symbols, .eh_frame, exception tables and the code itself. */
void fuzz_elf(const __u8 *data, size_t size)
{
	read_program(write_file("program", data, size), size);
}

/* The same, in a fuzzer that is linked with the other planner. */
void fuzz_elf_arm64(const __u8 *data, size_t size)
{
	fuzz_elf(data, size);
}

void fuzz_debug_file(const __u8 *data, size_t size)
{
	write_file("stripped.debug", data, size);
	read_program("stripped", size);
}

void fuzz_journal(const __u8 *data, size_t size)
{
	struct plan_output output;

	if (succeeds(patches_read_journal(data, size, &output)))
		assert(patches_write_journal(&output, NULL) <= size);
	plan_output_free(&output);
}

void fuzz_gfxr(const __u8 *data, size_t size)
{
	__u32 count;

	if (succeeds(gfxr_count_frames(write_file("trace", data, size), 100, &count)))
		succeeds(gfxr_mark_frame("trace", count - 1, "copy"));
	unlink("copy");
}
