// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the patches of an address space in step with the modules that it has mapped. */
#include <sys/param.h>

#include "internal.h"
#include "patches.h"

#define IN_CALL "a thread with a shadow stack was stopped just before one of its calls"

/* Some programs copy their code, patches and all, into huge pages at the same address. */
static bool overlaps(const struct placement *placement, const struct mapping *mapping)
{
	return mapping->start < placement->code.end && placement->code.start < mapping->end &&
	       (mappings_share_file(&placement->code, mapping) ||
		(mapping->is_code &&
		 (!mapping->inode || !strcmp(mapping->path, "/anon_hugepage"))));
}

static void drop_unmapped(struct space *space)
{
	size_t kept = 0;

	for (size_t i = 0; i < space->nr_placements; i++) {
		const struct placement *placement = &space->placements[i];
		bool is_mapped = false;

		for (size_t j = 0; j < space->maps.count && !is_mapped; j++)
			is_mapped = overlaps(placement, &space->maps.items[j]);
		if (is_mapped)
			space->placements[kept++] = *placement;
		else if (placement->block)
			arena_release(space->memory, placement->block);
	}
	space->nr_placements = kept;
}

static bool is_placed(const struct space *space, const struct mapping *mapping)
{
	for (size_t i = 0; i < space->nr_placements; i++) {
		if (overlaps(&space->placements[i], mapping))
			return true;
	}
	return false;
}

static unsigned int uses_of(const struct space *space, const struct mapping *mapping)
{
	const struct maps *maps = &space->maps;
	__u64 base = proc_auxv(maps->tid, AT_BASE) ?: proc_auxv(maps->tid, AT_ENTRY);
	const struct mapping *loader = maps_find(maps, base);
	unsigned int uses = loader && mappings_share_file(loader, mapping) ? MODULE_LOADER : 0;

	if (program_module_is_chosen(&space->program, space->hooks->options, maps->tid,
				     mapping->path))
		uses |= MODULE_CHOSEN;
	return uses;
}

static int get_module(struct space *space, const struct mapping *mapping, unsigned int uses,
		      struct module **module)
{
	struct hooks *hooks = space->hooks;
	int error = modules_get(&hooks->modules, &space->maps, mapping, uses, module);

	if (hooks->modules.choice_failed)
		hooks_fail(hooks, error);
	return error;
}

int placements_get_executable(struct space *space, struct module **module)
{
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct mapping *mapping = &space->maps.items[i];

		if (!strcmp(mapping->path, space->program.path))
			return get_module(space, mapping, uses_of(space, mapping), module);
	}
	return xpmu_fail(-ENOENT, "its executable is not among its mappings");
}

static void check_loader(struct space *space, const struct module *module)
{
	const char *reason = "it has no symbol for debuggers";

	if (module->loader_function >= 0)
		reason = plan_skip_reason(module->public.plan, module->loader_function);
	else if (!strcmp(symbols_info(module->public.symbols)->path, space->program.path))
		return;
	if (reason)
		hooks_notify(space->hooks, xpmu_fail(-EOPNOTSUPP, "%s", reason), space_name(space),
			     "loads libraries unseen, since its loader cannot be hooked");
}

static int place(struct space *space, const struct mapping *mapping, struct placement *placement)
{
	unsigned int uses = uses_of(space, mapping);
	struct module *module;
	int error;

	placement->code = *mapping;
	placement->code.path = NULL;
	if (!uses)
		return 0;
	error = get_module(space, mapping, uses, &module);
	/* Compilers map their output from files too. */
	if (error)
		return error == -ENOEXEC || space->hooks->error ? 0 : error;
	if (module->public.refusal)
		return xpmu_fail(-EOPNOTSUPP, "%s", module->public.refusal);
	if (uses & MODULE_LOADER)
		check_loader(space, module);
	if (module->public.plan && module_locate(module, mapping, &placement->bias,
						 &placement->code.start, &placement->code.end)) {
		placement->module = module;
		placement->is_due = plan_stubs_size(module->public.plan);
	}
	return 0;
}

