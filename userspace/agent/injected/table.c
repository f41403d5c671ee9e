// SPDX-License-Identifier: LGPL-2.1-or-later
/* Memory, and each lane's table of edges and tallies. */
#include "frames.h"

#define FIRST_SLOTS 64
/* A collision costs a probe a wrong guess, so a table up to this size is an eighth full at most. */
#define MAX_SPARSE_SLOTS (1 << 17)
#define SMALLEST_PAGE 4096

void agent_lose(void)
{
	__atomic_fetch_add(&agent_header()->lost, 1, __ATOMIC_RELAXED);
}

static __u64 reserve(struct agent_header *header, __u64 size)
{
	for (;;) {
		__u32 seen = __atomic_load_n(&header->size, __ATOMIC_ACQUIRE);
		__u64 offset = agent_reserve(header, size);

		if (offset || seen >= header->max_size || !agent_is_owned(header))
			return offset;
		header->full_size = seen;
		agent_ring_doorbell();
		agent_await_change(&header->size, seen);
	}
}

/* It is zeroed. Its page faults are taken now, while the time counts for no function. */
void *agent_allocate(struct agent_lane *lane, __u64 size)
{
	__u64 offset = reserve(agent_header(), size);
	volatile char *memory = (char *)agent_header() + offset;

	lane->was_slow = true;
	if (!offset) {
		agent_lose();
		return NULL;
	}
	/* Unlike a write, a read also maps the neighbouring pages that xpmu has made ready. */
	for (__u64 i = 0; i < size; i += SMALLEST_PAGE)
		memory[i] = memory[i];
	memory[size - 1] = 0;
	return (void *)memory;
}

static void put(struct agent_table *table, struct agent_key *key)
{
	table->count++;
	signal_barrier();
	*agent_look_up(table, key->caller, key->function, key->cpu) = key;
}

/* Makes room for an edge and its tally. */
static bool make_room(struct agent_lane *lane)
{
	const struct agent_table *old = lane->table;
	__u64 nr_slots = old ? 2 * (old->mask + 1ULL) : FIRST_SLOTS;
	struct agent_table *table;

	if (old && old->count + 2 <= old->mask / (nr_slots <= MAX_SPARSE_SLOTS ? 8 : 2))
		return true;
	table = agent_allocate(lane, sizeof(*table) + nr_slots * sizeof(*table->slots));
	if (!table)
		return false;
	table->mask = nr_slots - 1;
	for (__u32 i = 0; old && i <= old->mask; i++) {
		if (old->slots[i])
			put(table, old->slots[i]);
	}
	signal_barrier();
	lane->table = table;
	return true;
}

static struct agent_tally *get_tally(struct agent_lane *lane, __u32 function)
{
	const struct agent_header *header = agent_header();
	struct agent_tally *tally = (void *)*agent_look_up(lane->table, AGENT_TALLY, function, 0);

	if (tally)
		return tally;
	tally = agent_allocate(lane, sizeof(*tally));
	if (!tally)
		return NULL;
	tally->key = (struct agent_key){ function, AGENT_TALLY, 0 };
	for (__u32 i = 0; i < header->nr_triggers; i++)
		tally->is_trigger |= header->triggers[i] == function;
	put(lane->table, &tally->key);
	return tally;
}

struct agent_edge *agent_get_edge(struct agent_lane *lane, __u32 caller, __u32 function)
{
	struct agent_edge *edge =
		lane->table ? (void *)*agent_look_up(lane->table, caller, function, lane->cpu) :
			      NULL;
	struct agent_tally *tally;

	if (edge || !make_room(lane))
		return edge;
	tally = get_tally(lane, function);
	if (!tally)
		return NULL;
	edge = agent_allocate(lane, sizeof(*edge));
	if (!edge)
		return NULL;
	edge->key = (struct agent_key){ function, caller, lane->cpu };
	edge->tally = (char *)tally - (char *)agent_header();
	edge->min = ~0ULL;
	put(lane->table, &edge->key);
	return edge;
}
