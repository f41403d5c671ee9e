// SPDX-License-Identifier: GPL-2.0-or-later
#include "recursion.h"

#include "userspace/lib/array.h"
#include "userspace/lib/hash.h"

struct span {
	__u64 start_ns;
	__u64 end_ns;
	__u64 depth;
};

/*
 * One name on one thread. @outermost, in order, are only those that have an inner one. @waiting are
 * the inner ones whose parent recursion_take_children() has yet to be given.
 */
struct recursion_track {
	UT_hash_handle hh;
	__u64 key;
	struct span last;
	struct span *outermost;
	size_t count;
	struct span *waiting;
	size_t nr_waiting;
};

static struct span span_of(const struct bracket *bracket)
{
	return (struct span){ bracket->start_ns, bracket->start_ns + bracket->length_ns,
			      bracket->depth };
}

static bool encloses(const struct span *outer, const struct span *inner)
{
	return outer->depth < inner->depth && outer->start_ns <= inner->start_ns &&
	       inner->end_ns <= outer->end_ns;
}

static __u64 key_of(const struct bracket *bracket)
{
	return bracket->name << 32 | bracket->thread;
}

static struct recursion_track *find_track(const struct recursion *recursion, __u64 key)
{
	struct recursion_track *track;

	HASH_FIND(hh, recursion->tracks, &key, sizeof(key), track);
	return track;
}

static int add_outermost(struct recursion_track *track, const struct span *span)
{
	size_t place = track->count;

	while (place && encloses(span, &track->outermost[place - 1]))
		place--;
	if (place == track->count && !xpmu_append(track->outermost, track->count))
		return xpmu_no_memory();
	track->outermost[place] = *span;
	track->count = place + 1;
	return 0;
}

int recursion_add(struct recursion *recursion, const struct bracket *bracket)
{
	struct recursion_track *track = find_track(recursion, key_of(bracket));
	const struct span span = span_of(bracket);
	bool has_inner = track && encloses(&span, &track->last);

	/* A track starts with the first bracket that could be an inner one. */
	if (!track && !span.depth)
		return 0;
	track = track ?: xpmu_hash_new(recursion->tracks, key, key_of(bracket));
	if (!track)
		return xpmu_no_memory();
	track->last = span;
	recursion->exists |= has_inner;
	return has_inner ? add_outermost(track, &span) : 0;
}

static int locate(const void *inner, const void *outer)
{
	if (encloses(outer, inner))
		return 0;
	return ((const struct span *)inner)->start_ns < ((const struct span *)outer)->start_ns ?
		       -1 :
		       1;
}

bool recursion_is_inner(const struct recursion *recursion, const struct bracket *bracket)
{
	const struct recursion_track *track = find_track(recursion, key_of(bracket));
	const struct span span = span_of(bracket);

	return track && track->count &&
	       bsearch(&span, track->outermost, track->count, sizeof(span), locate);
}

int recursion_take_children(const struct recursion *recursion, const struct bracket *bracket,
			    recursion_visitor *visit, void *data)
{
	struct recursion_track *track = find_track(recursion, key_of(bracket));
	const struct span span = span_of(bracket);
	struct span *room;

	while (track && track->nr_waiting &&
	       encloses(&span, &track->waiting[track->nr_waiting - 1])) {
		const struct span *child = &track->waiting[--track->nr_waiting];

		visit(bracket, child->start_ns, child->end_ns - child->start_ns, data);
	}
	if (!track || !recursion_is_inner(recursion, bracket))
		return 0;
	room = xpmu_append(track->waiting, track->nr_waiting);
	if (!room)
		return xpmu_no_memory();
	*room = span;
	return 0;
}

static void free_track(struct recursion_track *track)
{
	free(track->waiting);
	free(track->outermost);
	free(track);
}

void recursion_free(struct recursion *recursion)
{
	xpmu_hash_free(recursion->tracks, free_track);
}
