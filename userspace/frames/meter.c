// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "meter.h"
#include "userspace/capture/matrix.h"

static size_t count_of(const struct frames_meter *meter)
{
	return meter->means ? xpmu_session_count(meter->session) : 0;
}

int frames_meter_open(struct frames_meter *meter, const struct xpmu_selection *selection,
		      const struct xpmu_session_options *options)
{
	size_t count = selection ? xpmu_selection_count(selection) : 0;
	int error = count ? xpmu_session_open(selection, options, &meter->session) : 0;

	if (error || !count)
		return error;
	for (int i = 0; i < 2; i++)
		meter->samples[i] = calloc(1, xpmu_session_sample_size(meter->session));
	meter->values = calloc(count, sizeof(*meter->values));
	if (meter->samples[0] && meter->samples[1] && meter->values)
		meter->means = calloc(count, sizeof(*meter->means));
	return meter->means ? 0 : xpmu_no_memory();
}

void frames_meter_close(struct frames_meter *meter)
{
	if (meter->session)
		xpmu_session_close(meter->session);
	free(meter->samples[0]);
	free(meter->samples[1]);
	free(meter->values);
	free(meter->means);
	*meter = (struct frames_meter){};
}

void frames_meter_read(struct frames_meter *meter, bool is_end)
{
	if (count_of(meter) &&
	    xpmu_session_read(meter->session, meter->samples[is_end], XPMU_READ_FRESH))
		meter->samples[is_end]->time_ns = 0;
}

void frames_meter_add(struct frames_meter *meter, __u64 nr_frames)
{
	if (!count_of(meter) || !nr_frames || !meter->samples[0]->time_ns ||
	    meter->samples[1]->time_ns <= meter->samples[0]->time_ns)
		return;
	xpmu_session_interval(meter->session, meter->samples[0], meter->samples[1], meter->values);
	for (size_t i = 0; i < count_of(meter); i++) {
		const struct xpmu_counter *counter = xpmu_session_counter(meter->session, i);
		bool is_level = xpmu_counter_describe(counter)->kind == XPMU_KIND_GAUGE;

		stat_moments_add(&meter->means[i],
				 meter->values[i].value / (is_level ? 1 : (double)nr_frames));
	}
}

void frames_meter_store(struct frames_meter *meter, struct frames_store *store, __u32 frame)
{
	for (size_t i = 0; i < count_of(meter); i++) {
		const struct xpmu_counter *counter = xpmu_session_counter(meter->session, i);
		double mean = stat_moments_mean(&meter->means[i]);
		struct frames_value_row row = {
			.frame = frame,
			.source = FRAMES_FROM_DEVICE,
			.status = meter->values[i].status,
			.is_simulated = xpmu_counter_is_simulated(counter),
			.total = capture_bits_of(mean),
			.name = (char *)xpmu_counter_name(counter),
			.unit = (char *)xpmu_counter_describe(counter)->unit,
		};

		if (isnan(mean) && row.status == XPMU_STATUS_EXACT)
			row.status = XPMU_STATUS_NOT_COUNTED;
		frames_store_add(store, FRAMES_VALUES_TABLE, &row);
	}
}

int frames_select_clocks(struct xpmu_context *context, struct xpmu_selection *selection)
{
	struct xpmu_counter *counter;
	struct xpmu_device *device;

	for (size_t i = 0; (device = xpmu_context_device(context, i)); i++) {
		if (!xpmu_device_describe(device)->id.gpu[0])
			continue;
		for (size_t j = 0; (counter = xpmu_device_counter(device, j)); j++) {
			const char *name = xpmu_counter_describe(counter)->name;
			int result = 0;

			if (xpmu_selection_count(selection) < FRAMES_MAX_CLOCKS &&
			    (!strcmp(name, "graphics_clock") || !strcmp(name, "memory_clock")))
				result = xpmu_selection_add(selection, counter, 0);
			if (result < 0)
				return result;
		}
	}
	return 0;
}

void frames_meter_levels(struct frames_meter *meter, double levels[FRAMES_MAX_CLOCKS])
{
	const struct xpmu_sample *sample = meter->samples[0];

	frames_meter_read(meter, false);
	for (size_t i = 0; i < FRAMES_MAX_CLOCKS; i++) {
		bool is_known = i < count_of(meter) && sample->time_ns &&
				xpmu_sample_status(meter->session, sample, i) == XPMU_STATUS_EXACT;

		levels[i] = is_known ? (double)sample->values[i] : 0;
	}
}
