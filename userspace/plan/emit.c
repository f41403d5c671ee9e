// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a plan's stubs and patches for one place in a process. */
#include "userspace/lib/error.h"
#include "userspace/plan/pieces.h"

/* An address at which no instruction starts. */
#define NOWHERE 0

/* @lists is NULL while it only measures. @origin, if any, is that of the watched address. */
struct emitter {
	const struct plan *plan;
	const struct plan_place *place;
	struct writer writer;
	struct lists *lists;
	struct plan_origin *origin;
};

struct lists {
	VECTOR(struct plan_patch) patches;
	VECTOR(struct plan_move) moves_in, moves_out;
};

static const struct symbols_cfa no_frame = { ARCH_SP, ARCH_CALL_PUSHES };

static void put_stub(struct emitter *emitter, const struct piece *window, __u64 stop);

static const struct piece *window_at(const struct plan *plan, __u64 address)
{
	const struct piece *piece;

	if (!code_holds(&plan->code, address) ||
	    !(code_cell(&plan->code, address)->marks & MARK_CLAIMED))
		return NULL;
	piece = plan_piece_at(plan, plan->pieces.count, address);
	return piece && piece_is_window(piece) ? piece : NULL;
}

/* Where in the process to go on at @address: by one of the function's own jumps, or else in turn. */
static __u64 resolve(const struct emitter *emitter, __u64 address, bool is_own_jump)
{
	const struct piece *window = emitter->lists ? window_at(emitter->plan, address) : NULL;
	struct emitter measurer = { .plan = emitter->plan, .place = emitter->place };

	if (!window || (address == window->address && window->form != FORM_BARE &&
			!(is_own_jump && window->is_bypassed)))
		return address + emitter->place->bias;
	measurer.writer.address = emitter->place->stubs + window->stub;
	put_stub(&measurer, window, address);
	return measurer.writer.address;
}

static void put_probe(struct emitter *emitter, enum agent_probe probe, __u32 function,
		      struct symbols_cfa cfa)
{
	struct writer *writer = &emitter->writer;
	__u64 start = writer->address;

	if (function != AGENT_NO_FUNCTION)
		function += emitter->place->first_function;
	arch_put_probe(writer, emitter->place->routines[probe], function, cfa);
	if (emitter->origin && writer->watched >= start && writer->watched < writer->address)
		emitter->origin->is_in_probe = true;
}

static void put_exit_probe(struct emitter *emitter, const struct piece *window, __u64 address)
{
	const struct plan *plan = emitter->plan;
	const struct exit *exit = code_exit_at(&plan->code, address);
	bool is_unprobed = exit->kind == EXIT_TO_UNPROBED ||
			   (exit->kind == EXIT_TO_FUNCTION && !plan_hooks(plan, exit->target));

	put_probe(emitter, exit->kind == EXIT_RETURN ? AGENT_EXIT : AGENT_TAIL,
		  is_unprobed ? AGENT_NO_FUNCTION : window->function, no_frame);
}

/*
 * On arm64 an opening costs its probe and two jumps, and an exit its probe and one. Fillers keep
 * that true of a stub that needs fewer.
 */
static void put_jump(struct emitter *emitter, const struct piece *window, __u64 address,
		     bool is_probed)
{
	const struct code *code = &emitter->plan->code;
	bool is_exit = code_cell(code, address)->marks & MARK_EXIT;
	bool is_branch = code_cell(code, address)->kind == INSN_BRANCH;
	struct insn insn;

	code_read(code, address, &insn);
	if (window->opening != NO_PROBE)
		arch_put_filler(&emitter->writer, is_probed + !is_branch);
	if (is_probed)
		put_exit_probe(emitter, window, address);
	arch_put_jump(&emitter->writer, resolve(emitter, insn.target, !is_exit));
}

