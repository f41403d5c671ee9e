// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Calls that are left other than by a return. An exception or longjmp looks just like a switch to
 * another fibre, so all are parked by frame address, where any thread can take them up again.
 */
#include "frames.h"

#define MAX_PROBED_PLACES 8
/* As a parked frame's address: some thread is reading or writing it. */
#define CLAIMED 1
/* A frame this large is taken for the way to another stack. If wrong, its callers resume later. */
#define STACK_GAP (32 << 10)
/* It leaves room for the keys of seven calls that jumped to a parked one. */
#define FRAME_ALIGNMENT 8

static struct agent_parked *place_of(__u64 cfa, unsigned int attempt)
{
	__u32 index = agent_hash(cfa, AGENT_PARKED_BITS) + attempt;

	return &agent_header()->parked[index % (1 << AGENT_PARKED_BITS)];
}

/* Claims one of the places for @cfa that holds @held. */
static struct agent_parked *claim(__u64 cfa, __u64 held)
{
	for (unsigned int i = 0; held != CLAIMED && i < MAX_PROBED_PLACES; i++) {
		struct agent_parked *place = place_of(cfa, i);
		__u64 expected = held;

		if (place->cfa == held &&
		    __atomic_compare_exchange_n(&place->cfa, &expected, CLAIMED, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return place;
	}
	return NULL;
}

static void release(struct agent_parked *place, __u64 cfa)
{
	__atomic_store_n(&place->cfa, cfa, __ATOMIC_RELEASE);
}

static bool is_first_on_stack(const struct agent_frame *frame)
{
	return frame->flags & (AGENT_FRAME_FIBRE | AGENT_FRAME_SIGNAL) ||
	       (frame->depth > 1 && frame[-1].cfa - frame->cfa > STACK_GAP);
}

/* The key of the call that jumped to the one under @key, if that is to be parked too; or 0. */
static __u64 key_of_jumper(const struct agent_frame *frame, __u64 key, __u32 kept_depth)
{
	bool is_jumped_to = frame->depth > kept_depth + 1 && frame[-1].cfa == frame->cfa &&
			    frame[-1].flags & AGENT_FRAME_JUMPED;

	return is_jumped_to && (key + 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT == frame->cfa ?
		       key + 1 :
		       0;
}

/* Its parent is the next call below it that is parked too, on the same stack. Returns as above. */
static __u64 park(struct agent_lane *lane, struct agent_frame *frame, __u64 key, __u32 kept_depth)
{
	struct agent_parked *place = claim(key, key) ?: claim(key, 0);
	__u64 jumper = key_of_jumper(frame, key, kept_depth);
	const struct agent_frame *first = frame;

	lane->was_slow = true;
	while (first->depth > kept_depth + 1 && first[-1].cfa == frame->cfa)
		first--;
	place = place ?: claim(key, place_of(key, 0)->cfa);
	if (place) {
		bool is_fibre = !jumper && (is_first_on_stack(first) ||
					    (kept_depth && first->depth == kept_depth + 1));

		place->parent_cfa = jumper ?: is_fibre || first->depth == 1 ? 0 : first[-1].cfa;
		place->elapsed = lane->values[0] - frame->start;
		place->edge = frame->edge;
		place->flags = (frame->flags & AGENT_FRAME_PARTIAL) |
			       (is_fibre ? AGENT_FRAME_FIBRE : 0) |
			       (jumper ? AGENT_FRAME_JUMPED_TO : 0) |
			       (key != frame->cfa ? AGENT_FRAME_JUMPED | AGENT_FRAME_EXITED : 0);
		release(place, key);
	}
	/* The length of a call that has jumped is known only when its callee returns. */
	frame->flags |= AGENT_FRAME_PARTIAL;
	agent_pop(lane, frame, key != frame->cfa ? AGENT_EVENT_PARK_JUMPER : AGENT_EVENT_PARK);
	return jumper;
}

/* A call that has made its tail jump has left as it should, but goes on if its callee does. */
void agent_leave_above(struct agent_lane *lane, __u32 depth)
{
	__u64 jumper = 0;

	for (struct agent_frame *frame = lane->top; frame->depth > depth; frame--) {
		if (jumper || !(frame->flags & AGENT_FRAME_JUMPED))
			jumper = park(lane, frame, jumper ?: frame->cfa, depth);
		else
			agent_pop(lane, frame, AGENT_EVENT_EXIT);
	}
}

/* The depth of the last call that stays when the fibre whose first frame is at @cfa goes on. */
static __u32 depth_under_fibre(const struct agent_lane *lane, __u64 cfa)
{
	__u32 depth = lane->top->depth;

	for (const struct agent_frame *frame = lane->top; frame->depth; frame--) {
		if (frame->cfa <= cfa || is_first_on_stack(frame))
			depth = frame->depth - 1;
	}
	return depth;
}

static void resume(struct agent_lane *lane, const struct agent_parked *place, __u64 cfa)
{
	const struct agent_key *key = &place->edge->key;
	bool has_exited = place->flags & AGENT_FRAME_EXITED;
	struct agent_frame *frame = agent_push(lane, has_exited ? cfa - cfa % FRAME_ALIGNMENT : cfa,
					       key->caller, key->function, place->flags,
					       AGENT_EVENT_UNPARK);

	if (!frame)
		return;
	frame->start -= place->elapsed;
	__atomic_fetch_add(&place->edge->resumed, !has_exited, __ATOMIC_RELAXED);
}

bool agent_unpark(struct agent_lane *lane, __u64 cfa, __u32 function)
{
	struct agent_parked *place = claim(cfa, cfa), *parent;
	__u64 first_cfa = cfa;

	if (!place)
		return false;
	lane->was_slow = true;
	if (function != AGENT_NO_FUNCTION && place->edge->key.function != function) {
		release(place, 0);
		return false;
	}
	place->child = NULL;
	while (place->parent_cfa && (parent = claim(place->parent_cfa, place->parent_cfa))) {
		first_cfa = place->parent_cfa;
		parent->child = place;
		place = parent;
	}
	agent_leave_above(lane, depth_under_fibre(lane, first_cfa));
	while (place) {
		struct agent_parked *child = place->child;

		resume(lane, place, child ? child->parent_cfa : cfa);
		release(place, 0);
		place = child;
	}
	return lane->top->cfa == cfa;
}
