// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwfl.h>
#include <sys/param.h>

#include "stack.h"
#include "userspace/lib/array.h"
#include "userspace/lib/error.h"

/* How much of a stack a signal handler is taken to use at most. */
#define HANDLER_DEPTH (256 * 1024)
#define MAX_SIGNAL_FRAMES 64
#define MAX_FRAMES 100000

struct signal_frames {
	struct signal_frame items[MAX_SIGNAL_FRAMES];
	size_t count;
};

struct unwinding {
	const struct maps *maps;
	struct stack_frame *frames;
	size_t count;
};

static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	const struct maps *maps = *data;
	const struct mapping *mapping = maps_find(maps, base);
	int fd;

	if (!mapping || !mapping->inode)
		return dwfl_linux_proc_find_elf(module, data, name, base, path, elf);
	fd = maps_open(maps, mapping);
	return MAX(fd, -1);
}

/* Looking for debug files could keep the process waiting for a server. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *path, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)path, (void)link, (void)crc, (void)found;
	return -1;
}

static int give_maps(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		     void *maps)
{
	(void)module, (void)name, (void)base;
	*data = maps;
	return DWARF_CB_OK;
}

static bool open_unwinder(struct stacks *stacks)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = find_elf,
						  .find_debuginfo = find_no_debuginfo };
	pid_t tid = stacks->maps->tid;

	if (stacks->dwfl)
		return true;
	stacks->dwfl = dwfl_begin(&callbacks);
	if (stacks->dwfl && !dwfl_linux_proc_report(stacks->dwfl, tid) &&
	    !dwfl_report_end(stacks->dwfl, NULL, NULL) &&
	    !dwfl_getmodules(stacks->dwfl, give_maps, (void *)stacks->maps, 0) &&
	    !dwfl_linux_proc_attach(stacks->dwfl, tid, true))
		return true;
	stacks_close(stacks);
	return false;
}

void stacks_close(struct stacks *stacks)
{
	dwfl_end(stacks->dwfl);
	stacks->dwfl = NULL;
}

static int add_frame(Dwfl_Frame *state, void *data)
{
	struct unwinding *unwinding = data;
	const struct mapping *mapping;
	struct stack_frame *frame;
	bool is_interrupted;
	Dwarf_Word sp;
	Dwarf_Addr pc;

	if (unwinding->count == MAX_FRAMES || !dwfl_frame_pc(state, &pc, &is_interrupted) ||
	    dwfl_frame_reg(state, REGS_DWARF_SP, &sp))
		return DWARF_CB_ABORT;
	frame = xpmu_append(unwinding->frames, unwinding->count);
	if (!frame)
		return DWARF_CB_ABORT;
	*frame = (struct stack_frame){ pc, sp, is_interrupted };
	/* Past generated code, or arm64's return from a signal, the unwinder only guesses. */
	mapping = maps_find(unwinding->maps, pc);
	if (mapping && (mapping->inode || (REGS_MACHINE == EM_X86_64 && *mapping->path)))
		return DWARF_CB_OK;
	return DWARF_CB_ABORT;
}

size_t stack_unwind(struct stacks *stacks, const struct tracee *tracee, struct stack_frame **frames)
{
	struct unwinding unwinding = { .maps = stacks->maps };

	if (open_unwinder(stacks))
		dwfl_getthread_frames(stacks->dwfl, tracee->tid, add_frame, &unwinding);
	*frames = unwinding.frames;
	return unwinding.count;
}

/* Returns how far it looked. */
static __u64 scan(const struct stacks *stacks, __u64 sp, __u8 *bytes, struct signal_frames *found)
{
	const struct mapping *mapping = maps_find(stacks->maps, sp);
	__u64 start = roundup(sp, SIGNAL_FRAME_ALIGNMENT);
	size_t size = mapping ? MIN(mapping->end - start, HANDLER_DEPTH) : 0;

	if (!size || memory_read(stacks->memory, start, bytes, size))
		return sp;
	for (size_t at = 0; at < size && found->count < MAX_SIGNAL_FRAMES;
	     at += SIGNAL_FRAME_ALIGNMENT)
		found->count += regs_parse_signal_frame(bytes + at, size - at, start + at,
							&found->items[found->count]);
	return start + size;
}

