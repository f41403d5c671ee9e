/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads counters through libxpmu's public interface. Errors fail the test. */
#ifndef XPMU_TESTS_READER_H
#define XPMU_TESTS_READER_H

#include <math.h>
#include <stdbool.h>
#include <unistd.h>
#include <xpmu.h>

#include "test.h"

#define READER_MAX_COUNTERS 16

/* Large enough for any of a reader's samples. */
union reader_sample {
	struct xpmu_sample sample;
	char bytes[sizeof(struct xpmu_sample) + 2 * READER_MAX_COUNTERS * 48];
};

/* @total is from the start to the last step, and @last from the step before. */
struct reader {
	struct xpmu_session *session;
	union reader_sample previous;
	bool has_stepped;
	struct xpmu_value total[READER_MAX_COUNTERS];
	struct xpmu_value last[READER_MAX_COUNTERS];
};

/* The options need no size. */
int reader_try(struct reader *reader, struct xpmu_context *context, const char *names,
	       struct xpmu_session_options options);
#define reader_open(reader, context, names, ...)                                 \
	ck_assert_msg(!reader_try(reader, context, names,                        \
				  (struct xpmu_session_options){ __VA_ARGS__ }), \
		      "%s", xpmu_error())

/* Takes a fresh sample, and returns the first counter's status in it. */
enum xpmu_status reader_step(struct reader *reader);

/* Valid until the next call. */
const char *reader_reason(struct reader *reader, size_t index);

/* Waits for the ring, and drains @count samples whose ticks and times must rise. */
void reader_drain(struct reader *reader, union reader_sample *samples, size_t count);

#define assert_value(actual, expected_status, expected_count)                      \
	do {                                                                       \
		ck_assert_str_eq(xpmu_status_name((actual).status),                \
				 xpmu_status_name(XPMU_STATUS_##expected_status)); \
		ck_assert_uint_eq((actual).count, expected_count);                 \
		ck_assert(!isnan((actual).value));                                 \
	} while (0)

#define assert_missing(actual, expected_status)                                    \
	do {                                                                       \
		ck_assert_str_eq(xpmu_status_name((actual).status),                \
				 xpmu_status_name(XPMU_STATUS_##expected_status)); \
		ck_assert_double_nan((actual).value);                              \
	} while (0)

#define assert_says(text, part) ck_assert_msg(strstr(text, part), "no '%s' in '%s'", part, text)

#define eventually(condition)                                                \
	do {                                                                 \
		for (int tries = 0; !(condition); tries++) {                 \
			ck_assert_msg(tries < 6000, "never %s", #condition); \
			usleep(5000);                                        \
		}                                                            \
	} while (0)

#endif
