// SPDX-License-Identifier: LGPL-2.1-or-later
/* Messages, and the checking of callers' option structures. */
#include <stdarg.h>
#include <xpmu.h>

#include "driver/model/env.h"
#include "error.h"

static __thread char message[4 * XPMU_TEXT_SIZE];

const char *xpmu_error(void)
{
	return message;
}

void xpmu_set_error(const char *format, ...)
{
	char text[sizeof(message)];
	int saved_errno = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, sizeof(message));
	errno = saved_errno;
}

void xpmu_set_reason(char *reason, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(reason, XPMU_TEXT_SIZE, format, args);
	va_end(args);
}

int xpmu_copy_options(void *options, size_t size, const void *given)
{
	const char *bytes = given;
	size_t given_size;

	memset(options, 0, size);
	if (!given)
		return 0;
	given_size = *(const size_t *)given;
	if (given_size < sizeof(size_t))
		return xpmu_fail(-EINVAL, "the options' size is not set; set it to their sizeof");
	for (size_t i = size; i < given_size; i++) {
		if (bytes[i])
			return xpmu_fail(-E2BIG, "an option is newer than libxpmu " XPMU_VERSION);
	}
	memcpy(options, given, given_size < size ? given_size : size);
	return 0;
}