static void put_instruction(struct emitter *emitter, const struct piece *window, __u64 address)
{
	const struct code *code = &emitter->plan->code;
	const struct cell *cell = code_cell(code, address);
	bool is_probed = cell->marks & MARK_EXIT && plan_hooks(emitter->plan, window->function);
	struct emitter measurer = { .plan = emitter->plan, .place = emitter->place };

	if (cell->kind == INSN_BRANCH) {
		put_jump(&measurer, window, address, is_probed);
		arch_put_condition(&emitter->writer, code, address, measurer.writer.address);
	}
	if (insn_is_direct_jump(cell->kind)) {
		put_jump(emitter, window, address, is_probed);
	} else if (insn_is_call(cell->kind)) {
		arch_put_filler(&emitter->writer, 1);
		arch_put_call_redo(&emitter->writer, code, address);
	} else {
		if (window->opening != NO_PROBE && !insn_falls_through(cell->kind))
			arch_put_filler(&emitter->writer, is_probed + 1);
		if (is_probed)
			put_exit_probe(emitter, window, address);
		arch_put_moved(&emitter->writer, code, address);
	}
}

/* Stubs are in the order of their windows, so this one's end is the start of the next. */
static bool runs_into_next(const struct plan *plan, const struct piece *window)
{
	return window + 1 < plan->pieces.at + plan->pieces.count && window[1].form == FORM_BARE &&
	       window[1].address == window->address + window->size;
}

/* Stops short of the instruction at @stop and of its exit's probe. */
static void put_stub(struct emitter *emitter, const struct piece *window, __u64 stop)
{
	const struct code *code = &emitter->plan->code;
	__u64 end = window->address + window->size;
	bool goes_on = false;

	if (window->form == FORM_CALL)
		arch_put_call_undo(&emitter->writer);
	if (window->opening != NO_PROBE)
		put_probe(emitter, window->opening, window->function,
			  (struct symbols_cfa){ window->cfa_reg, window->cfa_offset });

	for (__u64 at = window->address; at < end; at = code_next(code, at)) {
		const struct cell *cell = code_cell(code, at);

		if (at == stop)
			return;
		if (cell->marks & MARK_DEAD)
			continue;
		if (emitter->origin && emitter->writer.address <= emitter->writer.watched)
			emitter->origin->pc = at + emitter->place->bias;
		if (emitter->lists && (at != window->address || window->form == FORM_BARE))
			vector_push(&emitter->lists->moves_in, at + emitter->place->bias,
				    emitter->writer.address, window->function,
				    window->form == FORM_CALL);
		put_instruction(emitter, window, at);
		goes_on = insn_falls_through(cell->kind) && !insn_is_call(cell->kind);
	}
	if (goes_on && !runs_into_next(emitter->plan, window))
		arch_put_jump(&emitter->writer, resolve(emitter, end, false));
}

void plan_lay_out(struct plan *plan)
{
	static const struct plan_place nowhere;
	struct emitter measurer = { .plan = plan, .place = &nowhere };

	for (struct piece *piece = plan->pieces.at; piece < plan->pieces.at + plan->pieces.count;
	     piece++) {
		piece->stub = measurer.writer.address;
		if (piece_is_window(piece))
			put_stub(&measurer, piece, NOWHERE);
	}
	plan->stubs_size = measurer.writer.address;
}

static void add_patch(struct emitter *emitter, const struct piece *piece, enum form form,
		      __u64 address, __u64 target)
{
	struct lists *lists = emitter->lists;
	struct plan_patch *patch;
	struct writer writer;

	vector_push(&lists->patches, .address = address + emitter->place->bias,
		    .function = piece->function,
		    .stage = piece->stage - (address == piece->island));
	if (lists->patches.has_failed)
		return;
	patch = &lists->patches.at[lists->patches.count - 1];
	writer = (struct writer){ .out = patch->after, .address = patch->address };

	if (form == FORM_JUMP)
		arch_put_jump(&writer, target);
	else if (form == FORM_CALL)
		arch_put_call(&writer, target, piece->size);
	else if (form == FORM_AIM)
		arch_put_aim(&writer, target);
	else
		arch_put_short(&writer, target, form == FORM_SHORT);
	patch->size = writer.address - patch->address;
	memcpy(patch->before, image_bytes(&emitter->plan->code.image, address, patch->size),
	       patch->size);
	emitter->writer.is_too_far |= writer.is_too_far;
}

