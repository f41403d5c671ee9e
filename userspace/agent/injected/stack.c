// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeping a lane's stack of calls in step with the program's, which it follows by frame address. */
#include "frames.h"
#include "signal_stack.h"

#define FIRST_FRAMES 16

static struct agent_frame *allocate_frames(struct agent_lane *lane, __u64 count)
{
	struct agent_frame *frames = agent_allocate(lane, count * sizeof(*frames));

	if (frames)
		frames[count - 1].is_last = true;
	return frames;
}

bool agent_start_stack(struct agent_lane *lane, const struct agent_seed *seeds)
{
	struct agent_edge *edge = agent_get_edge(lane, AGENT_NO_FUNCTION, AGENT_NO_FUNCTION);
	struct agent_frame *bottom = edge ? allocate_frames(lane, FIRST_FRAMES) : NULL;

	if (!bottom)
		return false;
	bottom->cfa = ~0ULL;
	bottom->edge = edge;
	bottom->function = AGENT_NO_FUNCTION;
	signal_barrier();
	lane->top = bottom;
	for (; seeds; seeds = seeds->next)
		agent_push(lane, seeds->cfa, lane->top->function, seeds->function,
			   AGENT_FRAME_PARTIAL, AGENT_EVENT_SEED);
	return true;
}

bool agent_grow_stack(struct agent_lane *lane)
{
	struct agent_frame *top = lane->top, *old = agent_frame_at(top, 0);
	struct agent_frame *frames = allocate_frames(lane, 2 * (top->depth + 1ULL));

	if (!frames)
		return false;
	for (__u32 i = 0; i <= top->depth; i++)
		frames[i] = old[i];
	frames[top->depth].is_last = false;
	signal_barrier();
	lane->top = &frames[top->depth];
	return true;
}

/* What the open calls have spent so far stays with the old CPU. */
void agent_check_cpu(struct agent_lane *lane)
{
	unsigned int nr_values = agent_nr_values();
	__u32 cpu = agent_cpu();

	lane->was_slow = true;
	if (cpu == lane->cpu)
		return;
	lane->cpu = cpu;
	for (struct agent_frame *frame = lane->top; frame->depth; frame--) {
		agent_add_inclusive(frame, lane->values, nr_values);
		for (unsigned int i = 0; i < nr_values; i++)
			frame->marks[i] = lane->values[i];
		frame->edge = agent_get_edge(lane, frame->edge->key.caller, frame->function) ?:
				      frame->edge;
	}
}

/* The depth of the innermost call that can still be under way while code runs at @cfa. */
static __u32 depth_for(const struct agent_lane *lane, __u64 cfa)
{
	struct agent_frame *frame = lane->top, *handler = agent_frame_at(frame, lane->signal_depth);
	__u32 floor = 0;

	/* The alternate stack can lie above the thread's own. */
	if (handler && handler->flags & AGENT_FRAME_SIGNAL) {
		if (cfa - lane->signal_stack <= lane->signal_stack_size)
			floor = handler->depth - 1;
		else
			frame = handler - 1;
	}
	while (frame->depth > floor && frame->cfa < cfa)
		frame--;
	return frame->depth;
}

/* Returns whether the call with this frame address is now the innermost. */
bool agent_return_to(struct agent_lane *lane, __u64 cfa, __u32 function)
{
	__u32 depth = depth_for(lane, cfa);
	const struct agent_frame *frame = agent_frame_at(lane->top, depth);

	if ((!frame || frame->cfa != cfa) && agent_unpark(lane, cfa, function))
		return true;
	agent_leave_above(lane, depth);
	return lane->top->cfa == cfa;
}

static void end_call(struct agent_lane *lane)
{
	if (lane->top->depth)
		agent_pop(lane, lane->top, AGENT_EVENT_EXIT);
}

/* Returns the flags of a call at @cfa, which is neither below the top one nor its tail call. */
static __u32 make_way(struct agent_lane *lane, __u64 cfa)
{
	const struct agent_frame *top;
	stack_t stack = {};

	while (lane->top->cfa <= cfa && lane->top->flags & AGENT_FRAME_JUMPED)
		end_call(lane);
	top = lane->top;
	if (top->cfa > cfa)
		return 0;
	lane->was_slow = true;
	if (top->cfa < cfa && agent_on_signal_stack(&stack) &&
	    top->cfa - (__u64)stack.ss_sp > stack.ss_size) {
		lane->signal_depth = top->depth + 1;
		lane->signal_stack = (__u64)stack.ss_sp;
		lane->signal_stack_size = stack.ss_size;
		return AGENT_FRAME_SIGNAL;
	}
	agent_leave_above(lane, depth_for(lane, cfa + 1));
	return top->cfa < cfa ? AGENT_FRAME_FIBRE : 0;
}

void agent_begin_call(struct agent_lane *lane, __u64 cfa, __u32 function)
{
	const struct agent_frame *top = lane->top;
	__u32 caller = top->function, flags = AGENT_FRAME_JUMPED_TO;

	if (top->cfa > cfa) {
		flags = 0;
	} else if (!agent_is_tail_call(top, cfa)) {
		flags = make_way(lane, cfa);
		caller = lane->top->function;
	} else if (agent_is_repeated(top)) {
		end_call(lane);
	}
	agent_push(lane, cfa, caller, function, flags, AGENT_EVENT_ENTER);
}