/* Some may be left over from handlers that have returned. */
static int find_signal_frames(const struct stacks *stacks, __u64 sp, struct signal_frames *found)
{
	__u8 *bytes = malloc(HANDLER_DEPTH);
	__u64 end;

	found->count = 0;
	if (!bytes)
		return xpmu_no_memory();
	end = scan(stacks, sp, bytes, found);
	/* A handler on an alternate stack may have interrupted another handler. */
	for (size_t i = 0; i < found->count; i++) {
		if (found->items[i].sp >= sp && found->items[i].sp < end)
			continue;
		sp = found->items[i].sp;
		end = scan(stacks, sp, bytes, found);
	}
	free(bytes);
	return 0;
}

static int compare_move(const void *key, const void *item)
{
	__u64 pc = *(const __u64 *)key, from = ((const struct plan_move *)item)->from;

	return pc < from ? -1 : pc > from;
}

const struct plan_move *stack_find_move(const struct plan_move *moves, size_t count, __u64 pc)
{
	return !count ? NULL : bsearch(&pc, moves, count, sizeof(*moves), compare_move);
}

int stack_move_frames(int memory, struct signal_frame *frames, size_t nr_frames,
		      const struct plan_move *moves, size_t count)
{
	int error = 0;

	for (size_t i = 0; !error && i < nr_frames; i++) {
		const struct plan_move *move = stack_find_move(moves, count, frames[i].pc);

		if (!move)
			continue;
		frames[i].pc = move->to;
		error = memory_write(memory, frames[i].pc_slot, &move->to, sizeof(move->to));
	}
	return error;
}

int stack_move(struct stacks *stacks, struct tracee *tracee, const struct plan_move *moves,
	       size_t count)
{
	struct user_regs_struct regs, settled;
	const struct plan_move *move;
	struct signal_frames frames;
	int error;

	if (!count)
		return 0;
	error = tracee_get_regs(tracee, &regs) ?:
						 find_signal_frames(stacks, REGS_SP(&regs), &frames);
	error = error ?:
			stack_move_frames(stacks->memory, frames.items, frames.count, moves, count);
	if (error)
		return error;

	/* An interrupted call may go on at either side of its instruction, so that is decided now. */
	settled = regs;
	regs_settle(&settled, NULL);
	move = stack_find_move(moves, count, REGS_PC(&settled));
	if (move)
		REGS_PC(&settled) = move->to;
	else if (!stack_find_move(moves, count, REGS_PC(&regs)))
		return 0;
	return tracee_set_regs(tracee, &settled);
}

/* It is, if it lies among the variables of an ordinary frame. */
static bool is_left_over(struct stacks *stacks, const struct tracee *tracee, __u64 pc_slot)
{
	struct stack_frame *frames;
	size_t count = stack_unwind(stacks, tracee, &frames);
	bool is_covered = false;

	for (size_t i = 1; i < count; i++)
		is_covered |= !frames[i].is_interrupted && frames[i - 1].sp <= pc_slot &&
			      pc_slot < frames[i].sp;
	free(frames);
	return is_covered;
}

bool stack_is_at(struct stacks *stacks, const struct tracee *tracee,
		 bool (*test)(__u64 pc, const void *data), const void *data)
{
	struct user_regs_struct regs;
	struct signal_frames frames;

	if (tracee_get_regs(tracee, &regs))
		return false;
	if (test(REGS_PC(&regs), data) || find_signal_frames(stacks, REGS_SP(&regs), &frames))
		return true;
	for (size_t i = 0; i < frames.count; i++) {
		if (test(frames.items[i].pc, data) &&
		    !is_left_over(stacks, tracee, frames.items[i].pc_slot))
			return true;
	}
	return false;
}