static void put_piece(struct emitter *emitter, const struct piece *piece)
{
	const struct code *code = &emitter->plan->code;
	__u64 target = emitter->writer.address, address = piece->address;
	struct insn insn;

	if (piece_is_window(piece)) {
		put_stub(emitter, piece, NOWHERE);
	} else {
		code_read(code, address, &insn);
		target = resolve(emitter, insn.target, true);
		address += piece->size -
			   (piece->form == FORM_AIM ? arch_aim_size(code_cell(code, address)) : 1);
	}
	if (piece->island) {
		add_patch(emitter, piece, FORM_JUMP, piece->island, target);
		vector_push(&emitter->lists->moves_out, piece->island + emitter->place->bias,
			    target, piece->function, false);
		target = piece->island + emitter->place->bias;
	}
	if (piece->form != FORM_BARE)
		add_patch(emitter, piece, piece->form, address, target);
}

/* With @stubs it emits all, and else only what serves @function. */
static int emit(const struct plan *plan, const struct plan_place *place, __u8 *stubs,
		__u32 function, struct plan_output *output)
{
	struct lists lists = {};
	struct emitter emitter = {
		.plan = plan,
		.place = place,
		.writer = { .out = stubs, .bias = place->bias },
		.lists = &lists,
	};
	int err = 0;

	for (size_t i = 0; i < plan->pieces.count; i++) {
		emitter.writer.address = place->stubs + plan->pieces.at[i].stub;
		if (stubs || plan->pieces.at[i].function == function)
			put_piece(&emitter, &plan->pieces.at[i]);
	}
	vector_sort(&lists.patches);
	vector_sort(&lists.moves_out);
	*output = (struct plan_output){
		.stubs = stubs,
		.patches = lists.patches.at,
		.nr_patches = lists.patches.count,
		.moves_in = lists.moves_in.at,
		.nr_moves_in = lists.moves_in.count,
		.moves_out = lists.moves_out.at,
		.nr_moves_out = lists.moves_out.count,
	};

	if (lists.patches.has_failed || lists.moves_in.has_failed || lists.moves_out.has_failed)
		err = xpmu_no_memory();
	else if (emitter.writer.is_too_far)
		err = xpmu_fail(-ERANGE, "there is no room for stubs near enough to %s",
				plan->code.info->path);
	if (err)
		plan_output_free(output);
	return err;
}

int plan_emit(const struct plan *plan, const struct plan_place *place, struct plan_output *output)
{
	__u8 *stubs = malloc(plan->stubs_size + 1);

	*output = (struct plan_output){};
	return stubs ? emit(plan, place, stubs, AGENT_NO_FUNCTION, output) : xpmu_no_memory();
}

int plan_emit_function(const struct plan *plan, const struct plan_place *place, __u32 function,
		       struct plan_output *output)
{
	return emit(plan, place, NULL, function, output);
}

void plan_output_free(struct plan_output *output)
{
	free(output->stubs);
	free(output->patches);
	free(output->moves_in);
	free(output->moves_out);
	*output = (struct plan_output){};
}

bool plan_find_origin(const struct plan *plan, const struct plan_place *place, __u64 pc,
		      struct plan_origin *origin)
{
	struct emitter emitter = { .plan = plan, .place = place, .origin = origin };
	const struct piece *window = plan->pieces.at;

	if (pc - place->stubs >= plan->stubs_size)
		return false;
	/* Other pieces have stubs of no size. */
	for (size_t count = plan->pieces.count; count > 1; count -= count / 2)
		if (window[count / 2].stub <= pc - place->stubs)
			window += count / 2;
	*origin = (struct plan_origin){ .pc = window->address + place->bias,
					.function = window->function,
					.is_in_call = window->form == FORM_CALL };
	emitter.writer = (struct writer){ .address = place->stubs + window->stub,
					  .watched = pc,
					  .watched_pushed = WRITER_IN_PROBE };
	put_stub(&emitter, window, NOWHERE);
	origin->pushed = emitter.writer.watched_pushed;
	return origin->pushed != WRITER_IN_PROBE;
}

size_t plan_write_probe(__u8 *out, __u64 address, __u64 routine, __u32 function)
{
	struct writer writer = { .out = out, .address = address };

	arch_put_probe(&writer, routine, function, no_frame);
	return writer.address - address;
}

size_t plan_write_jump(__u8 *out, __u64 address, __u64 target)
{
	struct writer writer = { .out = out, .address = address };

	arch_put_jump(&writer, target);
	return writer.address - address;
}
