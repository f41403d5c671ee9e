// SPDX-License-Identifier: GPL-2.0-or-later
#include <utlist.h>

#include "frame_index.h"
#include "userspace/lib/array.h"
#include "userspace/lib/hash.h"

struct frame_process {
	UT_hash_handle hh;
	__u64 id;
	struct frame_series *series;
};

static struct frame_process *find_process(const struct frame_index *index, __u64 id)
{
	struct frame_process *process;

	HASH_FIND(hh, index->processes, &id, sizeof(id), process);
	return process;
}

static struct frame_series *find_series(const struct frame_process *process, __u64 name)
{
	struct frame_series *series = process->series;

	while (series && series->name != name)
		series = series->next;
	return series;
}

int frame_index_add(struct frame_index *index, const struct bracket *frame)
{
	struct frame_process *process = find_process(index, frame->process) ?:
						xpmu_hash_new(index->processes, id, frame->process);
	struct frame_series *series;
	struct frame_times *times;

	if (!process)
		return xpmu_no_memory();
	series = find_series(process, frame->name);
	if (!series) {
		series = calloc(1, sizeof(*series));
		if (!series)
			return xpmu_no_memory();
		series->name = frame->name;
		LL_APPEND(process->series, series);
	}
	times = xpmu_append(series->frames, series->count);
	if (!times)
		return xpmu_no_memory();
	*times = (struct frame_times){ frame->start_ns, frame->start_ns + frame->length_ns };
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct frame_times *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

static int by_count(const struct frame_series *a, const struct frame_series *b)
{
	return (a->count < b->count) - (a->count > b->count);
}

void frame_index_finish(struct frame_index *index)
{
	for (struct frame_process *process = index->processes; process;
	     process = process->hh.next) {
		LL_SORT(process->series, by_count);
		for (struct frame_series *series = process->series; series; series = series->next) {
			qsort(series->frames, series->count, sizeof(*series->frames), by_time);
			series->first = index->count;
			index->count += series->count;
		}
	}
}

static void free_process(struct frame_process *process)
{
	for (struct frame_series *series = process->series, *next; series; series = next) {
		next = series->next;
		free(series->frames);
		free(series);
	}
	free(process);
}

void frame_index_free(struct frame_index *index)
{
	xpmu_hash_free(index->processes, free_process);
}

const struct frame_series *frame_index_series(const struct frame_index *index,
					      const struct bracket *bracket, bool is_frame)
{
	const struct frame_process *process = find_process(index, bracket->process);

	if (!process)
		return NULL;
	return is_frame ? find_series(process, bracket->name) : process->series;
}

static int locate(const void *time_ns, const void *frame)
{
	const struct frame_times *times = frame;
	__u64 wanted_ns = *(const __u64 *)time_ns;

	return wanted_ns < times->start_ns ? -1 : wanted_ns >= times->end_ns;
}

long frame_series_find(const struct frame_series *series, __u64 time_ns)
{
	const struct frame_times *found = NULL;

	if (series)
		found = bsearch(&time_ns, series->frames, series->count, sizeof(*found), locate);
	return found ? found - series->frames : -1;
}