int placements_survey(struct space *space)
{
	bool is_due = false;

	drop_unmapped(space);
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct mapping *mapping = &space->maps.items[i];
		struct placement *placement;

		if (!mapping->is_code || !mapping->inode || !strcmp(mapping->path, "/dev/zero") ||
		    is_placed(space, mapping))
			continue;
		placement = xpmu_append(space->placements, space->nr_placements);
		if (!placement)
			return xpmu_no_memory();
		hooks_notify(space->hooks, place(space, mapping, placement),
			     basename(mapping->path), "is not hooked");
	}
	for (size_t i = 0; i < space->nr_placements; i++)
		is_due |= space->placements[i].is_due;
	return is_due;
}

static int add_arena(struct space *space, __u64 low, __u64 high, size_t size)
{
	struct arena arena, *added;
	struct remote remote;
	int error = space_begin_remote(space, space->tasks, &remote);

	if (error)
		return error;
	error = arena_create(&remote, low, high, size, &arena);
	remote_end(&remote);
	error = error ?: arena_reset(space->memory, &arena, space->ledger_address);
	if (error)
		return error;
	added = xpmu_append(space->arenas, space->nr_arenas);
	if (!added)
		return xpmu_no_memory();
	*added = arena;
	return 0;
}

/* Takes a block within reach, and makes the stubs for it. */
static int emit(struct space *space, struct placement *placement, size_t size)
{
	const struct hooks_module *module = &placement->module->public;
	struct plan_place place = { .bias = placement->bias,
				    .first_function = module->first_function };
	__u64 low = placement->code.end - MIN(placement->code.end, PLAN_REACH);
	__u64 high = placement->code.start + PLAN_REACH;
	size_t nr_old = space->nr_arenas;

	for (size_t i = 0; i <= nr_old && !place.stubs; i++) {
		int error = i == nr_old ? add_arena(space, low, high, size) : 0;
		const struct arena *arena = &space->arenas[i];

		if (error)
			return error;
		if (arena->address < low || arena->address + arena->size > high)
			continue;
		place.stubs = arena_allocate(space->memory, arena, size);
		memcpy(place.routines, arena->routines, sizeof(place.routines));
	}
	placement->block = place.stubs;
	placement->place = place;
	if (!place.stubs)
		return xpmu_fail(-ESRCH, "it has ended");
	return plan_emit(module->plan, &place, &placement->output);
}

struct call_search {
	const struct plan_output *output;
	const char **reasons;
};

static bool note_call(__u64 pc, const void *data)
{
	const struct call_search *search = data;
	const struct plan_move *move =
		stack_find_move(search->output->moves_in, search->output->nr_moves_in, pc);

	if (move && move->is_in_call)
		search->reasons[move->function] = IN_CALL;
	return false;
}

/* A thread that is moved to a stub which it has not called would leave its shadow stack behind. */
static void find_shadowed_calls(struct space *space, const struct call_search *search)
{
	struct stacks stacks = { space->memory, &space->maps, NULL };
	const struct task *task;

	for_each_task(task, space) {
		if (tracee_has_shadow_stack(&task->tracee))
			stack_is_at(&stacks, &task->tracee, note_call, search);
	}
	stacks_close(&stacks);
}

static int drop_unsafe(struct space *space, struct placement *placement)
{
	struct hooks_module *module = &placement->module->public;
	size_t count = symbols_info(module->symbols)->nr_functions;
	const char **reasons = calloc(count + 1, sizeof(*reasons));
	int error;

	if (!reasons)
		return xpmu_no_memory();
	find_shadowed_calls(space, &(struct call_search){ &placement->output, reasons });
	error = patches_find_changed(space->memory, &placement->output, reasons);
	patches_drop(&placement->output, reasons);
	/* In a process that has been killed, nothing can be read. */
	error = error ?: memory_read(space->memory, placement->block, &(char){ 0 }, 1);
	for (size_t i = 0; !error && i < count; i++)
		module->skipped[i] = reasons[i] ?: module->skipped[i];
	free(reasons);
	return error;
}

static void withdraw(struct space *space, struct placement *placement)
{
	if (placement->block)
		arena_release(space->memory, placement->block);
	placement->block = 0;
	plan_output_free(&placement->output);
	placement->output = (struct plan_output){ 0 };
}

static int write_stubs(struct space *space, struct placement *placement)
{
	size_t stubs_size = plan_stubs_size(placement->module->public.plan), size;
	/* The journal is seldom larger than the stubs. */
	int error = emit(space, placement, 2 * stubs_size);

	if (error)
		return error;
	size = stubs_size + patches_write_journal(&placement->output, NULL);
	if (size > 2 * stubs_size) {
		withdraw(space, placement);
		error = emit(space, placement, size);
	}
	error = error ?: drop_unsafe(space, placement);
	return error ?: arena_fill(space->memory, placement->block, &placement->output, stubs_size);
}

