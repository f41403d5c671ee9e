/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out how to put probes (userspace/agent/probes.h) into a module's code, from its file alone.
 *
 * A patch replaces whole instructions by a jump to a stub, which runs the probe and those
 * instructions and jumps back. Every call still pushes its own return address. Errors are as in
 * libxpmu.
 */
#ifndef XPMU_PLAN_H
#define XPMU_PLAN_H

#include "userspace/agent/probes.h"
#include "userspace/symbols/symbols.h"

/* The fuzzer also defines this on other machines. */
#ifdef __aarch64__
#define PLAN_ARM64 1
#endif

#define PLAN_MAX_PATCH 16

/* How far from all of a module's code its stubs and the agent may be. */
#ifdef PLAN_ARM64
#define PLAN_REACH (127ULL << 20)
#else
#define PLAN_REACH (2047ULL << 20)
#endif

enum plan_wish {
	PLAN_LEAVE,
	/* Its entry, its exits and its resumptions. */
	PLAN_HOOK,
	/* Only AGENT_WAIT, at its entry. */
	PLAN_WAIT,
};

struct plan;

/* @wishes has an &enum plan_wish for each of the module's functions. */
int plan_create(struct symbols_module *module, const __u8 *wishes, struct plan **created);
void plan_free(struct plan *plan);

/* The function that a range is part of: itself, unless it is a fragment whose owner is known. */
size_t plan_owner(const struct plan *plan, size_t function);

/* Where the probe of a hooked function's entry is: at its start, or after a landing pad there. */
__u64 plan_entry(const struct plan *plan, size_t function);

/* Whether it is part of another function, with or without a name that says so. */
bool plan_is_fragment(const struct plan *plan, size_t function);

/* Why a wish cannot be met, as a static string; NULL if it is met, or there was none. */
const char *plan_skip_reason(const struct plan *plan, size_t function);

/* Whether the module has or calls code that switches stacks. */
bool plan_has_fibres(const struct plan *plan);

size_t plan_stubs_size(const struct plan *plan);

/**
 * struct plan_place - where things are in the process
 * @bias: is added to the file's addresses.
 * @stubs: the address of the stubs.
 * @routines: the agent's.
 * @first_function: the number that probes give the module's function 0.
 */
struct plan_place {
	__u64 bias;
	__u64 stubs;
	__u64 routines[AGENT_NR_PROBES];
	__u32 first_function;
};

/**
 * struct plan_patch - bytes to change in the process; those that differ lie within one page
 * @address: in the process.
 * @function: the index of the function that it serves. A function's patches go in together.
 * @size: of @before and @after.
 * @stage: the code is correct with any of this stage's patches, given all those of earlier stages.
 * @before: as the file has it.
 * @after: with the patch.
 */
struct plan_patch {
	__u64 address;
	__u32 function;
	__u8 size;
	__u8 stage;
	__u8 before[PLAN_MAX_PATCH];
	__u8 after[PLAN_MAX_PATCH];
};

/**
 * struct plan_move - a place from which a stopped thread must be moved before the code changes
 * @from: an address in the process.
 * @to: one that does the same, before and after the change.
 * @function: as in &struct plan_patch.
 * @is_in_call: the stub at @to expects to have been called, which only a shadow stack can tell.
 */
struct plan_move {
	__u64 from;
	__u64 to;
	__u32 function;
	bool is_in_call;
};

/**
 * struct plan_output - all arrays are in the order of their addresses
 * @stubs: plan_stubs_size() bytes, which work whether or not the patches are in.
 * @patches: what to write.
 * @nr_patches: how many.
 * @moves_in: instructions inside patches, which putting those in destroys.
 * @nr_moves_in: how many.
 * @moves_out: jumps that only the patches have, which taking those out destroys.
 * @nr_moves_out: how many.
 */
struct plan_output {
	__u8 *stubs;
	struct plan_patch *patches;
	size_t nr_patches;
	struct plan_move *moves_in;
	size_t nr_moves_in;
	struct plan_move *moves_out;
	size_t nr_moves_out;
};

int plan_emit(const struct plan *plan, const struct plan_place *place, struct plan_output *output);
/* The same with only one function's patches and moves, and no stubs. */
int plan_emit_function(const struct plan *plan, const struct plan_place *place, __u32 function,
		       struct plan_output *output);
void plan_output_free(struct plan_output *output);

/**
 * struct plan_origin - where a thread that faults in a stub would be without one function's patches
 * @pc: in the process.
 * @pushed: is to be added to its stack pointer.
 * @function: as in &struct plan_patch.
 * @is_in_call: as in &struct plan_move.
 * @is_in_probe: the fault is not the program's own; a probe has run out of stack.
 */
struct plan_origin {
	__u64 pc;
	int pushed;
	__u32 function;
	bool is_in_call;
	bool is_in_probe;
};

/* Returns false if @pc is in no stub, or where that has changed the program's registers. */
bool plan_find_origin(const struct plan *plan, const struct plan_place *place, __u64 pc,
		      struct plan_origin *origin);

/*
 * What stubs are made of, for measuring their cost: a probe where the function has no frame, and a
 * jump. Each is written to @out as if that were at @address, and its size is returned.
 */
size_t plan_write_probe(__u8 *out, __u64 address, __u64 routine, __u32 function);
size_t plan_write_jump(__u8 *out, __u64 address, __u64 target);

/**
 * struct plan_exit - an instruction by which a function may end
 * @address: in the file.
 * @is_jump: it is a tail jump, or an indirect jump that may be one; else a return.
 * @is_certain: it always leaves the function.
 */
struct plan_exit {
	__u64 address;
	bool is_jump;
	bool is_certain;
};

/* Those of a function and its fragments, for probes of another kind. Returns their number. */
int plan_find_exits(struct symbols_module *module, size_t function, struct plan_exit **exits);

#endif
