/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ioctl interface with no library in between, for tests of the module itself. */
#ifndef XPMU_TESTS_RAW_H
#define XPMU_TESTS_RAW_H

#include <stddef.h>
#include <stdint.h>

#include "uapi/xpmu.h"

/* An open session, with its last sample and, if it is timed, its mapping. */
struct raw_session {
	int fd;
	struct xpmu_layout layout;
	struct xpmu_sample *sample;
	const struct xpmu_page *page;
};

/* These fail the test on any error, unless they say otherwise. */

/* A descriptor of /dev/xpmu, opened once. */
int raw_device_fd(void);
/* Lets go of it, so that the module can be unloaded. */
void raw_close_device(void);

/* Returns the ioctl's result, or a negative errno. */
int raw_ioctl(int fd, unsigned long command, void *argument);

struct xpmu_device_info raw_device(const char *name);
struct xpmu_request raw_request(const char *device, const char *counter);

/* Fills in the requests of @args. Returns 0, or a negative errno. */
int raw_try_open(struct raw_session *session, const struct xpmu_request *requests, size_t count,
		 struct xpmu_open args);
struct raw_session raw_open(const struct xpmu_request *requests, size_t count,
			    struct xpmu_open args);
/* One counter, with details. */
struct raw_session raw_open_one(const char *device, const char *counter);
void raw_close(struct raw_session *session);

/* Takes a fresh sample. */
void raw_read(struct raw_session *session);
/* Copies the latest sample from the mapping. */
void raw_read_page(struct raw_session *session);

/* From the last sample. */
uint64_t raw_value(const struct raw_session *session, size_t index);
int raw_status(const struct raw_session *session, size_t index);
struct xpmu_detail raw_detail(const struct raw_session *session, size_t index);

/* Reads, and checks the first counter. */
#define raw_assert_reads(session, value, status)                  \
	do {                                                      \
		raw_read(session);                                \
		ck_assert_int_eq(raw_status(session, 0), status); \
		ck_assert_uint_eq(raw_value(session, 0), value);  \
	} while (0)

/* Reads until counter @index has @status. */
void raw_await_status(struct raw_session *session, size_t index, int status);

#endif
