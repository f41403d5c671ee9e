// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "curve.h"
#include "userspace/lib/error.h"

/* Points times counters, which take 64 MiB. */
#define MAX_CELLS (4 << 20)

/* The latest point, up to a cell's own, that ends a sample with such a @status; 0 if none does. */
struct flaw {
	__u32 point : 28;
	__u32 status : 4;
};

/* The @total of a gauge is its level times nanoseconds. */
struct curve_cell {
	double total;
	struct flaw inexact;
	struct flaw missing;
};

/* @settled is, for each counter, the last point that no count can still belong before. */
struct builder {
	struct curve *curve;
	size_t *settled;
	__u64 samples_per_point;
	__u64 nr_samples;
};

static struct curve_cell *cell_of(const struct curve *curve, size_t point, size_t counter)
{
	return &curve->cells[point * curve->capture->run.nr_counters + counter];
}

static bool is_gauge(const struct curve *curve, size_t counter)
{
	return curve->capture->counters[counter].spec.kind == XPMU_KIND_GAUGE;
}

/* A late or multiplexed source gives its count in one lump, which belongs to all of the wait. */
static void spread_lump(const struct curve *curve, size_t counter, size_t from, size_t to)
{
	const struct curve_cell *first = cell_of(curve, from, counter);
	const __u64 *times_ns = curve->times_ns;
	double rate = (cell_of(curve, to, counter)->total - first->total) /
		      (double)(times_ns[to] - times_ns[from]);

	for (size_t point = from + 1; point <= to; point++) {
		struct curve_cell *cell = cell_of(curve, point, counter);

		if (point < to)
			cell->total = first->total +
				      rate * (double)(times_ns[point] - times_ns[from]);
		if (cell->missing.status == XPMU_STATUS_NOT_COUNTED)
			cell->missing = first->missing;
		if (cell->inexact.point <= from || cell->inexact.status != XPMU_STATUS_SATURATED)
			cell->inexact = (struct flaw){ point, XPMU_STATUS_ESTIMATED };
	}
}

static void add_value(struct builder *builder, size_t counter, const struct capture_span *span)
{
	const struct xpmu_value *value = &span->values[counter];
	const struct curve *curve = builder->curve;
	size_t point = curve->nr_points - 1, *settled = &builder->settled[counter];
	struct curve_cell *cell = cell_of(curve, point, counter);
	bool has_value = !isnan(value->value), gauge = is_gauge(curve, counter);

	if (has_value)
		cell->total += value->value * (gauge ? (double)(span->end_ns - span->start_ns) : 1);
	if (!has_value)
		cell->missing = (struct flaw){ point, MAX(value->status, XPMU_STATUS_ASLEEP) };
	else if (value->status != XPMU_STATUS_EXACT)
		cell->inexact = (struct flaw){ point, value->status < XPMU_STATUS_ASLEEP ?
							      value->status :
							      XPMU_STATUS_ESTIMATED };
	if (!gauge &&
	    (value->status == XPMU_STATUS_STALE || value->status == XPMU_STATUS_NOT_COUNTED))
		return;
	if (has_value && *settled + 1 < point)
		spread_lump(curve, counter, *settled, point);
	*settled = point;
}

static int add_sample(const struct capture_span *span, void *data)
{
	struct builder *builder = data;
	struct curve *curve = builder->curve;
	size_t count = curve->capture->run.nr_counters;

	/* A recording that goes on has no more samples here than when it was opened. */
	if (builder->nr_samples == curve->capture->nr_samples)
		return 0;
	if (!(builder->nr_samples++ % builder->samples_per_point)) {
		memcpy(cell_of(curve, curve->nr_points, 0), cell_of(curve, curve->nr_points - 1, 0),
		       count * sizeof(*curve->cells));
		curve->nr_points++;
	}
	curve->times_ns[curve->nr_points - 1] = span->end_ns;
	for (size_t i = 0; i < count; i++)
		add_value(builder, i, span);
	return 0;
}

int curve_build(const struct capture *capture, struct curve *curve)
{
	size_t count = capture->run.nr_counters;
	struct builder builder = { .curve = curve,
				   .settled = calloc(count, sizeof(*builder.settled)),
				   .samples_per_point = capture->nr_samples / (MAX_CELLS / count) +
							1 };
	size_t room = capture->nr_samples / builder.samples_per_point + 2;
	struct capture whole = *capture;
	int error;

	whole.from_ns = 0;
	whole.to_ns = capture->elapsed_ns;
	*curve = (struct curve){ .capture = capture,
				 .times_ns = calloc(room, sizeof(*curve->times_ns)),
				 .nr_points = 1,
				 .cells = calloc(room * count, sizeof(*curve->cells)) };
	if (builder.settled && curve->times_ns && curve->cells)
		error = capture_walk(&whole, CAPTURE_SAMPLES, add_sample, &builder);
	else
		error = xpmu_no_memory();
	free(builder.settled);
	return error;
}

void curve_free(struct curve *curve)
{
	free(curve->times_ns);
	free(curve->cells);
}

/* The last point, from @low on and other than the final one, that is not after @time_ns. */
static size_t point_before(const struct curve *curve, size_t low, __u64 time_ns)
{
	size_t high = curve->nr_points - 1;

	if (time_ns < curve->times_ns[low + 1])
		return low;
	while (low + 1 < high) {
		size_t middle = (low + high) / 2;

		if (curve->times_ns[middle] <= time_ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static double share_after(const struct curve *curve, size_t point, __u64 time_ns)
{
	const __u64 *times_ns = &curve->times_ns[point];

	return (double)(time_ns - times_ns[0]) / (double)(times_ns[1] - times_ns[0]);
}

struct curve_span curve_find(const struct curve *curve, __u64 start_ns, __u64 length_ns)
{
	__u64 end_ns = start_ns + length_ns;
	struct curve_span span = { .length_ns = length_ns };

	span.is_covered = curve->nr_points > 1 && end_ns <= curve->times_ns[curve->nr_points - 1];
	if (!span.is_covered)
		return span;
	span.first = point_before(curve, 0, start_ns);
	span.last = point_before(curve, span.first, end_ns - !!length_ns);
	span.first_share = share_after(curve, span.first, start_ns);
	span.last_share = share_after(curve, span.last, end_ns);
	return span;
}

enum xpmu_status curve_status(const struct curve *curve, const struct curve_span *span,
			      size_t counter)
{
	const struct curve_cell *cell;

	if (!span->is_covered)
		return XPMU_STATUS_NOT_COUNTED;
	cell = cell_of(curve, span->last + 1, counter);
	if (cell->missing.point > span->first)
		return cell->missing.status;
	return cell->inexact.point > span->first ? cell->inexact.status : XPMU_STATUS_EXACT;
}

static double rise_after(const struct curve *curve, size_t point, size_t counter)
{
	return cell_of(curve, point + 1, counter)->total - cell_of(curve, point, counter)->total;
}

double curve_value(const struct curve *curve, const struct curve_span *span, size_t counter)
{
	double first_rise = rise_after(curve, span->first, counter);
	double change = cell_of(curve, span->last, counter)->total -
			cell_of(curve, span->first, counter)->total +
			rise_after(curve, span->last, counter) * span->last_share -
			first_rise * span->first_share;

	if (!is_gauge(curve, counter))
		return MAX(change, 0);
	if (span->first != span->last)
		return change / (double)span->length_ns;
	return first_rise /
	       (double)(curve->times_ns[span->first + 1] - curve->times_ns[span->first]);
}
