// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>

#include "reader.h"

#define POLL_MS 30000

int reader_try(struct reader *reader, struct xpmu_context *context, const char *names,
	       struct xpmu_session_options options)
{
	struct xpmu_selection *selection;
	int error;

	*reader = (struct reader){};
	options.size = sizeof(options);
	ck_assert_int_eq(xpmu_selection_new(context, &selection), 0);
	error = xpmu_selection_parse(selection, names) ?:
			xpmu_session_open(selection, &options, &reader->session);
	ck_assert_uint_le(xpmu_selection_count(selection), READER_MAX_COUNTERS);
	xpmu_selection_free(selection);
	return error;
}

enum xpmu_status reader_step(struct reader *reader)
{
	union reader_sample now;

	ck_assert_uint_le(xpmu_session_sample_size(reader->session), sizeof(now));
	ck_assert_int_eq(xpmu_session_read(reader->session, &now.sample, XPMU_READ_FRESH), 0);
	xpmu_session_interval(reader->session, NULL, &now.sample, reader->total);
	xpmu_session_interval(reader->session,
			      reader->has_stepped ? &reader->previous.sample : NULL, &now.sample,
			      reader->last);
	reader->previous = now;
	reader->has_stepped = true;
	return xpmu_sample_status(reader->session, &now.sample, 0);
}

const char *reader_reason(struct reader *reader, size_t index)
{
	static char reason[XPMU_TEXT_SIZE];

	return xpmu_session_reason(reader->session, index, reason);
}

void reader_drain(struct reader *reader, union reader_sample *samples, size_t count)
{
	struct pollfd ring = { .fd = xpmu_session_fd(reader->session), .events = POLLIN };
	size_t size = xpmu_session_sample_size(reader->session);
	union reader_sample batch[3];

	for (size_t done = 0; done < count;) {
		int got;

		ck_assert_int_eq(poll(&ring, 1, POLL_MS), 1);
		got = xpmu_session_drain(reader->session, batch,
					 count - done < 3 ? count - done : 3);
		ck_assert_int_gt(got, 0);
		for (int i = 0; i < got; i++)
			memcpy(&samples[done++], (char *)batch + i * size, size);
	}
	for (size_t i = 1; i < count; i++) {
		ck_assert_uint_gt(samples[i].sample.tick, samples[i - 1].sample.tick);
		ck_assert_uint_gt(samples[i].sample.time_ns, samples[i - 1].sample.time_ns);
	}
}
