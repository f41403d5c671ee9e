// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A fibre that a signal handler has switched away from will go on at any instruction, and no thread
 * leads to its stack. So a program that may have such fibres has all its memory searched.
 */
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

#define PAGES_AT_ONCE 64
#define PAGEMAP_IN_USE (3ULL << 62)
/* A larger mapping is a sanitizer's shadow, say. Even its page map would take long to read. */
#define MAX_MAPPING_SIZE (256ULL << 30)
#define BIT_OF(signal) (1ULL << ((signal)-1))
#define TIMER_SIGNALS (BIT_OF(SIGALRM) | BIT_OF(SIGVTALRM))
#define OTHER_SIGNALS                                                                           \
	(BIT_OF(SIGPROF) | BIT_OF(SIGUSR1) | BIT_OF(SIGUSR2) | BIT_OF(SIGURG) | BIT_OF(SIGIO) | \
	 -BIT_OF(SIGRTMIN))

/* Many large programs catch one of the others, and the search holds them up. */
bool fibres_may_exist(const struct space *space)
{
	__u64 caught = proc_signals(space->tasks->tracee.tid, "SigCgt");

	for (size_t i = 0; i < space->nr_placements && caught & OTHER_SIGNALS; i++) {
		const struct module *module = space->placements[i].module;

		if (module && module->uses & MODULE_CHOSEN && plan_has_fibres(module->public.plan))
			return true;
	}
	return caught & TIMER_SIGNALS;
}

/* Finds the frames that start within @size bytes. @bytes has room for a page more. */
static int search_pages(struct space *space, const struct mapping *mapping, __u64 start,
			size_t size, __u8 *bytes)
{
	size_t length = MIN(size + getpagesize(), mapping->end - start);
	struct signal_frame frame;

	if (memory_read(space->memory, start, bytes, length))
		return 0;
	for (size_t at = 0; at < size; at += SIGNAL_FRAME_ALIGNMENT) {
		if (!regs_parse_signal_frame(bytes + at, length - at, start + at, &frame))
			continue;
		if (!xpmu_append(space->fibres, space->nr_fibres))
			return xpmu_no_memory();
		space->fibres[space->nr_fibres - 1] = frame;
	}
	return 0;
}

/* Reading a page that the program has never touched would map it. */
static int search_mapping(struct space *space, const struct mapping *mapping, int pagemap,
			  __u8 *bytes)
{
	__u64 page = getpagesize(), states[PAGES_AT_ONCE];
	int error = 0;

	for (__u64 at = mapping->start; at < mapping->end && !error; at += PAGES_AT_ONCE * page) {
		size_t count = MIN((mapping->end - at) / page, PAGES_AT_ONCE);

		error = memory_read(pagemap, at / page * sizeof(*states), states,
				    count * sizeof(*states));
		for (size_t first = 0, end; first < count && !error; first = end + 1) {
			for (end = first; end < count && states[end] & PAGEMAP_IN_USE;)
				end++;
			if (end > first)
				error = search_pages(space, mapping, at + first * page,
						     (end - first) * page, bytes);
		}
	}
	return error;
}

static int search_memory(struct space *space)
{
	int pagemap = proc_open(space->maps.tid, O_RDONLY, "pagemap"), error;
	__u8 *bytes;

	if (pagemap < 0)
		return xpmu_fail(pagemap, "cannot read its page map: %s", strerror(-pagemap));
	bytes = calloc(PAGES_AT_ONCE + 1, getpagesize());
	error = bytes ? 0 : xpmu_no_memory();
	for (size_t i = 0; i < space->maps.count && !error; i++) {
		const struct mapping *mapping = &space->maps.items[i];

		if (mapping->is_data && mapping->end - mapping->start <= MAX_MAPPING_SIZE)
			error = search_mapping(space, mapping, pagemap, bytes);
	}
	free(bytes);
	close(pagemap);
	return error;
}

static int list_fibres(struct space *space)
{
	int error;

	if (space->knows_fibres)
		return 0;
	error = fibres_may_exist(space) ? search_memory(space) : 0;
	if (error)
		fibres_forget(space);
	space->knows_fibres = !error;
	return error;
}

void fibres_forget(struct space *space)
{
	free(space->fibres);
	space->fibres = NULL;
	space->nr_fibres = 0;
	space->knows_fibres = false;
}

int fibres_move(struct space *space, const struct plan_move *moves, size_t count)
{
	int error = count ? list_fibres(space) : 0;

	return error ?:
		       stack_move_frames(space->memory, space->fibres, space->nr_fibres, moves,
					 count);
}

bool fibres_may_be_at(struct space *space, bool (*test)(__u64 pc, const void *data),
		      const void *data)
{
	if (list_fibres(space))
		return true;
	for (size_t i = 0; i < space->nr_fibres; i++) {
		if (test(space->fibres[i].pc, data))
			return true;
	}
	return false;
}
