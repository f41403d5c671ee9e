// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "places.h"
#include "stepper.h"
#include "userspace/lib/hash.h"

#define NO_ROW (~0ULL)
/* The way out of a probe is some dozens of instructions. */
#define MAX_PROBE_STEPS 100000
/* As in GDB. The architecture promises progress only for sequences about this short. */
#define MAX_PAIR_LENGTH 16

/**
 * struct site - the instruction at one address
 * @address: in the process.
 * @instruction: as last read.
 * @row: in the trace's instructions, or NO_ROW until it has been recorded.
 * @epoch: the stepper's, when it was last read.
 * @may_change: it is read each time.
 * @hh: by address.
 */
struct site {
	__u64 address;
	struct cpu_instruction instruction;
	__u64 row;
	__u64 epoch;
	bool may_change;
	UT_hash_handle hh;
};

/**
 * struct stepper
 * @call: what to trace.
 * @thread: that call's.
 * @trace: where to.
 * @places: of the process.
 * @sites: those seen.
 * @epoch: grows with each system call, which may map other code.
 * @is_recording: the thread has left the probe.
 * @return_address: of the call.
 * @stack_end: of the mapping that the call's frame is in.
 * @accesses: of the instruction that is being run.
 */
struct stepper {
	struct itrace_call *call;
	struct thread *thread;
	struct itrace *trace;
	struct places *places;
	struct site *sites;
	__u64 epoch;
	bool is_recording;
	__u64 return_address;
	__u64 stack_end;
	struct cpu_accesses accesses;
};

static struct site *new_site(struct stepper *stepper, __u64 address)
{
	struct site *site = xpmu_hash_new(stepper->sites, address, address);

	if (!site)
		xpmu_set_error("out of memory");
	return site;
}

static struct site *site_at(struct stepper *stepper, __u64 address)
{
	__u8 bytes[CPU_MAX_LENGTH];
	struct site *site;
	ssize_t size;

	HASH_FIND(hh, stepper->sites, &address, sizeof(address), site);
	if (site && site->epoch == stepper->epoch && !site->may_change)
		return site;
	site = site ?: new_site(stepper, address);
	if (!site)
		return NULL;

	site->epoch = stepper->epoch;
	size = pread(stepper->thread->memory_fd, bytes, sizeof(bytes), (off_t)address);
	if (!site->instruction.length || size < site->instruction.length ||
	    memcmp(bytes, site->instruction.bytes, site->instruction.length) != 0) {
		cpu_decode(bytes, size < 0 ? 0 : size, address, &site->instruction);
		site->row = NO_ROW;
	}
	return site;
}

static enum thread_stop record(struct stepper *stepper, struct site *site)
{
	struct cpu_accesses *accesses = &stepper->accesses;
	struct itrace *trace = stepper->trace;
	__u64 size = 0;

	if (!stepper->is_recording)
		return THREAD_ARRIVED;
	for (size_t i = 0; i < accesses->count; i++)
		size += accesses->items[i].size;
	if (trace->nr_executed == stepper->call->limit || size > ITRACE_MAX_BYTES - trace->nr_bytes)
		return thread_end(stepper->thread, ITRACE_AT_LIMIT);

	if (site->row == NO_ROW) {
		if (places_add(stepper->places, site->address, &site->instruction,
			       &site->may_change))
			return thread_end(stepper->thread, ITRACE_FAILED);
		site->row = trace->nr_instructions - 1;
	}
	if (!accesses->count)
		cpu_add_access(accesses, 0, 0, 0);
	for (size_t i = 0; i < accesses->count; i++) {
		accesses->items[i].instruction = site->row;
		accesses->items[i].flags |= i ? ITRACE_MORE : 0;
		if (itrace_write_step(trace, &accesses->items[i]))
			return thread_end(stepper->thread, ITRACE_FAILED);
	}
	return THREAD_ARRIVED;
}

static enum thread_stop run_syscall(struct stepper *stepper, struct site *site)
{
	struct thread *thread = stepper->thread;
	__u64 number = thread->state.regs.CPU_SYSCALL_NUMBER;
	bool was_entered = true;
	enum thread_stop stop;

	if (number == SYS_exit || number == SYS_exit_group || number == SYS_execve ||
	    number == SYS_execveat)
		stop = thread_end(thread, ITRACE_THREAD_ENDED);
	else
		stop = thread_run_syscall(thread, &was_entered);
	stepper->epoch++;
	places_forget_maps(stepper->places);
	stepper->accesses.count = 0;
	return was_entered && record(stepper, site) == THREAD_DONE ? THREAD_DONE : stop;
}