static void report_failure(struct space *space, struct placement *placement, int error)
{
	const char *path = symbols_info(placement->module->public.symbols)->path;

	hooks_notify(space->hooks, error, basename(path), "is not hooked");
	placement->is_due = false;
}

/* Until then a call has yet to meet its own probe, and would begin twice. */
static bool has_passed_entry(const struct hooks_module *module, size_t function, __u64 address)
{
	return address < symbols_info(module->symbols)->functions[function].address ||
	       address > plan_entry(module->plan, function);
}

/* The number of the hooked function that a frame is in, or AGENT_NO_FUNCTION. */
static __u32 function_of(const struct space *space, const struct stack_frame *frame)
{
	__u64 address = frame->pc - !frame->is_interrupted;

	for (size_t i = 0; i < space->nr_placements; i++) {
		const struct placement *placement = &space->placements[i];
		const struct hooks_module *module;
		long index;

		if (!placement->is_due || address < placement->code.start ||
		    address >= placement->code.end)
			continue;
		module = &placement->module->public;
		index = symbols_find(module->symbols, address - placement->bias);
		if (index < 0)
			break;
		index = plan_owner(module->plan, index);
		if (module->wishes[index] == PLAN_HOOK && !plan_is_fragment(module->plan, index) &&
		    !plan_skip_reason(module->plan, index) && !module->skipped[index] &&
		    has_passed_entry(module, index, frame->pc - placement->bias))
			return module->first_function + index;
	}
	return AGENT_NO_FUNCTION;
}

static void seed_task(struct space *space, struct stacks *stacks, const struct task *task)
{
	struct stack_frame *frames;
	size_t count = stack_unwind(stacks, &task->tracee, &frames);

	for (size_t i = count; i > 1; i--) {
		__u32 function = function_of(space, &frames[i - 2]);

		if (function != AGENT_NO_FUNCTION &&
		    ledger_seed_frame(space->ledger, task->index, frames[i - 1].sp, function))
			break;
	}
	free(frames);
}

void placements_seed(struct space *space)
{
	struct stacks stacks = { space->memory, &space->maps, NULL };
	const struct task *task;

	if (space_read_maps(space))
		return;
	for_each_task(task, space) {
		if (task->index != PROFILE_NONE)
			seed_task(space, &stacks, task);
	}
	stacks_close(&stacks);
}

void placements_write_stubs(struct space *space)
{
	for (size_t i = 0; i < space->nr_placements; i++) {
		struct placement *placement = &space->placements[i];
		int error = placement->is_due ? write_stubs(space, placement) : 0;

		if (error) {
			report_failure(space, placement, error);
			withdraw(space, placement);
		}
	}
}

void placements_patch(struct space *space)
{
	int maps_error = space_read_maps(space);

	for (size_t i = 0; i < space->nr_placements; i++) {
		struct placement *placement = &space->placements[i];
		struct plan_output *output = &placement->output;
		int error;

		if (!placement->is_due)
			continue;
		error = maps_error ?:
				     space_move_tasks(space, output->moves_in, output->nr_moves_in);
		error = error ?: patches_apply(space->memory, output);
		if (error)
			report_failure(space, placement, error);
		placement->module->was_patched |= !error;
		plan_output_free(output);
		*output = (struct plan_output){ 0 };
		placement->is_due = false;
	}
}

static int revert(struct plan_output *output, void *data)
{
	struct space *space = data;
	int error = patches_drop_absent_islands(space->memory, output);

	error = error ?: space_move_tasks(space, output->moves_out, output->nr_moves_out);
	return error ?: patches_revert(space->memory, output);
}

int placements_revert(struct space *space)
{
	int error = space_read_maps(space);

	for (size_t i = 0; i < space->nr_arenas && !error; i++)
		error = arena_take_journals(space->memory, &space->arenas[i], revert, space);
	return error;
}

int placements_revert_function(struct space *space, const struct placement *placement,
			       __u32 function)
{
	struct plan_output output = { 0 };
	int error = plan_emit_function(placement->module->public.plan, &placement->place, function,
				       &output);

	error = error ?: space_read_maps(space) ?: revert(&output, space);
	plan_output_free(&output);
	return error;
}