/* A signal in the middle of it changes nothing, unless its handler goes on elsewhere. */
static enum thread_stop run_string(struct stepper *stepper, struct site *site)
{
	struct thread *thread = stepper->thread;
	const struct cpu_state before = thread->state;
	__u64 next = site->address + site->instruction.length;
	enum thread_stop stop;

	do {
		if (!thread_run_to(thread, &next, 1, &stop))
			stop = thread_step(thread, &site->instruction);
	} while (stop != THREAD_DONE && REGS_PC(&thread->state.regs) == site->address);
	if (stop == THREAD_DONE || REGS_PC(&thread->state.regs) != next)
		return stop;
	cpu_list_accesses(&site->instruction, &before, &thread->state.regs, &stepper->accesses);
	return record(stepper, site);
}

static enum thread_stop run_plain(struct stepper *stepper, struct site *site)
{
	const struct cpu_instruction *instruction = &site->instruction;
	struct thread *thread = stepper->thread;
	enum thread_stop stop;

	cpu_list_accesses(instruction, &thread->state, NULL, &stepper->accesses);
	/* A gather that meets a page fault traps when it is half done. */
	do
		stop = thread_step(thread, instruction);
	while (stop == THREAD_ARRIVED && REGS_PC(&thread->state.regs) == site->address &&
	       !(instruction->traits & CPU_JUMPS));

	/* A breakpoint instruction has run by the time that its signal comes. */
	if (stop == THREAD_ARRIVED ||
	    (stop == THREAD_SIGNALLED && instruction->class == ITRACE_SYSTEM &&
	     REGS_PC(&thread->state.regs) == site->address + instruction->length))
		return record(stepper, site);
	return stop;
}

/* From an exclusive load to its store. @exits are where the thread can be once it has left that. */
struct pair {
	struct site *sites[MAX_PAIR_LENGTH];
	size_t length;
	__u64 exits[THREAD_MAX_BREAKPOINTS];
	size_t nr_exits;
};

static bool add_exit(struct pair *pair, __u64 address)
{
	if (address >= pair->sites[0]->address && address <= pair->sites[pair->length - 1]->address)
		return true;
	for (size_t i = 0; i < pair->nr_exits; i++) {
		if (pair->exits[i] == address)
			return true;
	}
	if (pair->nr_exits == THREAD_MAX_BREAKPOINTS)
		return false;
	pair->exits[pair->nr_exits++] = address;
	return true;
}

static bool find_pair(struct stepper *stepper, __u64 address, struct pair *pair)
{
	struct site *site;

	*pair = (struct pair){};
	do {
		site = pair->length < MAX_PAIR_LENGTH ? site_at(stepper, address) : NULL;
		if (!site || site->instruction.traits & (CPU_INDIRECT | CPU_SYSCALL))
			return false;
		pair->sites[pair->length++] = site;
		address += site->instruction.length;
	} while (!(site->instruction.traits & CPU_CLOSES_PAIR));

	add_exit(pair, address);
	for (size_t i = 0; i < pair->length; i++) {
		if (pair->sites[i]->instruction.target &&
		    !add_exit(pair, pair->sites[i]->instruction.target))
			return false;
	}
	return true;
}

/* Which of its instructions ran follows from where the thread came out, and from its flags. */
static enum thread_stop run_pair(struct stepper *stepper, const struct pair *pair)
{
	struct thread *thread = stepper->thread;
	const struct user_regs_struct *after = &thread->state.regs;
	const struct cpu_state before = thread->state;
	enum thread_stop stop;

	if (!thread_run_to(thread, pair->exits, pair->nr_exits, &stop)) {
		xpmu_set_error("an exclusive load and store at %#llx take %zu hardware breakpoints",
			       pair->sites[0]->address, pair->nr_exits);
		return thread_end(thread, ITRACE_FAILED);
	}
	for (size_t i = 0; i < pair->length && stop != THREAD_DONE; i++) {
		const struct cpu_instruction *instruction = &pair->sites[i]->instruction;

		if (pair->sites[i]->address == REGS_PC(after))
			break;
		cpu_list_accesses(instruction, &before, NULL, &stepper->accesses);
		stop = record(stepper, pair->sites[i]);
		if (instruction->target == REGS_PC(after) && cpu_takes_jump(instruction, after))
			break;
	}
	return stop;
}

/* Only a jump ends a call. A fibre's stack is in another mapping, so a switch to it does not. */
static enum thread_stop check_end(struct stepper *stepper, __u64 from)
{
	const struct user_regs_struct *regs = &stepper->thread->state.regs;
	__u64 cfa = stepper->call->cfa;

	if (REGS_SP(regs) < cfa || REGS_SP(regs) > stepper->stack_end)
		return THREAD_ARRIVED;
	if (REGS_SP(regs) == cfa && REGS_PC(regs) == stepper->return_address)
		return thread_end(stepper->thread, ITRACE_RETURNED);
	/* Where a call pushes nothing, the function's own jumps are made at this depth too. */
	if (REGS_SP(regs) == cfa && !CPU_CALL_PUSH &&
	    !places_jumps_within_other(stepper->places, from, REGS_PC(regs)))
		return THREAD_ARRIVED;
	return thread_end(stepper->thread, ITRACE_UNWOUND);
}

static enum thread_stop advance(struct stepper *stepper)
{
	struct site *site = site_at(stepper, REGS_PC(&stepper->thread->state.regs));
	enum thread_stop stop;
	struct pair pair;

	if (!site)
		return thread_end(stepper->thread, ITRACE_FAILED);
	if (site->instruction.traits & CPU_SYSCALL)
		return run_syscall(stepper, site);
	if (site->instruction.traits & CPU_REPEATS)
		return run_string(stepper, site);
	if (site->instruction.traits & CPU_OPENS_PAIR && find_pair(stepper, site->address, &pair))
		return run_pair(stepper, &pair);

	stop = run_plain(stepper, site);
	if (stop == THREAD_ARRIVED && stepper->is_recording &&
	    site->instruction.traits & CPU_INDIRECT)
		return check_end(stepper, site->address);
	return stop;
}

/* The thread goes on at the function's own instructions, rather than at the stub's copies of them. */
static enum thread_stop start_recording(struct stepper *stepper)
{
	__u64 entry = stepper->call->entry, pc = entry;
	struct thread *thread = stepper->thread;
	struct site *site;

	while ((site = site_at(stepper, pc)) && site->instruction.traits & CPU_LANDS)
		pc += site->instruction.length;
	if (!site || thread_set_pc(thread, pc))
		return thread_end(thread, ITRACE_FAILED);

	stepper->is_recording = true;
	thread->nr_handlers = 0;
	for (; entry < pc; entry += site->instruction.length) {
		site = site_at(stepper, entry);
		stepper->accesses.count = 0;
		if (record(stepper, site) == THREAD_DONE)
			return THREAD_DONE;
	}
	return THREAD_ARRIVED;
}

/* A probe gives the stack pointer back last. */
static enum thread_stop leave_probe(struct stepper *stepper)
{
	struct thread *thread = stepper->thread;
	__u64 sp = stepper->call->cfa - CPU_CALL_PUSH;

	for (int steps = 0; REGS_SP(&thread->state.regs) != sp; steps++) {
		if (steps == MAX_PROBE_STEPS) {
			xpmu_set_error("thread %d did not come back from its probe", thread->tid);
			return thread_end(thread, ITRACE_FAILED);
		}
		if (advance(stepper) == THREAD_DONE)
			return THREAD_DONE;
	}

#ifdef __aarch64__
	stepper->return_address = thread->state.regs.regs[30] & CPU_CODE_MASK;
#else
	stepper->return_address = ptrace(PTRACE_PEEKDATA, thread->tid, sp, 0);
#endif
	stepper->stack_end = places_mapping_end(stepper->places, stepper->call->cfa - 1);
	return start_recording(stepper);
}

int itrace_record(struct itrace_call *call, struct itrace *trace)
{
	struct thread *thread = &call->thread;
	struct stepper stepper = { .call = call, .thread = thread, .trace = trace };

	if (thread_take(thread) ||
	    places_create(thread->tid, &call->symbols, trace, &stepper.places))
		thread_end(thread, ITRACE_FAILED);
	else if (leave_probe(&stepper) != THREAD_DONE)
		while (advance(&stepper) != THREAD_DONE)
			;
	if (thread->outcome == ITRACE_FAILED)
		xpmu_set_reason(trace->ending.failure, "%s", xpmu_error());
	thread_release(thread);
	xpmu_hash_free(stepper.sites, free);

	trace->tid = thread->tid;
	trace->outcome = thread->outcome;
	trace->nr_signals = thread->nr_handlers;
	if (stepper.places)
		places_add_lines(stepper.places);
	places_free(stepper.places);
	return thread->outcome == ITRACE_FAILED ? xpmu_fail(-EIO, "%s", trace->ending.failure) : 0;
}
